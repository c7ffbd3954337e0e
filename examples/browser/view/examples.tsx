// The examples of one class, which can be selected, and then moved or removed.
import { useSignal } from '@preact/signals'
import type { TargetedKeyboardEvent, VNode } from 'preact'
import { examplesOf, moveExamples, removeExamples, STRANGERS, type Class } from '../project.js'
import { receiveFiles } from '../state/files.js'
import { edit, kind, lesson } from '../state/history.js'
import { counted } from '../state/notice.js'
import { remove } from '../state/teaching.js'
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
      {[...lesson.value.classes, { id: STRANGERS, name: 'Strangers' }]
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
  const selected = examples.map((example) => example.id).filter((own) => marked.value.includes(own))

  const toggle = (own: string): void =>
    void (marked.value = selected.includes(own) ? selected.filter((other) => other !== own) : [...selected, own])
  const finish = (): void => {
    marked.value = []
    focusOn(`[data-class="${id}"] .tile`)
  }
  const removeSome = (ids: readonly string[]): void => {
    remove(counted(ids.length, 'example'), removeExamples(ids))
    finish()
  }
  const moveTo = (classId: string): void => {
    edit(`moving ${counted(selected.length, 'example')}`, moveExamples(selected, classId))
    finish()
  }
  const onKeyDown = (event: TargetedKeyboardEvent<HTMLElement>, own: string): void => {
    const { key, currentTarget } = event
    if (key === ' ' || key === 'Enter') toggle(own)
    else if (key === 'Delete' || key === 'Backspace') removeSome(selected.length > 0 ? selected : [own])
    else if (key === 'Escape') marked.value = []
    else if (/^Arrow(Right|Down)$/.test(key)) (currentTarget.nextSibling as HTMLElement | null)?.focus()
    else if (/^Arrow(Left|Up)$/.test(key)) (currentTarget.previousSibling as HTMLElement | null)?.focus()
    else return
    event.preventDefault()
  }

  return (
    <>
      <div class="examples">
        <Adder id={id} name={name} />
        {examples.length > 0 && (
          <div role="listbox" aria-label={`Examples of ${name}`} aria-multiselectable aria-orientation="horizontal">
            {examples.map((example, at) => (
              <div
                key={example.id}
                role="option"
                class={odd.includes(example.id) ? 'odd' : undefined}
                tabIndex={at === 0 ? 0 : -1}
                aria-label={`Example ${at + 1}${odd.includes(example.id) ? ', unlike the rest' : ''}`}
                aria-selected={selected.includes(example.id)}
                onClick={() => toggle(example.id)}
                onKeyDown={(event) => onKeyDown(event, example.id)}
              >
                <Thumbnail look={example} />
              </div>
            ))}
          </div>
        )}
      </div>
      {selected.length > 0 && (
        <Actions from={id} count={selected.length} onMove={moveTo} onRemove={() => removeSome(selected)} />
      )}
    </>
  )
}
