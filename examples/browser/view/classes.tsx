// The classes, and the tray of strangers.
import { useComputed, useSignal } from '@preact/signals'
import type { Warning } from 'meta-evidential-transformer'
import type { VNode } from 'preact'
import { examplesOf, removeClass, STRANGERS, type Class } from '../project.js'
import { answer, fitted } from '../state/answers.js'
import { teachSamples, trySample } from '../state/drawing.js'
import { receiveFiles } from '../state/files.js'
import { kind, lesson, project } from '../state/history.js'
import { counted } from '../state/notice.js'
import { closeFile, nameClass, remove, startAgain } from '../state/teaching.js'
import { Examples } from './examples.js'
import { FileButton, focusOn, Icon, once } from './parts.js'

const HOW_TO_TEACH = {
  drawings: 'Name a class, draw, and press its +. About five drawings a class are enough.',
  photos: 'Name a class and give it about five photographs, or drop a folder for each class.',
  webcam: 'Name a class, start the camera, and hold the class’s button while you turn the thing about.',
}

/** The warnings that are shown beside the classes which they name. */
export const isAboutClasses = ({ _tag }: Warning): boolean => _tag === 'OddExample' || _tag === 'ConfusedClasses'

const Card = ({ id, name }: Class): VNode => {
  const draft = useSignal<string>()
  const examples = examplesOf(lesson.value, id)
  const warnings = fitted.value?.summary.warnings.filter(({ labels }) => labels?.includes(name)) ?? []
  const oddIds = warnings.flatMap(({ _tag, ids = [] }) => (_tag === 'OddExample' ? ids : []))
  const odd = examples.map((example) => example.id).filter((own) => oddIds.includes(own))
  const rivals = warnings.flatMap(({ _tag, labels = [] }) =>
    _tag === 'ConfusedClasses' ? labels.filter((label) => label !== name) : [],
  )
  // As a signal in an attribute, the answer can change many times a second without the card being drawn again.
  const isAnswer = useComputed(
    () => answer.value?.decision?.label === lesson.value.classes.find((other) => other.id === id)?.name,
  )
  const onRemove = (): void => {
    remove(`“${name}”`, removeClass(id))
    focusOn('#classes')
  }
  return (
    <li class="card" data-class={id} data-answer={isAnswer}>
      <div class="heading">
        <input
          type="text"
          class="name"
          aria-label={`Name of ${name}`}
          value={draft.value ?? name}
          onInput={({ currentTarget }) => (draft.value = currentTarget.value)}
          onChange={({ currentTarget }) => {
            nameClass(currentTarget.value, id)
            draft.value = undefined
          }}
          onBlur={() => (draft.value = undefined)}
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

const NewClass = (): VNode => (
  <form
    class="row new-class"
    onSubmit={(event) => {
      event.preventDefault()
      if (nameClass(new FormData(event.currentTarget).get('name') as string)) event.currentTarget.reset()
    }}
  >
    <input type="text" name="name" placeholder="Name a new class" aria-label="Name of a new class" autocomplete="off" />
    <button>Add class</button>
    <FileButton input={{ webkitdirectory: true }} onFiles={receiveFiles}>
      Add folders…
    </FileButton>
  </form>
)

const showSamples = async (): Promise<void> => {
  trySample('star')
  await teachSamples()
}

export const Classes = (): VNode => {
  const { classes, examples } = lesson.value
  const isEmpty = classes.length + examples.length === 0
  const [words, act] = project.value.isFile
    ? ['Close this file', closeFile]
    : isEmpty
      ? [kind.value === 'drawings' && 'Load sample classes', showSamples]
      : ['Start again', startAgain]
  const onAct = (): void => {
    focusOn('#classes')
    void act()
  }
  return (
    <section class="panel" aria-labelledby="classes">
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
      <NewClass />
    </section>
  )
}

export const Strangers = (): VNode => (
  <section class="panel" aria-labelledby="strangers" data-class={STRANGERS}>
    <div class="heading">
      <h2 id="strangers">Strangers</h2>
      <span class="note count">{counted(examplesOf(lesson.value, STRANGERS).length, 'example')}</span>
    </div>
    <p class="note">Optional: things that belong to no class. They show how often “unknown” is missed.</p>
    <Examples id={STRANGERS} name="Strangers" />
  </section>
)
