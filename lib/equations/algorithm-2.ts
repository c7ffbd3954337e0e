import type { Ops } from '../core/ops.js'
import type { Preset } from './presets.js'
import { setScores, type SetScores } from './scores.js'
import { projected, type Projected, type SetTransform, type TransformedSet } from './transform.js'

/** What Algorithm 2 finds for Q queries. No query affects another until the EVR of `evidence` gives a score its r. */
export interface Recognition<T> {
  /** To the transformed prototypes, [Q, N]. */
  readonly squaredDistances: T
  /** Eq. (12), [Q, N]. */
  readonly evidence: T
  /** The predicted class c of each query. */
  readonly nearest: readonly number[]
  /** Eq. (8), (9) and (14), computed only when asked for. Other classes than the nearest may be replaced. */
  readonly scores: (replaced?: readonly number[]) => SetScores<T>
}

/**
 * Algorithm 2, from the transformed prototypes to each query's class and scores.
 * @param queries - Their features as `rows` [Q, d], with their projections if those are at hand.
 */
export const recognise = <T>(
  ops: Ops<T>,
  preset: Preset,
  transform: SetTransform<T>,
  set: TransformedSet<T>,
  queries: Projected<T> | { readonly rows: T },
): Recognition<T> => {
  const squaredDistances = ops.squaredDistances(queries.rows, set.transformed)
  const nearest = ops.argmin(squaredDistances)
  return {
    squaredDistances,
    evidence: preset.evidence(ops, squaredDistances),
    nearest,
    scores: (replaced = nearest) => setScores(ops, preset, transform, set, projected(transform, queries), replaced),
  }
}
