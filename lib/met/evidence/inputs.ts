// All that the network sees of a query and a class. Most are ratios of gaps, which mean the same under any backbone.
import { meanOf } from '../../core/collections.js'
import { logGap, MOST_SHOTS, type FittedEvidence } from './fit.js'

/** A query's gaps. */
export interface Measures {
  /** To each example of the class, and on average to its shots. */
  readonly examples: readonly number[]
  readonly mean: number
  /** By the adapted cosine, to the class and to the others on the shortlist, the nearest first. */
  readonly adapted: number
  readonly rivals: readonly number[]
  /** On average to all classes. */
  readonly overall: number
}

const clamped = (x: number, low: number, high: number): number => Math.min(Math.max(x, low), high)

/** The log of a gap's ratio to another. One that the task cannot show is 0, and a count says so. */
const over = (other: number, gap: number): number => 2 * clamped(logGap(gap) - logGap(other), -3, 3) || 0

/**
 * Other classes show the task's scale while its own pairs are few, and fade out by this many degrees of freedom.
 * Kept beyond that, they mislead where look-alikes come in groups: a stranger is then far from all classes but one.
 */
const ENOUGH_FREEDOM = 30

/** The inputs for class n, in the order of the first layer's columns. Saved classifiers rely on their meaning. */
export const inputsOf = (fitted: FittedEvidence, n: number, query: Measures): number[] => {
  const { classes, task, placing, weights } = fitted
  const { mean, adapted, rivals } = query
  const { examples, shots, loneliness, within, others, neighbour } = classes[n]
  const [N, K, [count, width]] = [classes.length, shots.length, examples.shape]
  const isTable = 'units' in placing
  const nearest = query.examples.indexOf(Math.min(...query.examples))
  const prototypeLength = Math.sqrt(Math.max(1 - ((within || 0) * (K - 1)) / K, 0.01))
  const fade = Math.max(1 - task.freedom / ENOUGH_FREEDOM, 0)
  const profile = weights.profile?.data ?? [NaN, NaN]
  return [
    clamped(-7 - logGap(query.examples[nearest]), 0, 4), // being an example
    Math.max(logGap(mean), -6) + 1, // mean gap
    Math.max(logGap(adapted), -6) + 1, // adapted gap

    over(mean, query.examples[nearest]), // to nearest example
    over(mean, shots.map((k) => query.examples[k]).sort((a, b) => a - b)[1]), // to second shot
    over(mean, 1 - (1 - mean) / prototypeLength), // to prototype
    over(mean, within), // within class
    over(mean, K > 1 ? loneliness[nearest] : NaN), // loneliness of nearest
    over(mean, Math.exp(task.within)), // within task
    over(mean, Math.exp(task.between)), // between task
    over(mean, Math.exp(profile[0])), // within profile
    over(mean, Math.exp(profile[1])), // between profile
    over(adapted, Math.exp(task.adapted)), // adapted left out

    fade * over(mean, N > 1 ? (N * query.overall - mean) / (N - 1) : NaN), // to other classes
    fade * over(mean, others), // class to others
    fade * over(mean, neighbour), // class to neighbour
    fade * over(adapted, rivals[0]), // to best rival
    fade * over(adapted, meanOf(rivals)), // to rivals

    isTable ? 0 : -2 * Math.log(1 - clamped(placing.cone, 0, 0.7)), // cone
    Math.min(2 * task.deviation, 4) || 0, // deviation
    clamped(task.within - (task.between || 0), -9, 0) / 2 || 0, // tidiness

    1 / K, // few shots
    1 / N, // few classes
    1 / Math.sqrt(1 + task.freedom), // few pairs
    isTable ? 2 / Math.sqrt(width) : 0, // few columns
    Math.log(Math.min(N, 64)) / 2, // classes
    Math.log(K) / 2, // shots
    Math.log(Math.max(count / MOST_SHOTS, 1)) / 2, // examples beyond shots
    Number(K > 1), // has pairs
    Number(N > 1), // has rivals
    Number(task.freedom > 0), // task has pairs
    Number(isTable), // is table
    Number('profile' in weights), // has profile
  ]
}
