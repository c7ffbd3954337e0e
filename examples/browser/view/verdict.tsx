// The answer for the picture that is being tried, the examples nearest to it, and the way to put it right.
import type { Decision, Flaw } from 'meta-evidential-transformer'
import type { VNode } from 'preact'
import { STRANGERS } from '../project.js'
import { answer, failure, pictures, type Answer } from '../state/answers.js'
import { stream } from '../state/camera.js'
import { lesson } from '../state/history.js'
import { gpu, model, ready, tryAgain, useGpu } from '../state/model.js'
import { Thumbnail } from './parts.js'
import { AddButton, HoldButton } from './teach-button.js'

export const headlineOf = (shown: Answer): string =>
  'lack' in shown && shown.lack === 'unreadable' ? 'Not a picture' : (shown.decision?.label ?? 'Unknown')

const DOUBTS: Partial<Record<Flaw, string>> = {
  long: 'The model is made for one symbol at a time, not for words.',
  cropped: 'The model sees only the central square.',
  drawing: 'The model is made for photographs, not for drawings.',
}

const reasonFor = (shown: Answer): string => {
  if ('lack' in shown) return shown.lack === 'blank' ? 'The picture is blank.' : 'This browser cannot read the file.'
  const { rejection, nearest } = shown.decision as Decision
  const doubt = shown.flaw ? ` ${DOUBTS[shown.flaw] ?? 'The model is made for large, dark strokes on white.'}` : ''
  const reasons = {
    kept: 'Its score is within the threshold.',
    score: `Nearest to ${nearest}, but over the threshold.`,
    far: `Nearest to ${nearest}, but far from every example.`,
    empty: 'Nothing has been taught yet.',
  }
  return reasons[rejection ?? 'kept'] + doubt
}

const wordsFor = (shown?: Answer): readonly [tone: string, headline: string, reason: string] => {
  if (failure.value) return ['failed', 'No answer', `The model is not running: ${failure.value}.`]
  if (!ready.value) return ['idle', 'Loading…', 'The model is on its way.']
  if (shown) return [shown.decision?.label == null ? 'unknown' : 'known', headlineOf(shown), reasonFor(shown)]
  return pictures.value.length > 0
    ? ['idle', 'Looking…', 'The answer is on its way.']
    : ['idle', 'Ready', 'It names a picture’s class, or says “unknown”.']
}

const Nearest = ({ neighbours = [], score }: Partial<Decision>): VNode => (
  <div>
    <h2 class="label">Nearest examples</h2>
    <ol class="nearest" data-score={score}>
      {neighbours.map(({ id, label }) => (
        <li>
          <Thumbnail look={lesson.value.examples.find((example) => example.id === id)} />
          <span>{label}</span>
        </li>
      ))}
    </ol>
  </div>
)

const TeachAs = (): VNode => {
  const Button = stream.value ? HoldButton : AddButton
  return (
    <div class="teach-as">
      <h2 class="label">{stream.value ? 'Hold to record' : 'Add it to'}</h2>
      <div class="row">
        {[...lesson.value.classes, { id: STRANGERS, name: 'Strangers' }].map(({ id, name }) => (
          <Button key={id} classId={id} name={name} class={id === STRANGERS ? 'chip stranger' : 'chip'}>
            {name}
          </Button>
        ))}
      </div>
    </div>
  )
}

const Engine = (): VNode => (
  <p class="engine note">
    <span>
      {model.value?.value.value?.name} {ready.value && `on ${gpu.value ?? 'the processor'}`}
    </span>
    <button class="link" onClick={() => useGpu(!gpu.value)}>
      {gpu.value ? 'Use the processor' : 'Use the GPU'}
    </button>
  </p>
)

export const Verdict = (): VNode => {
  const [tone, headline, reason] = wordsFor(answer.value)
  const isTaught = lesson.value.examples.some(({ classId }) => classId !== STRANGERS)
  return (
    <>
      <div class={`verdict ${tone}`}>
        <strong id="answer" aria-live="polite">
          {headline}
        </strong>
        <p id="reason">{reason}</p>
        {failure.value && <button onClick={tryAgain}>Try again</button>}
      </div>
      {lesson.value.classes.length > 0 && <TeachAs />}
      {isTaught && <Nearest {...answer.value?.decision} />}
      <Engine />
    </>
  )
}
