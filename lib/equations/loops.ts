// The equations that take microseconds, written a second time as single passes for the `ndarray` entry. As formulas they
// make an array at each step, which costs several times their arithmetic. A spec holds each equal to its formula.
import { UNKNOWN } from '../core/episode.js'
import { sizeOf, type Shape } from '../core/shape.js'
import type { Tensor } from '../core/tensor.js'
import { checkClasses } from './classes.js'
import type { Opinion } from './evidence.js'
import { SQUARED_DISTANCE_FLOOR, VARIANCE_FLOOR } from './floors.js'
import { divergenceAt } from './precise.js'

/** Makes the caller's kind of array. */
type Wrap<T> = (data: Float64Array, shape: Shape) => T

/** Eq. (2) */
export const opinionLoop = <T extends { readonly data: Float64Array }>(
  wrap: Wrap<T>,
  { data: e, shape }: Tensor,
): Opinion<T> => {
  const [Q, N] = shape
  const [alpha, belief, probability, strength, vacuity] = [shape, shape, shape, [Q], [Q]].map((own) =>
    wrap(new Float64Array(sizeOf(own)), own),
  )
  const [a, b, p] = [alpha.data, belief.data, probability.data]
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

/** Eq. (3), or with a λ Eq. (10), in which `UNKNOWN` marks an opponent. */
export const lossLoop = ({ data: e, shape: [Q, N] }: Tensor, labels: readonly number[], lambda?: number): number => {
  checkClasses(lambda === undefined ? 'labels' : 'queryLabels', labels, N, Q, lambda === undefined ? 0 : UNKNOWN)
  let loss = 0
  for (let j = 0; j < Q; j++) {
    let S = N
    for (let at = j * N; at < (j + 1) * N; at++) S += e[at]
    loss += labels[j] === UNKNOWN ? (lambda ?? 0) * divergenceAt(e, j * N, N) : Math.log(S / (e[j * N + labels[j]] + 1))
  }
  return loss
}

/** Eq. (4). A class with no rows gives NaN. */
export const prototypesLoop = <T>(
  wrap: Wrap<T>,
  { data, shape: [S, d] }: Tensor,
  labels: readonly number[],
  N: number,
): T => {
  checkClasses('labels', labels, N, S)
  const [P, counts] = [new Float64Array(N * d), new Int32Array(N)]
  for (let row = 0; row < S; row++) {
    counts[labels[row]]++
    for (let i = 0, to = (labels[row] * d) | 0; i < d; i++) P[to + i] += data[row * d + i]
  }
  for (let n = 0; n < N; n++) for (let at = n * d, share = 1 / counts[n]; at < (n + 1) * d; at++) P[at] *= share
  return wrap(P, [N, d])
}

/** Eq. (9), from each set of U [..., N, d] to its own set of V, or to the only one. */
export const setDistanceLoop = <T>(wrap: Wrap<T>, { data: U, shape }: Tensor, { data: V }: Tensor): T => {
  const [N, d] = shape.slice(-2)
  const distances = new Float64Array(U.length / (N * d))
  for (let row = 0; row * d < U.length; row++) {
    const [u, v] = [row * d, (row * d) % V.length]
    let squared = 0
    for (let i = 0; i < d; i++) squared += (U[u + i] - V[v + i]) * (U[u + i] - V[v + i])
    distances[Math.floor(row / N)] += Math.sqrt(Math.max(squared, SQUARED_DISTANCE_FLOOR.float64)) / N
  }
  return wrap(distances, shape.slice(0, -2))
}

/** Eq. (13), or NaN if any evidence is negative. */
export const evrLoop = ({ data: e, shape: [Q, N] }: Tensor): number => {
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
    total += largest / Math.max(squares / N, VARIANCE_FLOOR)
  }
  return total / Q
}

/** Eq. (14), on A [Q, N, N]. */
export const crossAttentionLoop = <T>(
  wrap: Wrap<T>,
  { data, shape }: Tensor,
  nearest: readonly number[],
  r: number,
): T => {
  const [Q, N] = shape
  checkClasses('nearest', nearest, N, Q)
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
  return wrap(A, shape)
}
