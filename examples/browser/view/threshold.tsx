// The scores of known examples and of strangers on one axis, with the threshold between them.
import { ratesAt, type ScoreSample } from 'meta-evidential-transformer'
import type { VNode } from 'preact'
import { examplesOf, fitThreshold, setThreshold, STRANGERS, type Aims } from '../project.js'
import { answer, fitted, threshold } from '../state/answers.js'
import { verdictOf } from '../state/batch.js'
import { edit, lesson, projectId } from '../state/history.js'
import type { Summary } from '../worker/index.js'
import { isAboutClasses } from './classes.js'
import { brief, focusOn, once, percent } from './parts.js'

const LIKELIEST: Aims = { likeliest: true }
const AIMS: readonly Aims[] = [{ keep: 0.99 }, { keep: 0.95 }, { balanced: true }, { reject: 0.9 }]

const aimText = ({ keep, reject, balanced }: Aims): string =>
  [
    balanced && 'balance the two errors',
    keep && `keep ${percent(keep)} of known`,
    reject && `reject ${percent(reject)} of strangers`,
  ]
    .filter(Boolean)
    .join(' and ') || 'give the likeliest answer'

const fit = (aims: Aims): void => {
  edit('fitting the threshold', fitThreshold(aims))
}

const Aim = ({ summary: { aims, metric } }: { readonly summary: Summary }): VNode => {
  // Only the evidence tells which answer is the likeliest. With no aim, the other scores keep 95%.
  const offered = metric === 'evidential' ? [LIKELIEST, ...AIMS] : AIMS
  const present = metric === 'evidential' || aimText(aims) !== aimText(LIKELIEST) ? aims : { keep: 0.95 }
  const choices = new Map([present, ...offered].map((choice) => [aimText(choice), choice]))
  const refit = (): void => {
    fit(lesson.value.aims)
    focusOn('#threshold')
  }
  return threshold.value === undefined ? (
    <label class="note aim">
      Set to{' '}
      <select value={aimText(present)} onChange={({ currentTarget }) => fit(choices.get(currentTarget.value) as Aims)}>
        {[...choices.keys()].sort().map((text) => (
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

/** One row of the plot. Those that were too far away to have a score count in `size`. */
interface Row {
  readonly title: string
  readonly kind: 'known' | 'strangers'
  readonly dots: readonly { readonly score: number; readonly isNamed: boolean }[]
  readonly size: number
}

const TITLES = {
  known: { 'held-out': 'Held-out examples', 'leave-one-out': 'Examples, left out in turn', model: 'The model’s own' },
  strangers: {
    'held-out': 'Strangers, left out in turn',
    'leave-one-out': 'Classes as strangers',
    model: 'The model’s own',
  },
}

const rowsOf = ({ known, strangers }: Summary, cut: number): Row[] => {
  const rowOf = (kind: Row['kind'], { source, scores, far }: ScoreSample): Row => ({
    kind,
    title: TITLES[kind][source],
    dots: scores.map((score) => ({ score, isNamed: score <= cut })),
    size: scores.length + Math.ceil(far),
  })
  const own = examplesOf(lesson.value, STRANGERS.id).flatMap((id) => verdictOf(id) ?? [])
  const dots = own.map(({ score, label }) => ({ score, isNamed: label !== null }))
  const yours: Row = { kind: 'strangers', title: 'Your strangers', dots, size: dots.length }
  const rows = [known && rowOf('known', known), strangers && rowOf('strangers', strangers), yours]
  return rows.flatMap((row) => (row?.size ? [row] : []))
}

const MOST_DOTS = 150
const GOLDEN_RATIO = 0.618

const Dots = ({ title, kind, dots, size, place }: Row & { readonly place: Place }): VNode => {
  const named = dots.filter(({ isNamed }) => isNamed).length
  const shown = dots.filter((_, at) => at % Math.ceil(dots.length / MOST_DOTS) === 0)
  return (
    <div class={`dots ${kind}`}>
      <p>
        <span>
          {title}: <b>{kind === 'known' ? `${size - named} of ${size} unknown` : `${named} of ${size} named`}</b>
        </span>
      </p>
      <svg aria-hidden="true">
        {shown.map(({ score, isNamed }, at) => (
          <circle
            class={isNamed === (kind === 'known') ? undefined : 'wrong'}
            cx={place(score)}
            cy={6 + 20 * ((at * GOLDEN_RATIO) % 1)}
            r="4"
          />
        ))}
      </svg>
    </div>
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

const Plot = ({ summary, cut }: { readonly summary: Summary; readonly cut: number }): VNode => {
  const rows = rowsOf(summary, cut)
  // The slider has no say in the axis, which would otherwise run away from it.
  const scores = rows.flatMap(({ dots }) => dots.map(({ score }) => score)).filter(Number.isFinite)
  const [low, high] = [Math.min, Math.max].map((pick) => pick(summary.threshold.value, ...scores))
  const margin = (high - low) / 10 || Math.abs(high) || 1
  const [min, max] = [low - margin, high + margin]
  const place: Place = (score) => `${100 * Math.max(0, Math.min(1, (score - min) / (max - min)))}%`
  return (
    <div class="plot" style={{ '--cut': place(cut) }}>
      <Marker place={place} />
      <div class="bands">
        {rows.map((row) => (
          <Dots {...row} place={place} />
        ))}
      </div>
      <input
        id="threshold"
        type="range"
        aria-label="Threshold"
        aria-valuetext={brief(cut)}
        {...{ min, max, step: 'any', value: cut }}
        onInput={({ currentTarget }) =>
          edit('moving the threshold', setThreshold(currentTarget.valueAsNumber), `threshold of ${projectId.value}`)
        }
      />
      <p class="note axis">
        <span>← named</span>
        <span id="threshold-value">threshold {brief(cut)}</span>
        <span>unknown →</span>
      </p>
    </div>
  )
}

interface RateProps {
  /** The share that is right, and the range in which it probably lies. */
  readonly right?: number
  readonly range?: readonly [low: number, high: number]
  readonly words: string
}

const Rate = ({ right, range, words }: RateProps): VNode => (
  <p class="rate">
    <strong>{right === undefined ? '–' : percent(1 - right)}</strong> {words}
    <span class="note">
      {right === undefined
        ? 'There are too few examples to tell.'
        : `An estimate${range ? `, likely ${percent(1 - range[1])} to ${percent(1 - range[0])}` : ''}.`}
    </span>
  </p>
)

export const Threshold = (): VNode | null => {
  const summary = fitted.value?.summary
  if (summary === undefined || summary.threshold.source === 'none') return null
  const cut = threshold.value ?? summary.threshold.value
  const rates = threshold.value === undefined ? summary.rates : ratesAt(summary, cut)
  return (
    <section class="panel" aria-labelledby="threshold-title">
      <div class="heading">
        <h2 id="threshold-title">Threshold</h2>
        <Aim summary={summary} />
      </div>
      <Plot summary={summary} cut={cut} />
      <div class="rates">
        <Rate right={rates?.kept} range={rates?.keptRange} words="of new known pictures are called unknown" />
        <Rate right={rates?.rejected} range={rates?.rejectedRange} words="of new strangers get a name" />
      </div>
      {summary.warnings
        .filter((warning) => !isAboutClasses(warning))
        .map(({ message }) => (
          <p class="caution">{message}.</p>
        ))}
      {summary.metric !== 'evidential' && (
        <p class="note">
          This project keeps the score that it was made with.{' '}
          <button class="link" onClick={once(() => fit({ metric: 'evidential', ...LIKELIEST }))}>
            Decide by evidence
          </button>
        </p>
      )}
    </section>
  )
}
