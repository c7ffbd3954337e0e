import type { Operand, Ops } from '../core/ops.js'
import { indicator } from './classes.js'

/** The factor of Eq. (14), r = ε / EVR. Above 1, the nearest class and the others attend more to each other. */
export const attentionRatio = <T>({ div }: Ops<T>, epsilon: number, evr: Operand<T>): T => div(epsilon, evr)

const isNearest = <T>(ops: Ops<T>, A: T, nearest: readonly number[]): T =>
  indicator(ops, 'nearest', nearest, ops.shape(A).slice(-1)[0], ops.shape(A).at(-3))

const scaleWhere = <T>({ add, mul, sub }: Ops<T>, A: T, mask: T, r: Operand<T>): T =>
  mul(A, add(mul(mask, r), sub(1, mask)))

/**
 * Eq. (14), evidential cross-attention: row c and column c of A, except A[c, c], are multiplied by r.
 * @param A - One attention matrix for each query, [Q, N, N], or one for all, [N, N].
 * @param nearest - c for each query.
 * @returns [Q, N, N]. Rows are not renormalised.
 */
export const crossAttention = <T>(ops: Ops<T>, A: T, nearest: readonly number[], r: Operand<T>): T => {
  const { expand, square, sub } = ops
  const c = isNearest(ops, A, nearest)
  const inRowOrColumnButNotBoth = square(sub(expand(c, -1), expand(c, -2)))
  return scaleWhere(ops, A, inRowOrColumnButNotBoth, r)
}

/**
 * Eq. (14) in the authors' code: row c and column c are each multiplied by r, then every row is renormalised.
 * @remarks Renormalising cancels the row's factor exactly, so it is left out, and r² cannot underflow.
 */
export const renormalisedCrossAttention = <T>(ops: Ops<T>, A: T, nearest: readonly number[], r: Operand<T>): T => {
  const scaled = scaleWhere(ops, A, ops.expand(isNearest(ops, A, nearest), -2), r)
  return ops.div(scaled, ops.sum(scaled, -1, true))
}
