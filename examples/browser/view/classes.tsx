// The classes, and the tray of strangers.
import { useComputed, useSignal } from '@preact/signals'
import type { Warning } from 'meta-evidential-transformer'
import type { VNode } from 'preact'
import { examplesOf, removeClass, removeExamples, STRANGERS, type Class } from '../project.js'
import { answer, fitted, waiting } from '../state/answers.js'
import { teachSamples } from '../state/drawing.js'
import { CLASSES, receiveFiles } from '../state/files.js'
import { edit, kind, lesson, project } from '../state/history.js'
import { isBound } from '../state/model.js'
import { counted } from '../state/notice.js'
import { closeFile, nameClass, remove, startAgain } from '../state/teaching.js'
import { Examples } from './examples.js'
import { FileButton, focusOn, Icon, NameForm, once } from './parts.js'

const HOW_TO_TEACH = {
  drawings: 'Name a class, draw, and press its +. About five drawings a class are enough.',
  photos: 'Name a class and give it about five photographs, or drop a folder for each class here.',
  webcam: 'Name a class, start the camera, and hold the class’s button while you turn the thing about.',
}

/** The warnings that are shown beside the classes which they name. */
export const isAboutClasses = ({ _tag }: Warning): boolean => _tag === 'OddExample' || _tag === 'ConfusedClasses'

const Card = ({ id, name }: Class): VNode => {
  const draft = useSignal<string>()
  const examples = examplesOf(lesson.value, id)
  const warnings = fitted.value?.summary.warnings.filter(({ labels }) => labels?.includes(name)) ?? []
  const oddIds = warnings.flatMap(({ _tag, ids = [] }) => (_tag === 'OddExample' ? ids : []))
  const odd = examples.filter((own) => oddIds.includes(own))
  const rivals = warnings.flatMap(({ _tag, labels = [] }) =>
    _tag === 'ConfusedClasses' ? labels.filter((label) => label !== name) : [],
  )
  // As a signal in an attribute, the answer can change many times a second without the card being drawn again.
  const isAnswer = useComputed(
    () => answer.value?.decision?.label === lesson.value.classes.find((other) => other.id === id)?.name,
  )
  const rename = (): void => {
    if (draft.value !== undefined && draft.value !== name) nameClass(draft.value, id)
    draft.value = undefined
  }
  const onRemove = (): void => {
    remove(`“${name}”`, removeClass(id))
    focusOn('#classes')
  }
  return (
    <li class="card" data-place={id} data-answer={isAnswer}>
      <div class="heading">
        <input
          type="text"
          class="name"
          aria-label={`Name of ${name}`}
          value={draft.value ?? name}
          onInput={({ currentTarget }) => (draft.value = currentTarget.value)}
          onKeyDown={({ key, isComposing }) => {
            if (key === 'Escape') draft.value = undefined
            if (key === 'Enter' && !isComposing) rename()
          }}
          onBlur={rename}
        />
        <span class="note count">{counted(examples.length, 'example')}</span>
        <button class="quiet" aria-label={`Remove ${name}`} title={`Remove ${name}`} onClick={once(onRemove)}>
          <Icon name="close" />
        </button>
      </div>
      <Examples id={id} name={name} odd={odd} />
      {odd.length > 0 && (
        <p class="caution">
          {odd.length > 1 ? 'The marked examples are' : 'The marked example is'} unlike the rest. Select to move or
          remove.
        </p>
      )}
      {rivals.length > 0 && <p class="caution">Often confused with {rivals.join(' and ')}.</p>}
    </li>
  )
}

const Adding = (): VNode | null =>
  waiting.value.length > 1 ? (
    <p class="progress">
      Adding {counted(waiting.value.length, 'picture')}…
      <button onClick={once(() => edit('stopping', removeExamples(waiting.value)))}>Stop</button>
    </p>
  ) : null

export const Classes = (): VNode => {
  const { classes, examples } = lesson.value
  // Starting again is also the way to another backbone.
  const isEmpty = classes.length + examples.length === 0 && (kind.value === 'drawings' || !isBound(project.value))
  const [words, act] = project.value.isFile
    ? ['Close this file', closeFile]
    : isEmpty
      ? [kind.value === 'drawings' && 'Load sample classes', teachSamples]
      : ['Start again', startAgain]
  const onAct = (): void => {
    focusOn('#classes')
    act()
  }
  return (
    <section class="panel" aria-labelledby="classes" data-place={CLASSES}>
      <div class="heading">
        <h2 id="classes" tabIndex={-1}>
          Classes
        </h2>
        {words && (
          <button class="link" onClick={once(onAct)}>
            {words}
          </button>
        )}
      </div>
      <p class="note">{HOW_TO_TEACH[kind.value]}</p>
      <ul class="cards">
        {classes.map((shown) => (
          <Card key={shown.id} {...shown} />
        ))}
      </ul>
      <div class="row">
        <NameForm label="Name of a new class" placeholder="Name a new class" button="Add class" onName={nameClass} />
        <FileButton input={{ webkitdirectory: true }} onFiles={(files) => receiveFiles(files, CLASSES)}>
          Add folders…
        </FileButton>
      </div>
      <Adding />
    </section>
  )
}

export const Strangers = (): VNode => (
  <section class="panel" aria-labelledby="strangers" data-place={STRANGERS.id}>
    <div class="heading">
      <h2 id="strangers">Strangers</h2>
      <span class="note count">{counted(examplesOf(lesson.value, STRANGERS.id).length, 'example')}</span>
    </div>
    <p class="note">
      Things that belong to no class. Add one that was given a name, and it and its likes become unknown.
    </p>
    <Examples {...STRANGERS} />
  </section>
)
