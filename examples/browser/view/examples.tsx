// The examples of one class, which can be selected, and then moved or removed.
import { useSignal } from '@preact/signals'
import type { VNode } from 'preact'
import { addExamples, examplesOf, removeExamples, STRANGERS, type Class } from '../project.js'
import { receiveFiles } from '../state/files.js'
import { edit, kind, lesson } from '../state/history.js'
import { counted } from '../state/notice.js'
import { remove } from '../state/teaching.js'
import { Listbox, type Option } from './listbox.js'
import { FileButton, focusOn, Icon, once, Thumbnail } from './parts.js'
import { AddButton, HoldButton } from './teach-button.js'

const Adder = ({ id, name }: Class): VNode => {
  if (kind.value === 'photos') {
    return (
      <FileButton class="tile" label={`Add pictures to ${name}`} onFiles={(files) => receiveFiles(files, id)}>
        <Icon name="add" />
      </FileButton>
    )
  }
  const [Button, icon] = kind.value === 'webcam' ? ([HoldButton, 'record'] as const) : ([AddButton, 'add'] as const)
  return (
    <Button class="tile" classId={id} name={name}>
      <Icon name={icon} />
    </Button>
  )
}

interface ActionsProps {
  readonly from: string
  readonly count: number
  readonly onMove: (classId: string) => void
  readonly onRemove: () => void
}

const Actions = ({ from, count, onMove, onRemove }: ActionsProps): VNode => (
  <form
    class="row actions"
    onSubmit={(event) => {
      event.preventDefault()
      onMove(new FormData(event.currentTarget).get('to') as string)
    }}
  >
    <span class="note">{count} selected</span>
    <button type="button" onClick={once(onRemove)}>
      Remove
    </button>
    <select name="to" aria-label="Where to move them">
      {[...lesson.value.classes, STRANGERS]
        .filter(({ id }) => id !== from)
        .map(({ id, name }) => (
          <option value={id}>{name}</option>
        ))}
    </select>
    <button disabled={lesson.value.classes.length === 0}>Move</button>
  </form>
)

export const Examples = ({ id, name, odd = [] }: Class & { readonly odd?: readonly string[] }): VNode => {
  const examples = examplesOf(lesson.value, id)
  const marked = useSignal<readonly string[]>([])
  const selected = examples.filter((own) => marked.value.includes(own))

  const finish = (): void => {
    marked.value = []
    focusOn(`[data-place="${id}"] .tile`)
  }
  const removeSome = (ids: readonly string[]): void => {
    remove(counted(ids.length, 'example'), removeExamples(ids))
    finish()
  }
  const moveTo = (classId: string): void => {
    edit(`moving ${counted(selected.length, 'example')}`, addExamples(selected, classId))
    finish()
  }
  const optionOf = (own: string, at: number): Option => ({
    id: own,
    class: odd.includes(own) ? 'odd' : undefined,
    'aria-label': `Example ${at + 1}${odd.includes(own) ? ', unlike the rest' : ''}`,
    children: <Thumbnail id={own} />,
  })

  return (
    <>
      <div class="examples">
        <Adder id={id} name={name} />
        {examples.length > 0 && (
          <Listbox
            label={`Examples of ${name}`}
            options={examples.map(optionOf)}
            marked={marked}
            onDelete={(own) => removeSome(selected.length > 0 ? selected : [own])}
          />
        )}
      </div>
      {selected.length > 0 && (
        <Actions from={id} count={selected.length} onMove={moveTo} onRemove={() => removeSome(selected)} />
      )}
    </>
  )
}
