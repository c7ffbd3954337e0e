import { partitionQueries, UNKNOWN } from '../core/episode.js'
import type { Ops } from '../core/ops.js'
import { checkClasses, indicator } from './classes.js'
import { divergenceFromUniform, logOnePlus } from './precise.js'
import { opinion } from './evidence.js'

/** Eq. (3), the closed-set loss: ln S − ln α_y, summed over the known queries, whose evidence is [Q, N]. */
export const closedSetLoss = <T>(ops: Ops<T>, e: T, labels: readonly number[]): T => {
  const { log, mul, shape, sub, sum, total } = ops
  const { alpha, strength: S } = opinion(ops, e)
  const y = indicator(ops, 'labels', labels, shape(e)[1], shape(e)[0])
  return total(sub(log(S), log(sum(mul(y, alpha), -1))))
}

/** Eq. (3) in the authors' code: Σ_k [(y_k − m_k)² + m_k (1 − m_k) / (S + 1)] with m = α / S, averaged. */
export const squaredErrorLoss = <T>(ops: Ops<T>, e: T, labels: readonly number[]): T => {
  const { add, div, expand, mean, mul, shape, square, sub, sum } = ops
  const { probability: m, strength: S } = opinion(ops, e)
  const y = indicator(ops, 'labels', labels, shape(e)[1], shape(e)[0])
  return mean(sum(add(square(sub(y, m)), div(mul(m, sub(1, m)), add(expand(S, -1), 1))), -1), 0)
}

/** Eq. (11), the open-set loss: KL[Dir(α) ‖ Dir(1)], summed over the opponent queries, whose evidence is [Q, N]. */
export const openSetLoss = <T>({ precisely, total }: Ops<T>, e: T): T => total(precisely(divergenceFromUniform, e))

/** Eq. (11) in the authors' code: Σ_k α_k ln α_k, averaged. ln α is taken from e, whose low digits α has lost. */
export const alphaLogAlphaLoss = <T>({ add, mean, mul, precisely, sum }: Ops<T>, e: T): T =>
  mean(sum(mul(add(e, 1), precisely(logOnePlus, e)), -1), 0)

/** One reading of Eq. (3) and (11). Kept apart from `Preset`, so that inference does not load the gamma functions. */
export interface Losses {
  readonly closed: <T>(ops: Ops<T>, e: T, labels: readonly number[]) => T
  readonly open: <T>(ops: Ops<T>, e: T) => T
}

export const paperLosses: Losses = { closed: closedSetLoss, open: openSetLoss }
export const authorsLosses: Losses = { closed: squaredErrorLoss, open: alphaLogAlphaLoss }

export type LossTerms<T> = Readonly<Record<'closedLoss' | 'openLoss' | 'loss', T>>

/**
 * Eq. (10), an episode's term of the meta-objective, Eq. (1): L = L_closed + λ · L_open. Algorithm 1 steps on it.
 * @param e - Evidence for all queries, [Q, N].
 * @param queryLabels - `UNKNOWN` marks the opponent queries. A term with no queries is 0.
 */
export const trainingLoss = <T>(
  ops: Ops<T>,
  { closed, open }: Losses,
  e: T,
  queryLabels: readonly number[],
  lambda: number,
): LossTerms<T> => {
  const { add, gather, mul, shape, total } = ops
  checkClasses('queryLabels', queryLabels, shape(e)[1], shape(e)[0], UNKNOWN)
  const { known, unknown, labels } = partitionQueries(queryLabels)
  const closedLoss = known.length > 0 ? closed(ops, gather(e, known), labels) : total(gather(e, known))
  const openLoss = unknown.length > 0 ? open(ops, gather(e, unknown)) : total(gather(e, unknown))
  return { closedLoss, openLoss, loss: add(closedLoss, mul(lambda, openLoss)) }
}
