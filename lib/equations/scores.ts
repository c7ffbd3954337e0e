import type { Operand, Ops } from '../core/ops.js'
import type { Preset } from './presets.js'
import { alteredPrototypes } from './prototypes.js'
import { attention, type Projected, type SetTransform, type TransformedSet } from './transform.js'

/** The scores that compare a task's prototypes with their altered sets. Each is [Q], and high for an unknown query. */
export interface SetScores<T> {
  /** The attention of each altered set, [Q, N, N], before Eq. (14). */
  readonly attention: T
  /** Eq. (9), SnaTCHer's score: d(T(P_a), P′). */
  readonly snatcher: () => T
  /** Algorithm 2: d(P′, T′(P_a)), where T′ attends by Eq. (14). */
  readonly algorithm: (r: Operand<T>) => T
  /** The right side of Theorem 1, Eq. (15): d(T(P_a), T′(P)). */
  readonly theorem: (r: Operand<T>) => T
}

/**
 * The per-query steps of Algorithm 2, for all queries at once. Theorem 1, Eq. (15), compares two of these scores.
 * @param queries - Projected once, [Q, d]; Eq. (8) then only swaps rows.
 * @param nearest - For each query, the nearest of the transformed prototypes.
 */
export const setScores = <T>(
  ops: Ops<T>,
  { crossAttention, setDistance }: Preset,
  { mix }: SetTransform<T>,
  { projected: P, attention: A, transformed }: TransformedSet<T>,
  queries: Projected<T>,
  nearest: readonly number[],
): SetScores<T> => {
  const alter = (part: keyof Projected<T>): T => alteredPrototypes(ops, P[part], queries[part], nearest)
  const Pa = { rows: alter('rows'), queries: alter('queries'), keys: alter('keys'), values: alter('values') }
  const Aa = attention(ops, Pa)
  return {
    attention: Aa,
    snatcher: () => setDistance(ops, mix(Pa, Aa), transformed),
    algorithm: (r) => setDistance(ops, transformed, mix(Pa, crossAttention(ops, Aa, nearest, r))),
    theorem: (r) => setDistance(ops, mix(Pa, Aa), mix(P, crossAttention(ops, A, nearest, r))),
  }
}
