import type { Named } from '../core/collections.js'
import { tensor, toRows, type Tensor } from '../core/tensor.js'

export type Vector = readonly number[]
export type Matrix = readonly Vector[]

/** A scalar, vector or matrix, as JSON holds it. */
export type Numbers = number | Vector | Matrix

/** Every step of one episode. docs/case.schema.json gives each field's equation and shape. Distances are not squared. */
export interface Trace {
  readonly prototypes: Matrix
  readonly attention: Matrix
  readonly transformed: Matrix
  readonly distances: Matrix
  readonly evidence: Matrix
  readonly belief: Matrix
  readonly vacuity: Vector
  readonly nearest: Vector
  readonly snatcherScore: Vector
  readonly evr: number
  readonly metScoreAlgorithm: Vector
  readonly metScoreTheorem: Vector
  readonly closedLoss: number
  readonly openLoss: number
  readonly loss: number
  /**
   * The backward pass, step by step. `closedLoss` and `openLoss` are each term's gradient for the training evidence,
   * and `evidence`, `transformed`, `attention` and `prototypes` are the gradient of `loss` for each of those.
   */
  readonly backward?: Named<Matrix>
  /** The gradient of `loss` for each weight, for `support` and for `queries`. */
  readonly gradients: Named<Vector | Matrix>
}

/** The forward pass. */
export type Values = Omit<Trace, 'gradients'>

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
