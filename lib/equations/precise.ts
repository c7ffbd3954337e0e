import type { PreciseFunction } from '../core/ops.js'
import { digamma, logGamma, trigamma } from '../core/special.js'
import { tensor, toRows, type Floats } from '../core/tensor.js'

/** Below this evidence the log-gammas cancel to second order, and a quadrature is the more exact. */
const FAINT_EVIDENCE = 1 / 16

/** Gauss–Legendre nodes and weights on [0, 1]. */
const QUADRATURE = [
  [0.046910077030668004, 0.11846344252809454],
  [0.23076534494715845, 0.23931433524968324],
  [0.5, 0.28444444444444444],
  [0.7692346550528415, 0.23931433524968324],
  [0.953089922969332, 0.11846344252809454],
] as const

/** g(a, x) = x ψ(a + x) − ln Γ(a + x) + ln Γ(a), which is also the integral of `slope` from 0 to x. */
const g = (a: number, x: number): number =>
  x < FAINT_EVIDENCE
    ? QUADRATURE.reduce((area, [node, weight]) => area + weight * x * slope(a, node * x), 0)
    : x * digamma(a + x) - logGamma(a + x) + (a === 1 ? 0 : logGamma(a))

const slope = (a: number, x: number): number => x * trigamma(a + x)

const sumOf = (values: readonly number[]): number => values.reduce((total, value) => total + value)

/** The divergence below, for the N numbers of evidence that start at `from`. */
const divergenceAt = (e: Floats, from: number, N: number): number => {
  let [terms, total] = [0, 0]
  for (let at = from; at < from + N; at++) {
    terms += g(1, e[at])
    total += e[at]
  }
  return terms - g(N, total)
}

/**
 * The divergence in Eq. (11), for each row of evidence [Q, N]:
 * KL[Dir(α) ‖ Dir(1)] = ln Γ(S) − Σ ln Γ(α_k) − ln Γ(N) + Σ (α_k − 1)(ψ(α_k) − ψ(S)) = Σ g(1, e_k) − g(N, Σ e_k).
 * @remarks Its terms dwarf their sum, so it runs in float64 on every backend.
 */
export const divergenceFromUniform: PreciseFunction = {
  value: ({ shape: [Q, N], data }) =>
    tensor(
      [Q],
      new Float64Array(Q).map((_, j) => divergenceAt(data, j * N, N)),
    ),
  gradient: (evidence, upstream) =>
    tensor(
      evidence.shape,
      toRows(evidence).flatMap((e, j) => {
        const shared = slope(e.length, sumOf(e))
        return e.map((ek) => upstream.data[j] * (slope(1, ek) - shared))
      }),
    ),
}

/** ln(1 + x) for each element. */
export const logOnePlus: PreciseFunction = {
  value: ({ shape, data }) => tensor(shape, Array.from(data, Math.log1p)),
  gradient: ({ shape, data }, upstream) =>
    tensor(
      shape,
      Array.from(data, (x, at) => upstream.data[at] / (1 + x)),
    ),
}
