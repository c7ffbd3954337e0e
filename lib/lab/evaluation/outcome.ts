import { chunksOf, filterNamed, mapNamed, meanOf, quantilesOf, range, type Named } from '../../core/collections.js'
import { partitionQueries, type Episode } from '../../core/episode.js'
import type { Ops } from '../../core/ops.js'
import { toRows } from '../../core/tensor.js'
import { unit } from '../../met/prototype-scores.js'
import type { Prediction } from '../../core/method.js'
import { rocCurve } from './metrics.js'
import type { EpisodePrediction } from './predict.js'
import { metricsOf, sweepEpisode, type ByMetric } from './summary.js'

export const ROC_STEPS = 25

/** The confusion matrix rejects at the score that keeps this share of each episode's own known queries. */
export const CONFUSION_KEEPS = 0.95

/** How one class's queries fared in one episode. */
export interface ClassOutcome {
  readonly label: number
  readonly known: boolean
  readonly meanScore: number
  readonly correct: number
  /** How many were accepted as each known class, and last, how many were rejected. */
  readonly decisions: readonly number[]
}

/** All that an evaluation keeps of one episode, unless asked for more. */
export interface EpisodeOutcome {
  readonly metrics: ByMetric<number>
  /** The method's details that are single numbers, such as `evr`. */
  readonly details: Named<number>
  readonly roc: readonly number[]
  /** Known classes first, in label order. */
  readonly classes: readonly ClassOutcome[]
}

/** Queries must come class by class and in equal numbers, as the sampler draws them. */
export const outcomeOf = (episode: Episode, prediction: EpisodePrediction): EpisodeOutcome => {
  const { ways, queries, queryLabels, knownClasses, unknownClasses } = episode
  const { nearest, scores, details } = prediction
  const sweep = sweepEpisode(episode, prediction)
  const knownScores = partitionQueries(queryLabels).known.map((query) => scores[query])
  const threshold = quantilesOf(knownScores, 'inverted_cdf')(CONFUSION_KEEPS)
  const labels = [...knownClasses, ...unknownClasses]
  const classes = chunksOf(range(queries.length), queries.length / labels.length).map((members, at) => {
    const decisions = new Array<number>(ways + 1).fill(0)
    for (const query of members) decisions[scores[query] > threshold ? ways : nearest[query]] += 1
    const correct = members.filter((query) => nearest[query] === queryLabels[query]).length
    const meanScore = meanOf(members.map((query) => scores[query]))
    return { label: labels[at], known: at < ways, meanScore, correct, decisions }
  })
  const scalars = filterNamed(details, (name) => details[name].data.length === 1)
  return {
    metrics: metricsOf(sweep),
    details: mapNamed(scalars, ({ data }) => data[0]),
    roc: rocCurve(sweep, ROC_STEPS),
    classes,
  }
}

/** The cosine of each query with its nearest prototype, for a method that has both in one space. */
export const nearestCosines = <T>(ops: Ops<T>, { space, nearest }: Prediction<T>): number[] | undefined => {
  if (space === undefined) return undefined
  const products = ops.mul(unit(ops, space.queries), ops.gather(unit(ops, space.prototypes), nearest))
  return Array.from(ops.read(ops.sum(products, -1)).data)
}

export interface Points {
  readonly queries: readonly (readonly number[])[]
  readonly prototypes: readonly (readonly number[])[]
}

/** A prediction's space, to the four digits that a figure can use. */
export const pointsOf = <T>({ read }: Ops<T>, { space }: Prediction<T>): Points | undefined => {
  const rounded = (x: T): number[][] => toRows(read(x)).map((row) => row.map((value) => Number(value.toPrecision(4))))
  return space && { queries: rounded(space.queries), prototypes: rounded(space.prototypes) }
}
