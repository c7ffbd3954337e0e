// The pictures that have been tried, by their answers. The wrong ones are selected here, and taught.
import Papa from 'papaparse'
import type { ComponentChildren, VNode } from 'preact'
import { removeFromBatch, STRANGERS } from '../project.js'
import { subject } from '../state/answers.js'
import { groups, marked, tried, unseen, type Group, type Tried } from '../state/batch.js'
import { lesson, project } from '../state/history.js'
import { counted } from '../state/notice.js'
import { nameClass, remove, teach } from '../state/teaching.js'
import { Listbox, type Option } from './listbox.js'
import { focusOn, NameForm, once, percent, saveAs, Thumbnail } from './parts.js'

const nameOf = (classId?: string): string =>
  classId === STRANGERS.id
    ? 'unknown'
    : (lesson.value.classes.find(({ id }) => id === classId)?.name ?? 'another class')

const saveTable = (): void => {
  const rows = tried.value.map(({ name, decision, taughtAs, source, lack }) => ({
    input: name,
    label: decision?.label,
    nearest: decision?.nearest,
    confidence: decision?.confidence?.toFixed(4),
    taught: taughtAs && nameOf(taughtAs),
    problem: source ? 'waiting' : lack,
  }))
  // The mark at the start tells Excel that this is UTF-8.
  saveAs('batch.csv', `\ufeff${Papa.unparse(rows, { escapeFormulae: true })}\r\n`)
}

const takeOut = (ids: readonly string[]): void => {
  remove(`${counted(ids.length, 'picture')} from the batch`, removeFromBatch(ids))
  marked.value = []
  focusOn('#batch')
}

const breakable = (name: string): ComponentChildren => name.split(/(?=[._])/).map((part) => [part, <wbr />])

const optionOf = ({ id, name = '', decision, lack, taughtAs, firstAnswer }: Tried): Option => ({
  id,
  title: name,
  'aria-current': id === subject.value,
  children: (
    <>
      <Thumbnail id={id} />
      <b>{decision?.confidence == null ? lack : percent(decision.confidence)}</b>
      <span class="file">{breakable(name.slice(name.lastIndexOf('/') + 1))}</span>
      {decision?.runnerUp && <span class="file">or {decision.runnerUp.label ?? 'unknown'}</span>}
      {taughtAs && <span class="tag taught">taught{taughtAs !== decision?.classId && ` as ${nameOf(taughtAs)}`}</span>}
      {decision && firstAnswer && firstAnswer !== decision.classId && (
        <span class="tag changed">was {nameOf(firstAnswer)}</span>
      )}
    </>
  ),
})

const TITLES = { alike: 'Unknown, and alike', unknown: 'Unknown', unreadable: 'Not read' }

const Pictures = ({ kind, label, members }: Omit<Group, 'key'>): VNode => {
  const title = kind === 'named' ? String(label) : TITLES[kind]
  const ids = members.map(({ id }) => id)
  const select = (): void => {
    marked.value = kind === 'alike' ? ids : [...new Set([...marked.value, ...ids])]
    if (kind === 'alike') setTimeout(() => focusOn('.teach input'))
  }
  return (
    <li class={`group ${kind}`}>
      <div class="heading">
        <h3>
          <span>{title}</span> <span class="note count">{members.length}</span>
        </h3>
        <button class="link" onClick={select}>
          {kind === 'alike' ? 'Make a class' : 'Select all'}
        </button>
      </div>
      <Listbox
        label={`Answered ${title}`}
        options={members.map(optionOf)}
        marked={marked}
        onVisit={(id) => (subject.value = id)}
        onDelete={(id) => takeOut(marked.value.length > 0 ? marked.value : [id])}
      />
    </li>
  )
}

const Teach = ({ ids }: { readonly ids: readonly string[] }): VNode => {
  const teachAs = (classId: string): void => {
    teach(ids, classId)
    focusOn('#batch')
  }
  const makeClass = (name: string): boolean => {
    const isMade = nameClass(name, undefined, ids)
    if (isMade) focusOn('#batch')
    return isMade
  }
  return (
    <div class="teach" role="group" aria-label="Teach the selected pictures">
      <div class="heading">
        <b>Teach {counted(ids.length, 'picture')} as</b>
        <button class="link last" onClick={once(() => takeOut(ids))}>
          Take out
        </button>
        <button class="link" onClick={() => (marked.value = [])}>
          Select none
        </button>
      </div>
      <div class="row">
        {[...lesson.value.classes, STRANGERS].map(({ id, name }) => (
          <button key={id} class={id === STRANGERS.id ? 'chip stranger' : 'chip'} onClick={once(() => teachAs(id))}>
            {name}
          </button>
        ))}
        <NameForm label="Name of their class" placeholder="or a new class" button="Make class" onName={makeClass} />
      </div>
    </div>
  )
}

export const Batch = (): VNode | null => {
  const [all, left] = [tried.value.length, unseen.value.length]
  if (all === 0) return null
  const selected = marked.value.filter((id) => project.value.batch.includes(id))
  return (
    <section class="panel batch" aria-labelledby="batch">
      <div class="heading">
        <h2 id="batch" tabIndex={-1}>
          Batch <span class="note count">{counted(all, 'picture')}</span>
        </h2>
        <button class="link last" onClick={saveTable}>
          Save as CSV
        </button>
        <button class="link" onClick={once(() => takeOut(project.value.batch))}>
          Clear all
        </button>
      </div>
      {left > 0 ? (
        <p class="progress">
          Looked at {all - left} of {all}
          <progress aria-label="Pictures looked at" value={all - left} max={all} />
          <button onClick={once(() => takeOut(unseen.value))}>Stop</button>
        </p>
      ) : (
        <p class="note">The least confident come first. Select those that are wrong, and teach them.</p>
      )}
      <ul class="groups">
        {groups.value.map(({ key, ...group }) => (
          <Pictures key={key} {...group} />
        ))}
      </ul>
      {selected.length > 0 && <Teach ids={selected} />}
    </section>
  )
}
