import type { Shape, Transposes, Window } from './shape.js'
import type { Tensor } from './tensor.js'

/** Arithmetic takes plain numbers beside a backend's values. */
export type Operand<T> = T | number

/**
 * The closed set of operations that each backend implements and that reverse mode has a rule for.
 * `T` is opaque, so a formula can neither index nor change a value. Maps are [images, height, width, channels].
 */
export interface Primitives<T> {
  readonly precision: 'float32' | 'float64'
  readonly constant: (value: Tensor) => T
  /** Like `constant`, for weights: the backend may keep its copy, and anything packed from it, between runs. */
  readonly resident: (value: Tensor) => T
  readonly read: (x: T) => Tensor
  readonly shape: (x: T) => Shape

  /** Arithmetic broadcasts as in NumPy. */
  readonly add: (a: Operand<T>, b: Operand<T>) => T
  readonly sub: (a: Operand<T>, b: Operand<T>) => T
  readonly mul: (a: Operand<T>, b: Operand<T>) => T
  readonly div: (a: Operand<T>, b: Operand<T>) => T
  /** The larger of each pair. On a tie the gradient goes to `b`, so a floor passes none on. */
  readonly maximum: (a: Operand<T>, b: Operand<T>) => T
  /** 1 where a > b, else 0. */
  readonly greater: (a: Operand<T>, b: Operand<T>) => T
  readonly exp: (x: T) => T
  readonly log: (x: T) => T
  readonly sqrt: (x: T) => T

  /** Reductions drop their axis unless asked to `keep` it with length 1. */
  readonly sum: (x: T, axis: number, keep?: boolean) => T
  readonly max: (x: T, axis: number, keep?: boolean) => T

  readonly reshape: (x: T, shape: Shape) => T
  /** Axis i of the result is axis `axes[i]` of `x`. */
  readonly permute: (x: T, axes: readonly number[]) => T
  /** Row i of the result is row `indices[i]` of `x`. */
  readonly gather: (x: T, indices: readonly number[]) => T
  /** Adds row i of `x` into row `indices[i]` of `rows` rows of zeros. */
  readonly scatter: (x: T, indices: readonly number[], rows: number) => T
  /** Joins along the first axis. */
  readonly concat: (parts: readonly T[]) => T

  /** [..., m, k] by [..., k, n], or by one [k, n] that all leading axes share. */
  readonly matmul: (a: T, b: T, transposes?: Transposes) => T
  /** ‖a_i − b_j‖² for [m, d] and [n, d], subtracting first so that near rows do not cancel. */
  readonly squaredDistances: (a: T, b: T) => T
  /** Cross-correlates maps with filters [outputs, inputs, side, side], PyTorch's layout. */
  readonly convolve: (maps: T, filters: T, window: Window) => T
  /** The largest of each 2 × 2 square. */
  readonly maxPool: (maps: T) => T

  /** Keeps the values that `compute` returns, and lets the backend free all else that it made. */
  readonly scope: (compute: () => readonly T[]) => readonly T[]
}

/** A function of whole tensors that runs in float64 on every backend, with its derivative. */
export interface PreciseFunction {
  readonly value: (x: Tensor) => Tensor
  /** The gradient for `x`, given the gradient for the value. */
  readonly gradient: (x: Tensor, upstream: Tensor) => Tensor
}

/** What follows a normalisation, in this order: add `residual`, a leaky ReLU (slope 1 is none), 2 × 2 max-pooling. */
export interface Activation<T> {
  readonly residual?: T
  readonly slope: number
  readonly pool: boolean
}

/** A per-channel x · scale + shift. */
export interface Affine<T> {
  readonly scale: T
  readonly shift: T
}

/** A batch-normalised layer, with the batch's per-channel mean and variance (divisor n). Those carry no gradient. */
export interface BatchNormalised<T> {
  readonly output: T
  readonly mean: T
  readonly variance: T
}

export const PRECISIONS = ['int16', 'float32'] as const

/** With `int16`, a backend may round each row of a product's factors to 16-bit integers, which is twice as fast. */
export type Precision = (typeof PRECISIONS)[number]

/** A layer x Wᵀ + b that is not being trained, so that a backend may keep its weight in whatever form it likes. */
export interface Dense {
  /** [outputs, inputs] */
  readonly weight: Tensor
  readonly bias: Tensor
  readonly precision: Precision
  /** That form, if the backend that is to run the layer has made it ahead. `weight` then gives only the shape. */
  readonly packed?: Tensor
}

/** Queries [n, asking, d], keys and values [n, tokens, d], and any mask [n, tokens]: 0, or −1e30 to hide a token. */
export type Attention<T> = Readonly<Record<'queries' | 'keys' | 'values', T>> & { readonly mask?: T }

/** Operations defined by the primitives. A backend overrides those that it does better. */
export interface Composites<T> {
  readonly neg: (x: T) => T
  readonly square: (x: T) => T
  /** Each element, held between two bounds. None that is at or beyond a bound passes a gradient on. */
  readonly clamp: (x: T, low: number, high: number) => T
  readonly min: (x: T, axis: number, keep?: boolean) => T
  /** max(x, slope · x), for a slope from 0 (ReLU) to 1. */
  readonly leakyRelu: (x: T, slope: number) => T
  readonly mean: (x: T, axis: number, keep?: boolean) => T
  /** With the axis's length as the divisor. */
  readonly variance: (x: T, axis: number, keep?: boolean) => T
  /** The sum of all elements, as a scalar. */
  readonly total: (x: T) => T
  /** Inserts an axis of length 1, which will stand at `axis`. */
  readonly expand: (x: T, axis: number) => T
  /** Along the last axis, as are the next three. */
  readonly softmax: (x: T) => T
  readonly logSumExp: (x: T) => T
  /** Zero mean and unit variance, with 1e-5 under the root and no gain or bias. */
  readonly layerNorm: (x: T) => T
  /** @internal LayerNorm with a gain, a bias and any ε. */
  readonly affineNorm: (x: T, affine: Affine<T>, epsilon: number) => T
  /** x · Φ(x), with the normal distribution Φ to within 1e-7. */
  readonly gelu: (x: T) => T
  /** GELU's approximation x · (1 + tanh(√(2 / π) · (x + 0.044715 x³))) / 2. */
  readonly tanhGelu: (x: T) => T
  /** @internal */
  readonly dense: (x: T, layer: Dense) => T
  /** @internal softmax(Q Kᵀ / √depth + mask) V in each head's own columns. */
  readonly attend: (of: Attention<T>, heads: number, precision: Precision) => T
  /** The position of each row's least value, the first of equals. */
  readonly argmin: (x: T) => number[]
  readonly precisely: (f: PreciseFunction, x: T) => T
  /** The same value, through which no gradient flows. */
  readonly detach: (x: T) => T
  /** A `scope` that reverse mode does not record: it runs `compute` again when it needs the gradient. */
  readonly recomputed: (compute: () => readonly T[]) => readonly T[]
  /** @internal Convolution, a folded batch norm and the activation, as one layer of inference. */
  readonly convolutionLayer: (maps: T, filters: T, window: Window, affine: Affine<T>, activation: Activation<T>) => T
  /** @internal Normalises each channel by the batch's own statistics, then applies `affine` and the activation. */
  readonly batchNorm: (maps: T, affine: Affine<T>, activation: Activation<T>) => BatchNormalised<T>
}

/** All that a formula may use. */
export interface Ops<T> extends Primitives<T>, Composites<T> {}
