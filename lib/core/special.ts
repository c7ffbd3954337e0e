import digamma from '@stdlib/math-base-special-digamma'
import logGamma from '@stdlib/math-base-special-gammaln'
import trigamma from '@stdlib/math-base-special-trigamma'
import type { PreciseFunction } from './ops.js'
import { tensor, toRows, type Tensor } from './tensor.js'

export { digamma, logGamma, trigamma }

const sumOf = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0)

/** Maps each α_k of a matrix, given its row's sum S and its position. */
const mapWithStrength = (alpha: Tensor, f: (a: number, S: number, row: number, k: number) => number): Tensor =>
  tensor(
    alpha.shape,
    toRows(alpha).flatMap((values, row) => {
      const S = sumOf(values)
      return values.map((a, k) => f(a, S, row, k))
    }),
  )

/** ln B(α) = Σ ln Γ(α_k) − ln Γ(S) for each row of [rows, N]. The terms nearly cancel, which float32 cannot bear. */
export const logBeta: PreciseFunction = {
  value: (alpha) =>
    tensor(
      [alpha.shape[0]],
      toRows(alpha).map((row) => sumOf(row.map((a) => logGamma(a))) - logGamma(sumOf(row))),
    ),
  gradient: (alpha, upstream) => mapWithStrength(alpha, (a, S, row) => upstream.data[row] * (digamma(a) - digamma(S))),
}

/** E[ln p_k] = ψ(α_k) − ψ(S) under Dir(α), for each row of [rows, N]. */
export const expectedLog: PreciseFunction = {
  value: (alpha) => mapWithStrength(alpha, (a, S) => digamma(a) - digamma(S)),
  gradient: (alpha, upstream) => {
    const rows = toRows(upstream)
    const totals = rows.map(sumOf)
    return mapWithStrength(alpha, (a, S, row, k) => rows[row][k] * trigamma(a) - totals[row] * trigamma(S))
  },
}
