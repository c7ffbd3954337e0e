import type { Backend } from '../../core/backend.js'
import { filterNamed, mapNamed, quantilesOf, type Named } from '../../core/collections.js'
import { UNKNOWN } from '../../core/episode.js'
import { unwrap } from '../../core/failure.js'
import type { Watch } from '../../core/progress.js'
import { byMetric, estimate, METRIC_TITLES, type Summary } from './summary.js'
import { blocksOf, checkTrial, observe, ROC_STEPS } from './trial.js'
import type { Contender, Observed, Points, Trial } from './trial.js'

/** The confusion matrix rejects at the score that keeps this share of each episode's own known queries. */
export const CONFUSION_KEEPS = 0.95

/** One class over all the episodes in which it played one role. */
export interface ClassResult {
  readonly name: string
  readonly role: 'known' | 'unknown'
  readonly queries: number
  readonly meanScore: number
  /** Percent of its queries that the confusion matrix's threshold rejects. */
  readonly rejected: number
  /** Percent whose nearest class is right; for the known role only. */
  readonly accuracy?: number
}

/** The first episode, query by query. */
export interface Sample {
  readonly items: readonly number[]
  readonly classes: readonly string[]
  readonly unknown: readonly boolean[]
  readonly knownClasses: readonly string[]
  readonly scores: readonly number[]
  readonly points?: Points
}

/** What lies behind a summary: enough for paired differences and for every figure. */
export interface Breakdown {
  /** Each metric, and each of the method's details, for every episode. */
  readonly perEpisode: Named<readonly number[]>
  /** The mean true positive rate at evenly spaced false positive rates. */
  readonly roc: readonly number[]
  readonly classes: readonly ClassResult[]
  /** The cells that are not zero. `null` is the unknown row, or the unknown column. */
  readonly confusion: readonly (Record<'actual' | 'predicted', string | null> & { readonly count: number })[]
  /** Percentiles 5, 25, 50, 75 and 95 of the cosine between a query and its nearest prototype. */
  readonly cosines?: Readonly<Record<'known' | 'unknown', readonly number[]>>
  readonly sample: Sample
}

/** One method's results on one trial, in percent. `details` holds medians over the episodes, such as MET's `ratio`. */
export interface Measured extends Summary {
  readonly details: Named<number>
  readonly breakdown: Breakdown
}

/** Sums outcomes as they come, so that they need not be kept. Adding them in order makes the sums reproducible. */
export interface Tally {
  readonly add: (outcome: Observed) => void
  readonly measured: () => Measured
}

const NO_QUERIES = { queries: 0, score: 0, correct: 0, rejected: 0 }

const entryOf = <K, V>(map: Map<K, V>, key: K, start: () => V): V =>
  map.get(key) ?? (map.set(key, start()).get(key) as V)

const ascending = <V>(map: Map<number, V>): [number, V][] => [...map].sort(([a], [b]) => a - b)

export const createTally = ({ catalogue: { classes: names, labels }, protocol }: Trial): Tally => {
  const [none, knownQueries] = [names.length, protocol.ways * protocol.queries]
  const perEpisode = new Map<string, number[]>()
  const roc = new Float64Array(ROC_STEPS + 1)
  const classes = new Map<number, typeof NO_QUERIES>()
  const confusion = new Map<number, number>()
  const cosines = { known: [] as number[], unknown: [] as number[] }
  let first: Observed | undefined

  const add = (outcome: Observed): void => {
    const { episode, nearest, scores } = outcome
    first ??= outcome
    for (const [name, value] of Object.entries(outcome.figures)) entryOf(perEpisode, name, () => []).push(value)
    outcome.roc.forEach((rate, step) => (roc[step] += rate))
    outcome.cosines?.forEach((c, query) => cosines[query < knownQueries ? 'known' : 'unknown'].push(c))
    const threshold = quantilesOf(scores.subarray(0, knownQueries), 'inverted_cdf')(CONFUSION_KEEPS)
    episode.queries.forEach((item, query) => {
      const [label, isKnown, isRejected] = [labels[item], query < knownQueries, scores[query] > threshold]
      const sums = entryOf(classes, isKnown ? label : none + label, () => ({ ...NO_QUERIES }))
      sums.queries += 1
      sums.score += scores[query]
      sums.correct += Number(nearest[query] === episode.queryLabels[query])
      sums.rejected += Number(isRejected)
      const cell = (isKnown ? label : none) * (none + 1) + (isRejected ? none : episode.knownClasses[nearest[query]])
      confusion.set(cell, (confusion.get(cell) ?? 0) + 1)
    })
  }

  const classResults = (): ClassResult[] =>
    ascending(classes).map(([key, { queries, score, correct, rejected }]) => {
      const figures = { queries, meanScore: score / queries, rejected: (100 * rejected) / queries }
      return key < none
        ? { name: names[key], role: 'known', ...figures, accuracy: (100 * correct) / queries }
        : { name: names[key - none], role: 'unknown', ...figures }
    })

  const sampleOf = ({ episode, scores, points }: Observed): Sample => ({
    items: episode.queries,
    classes: episode.queries.map((item) => names[labels[item]]),
    unknown: episode.queryLabels.map((label) => label === UNKNOWN),
    knownClasses: episode.knownClasses.map((label) => names[label]),
    scores: Array.from(scores),
    points,
  })

  const measured = (): Measured => {
    const series = Object.fromEntries(perEpisode)
    const details = filterNamed(series, (name) => !(name in METRIC_TITLES))
    const box = (values: readonly number[]): number[] =>
      [0.05, 0.25, 0.5, 0.75, 0.95].map(quantilesOf(values, 'inverted_cdf'))
    return {
      ...byMetric((metric) => estimate(series[metric])),
      details: mapNamed(details, (values) => quantilesOf(values, 'inverted_cdf')(0.5)),
      breakdown: {
        perEpisode: series,
        roc: Array.from(roc, (total) => total / series.auroc.length),
        classes: classResults(),
        confusion: ascending(confusion).map(([cell, count]) => ({
          actual: names[Math.floor(cell / (none + 1))] ?? null,
          predicted: names[cell % (none + 1)] ?? null,
          count,
        })),
        cosines: cosines.known.length > 0 ? { known: box(cosines.known), unknown: box(cosines.unknown) } : undefined,
        sample: sampleOf(first as Observed),
      },
    }
  }

  return { add, measured }
}

export const evaluate = (backend: Backend, contender: Contender, trial: Trial, watch: Watch = {}): Measured => {
  unwrap(contender.method.check(contender.model, contender.table.features.shape[1]))
  const tally = createTally(checkTrial(trial))
  for (const block of blocksOf(trial)) {
    const onProgress = (done: number): void => watch.onProgress?.(block[0] + done, trial.episodes)
    observe(backend, [contender], trial, block, { ...watch, onProgress })[0].forEach(tally.add)
  }
  return tally.measured()
}
