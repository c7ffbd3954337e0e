import type { Named } from '../core/collections.js'
import { dropout, linear } from '../core/layers.js'
import type { Ops } from '../core/ops.js'
import { split, type Key } from '../core/random.js'

/** A set's rows with their three projections, each [..., N, d]. Projection is linear and acts on each row alone. */
export type Projected<T> = Readonly<Record<'rows' | 'queries' | 'keys' | 'values', T>>

/**
 * Eq. (6) in its steps, so that Eq. (8) can swap rows that are already projected and Eq. (14) can change the
 * attention: T(P) = mix(project(P), attention(project(P))).
 */
export interface SetTransform<T> {
  readonly project: (P: T) => Projected<T>
  readonly mix: (set: Projected<T>, A: T) => T
}

/** Eq. (6), the attention: A = softmax((P W_Qᵀ)(P W_Kᵀ)ᵀ / √d) along each row. Shape [..., N, N]. */
export const attention = <T>({ div, matmul, shape, softmax }: Ops<T>, { queries, keys }: Projected<T>): T => {
  const [d] = shape(keys).slice(-1)
  return softmax(div(matmul(queries, keys, { transposeB: true }), Math.sqrt(d)))
}

const projection = <T>(ops: Ops<T>, { query, key, value }: Named<T>, P: T): Projected<T> => ({
  rows: P,
  queries: linear(ops, P, query),
  keys: linear(ops, P, key),
  values: linear(ops, P, value),
})

/**
 * Eq. (6) as printed: P′ = LayerNorm(P + A · P W_Vᵀ / N), with no gain or bias.
 * @param weights - `query`, `key` and `value`, each [d, d] as [out, in].
 */
export const paperTransform = <T>(ops: Ops<T>, weights: Named<T>): SetTransform<T> => {
  const { add, div, layerNorm, matmul, shape } = ops
  return {
    project: (P) => projection(ops, weights, P),
    mix: ({ rows, values }, A) => {
      const [N] = shape(A).slice(-1)
      return layerNorm(add(rows, matmul(div(A, N), values)))
    },
  }
}

/**
 * Eq. (6) in the authors' code, which is FEAT's block: P′ = LayerNorm(P + A · P W_Vᵀ W_Oᵀ + b_O) · gain + bias.
 * @param weights - Those of the paper, with `outWeight` [d, d] and `outBias`, `normGain` and `normBias` [d].
 * @param noise - In training, the key for dropout: 0.1 on the attention and 0.5 on the update.
 */
export const featTransform = <T>(ops: Ops<T>, weights: Named<T>, noise?: Key): SetTransform<T> => {
  const { add, layerNorm, matmul, mul } = ops
  const { outWeight, outBias, normGain, normBias } = weights
  return {
    project: (P) => {
      const set = projection(ops, weights, P)
      // (A V) W_Oᵀ = A (V W_Oᵀ), and the second is paid once for each row, not once for each altered set.
      return { ...set, values: linear(ops, set.values, outWeight) }
    },
    mix: ({ rows, values }, A) => {
      const update = add(matmul(dropout(ops, A, 0.1, noise && split(noise, 0)), values), outBias)
      return add(mul(layerNorm(add(rows, dropout(ops, update, 0.5, noise && split(noise, 1)))), normGain), normBias)
    },
  }
}

/** A set after Eq. (6), with the steps that Algorithm 2 uses again. */
export interface TransformedSet<T> {
  readonly projected: Projected<T>
  readonly attention: T
  readonly transformed: T
}

/** Eq. (6), whole: P′ = T(P). */
export const transformSet = <T>(ops: Ops<T>, { mix }: SetTransform<T>, projected: Projected<T>): TransformedSet<T> => {
  const A = attention(ops, projected)
  return { projected, attention: A, transformed: mix(projected, A) }
}

/** P′ alone, from rows that are not yet projected. */
export const transformed = <T>(ops: Ops<T>, transform: SetTransform<T>, P: T): T =>
  transformSet(ops, transform, transform.project(P)).transformed

/** Rows with their projections, which are computed unless they are there already. */
export const projected = <T>({ project }: SetTransform<T>, items: Projected<T> | { readonly rows: T }): Projected<T> =>
  'keys' in items ? items : project(items.rows)
