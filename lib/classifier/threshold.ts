// From the scores of known queries and of strangers to a threshold, for each aim.
import type { Aims, Threshold } from './classifier.js'
import type { Quantiles } from './samples.js'

/** The share of known queries to keep when a score that is no probability is given no aim. */
export const DEFAULT_KEEP = 0.95

/** Keeps a product such as 20 × 0.95 from rounding up past a whole number. */
const ROUNDING_SLACK = 1e-9

/** The fewest scores that have a conformal quantile for a share: 19 for 0.95. */
export const samplesNeeded = (share: number): number => Math.max(1, Math.ceil(share / (1 - share) - ROUNDING_SLACK))

/**
 * The split-conformal threshold: the ⌈(n + 1) · share⌉-th smallest of n scores, or infinity if there are too few.
 * One more score from the same source is at or below it with probability at least `share`.
 */
export const conformalQuantile = (scores: readonly number[], share: number): number =>
  Float64Array.from(scores).sort()[Math.max(Math.ceil((scores.length + 1) * share - ROUNDING_SLACK), 1) - 1] ?? Infinity

/** What is known of the scores of one kind of query. */
export interface Estimate {
  readonly source: Threshold['source']
  readonly at: Quantiles
  /** Scores that are exchangeable with those to come, and so can give a guarantee. */
  readonly exchangeable?: readonly number[]
}

export interface Grounds {
  readonly known: Estimate
  /** Strangers of `few` classes can show that a threshold is too loose, but not that it is too strict. */
  readonly strangers?: Estimate & { readonly few?: boolean }
  readonly likeliest?: number
}

type Choice = Pick<Threshold, 'value' | 'source' | 'guaranteed'>

const keeping = ({ source, at, exchangeable = [] }: Estimate, keep: number): Choice => {
  const value = conformalQuantile(exchangeable, keep)
  return value < Infinity ? { value, source, guaranteed: true } : { value: at(keep), source, guaranteed: false }
}

/** A score that equals the threshold is accepted, so one that must be rejected needs a threshold just under it. */
const justUnder = (score: number): number => score - Math.max(1e-9 * Math.min(Math.abs(score), 1e300), Number.MIN_VALUE)

const rejecting = ({ source, at, exchangeable = [] }: Estimate, reject: number): Choice => {
  const [mirrored, guaranteed] = [exchangeable.map((score) => -score), exchangeable.length >= samplesNeeded(reject)]
  return { value: justUnder(guaranteed ? -conformalQuantile(mirrored, reject) : at(1 - reject)), source, guaranteed }
}

/** The score at which as many known queries are lost as strangers get in. */
const balancing = (known: Estimate, strangers: Estimate): Choice => {
  let error = 1 / 2
  for (let step = 1 / 4; step > 1e-6; step /= 2) error += known.at(1 - error) > strangers.at(error) ? step : -step
  return { value: (known.at(1 - error) + strangers.at(error)) / 2, source: known.source, guaranteed: false }
}

/** The threshold for some aims, and whether they could all be met. */
export const thresholdFor = (aims: Aims, { known, strangers, likeliest }: Grounds): Choice & { isMet: boolean } => {
  const { keep, reject, balanced } = aims
  const standard: Choice =
    keep === undefined && likeliest !== undefined
      ? { value: likeliest, source: 'likeliest', guaranteed: false }
      : keeping(known, keep ?? DEFAULT_KEEP)
  if (reject === undefined && !balanced) return { ...standard, isMet: true }
  if (strangers === undefined) return { ...standard, guaranteed: false, isMet: false }
  const strict = reject === undefined ? balancing(known, strangers) : rejecting(strangers, reject)
  const isGiven = strangers.source === 'held-out'
  const isMet = keep === undefined ? isGiven || !strangers.few : standard.value <= strict.value
  // Counter-examples may all be easy ones, so rejecting them is no reason to let more strangers in.
  const mayLoosen = !strangers.few && (balanced || (!isGiven && keep === undefined))
  const guaranteed = strict.guaranteed && isMet && (keep === undefined || standard.guaranteed)
  const value = mayLoosen ? strict.value : Math.min(strict.value, standard.value)
  return { value, source: strict.source, guaranteed, isMet }
}
