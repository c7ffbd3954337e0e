import { meanOf } from '../../core/collections.js'
import { UNKNOWN, type Episode } from '../../core/episode.js'
import { detection, sweepOf, type ThresholdSweep } from './metrics.js'
import type { EpisodePrediction } from './predict.js'

type Answer = Omit<EpisodePrediction, 'details'>

export const METRIC_TITLES = { accuracy: 'Accuracy', auroc: 'AUROC', aupr: 'AUPR', fpr95: 'FPR95', oscr: 'OSCR' }
export type MetricName = keyof typeof METRIC_TITLES
export const METRIC_NAMES = Object.keys(METRIC_TITLES) as MetricName[]
export type ByMetric<A> = Readonly<Record<MetricName, A>>

export const byMetric = <A>(f: (metric: MetricName) => A): ByMetric<A> =>
  Object.fromEntries(METRIC_NAMES.map((metric) => [metric, f(metric)])) as ByMetric<A>

/** A mean, and half the width of its 95% interval. */
export interface Estimate {
  readonly mean: number
  readonly interval: number
}

/** The mean ± 1.96 σ / √n, with n as σ's divisor, as the paper has it. */
export const estimate = (values: readonly number[]): Estimate => {
  const mean = meanOf(values)
  return { mean, interval: 1.96 * Math.sqrt(meanOf(values.map((value) => (value - mean) ** 2)) / values.length) }
}

/** The mean of a − b over the same episodes. Their shared difficulty cancels, so its interval is the narrower. */
export const pairedDifference = (a: readonly number[], b: readonly number[]): Estimate =>
  estimate(a.map((value, episode) => value - b[episode]))

export const sweepEpisode = ({ queryLabels }: Episode, { nearest, scores }: Answer): ThresholdSweep => {
  const unknown = queryLabels.map((label) => label === UNKNOWN)
  const correct = queryLabels.map((label, query) => label === nearest[query])
  return sweepOf(scores, unknown, correct)
}

/** One episode's metrics, in percent. Accuracy is over the known queries, with no rejection. */
export const metricsOf = (sweep: ThresholdSweep): ByMetric<number> => {
  const { correct, known } = sweep[sweep.length - 1]
  return byMetric((metric) => 100 * (metric === 'accuracy' ? correct / known : detection[metric](sweep)))
}

export type Summary = ByMetric<Estimate>

/** Each metric in percent, computed for each episode and then averaged. */
export const summarise = (episodes: readonly Episode[], predictions: readonly Answer[]): Summary => {
  const metrics = episodes.map((episode, at) => metricsOf(sweepEpisode(episode, predictions[at])))
  return byMetric((metric) => estimate(metrics.map((episode) => episode[metric])))
}

export const formatEstimate = ({ mean, interval }: Estimate, { signed = false } = {}): string =>
  `${signed && mean >= 0 ? '+' : ''}${mean.toFixed(2)} ± ${interval.toFixed(2)}`
