import { quantilesOf } from '../core/collections.js'

/** Keeps a product such as 20 × 0.95 from rounding up past a whole number. */
const ROUNDING_SLACK = 1e-9

/** The fewest scores that have a conformal quantile for `keep`: 19 for 0.95. */
export const samplesNeeded = (keep: number): number => Math.max(1, Math.ceil(keep / (1 - keep) - ROUNDING_SLACK))

/** The value that `share` of the way through the sorted values reaches, interpolated. */
export const quantile = (values: readonly number[], share: number): number => quantilesOf(values)(share)

/**
 * The split-conformal threshold: the ⌈(n + 1) · keep⌉-th smallest of n scores. One more score from the same source is
 * at or below it with probability at least `keep`. There must be `samplesNeeded(keep)` scores.
 */
export const conformalQuantile = (scores: readonly number[], keep: number): number => {
  const rank = Math.ceil((scores.length + 1) * keep - ROUNDING_SLACK)
  return Float64Array.from(scores).sort()[Math.min(Math.max(rank, 1), scores.length) - 1]
}

/** The value that `rank` of the sorted values reach, counting from 1 and interpolating. */
export const atRank = (values: readonly number[], rank: number): number =>
  quantile(values, Math.min(Math.max((rank - 1) / Math.max(values.length - 1, 1), 0), 1))

/** A bound that ordinary values seldom pass: `steps` times as far beyond the 80th percentile as that is from the median. */
export const fenceOf = (values: readonly number[], steps: number): number => {
  const high = quantile(values, 0.8)
  return high + steps * (high - quantile(values, 0.5))
}
