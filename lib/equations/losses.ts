import { partitionQueries } from '../core/episode.js'
import type { Ops } from '../core/ops.js'
import { expectedLog, logBeta, logGamma } from '../core/special.js'
import { oneHot } from '../core/tensor.js'
import { opinion } from './evidence.js'

/** Eq. (3), the closed-set loss: ln S − ln α_y, summed over the known queries, whose evidence is [Q, N]. */
export const closedSetLoss = <T>(ops: Ops<T>, e: T, labels: readonly number[]): T => {
  const { constant, log, mul, shape, sub, sum, total } = ops
  const { alpha, strength: S } = opinion(ops, e)
  const y = constant(oneHot(labels, shape(e)[1]))
  return total(sub(log(S), log(sum(mul(y, alpha), -1))))
}

/** Eq. (3) in the authors' code: Σ_k [(y_k − m_k)² + m_k (1 − m_k) / (S + 1)] with m = α / S, averaged. */
export const squaredErrorLoss = <T>(ops: Ops<T>, e: T, labels: readonly number[]): T => {
  const { add, constant, div, expand, mean, mul, shape, square, sub, sum } = ops
  const { probability: m, strength: S } = opinion(ops, e)
  const y = constant(oneHot(labels, shape(e)[1]))
  return mean(sum(add(square(sub(y, m)), div(mul(m, sub(1, m)), add(expand(S, -1), 1))), -1), 0)
}

/**
 * Eq. (11), the open-set loss, summed over the opponent queries:
 * KL[Dir(α) ‖ Dir(1)] = ln Γ(S) − Σ ln Γ(α_k) − ln Γ(N) + Σ (α_k − 1)(ψ(α_k) − ψ(S)).
 */
export const openSetLoss = <T>(ops: Ops<T>, e: T): T => {
  const { add, mul, precisely, shape, sub, sum, total } = ops
  const [, N] = shape(e)
  const { alpha } = opinion(ops, e)
  return total(sub(sum(mul(e, precisely(expectedLog, alpha)), -1), add(precisely(logBeta, alpha), logGamma(N))))
}

/** Eq. (11) in the authors' code: Σ_k α_k ln α_k, averaged. */
export const alphaLogAlphaLoss = <T>(ops: Ops<T>, e: T): T => {
  const { alpha } = opinion(ops, e)
  return ops.mean(ops.sum(ops.mul(alpha, ops.log(alpha)), -1), 0)
}

/** One reading of Eq. (3) and (11). Kept apart from `Preset`, so that inference does not load the gamma functions. */
export interface Losses {
  readonly closed: <T>(ops: Ops<T>, e: T, labels: readonly number[]) => T
  readonly open: <T>(ops: Ops<T>, e: T) => T
}

export const paperLosses: Losses = { closed: closedSetLoss, open: openSetLoss }
export const authorsLosses: Losses = { closed: squaredErrorLoss, open: alphaLogAlphaLoss }

/**
 * Eq. (10), an episode's term of the meta-objective, Eq. (1): L = L_closed + λ · L_open.
 * @param e - Evidence for all queries, [Q, N].
 * @param queryLabels - `UNKNOWN` marks the opponent queries. A term with no queries is 0.
 */
export const trainingLoss = <T>(
  ops: Ops<T>,
  { closed, open }: Losses,
  e: T,
  queryLabels: readonly number[],
  lambda: number,
): Readonly<Record<'closedLoss' | 'openLoss' | 'loss', T>> => {
  const { add, gather, mul, total } = ops
  const { known, unknown, labels } = partitionQueries(queryLabels)
  const closedLoss = known.length > 0 ? closed(ops, gather(e, known), labels) : total(gather(e, known))
  const openLoss = unknown.length > 0 ? open(ops, gather(e, unknown)) : total(gather(e, unknown))
  return { closedLoss, openLoss, loss: add(closedLoss, mul(lambda, openLoss)) }
}
