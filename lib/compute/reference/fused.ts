// Single passes for the `ndarray` entry, where a formula's arrays for its steps cost several times its arithmetic.
// lib/equations defines each, and a spec holds it equal to that. Callers check the classes.
import type { Tensor } from '../../core/tensor.js'
import { view, zeros, type Array64 } from './arrays.js'

/** Eq. (2) */
export const opinion = ({
  data: e,
  shape,
}: Tensor): Record<'alpha' | 'strength' | 'belief' | 'vacuity' | 'probability', Array64> => {
  const { 0: Q, 1: N } = shape
  const [alpha, belief, probability, strength, vacuity] = [shape, shape, shape, [Q], [Q]].map(zeros)
  const a = alpha.data
  const b = belief.data
  const p = probability.data
  for (let j = 0; j < Q; j++) {
    let S = 0
    for (let at = j * N; at < (j + 1) * N; at++) S += a[at] = e[at] + 1
    for (let at = j * N, share = 1 / S; at < (j + 1) * N; at++) {
      b[at] = e[at] * share
      p[at] = a[at] * share
    }
    strength.data[j] = S
    vacuity.data[j] = N / S
  }
  return { alpha, strength, belief, vacuity, probability }
}

/** Eq. (3), over the rows whose label is not negative. */
export const closedSetLoss = ({ data: e, shape: [Q, N] }: Tensor, labels: readonly number[]): number => {
  let loss = 0
  for (let j = 0; j < Q; j++) {
    if (labels[j] < 0) continue
    let S = N
    for (let at = j * N; at < (j + 1) * N; at++) S += e[at]
    loss += Math.log(S / (e[j * N + labels[j]] + 1))
  }
  return loss
}

/** Eq. (9), from each set of U [..., N, d] to its own set of V, or to the only one. */
export const setDistance = ({ data: U, shape }: Tensor, { data: V }: Tensor, floor: number): Array64 => {
  const [N, d] = shape.slice(-2)
  const distances = zeros(shape.slice(0, -2))
  for (let row = 0; row * d < U.length; row++) {
    const [u, v] = [row * d, (row * d) % V.length]
    let squared = 0
    for (let i = 0; i < d; i++) {
      const difference = U[u + i] - V[v + i]
      squared += difference * difference
    }
    distances.data[Math.floor(row / N)] += Math.sqrt(Math.max(squared, floor)) / N
  }
  return distances
}

/** Eq. (13), or NaN if any evidence is negative. */
export const evr = ({ data: e, shape: { 0: Q, 1: N } }: Tensor, floor: number): number => {
  let total = 0
  for (let from = 0; from < Q * N; from += N) {
    let largest = 0
    let sum = 0
    let squares = 0
    for (let at = from; at < from + N; at++) {
      sum += e[at]
      if (e[at] < 0) return NaN
      if (e[at] > largest) largest = e[at]
    }
    const mean = sum / N
    for (let at = from; at < from + N; at++) squares += (e[at] - mean) * (e[at] - mean)
    total += largest / Math.max(squares / N, floor)
  }
  return total / Q
}

/** Eq. (14), on A [Q, N, N]. */
export const crossAttention = ({ data, shape }: Tensor, nearest: readonly number[], r: number): Array64 => {
  const { 0: Q, 1: N } = shape
  const A = new Float64Array(data)
  for (let j = 0; j < Q; j++) {
    // Classes copied from a typed array are doubles, which index slowly.
    const c = nearest[j] | 0
    for (let n = 0, inRow = (j * N + c) * N, inColumn = j * N * N + c; n < N; n++, inRow++, inColumn += N) {
      if (n === c) continue
      A[inRow] *= r
      A[inColumn] *= r
    }
  }
  return view(A, shape)
}
