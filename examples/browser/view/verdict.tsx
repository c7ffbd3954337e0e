// The answer for the picture that is being tried, the examples nearest to it, and the way to put it right.
import type { Decision, Flaw } from 'meta-evidential-transformer'
import type { VNode } from 'preact'
import { STRANGERS } from '../project.js'
import { answer, failure, subject, type Answer } from '../state/answers.js'
import { stream } from '../state/camera.js'
import { lesson } from '../state/history.js'
import { model, ready, tryAgain } from '../state/model.js'
import { LACKS } from '../state/teaching.js'
import { Download, Engine } from './model.js'
import { percent, Thumbnail } from './parts.js'
import { AddButton, HoldButton } from './teach-button.js'

const DOUBTS: Partial<Record<Flaw, string>> = {
  long: 'The model is made for one symbol at a time, not for words.',
  cropped: 'The model sees only the central square.',
  drawing: 'The model is made for photographs, not for drawings.',
}

/** The rules that make a picture unknown whatever its score. */
export const OVERRULES: Partial<Record<string, string>> = {
  far: 'It is far from every example.',
  'counter-example': 'It is most like one of your strangers.',
  empty: 'Nothing has been taught yet.',
}

const reasonFor = ({ rejection, label, nearest, confidence, runnerUp }: Decision, flaw?: Flaw): string =>
  [
    confidence !== null && rejection !== 'empty' && `${percent(confidence)} confident.`,
    OVERRULES[rejection ?? ''] ??
      (runnerUp
        ? `It may be ${runnerUp.label ?? 'unknown'} (${percent(runnerUp.confidence)}).`
        : label === null && `It is nearest to ${nearest}.`),
    flaw && (DOUBTS[flaw] ?? 'The model is made for large, dark strokes on white.'),
  ]
    .filter(Boolean)
    .join(' ')

const wordsFor = ({ decision, lack, flaw }: Answer = {}): readonly [tone: string, headline: string, reason: string] => {
  if (model.value?.isUnchosen()) return ['idle', 'No model yet', 'Nothing is downloaded until you choose one.']
  if (failure.value) return ['failed', 'No answer', failure.value]
  if (!ready.value) return ['idle', 'Loading…', 'The model is on its way.']
  if (lack) return ['unknown', lack === 'blank' ? 'Unknown' : 'Not read', `It ${LACKS[lack]}.`]
  if (decision)
    return [decision.label === null ? 'unknown' : 'known', decision.label ?? 'Unknown', reasonFor(decision, flaw)]
  return subject.value
    ? ['idle', 'Looking…', 'The answer is on its way.']
    : ['idle', 'Ready', 'It names a picture’s class, or says “unknown”.']
}

const Nearest = ({ neighbours = [], score }: Partial<Decision>): VNode => (
  <div>
    <h2 class="label">Nearest examples</h2>
    <ol class="nearest" data-score={score}>
      {neighbours.map(({ id, label }) => (
        <li key={id} title={label ?? undefined}>
          <Thumbnail id={id} />
          <span>{label ?? 'a stranger'}</span>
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
        {[...lesson.value.classes, STRANGERS].map(({ id, name }) => (
          <Button key={id} classId={id} name={name} class={id === STRANGERS.id ? 'chip stranger' : 'chip'}>
            {name}
          </Button>
        ))}
      </div>
    </div>
  )
}

export const Verdict = (): VNode => {
  const [tone, headline, reason] = wordsFor(answer.value)
  const isTaught = lesson.value.examples.some(({ classId }) => classId !== STRANGERS.id)
  return (
    <>
      <div class={`verdict ${tone}`}>
        <strong id="answer" aria-live="polite">
          {headline}
        </strong>
        <p id="reason">{reason}</p>
        {tone === 'failed' && <button onClick={tryAgain}>Try again</button>}
        <Download />
      </div>
      {lesson.value.classes.length > 0 && <TeachAs />}
      {isTaught && <Nearest {...answer.value?.decision} />}
      <Engine />
    </>
  )
}
