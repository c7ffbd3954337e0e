// The scores of known examples and of strangers on one axis, with the threshold between them.
import { ratesAt, type Aims, type ScoreSample } from 'meta-evidential-transformer'
import type { VNode } from 'preact'
import { fitThreshold, setThreshold } from '../project.js'
import { answer, fitted } from '../state/answers.js'
import { edit, lesson, project } from '../state/history.js'
import { counted } from '../state/notice.js'
import type { Summary } from '../worker/index.js'
import { isAboutClasses } from './classes.js'
import { brief, focusOn, percent } from './parts.js'

const AIMS: readonly Aims[] = [{ keep: 0.99 }, { keep: 0.95 }, { balanced: true }, { reject: 0.9 }]

const aimText = ({ keep, reject, balanced }: Aims): string =>
  balanced
    ? 'balance the two errors'
    : [
        (keep || !reject) && `keep ${percent(keep ?? 0.95)} of known`,
        reject && `reject ${percent(reject)} of strangers`,
      ]
        .filter(Boolean)
        .join(' and ')

const Aim = (): VNode => {
  const { aims } = lesson.value
  const choices = new Map([...AIMS, aims].map((choice) => [aimText(choice), choice]))
  const fit = (chosen: Aims): void => edit('fitting the threshold', fitThreshold(chosen))
  const refit = (): void => {
    fit(aims)
    focusOn('#threshold')
  }
  return project.value.threshold === undefined ? (
    <label class="note aim">
      Fitted to{' '}
      <select value={aimText(aims)} onChange={({ currentTarget }) => fit(choices.get(currentTarget.value) as Aims)}>
        {Array.from(choices.keys(), (text) => (
          <option key={text}>{text}</option>
        ))}
      </select>
    </label>
  ) : (
    <p class="note aim">
      Set by you <button onClick={refit}>Use the fitted one</button>
    </p>
  )
}

/** A score's place on the axis, as a percentage. */
type Place = (score: number) => string

const MOST_DOTS = 150
const GOLDEN_RATIO = 0.618

interface DotsProps {
  readonly kind: 'known' | 'strangers'
  readonly sample?: ScoreSample
  readonly place: Place
  readonly threshold: number
}

const Dots = ({ kind, sample, place, threshold }: DotsProps): VNode => {
  const { scores = [] } = sample ?? {}
  const shown = scores.filter((_, at) => at % Math.ceil(scores.length / MOST_DOTS) === 0)
  return (
    <svg class={`dots ${kind}`} aria-hidden="true">
      <text y="14">{kind === 'known' ? 'Known' : 'Strangers'}</text>
      {shown.map((score, at) => (
        <circle
          class={score <= threshold === (kind === 'known') ? undefined : 'wrong'}
          cx={place(score)}
          cy={24 + 24 * ((at * GOLDEN_RATIO) % 1)}
          r="4"
        />
      ))}
    </svg>
  )
}

const Marker = ({ place }: { readonly place: Place }): VNode | null => {
  const score = answer.value?.decision?.score ?? NaN
  return Number.isFinite(score) ? (
    <span class="marker" style={{ '--at': place(score) }}>
      this picture, {brief(score)}
    </span>
  ) : null
}

const Plot = ({ summary, threshold }: { readonly summary: Summary; readonly threshold: number }): VNode => {
  const { known, strangers } = summary
  // The slider has no say in the axis, which would otherwise run away from it.
  const ends = [known, strangers].flatMap((sample) => [sample?.scores.at(0) ?? [], sample?.scores.at(-1) ?? []].flat())
  const [low, high] = [Math.min, Math.max].map((pick) => pick(summary.threshold.value, ...ends))
  const margin = (high - low) / 10 || Math.abs(high) || 1
  const [min, max] = [low - margin, high + margin]
  const place: Place = (score) => `${100 * Math.max(0, Math.min(1, (score - min) / (max - min)))}%`
  return (
    <div class="plot" style={{ '--cut': place(threshold) }}>
      <Marker place={place} />
      <div class="bands">
        <Dots kind="known" sample={known} place={place} threshold={threshold} />
        <Dots kind="strangers" sample={strangers} place={place} threshold={threshold} />
      </div>
      <input
        id="threshold"
        type="range"
        aria-label="Threshold"
        aria-valuetext={brief(threshold)}
        {...{ min, max, step: 'any', value: threshold }}
        onInput={({ currentTarget }) =>
          edit('moving the threshold', setThreshold(currentTarget.valueAsNumber), { gesture: currentTarget })
        }
      />
      <p class="note axis">
        <span>← named</span>
        <span id="threshold-value">threshold {brief(threshold)}</span>
        <span>unknown →</span>
      </p>
    </div>
  )
}

const KNOWN_FROM = {
  'held-out': 'of held-out examples',
  'leave-one-out': 'with each example left out in turn',
  model: 'from the model’s own validation',
}
const STRANGERS_FROM = {
  'held-out': 'from the tray of strangers',
  'leave-one-out': 'with each class playing the stranger',
  model: KNOWN_FROM.model,
}

const originOf = (sample: ScoreSample | undefined, words: typeof KNOWN_FROM): string =>
  sample
    ? `${counted(sample.scores.length + sample.far, 'score')} ${words[sample.source]}` +
      (sample.far > 0 ? `; ${sample.far} too far away to be named at any threshold` : '')
    : 'More examples are needed to tell.'

const Rate = ({
  right,
  words,
  from,
}: {
  readonly right?: number
  readonly words: string
  readonly from: string
}): VNode => (
  <p class="rate">
    <strong>{right === undefined ? '–' : percent(1 - right)}</strong> {words}
    <span class="note">{from}</span>
  </p>
)

export const Threshold = (): VNode | null => {
  const summary = fitted.value?.summary
  if (summary === undefined || summary.threshold.source === 'none') return null
  const { known, strangers, warnings } = summary
  const { threshold: manual } = project.value
  const threshold = manual ?? summary.threshold.value
  const { kept, rejected } = (manual === undefined && summary.rates) || ratesAt(summary, threshold)
  return (
    <section class="panel" aria-labelledby="threshold-title">
      <div class="heading">
        <h2 id="threshold-title">Threshold</h2>
        <Aim />
      </div>
      <Plot summary={summary} threshold={threshold} />
      <div class="rates">
        <Rate right={kept} words="of known are called unknown" from={originOf(known, KNOWN_FROM)} />
        <Rate right={rejected} words="of strangers get a name" from={originOf(strangers, STRANGERS_FROM)} />
      </div>
      {warnings
        .filter((warning) => !isAboutClasses(warning))
        .map(({ message }) => (
          <p class="caution">{message}.</p>
        ))}
    </section>
  )
}
