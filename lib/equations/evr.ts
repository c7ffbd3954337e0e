import type { Ops } from '../core/ops.js'
import { VARIANCE_FLOOR } from './floors.js'

/**
 * Eq. (13), the evidence-to-variance ratio of a task: EVR = mean_j (max_n e_jn / var_n e_jn).
 * @param e - Evidence for every query of the task, [Q, N].
 * @returns A scalar, or one for each task of evidence [tasks, Q, N]. The paper reads a low value as a hard task.
 * @remarks The paper does not say which variance it means; this one divides by N.
 */
export const evidenceToVarianceRatio = <T>({ div, max, maximum, mean, variance }: Ops<T>, e: T): T =>
  mean(div(max(e, -1), maximum(variance(e, -1), VARIANCE_FLOOR)), -1)

/** Eq. (13) in the authors' code: mean_j (max_n α_jn / std_n α_jn), with the sample deviation (divisor N − 1). */
export const alphaToDeviationRatio = <T>(ops: Ops<T>, e: T): T => {
  const { add, div, max, maximum, mean, mul, shape, sqrt, variance } = ops
  const [N] = shape(e).slice(-1)
  // α = e + 1 varies exactly as e does, and e has not lost its low digits to the 1.
  const sampleVariance = mul(variance(e, -1), N / Math.max(N - 1, 1))
  return mean(div(add(max(e, -1), 1), sqrt(maximum(sampleVariance, VARIANCE_FLOOR))), -1)
}
