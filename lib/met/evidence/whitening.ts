// A cosine that is fitted to the examples. It shrinks the directions in which they differ most, so that finer ones count.
import { range } from '../../core/collections.js'
import { linear } from '../../core/layers.js'
import type { Ops } from '../../core/ops.js'
import { keyOf, sample } from '../../core/random.js'
import { filled, tensor, type Tensor } from '../../core/tensor.js'
import { distanceFrom } from '../../equations/floors.js'

/** The share of the prototypes' mean that is taken off every feature. Few classes say little of where the centre is. */
const centringFor = (N: number): number => (0.7 * (N - 1)) / (N + 1)

/** A prototype's offset from the mean counts this much beside an example's offset from its prototype. */
const PROTOTYPE_WEIGHT = 0.7

/** The most offsets that the whitening is fitted to, which bounds its cost whatever the count of classes. */
const MOST_OFFSETS = 256

/** L⁻¹ for the lower-triangular L with L Lᵀ = I + G, where G is a Gram matrix. Row i needs only the rows above it. */
export const inverseCholesky = ({ shape, data: G }: Tensor): Tensor => {
  const [r] = shape
  const inverse = new Float64Array(r * r)
  for (let i = 0; i < r; i++) {
    let pivot = 1 + G[i * r + i]
    for (let j = 0; j < i; j++) {
      let Lij = 0
      for (let k = 0; k <= j; k++) Lij += inverse[j * r + k] * G[i * r + k]
      for (let k = 0; k <= j; k++) inverse[i * r + k] -= Lij * inverse[j * r + k]
      pivot -= Lij * Lij
    }
    inverse[i * r + i] = 1
    const Lii = Math.sqrt(pivot)
    for (let k = 0; k <= i; k++) inverse[i * r + k] /= Lii
  }
  return tensor(shape, inverse)
}

/** With B the `basis`, features are compared by ⟨x, y⟩ = x·y − Bx·By. */
export type Whitening<T> = {
  /** [d] */
  readonly centre: T
  /** [r, d]. For the scaled offsets R, I − BᵀB = (I + RᵀR)⁻¹, by Woodbury's identity. */
  readonly basis: T
  /** The centred prototypes at length 1 under ⟨·, ·⟩, [N, d], and B times each, [N, r]. */
  readonly rows: T
  readonly coordinates: T
  /** What the outer product of each offset counts for in RᵀR, [S + N, 1]. */
  readonly shares: T
}

const whitened = <T>(ops: Ops<T>, basis: T, x: T): Pick<Whitening<T>, 'rows' | 'coordinates'> => {
  const { div, square, sub, sum } = ops
  const Bx = linear(ops, x, basis)
  const length = distanceFrom(ops, sub(sum(square(x), -1, true), sum(square(Bx), -1, true)))
  return { rows: div(x, length), coordinates: div(Bx, length) }
}

/** Fits to the prototypes P [N, d] of examples of length 1, and to those examples' offsets from them [S, d]. */
export const whiten = <T>(ops: Ops<T>, P: T, within: T): Whitening<T> => {
  const { concat, constant, div, gather, matmul, maximum, mean, mul, read, scatter, shape, sqrt, square, sub, total } =
    ops
  const [[N], [S, d]] = [shape(P), shape(within)]
  const middle = mean(P, 0)
  const chosen = S + N > MOST_OFFSETS ? sample(keyOf(0), range(S + N), MOST_OFFSETS) : range(S + N)
  const offsets = gather(concat([within, mul(sub(P, middle), PROTOTYPE_WEIGHT)]), chosen)
  // The offsets span about this many directions, and the mean variance along them becomes 1.
  const directions = Math.min(S, MOST_OFFSETS, d)
  const share = div(directions, maximum(total(square(offsets)), 1e-6))
  const R = mul(offsets, sqrt(share))
  const shares = scatter(mul(constant(filled([chosen.length, 1], 1)), share), chosen, S + N)
  const basis = matmul(constant(inverseCholesky(read(linear(ops, R, R)))), R)
  const centre = mul(middle, centringFor(N))
  return { centre, basis, shares, ...whitened(ops, basis, sub(P, centre)) }
}

/** The cosines under ⟨·, ·⟩ of queries of length 1 [Q, d] with each prototype, [Q, N]. */
export const adaptedCosines = <T>(ops: Ops<T>, { centre, basis, rows, coordinates }: Whitening<T>, queries: T): T => {
  const q = whitened(ops, basis, ops.sub(queries, centre))
  return ops.sub(linear(ops, q.rows, rows), linear(ops, q.coordinates, coordinates))
}

/** Some of the fitted examples: their `places` among the offsets, and each one's prototype, offset and count K > 1. */
export type LeftOut<T> = Readonly<Record<'p' | 'r' | 'K', T>> & { readonly places: readonly number[] }

/**
 * The cosine that each example would have with its class, had it been left out of the fit. That moves the prototype by
 * −r / (K − 1), and takes K / (K − 1) · r rᵀ out of the scatter, which Sherman and Morrison's formula undoes.
 */
export const leftOutCosines = <T>(ops: Ops<T>, whitening: Whitening<T>, { p, r, K, places }: LeftOut<T>): T => {
  const { add, div, gather, maximum, mul, sub, sum } = ops
  const paired = (x: T): T[] => [x, linear(ops, x, whitening.basis)]
  const inner = ([x, Bx]: T[], [y, By]: T[]): T => sub(sum(mul(x, y), -1, true), sum(mul(Bx, By), -1, true))
  const [offset, prototype] = [paired(r), paired(sub(p, whitening.centre))]
  const [example, rest] = [1, div(-1, sub(K, 1))].map((by) => prototype.map((x, at) => add(x, mul(offset[at], by))))
  const share = mul(gather(whitening.shares, places), div(K, sub(K, 1)))
  const gain = div(share, maximum(sub(1, mul(share, inner(offset, offset))), 1e-4))
  const without = (x: T[], y: T[]): T => add(inner(x, y), mul(gain, mul(inner(x, offset), inner(y, offset))))
  return div(without(example, rest), distanceFrom(ops, mul(without(example, example), without(rest, rest))))
}
