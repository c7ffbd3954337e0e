// The adaptive score of docs/classifier.md. It is this project's own, and its constants were chosen on validation classes.
import * as E from 'fp-ts/lib/Either.js'
import { range } from '../../core/collections.js'
import { defineMethod } from '../../core/method.js'
import type { Ops } from '../../core/ops.js'
import { keyOf, sample } from '../../core/random.js'
import { oneHot, tensor, type Tensor } from '../../core/tensor.js'
import { distanceFrom, flooredSquare } from '../../equations/floors.js'
import { prototypes } from '../../equations/prototypes.js'
import { unit } from '../../met/prototype-scores.js'

/** The share of the prototypes' mean that is taken off every feature. Few classes say little of where the centre is. */
const centringFor = (N: number): number => (0.7 * (N - 1)) / (N + 1)

/** A prototype's offset from the mean counts this much beside an example's offset from its prototype. */
const PROTOTYPE_WEIGHT = 0.7

/** The most offsets that the whitening is fitted to, which bounds its cost whatever the count of classes. */
const MOST_OFFSETS = 256

/** A class's spread is drawn towards the common one as if by this many more examples. */
const SPREAD_PRIOR = 2
const SPREAD_POWER = 0.25

/** What likeness to the second-nearest class adds to the score: a stranger often lies between two classes. */
const RUNNER_UP_WEIGHT = 0.15

/** L⁻¹ for the lower-triangular L with L Lᵀ = I + G, where G is a Gram matrix. Row i needs only the rows above it. */
const inverseCholesky = ({ shape, data: G }: Tensor): Tensor => {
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

/** All that is fitted to the examples. With B the `basis`, features are compared by ⟨x, y⟩ = x·y − Bx·By. */
export type Adaptation<T> = {
  /** [d] */
  readonly centre: T
  /** [r, d]. For the scaled offsets R, I − BᵀB = (I + RᵀR)⁻¹, by Woodbury's identity. */
  readonly basis: T
  /** The centred prototypes at length 1 under ⟨·, ·⟩, [N, d], and B times each, [N, r]. */
  readonly rows: T
  readonly coordinates: T
  /** What each class's distances are divided by, [N]. */
  readonly spreads: T
}

const whitened = <T>(ops: Ops<T>, basis: T, x: T): Pick<Adaptation<T>, 'rows' | 'coordinates'> => {
  const { div, matmul, square, sub, sum } = ops
  const Bx = matmul(x, basis, { transposeB: true })
  const length = distanceFrom(ops, sub(sum(square(x), -1, true), sum(square(Bx), -1, true)))
  return { rows: div(x, length), coordinates: div(Bx, length) }
}

/** Each class's variance over the common one, to a small power, from the examples' squared offsets [S]. */
const spreadsOf = <T>(ops: Ops<T>, squares: T, labels: readonly number[], N: number): T => {
  const { add, constant, div, exp, log, mul, scatter, total } = ops
  const freedom = new Float64Array(N).fill(SPREAD_PRIOR - 1)
  for (const label of labels) freedom[label] += 1
  const common = flooredSquare(ops, div(total(squares), Math.max(labels.length - N, 1)))
  const relative = div(add(div(scatter(squares, labels, N), common), SPREAD_PRIOR), constant(tensor([N], freedom)))
  return exp(mul(log(relative), SPREAD_POWER))
}

/** Fits the score to examples [S, d] of N classes. It shrinks the directions in which they differ most. */
export const adapt = <T>(ops: Ops<T>, examples: T, labels: readonly number[], N: number): Adaptation<T> => {
  const { concat, constant, div, gather, matmul, maximum, mean, mul, read, shape, sqrt, square, sub, sum, total } = ops
  const [S, d] = shape(examples)
  const X = unit(ops, examples)
  const P = prototypes(ops, X, labels, N)
  const middle = mean(P, 0)
  const within = sub(X, gather(P, labels))
  const chosen = S + N > MOST_OFFSETS ? sample(keyOf(0), range(S + N), MOST_OFFSETS) : range(S + N)
  const offsets = gather(concat([within, mul(sub(P, middle), PROTOTYPE_WEIGHT)]), chosen)
  // The offsets span about this many directions, and the mean variance along them becomes 1.
  const directions = Math.min(S, MOST_OFFSETS, d)
  const R = mul(offsets, sqrt(div(directions, maximum(total(square(offsets)), 1e-6))))
  const basis = matmul(constant(inverseCholesky(read(matmul(R, R, { transposeB: true })))), R)
  const centre = mul(middle, centringFor(N))
  const spreads = spreadsOf(ops, sum(square(within), -1), labels, N)
  return { centre, basis, spreads, ...whitened(ops, basis, sub(P, centre)) }
}

/** How queries [Q, d] lie among the classes: their adapted cosines [Q, N], the nearest class and the score [Q]. */
export const adaptiveScores = <T>(
  ops: Ops<T>,
  { centre, basis, rows, coordinates, spreads }: Adaptation<T>,
  queries: T,
): { readonly cosines: T; readonly nearest: number[]; readonly score: T } => {
  const { add, argmin, constant, div, gather, matmul, max, mul, neg, shape, sub } = ops
  const [N] = shape(rows)
  const q = whitened(ops, basis, sub(unit(ops, queries), centre))
  const dot = (a: T, b: T): T => matmul(a, b, { transposeB: true })
  const cosines = sub(dot(q.rows, rows), dot(q.coordinates, coordinates))
  const nearest = argmin(neg(cosines))
  const distance = div(sub(1, max(cosines, -1)), gather(spreads, nearest))
  // No cosine is under −1, so taking 3 off the largest leaves the runner-up on top.
  const runnerUp = N > 1 ? mul(max(sub(cosines, mul(constant(oneHot(nearest, N)), 3)), -1), RUNNER_UP_WEIGHT) : 0
  return { cosines, nearest, score: add(distance, runnerUp) }
}

/** The score as a method. It needs no training, and reads nothing of a model but its features. */
export const adaptive = defineMethod(
  {},
  {
    name: 'adaptive',
    transductive: false,
    check: E.right,
    bind:
      (ops, _, { features }) =>
      ({ support, supportLabels, ways, queries }) => {
        const adaptation = adapt(ops, ops.gather(features, support), supportLabels, ways)
        const { nearest, score } = adaptiveScores(ops, adaptation, ops.gather(features, queries))
        return { nearest, score }
      },
  },
)
