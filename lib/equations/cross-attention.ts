import { range } from '../core/collections.js'
import type { Operand, Ops } from '../core/ops.js'
import { lengthFromEnd, sizeOf } from '../core/shape.js'
import { oneHot } from '../core/tensor.js'
import { checkClasses } from './classes.js'

/** The factor of Eq. (14), r = ε / EVR. Above 1, the nearest class and the others attend more to each other. */
export const attentionRatio = <T>({ div }: Ops<T>, epsilon: number, evr: Operand<T>): T => div(epsilon, evr)

/** A, times r wherever a mask holds 1. `maskOf` makes the masks from rows that each have a 1 in column c. */
const scaleWhere = <T>(ops: Ops<T>, A: T, nearest: readonly number[], r: Operand<T>, maskOf: (c: T) => T): T => {
  const { add, gather, mul, shape, sub } = ops
  const N = lengthFromEnd(shape(A), 1)
  checkClasses('nearest', nearest, N, shape(A).at(-3))
  const factorsOf = (classes: readonly number[]): T => {
    const mask = maskOf(ops.constant(oneHot(classes, N)))
    return add(mul(mask, r), sub(1, mask))
  }
  // With one r the factors depend on c alone, so many queries share those of a few classes.
  const shared = nearest.length > N && (typeof r === 'number' || sizeOf(shape(r)) === 1)
  return mul(A, shared ? gather(factorsOf(range(N)), nearest) : factorsOf(nearest))
}

/**
 * Eq. (14), evidential cross-attention: row c and column c of A, except A[c, c], are multiplied by r.
 * @param A - One attention matrix for each query, [Q, N, N], or one for all, [N, N].
 * @param nearest - c for each query.
 * @returns [Q, N, N]. Rows are not renormalised.
 */
export const crossAttention = <T>(ops: Ops<T>, A: T, nearest: readonly number[], r: Operand<T>): T => {
  const { expand, square, sub } = ops
  const inRowOrColumnButNotBoth = (c: T): T => square(sub(expand(c, -1), expand(c, -2)))
  return scaleWhere(ops, A, nearest, r, inRowOrColumnButNotBoth)
}

/**
 * Eq. (14) in the authors' code: row c and column c are each multiplied by r, then every row is renormalised.
 * @remarks Renormalising cancels the row's factor exactly, so it is left out, and r² cannot underflow.
 */
export const renormalisedCrossAttention = <T>(ops: Ops<T>, A: T, nearest: readonly number[], r: Operand<T>): T => {
  const scaled = scaleWhere(ops, A, nearest, r, (c) => ops.expand(c, -2))
  return ops.div(scaled, ops.sum(scaled, -1, true))
}
