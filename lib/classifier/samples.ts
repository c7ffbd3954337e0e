// What a sample of scores says of the queries to come.
import { meanOf } from '../core/collections.js'
import type { Classifier, Rates, ScoreSample } from './classifier.js'
import { groupedBy } from './examples.js'

/** The score that a share of queries stay within. */
export type Quantiles = (share: number) => number

const sumOf = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0)

/** Queries' classes, and their scores, which are infinite for those that are unknown at any threshold. */
type Scored = Pick<ScoreSample, 'source'> & { readonly trials: readonly { label: string | null; score: number }[] }

/** A sample in which each class counts equally. By Kish's formula, unequal weights make it worth fewer scores. */
export const sampleOf = ({ source, trials }: Scored): ScoreSample => {
  const classes = [...groupedBy(trials, ({ label }) => label).values()]
  const usualSize = trials.length / classes.length
  const all = classes.flatMap((own) => own.map(({ score }) => ({ score, weight: usualSize / own.length })))
  const near = all.filter(({ score }) => score < Infinity).sort((a, b) => a.score - b.score)
  return {
    source,
    scores: near.map(({ score }) => score),
    ...(near.some(({ weight }) => weight !== 1) && { weights: near.map(({ weight }) => weight) }),
    far: sumOf(all.map(({ score, weight }) => (score < Infinity ? 0 : weight))),
    count: all.length / meanOf(all.map(({ weight }) => weight ** 2)) || 0,
  }
}

const weightsOf = ({ scores, weights }: ScoreSample): readonly number[] => weights ?? scores.map(() => 1)

/** A new score is as likely to fall in each of the n + 1 gaps that n others leave, so no estimate reaches 0 or 1. */
const expected = (share: number, n: number): number => (share * n + 0.5) / (n + 1)

export const logit = (share: number): number => Math.log(share / (1 - share))

/** Interpolates scores against the log-odds of their shares, and goes on beyond them in a line from the middle one. */
export const lineThrough =
  (odds: readonly number[], scores: ArrayLike<number>): Quantiles =>
  (share) => {
    const [x, last] = [logit(share), odds.length - 1]
    const next = odds.findIndex((own) => own >= x)
    const [a, b] = next < 0 ? [last >> 1, last] : next === 0 ? [0, (last + 1) >> 1] : [next - 1, next]
    return a === b ? scores[a] : scores[a] + ((x - odds[a]) / (odds[b] - odds[a])) * (scores[b] - scores[a])
  }

export const quantilesFrom = (sample: ScoreSample): Quantiles => {
  const weights = weightsOf(sample)
  const total = sumOf(weights) + sample.far
  let below = 0
  const odds = weights.map((weight) => logit(expected(((below += weight) - weight / 2) / total, sample.count)))
  return lineThrough(odds, sample.scores)
}

/** The normal distribution's 95th percentile, for a range that holds nine times in ten. */
const Z = 1.645

/** The share of queries that a threshold accepts, and Wilson's interval for it. */
const acceptedAt = (sample: ScoreSample, threshold: number): readonly [number, number, number] => {
  const [{ scores, source, count: n, far }, weights] = [sample, weightsOf(sample)]
  const share = sumOf(weights.filter((_, at) => scores[at] <= threshold)) / (sumOf(weights) + far)
  const [middle, half] = [n * share + Z ** 2 / 2, Z * Math.sqrt(n * share * (1 - share) + Z ** 2 / 4)]
  const [low, high] = [Math.max((middle - half) / (n + Z ** 2), 0), Math.min((middle + half) / (n + Z ** 2), 1)]
  return [source === 'leave-one-out' ? expected(share, n) : share, low, high]
}

export type Samples = Pick<Classifier, 'known' | 'strangers'>

/** The rates that a classifier would have at another threshold. It is quick enough to follow a slider. */
export const ratesAt = ({ known, strangers }: Samples, threshold: number): Rates => {
  const [kept, admitted] = [known, strangers].map((sample) => sample && acceptedAt(sample, threshold))
  return {
    ...(kept && { kept: kept[0], keptRange: [kept[1], kept[2]] }),
    ...(admitted && { rejected: 1 - admitted[0], rejectedRange: [1 - admitted[2], 1 - admitted[1]] }),
  }
}

/**
 * For a score that is no probability: the chance of a stranger at each score, if the two kinds are equally common and
 * normal with a common deviation. It claims no more than so many scores can show.
 */
export const chanceOfStranger = ({ known, strangers }: Samples): ((score: number) => number) | undefined => {
  if (!known?.scores.length || !strangers?.scores.length) return undefined
  const [k, s] = [known, strangers].map(quantilesFrom)
  const deviation = (k(0.84) - k(0.16) + s(0.84) - s(0.16)) / 4
  const slope = Math.max(s(0.5) - k(0.5), 0) / (deviation ** 2 + Number.EPSILON)
  return (score) => expected(1 / (1 + Math.exp(slope * ((k(0.5) + s(0.5)) / 2 - score))), known.count + strangers.count)
}
