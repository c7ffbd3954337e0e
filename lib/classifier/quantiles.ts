/** Keeps a product such as 20 × 0.95 from rounding up past a whole number. */
const ROUNDING_SLACK = 1e-9

/** The fewest scores that have a conformal quantile for `keep`: 19 for 0.95. */
export const samplesNeeded = (keep: number): number => Math.max(1, Math.ceil(keep / (1 - keep) - ROUNDING_SLACK))

const ascending = (values: readonly number[]): Float64Array => Float64Array.from(values).sort()

/**
 * The split-conformal threshold: the ⌈(n + 1) · keep⌉-th smallest of n scores. One more score from the same source is
 * at or below it with probability at least `keep`. There must be `samplesNeeded(keep)` scores.
 */
export const conformalQuantile = (scores: readonly number[], keep: number): number => {
  const rank = Math.ceil((scores.length + 1) * keep - ROUNDING_SLACK)
  return ascending(scores)[Math.min(Math.max(rank, 1), scores.length) - 1]
}

/** The value that `share` of the way through the sorted values reaches, interpolated. */
export const quantile = (values: readonly number[], share: number): number => {
  const sorted = ascending(values)
  const position = share * (sorted.length - 1)
  const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]]
  return below + (position % 1) * (above - below)
}
