import type { Named } from '../core/collections.js'
import { tensor, toRows, type Tensor } from '../core/tensor.js'

export type Vector = readonly number[]
export type Matrix = readonly Vector[]

/** A scalar, vector or matrix, as JSON holds it. */
export type Numbers = number | Vector | Matrix

/** Every step of one episode: N classes, Q queries, features of width d. */
export interface Trace {
  /** Eq. (4), [N, d]. */
  readonly prototypes: Matrix
  /** Eq. (6), [N, N]. */
  readonly attention: Matrix
  /** Eq. (6), [N, d]. */
  readonly transformed: Matrix
  /** Eq. (7), Euclidean and not squared, [Q, N]. */
  readonly distances: Matrix
  /** Eq. (7), as at test, [Q, N]. */
  readonly evidence: Matrix
  /** Eq. (2), [Q, N]. */
  readonly belief: Matrix
  /** Eq. (2), [Q]. */
  readonly vacuity: Vector
  /** Eq. (8), [Q]. */
  readonly nearest: Vector
  /** Eq. (9), [Q]. */
  readonly snatcherScore: Vector
  /** Eq. (13) */
  readonly evr: number
  /** Eq. (14) in Algorithm 2, [Q]. */
  readonly metScoreAlgorithm: Vector
  /** The right side of Eq. (15), [Q]. */
  readonly metScoreTheorem: Vector
  /** Eq. (3) */
  readonly closedLoss: number
  /** Eq. (11) */
  readonly openLoss: number
  /** Eq. (10) */
  readonly loss: number
  /**
   * The backward pass, step by step. `closedLoss` and `openLoss` are each term's gradient for the training evidence,
   * and `evidence`, `transformed`, `attention` and `prototypes` are the gradient of `loss` for each of those.
   */
  readonly backward?: Named<Matrix>
  /** The gradient of `loss` for each weight, for `support` and for `queries`. */
  readonly gradients: Named<Vector | Matrix>
}

/** One episode of features with the weights of Eq. (6), and perhaps what some implementation made of them. */
export interface Case {
  readonly version?: 1
  readonly preset: 'paper' | 'authors'
  readonly epsilon: number
  readonly lambda: number
  readonly support: Matrix
  readonly supportLabels: Vector
  readonly queries: Matrix
  /** −1 marks an unknown query. */
  readonly queryLabels: Vector
  /** Matrices are [out, in]. */
  readonly weights: Named<Vector | Matrix>
  readonly expected?: Partial<Trace>
}

export const waysOf = ({ supportLabels }: Case): number => new Set(supportLabels).size

const isMatrix = (numbers: Vector | Matrix): numbers is Matrix => Array.isArray(numbers[0])

export const toTensor = (numbers: Numbers): Tensor => {
  if (typeof numbers === 'number') return tensor([], [numbers])
  return isMatrix(numbers)
    ? tensor([numbers.length, numbers[0].length], numbers.flat())
    : tensor([numbers.length], numbers)
}

/** A vector or a matrix as plain arrays. */
export const toArrays = (x: Tensor): Vector | Matrix => (x.shape.length === 2 ? toRows(x) : Array.from(x.data))

export const transposed = (x: Vector | Matrix): Vector | Matrix =>
  isMatrix(x) ? x[0].map((_, column) => x.map((row) => row[column])) : x
