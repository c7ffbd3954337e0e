import { filterNamed, mapNamed, quantilesOf, range, type Named } from '../../core/collections.js'
import { ROC_STEPS, type Points } from './outcome.js'
import { byMetric, estimate, METRIC_TITLES, type Summary } from './summary.js'
import { episodesOf, type Observed, type Trial } from './trial.js'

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

/** One cell of the confusion matrix that is not zero. `null` is the unknown row, or the unknown column. */
export interface Confusion {
  readonly actual: string | null
  readonly predicted: string | null
  readonly count: number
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
  readonly confusion: readonly Confusion[]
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

const entryOf = <K, V>(map: Map<K, V>, key: K, start: () => V): V =>
  map.get(key) ?? (map.set(key, start()).get(key) as V)

const NO_SUMS = { episodes: 0, score: 0, correct: 0, rejected: 0 }

const ascending = <V>(map: Map<number, V>): [number, V][] => [...map].sort(([a], [b]) => a - b)

export const createTally = (trial: Trial): Tally => {
  const { catalogue, protocol } = trial
  const [none, knownQueries] = [catalogue.classes.length, protocol.ways * protocol.queries]
  const perEpisode = new Map<string, number[]>()
  const roc = new Float64Array(ROC_STEPS + 1)
  const classes = new Map<number, typeof NO_SUMS>()
  const confusion = new Map<number, number>()
  const cosines = { known: [] as number[], unknown: [] as number[] }
  const samples: Observed[] = []

  const add = (outcome: Observed): void => {
    if (samples.length === 0) samples.push(outcome)
    for (const [name, value] of Object.entries({ ...outcome.details, ...outcome.metrics })) {
      entryOf(perEpisode, name, () => []).push(value)
    }
    outcome.roc.forEach((rate, step) => (roc[step] += rate))
    outcome.cosines?.forEach((c, query) => cosines[query < knownQueries ? 'known' : 'unknown'].push(c))
    for (const { label, known, meanScore, correct, decisions } of outcome.classes) {
      const sums = entryOf(classes, known ? label : none + label, () => ({ ...NO_SUMS }))
      sums.episodes += 1
      sums.score += meanScore
      sums.correct += correct
      sums.rejected += decisions[protocol.ways]
      decisions.forEach((count, at) => {
        const cell = (known ? label : none) * (none + 1) + (at < protocol.ways ? outcome.classes[at].label : none)
        if (count > 0) confusion.set(cell, (confusion.get(cell) ?? 0) + count)
      })
    }
  }

  const classResults = (): ClassResult[] =>
    ascending(classes).map(([key, { episodes, score, correct, rejected }]) => {
      const queries = episodes * protocol.queries
      const figures = { queries, meanScore: score / episodes, rejected: (100 * rejected) / queries }
      return key < none
        ? { name: catalogue.classes[key], role: 'known', ...figures, accuracy: (100 * correct) / queries }
        : { name: catalogue.classes[key - none], role: 'unknown', ...figures }
    })

  const sample = (): Sample => {
    const [[{ queries, knownClasses }], [{ prediction, points }]] = [episodesOf(trial, [0, 1]), samples]
    return {
      items: queries,
      classes: queries.map((item) => catalogue.classes[catalogue.labels[item]]),
      unknown: range(queries.length).map((query) => query >= knownQueries),
      knownClasses: knownClasses.map((label) => catalogue.classes[label]),
      scores: Array.from(prediction?.scores ?? []),
      points,
    }
  }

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
          actual: catalogue.classes[Math.floor(cell / (none + 1))] ?? null,
          predicted: catalogue.classes[cell % (none + 1)] ?? null,
          count,
        })),
        cosines: cosines.known.length > 0 ? { known: box(cosines.known), unknown: box(cosines.unknown) } : undefined,
        sample: sample(),
      },
    }
  }

  return { add, measured }
}
