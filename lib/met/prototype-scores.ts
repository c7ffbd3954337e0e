import { partitionQueries, type Episode } from '../core/episode.js'
import { crossEntropy } from '../core/layers.js'
import type { Ops } from '../core/ops.js'
import { sizeOf } from '../core/shape.js'
import { oneHot } from '../core/tensor.js'
import { distanceFrom } from '../equations/floors.js'
import { prototypes } from '../equations/prototypes.js'
import type { Prediction } from '../core/method.js'

/** An episode's queries [Q, d] and prototypes [N, d], as a method compares them. */
export type Space<T> = Required<Prediction<T>>['space']

/** The queries' rows of a table, and each class's mean support row. Rows may be features or maps. */
export const spaceOf = <T>(ops: Ops<T>, rows: T, { ways, support, supportLabels, queries }: Episode): Space<T> => {
  const rest = ops.shape(rows).slice(1)
  const flat = ops.reshape(ops.gather(rows, support), [support.length, sizeOf(rest)])
  const P = ops.reshape(prototypes(ops, flat, supportLabels, ways), [ways, ...rest])
  return { queries: ops.gather(rows, queries), prototypes: P }
}

export const argmax = <T>(ops: Ops<T>, x: T): number[] => ops.argmin(ops.neg(x))

export const norms = <T>(ops: Ops<T>, x: T): T => distanceFrom(ops, ops.sum(ops.square(x), -1))

/** Each row at length 1. A row of zeros stays as it is. */
export const unit = <T>(ops: Ops<T>, x: T): T => ops.div(x, ops.expand(norms(ops, x), -1))

export const cosines = <T>(ops: Ops<T>, a: T, b: T): T => ops.matmul(unit(ops, a), unit(ops, b), { transposeB: true })

export const logSoftmax = <T>({ expand, logSumExp, sub }: Ops<T>, x: T): T => sub(x, expand(logSumExp(x), -1))

/** ln(1 + eˣ), without overflow. */
export const softplus = <T>(ops: Ops<T>, x: T): T => {
  const { add, exp, log, maximum, sub } = ops
  const top = ops.detach(maximum(x, 0))
  return add(top, log(add(exp(ops.neg(top)), exp(sub(x, top)))))
}

export const sigmoid = <T>(ops: Ops<T>, x: T): T => ops.exp(ops.neg(softplus(ops, ops.neg(x))))

/** Lower than any logit, and still finite in float32. */
const STRUCK_OUT = -1e30

const withoutLargest = <T>(ops: Ops<T>, x: T): T =>
  ops.add(x, ops.mul(ops.constant(oneHot(argmax(ops, x), ops.shape(x)[1])), STRUCK_OUT))

/** The mean of the k largest values in each row of a matrix, or of all if there are fewer. */
export const meanOfLargest = <T>(ops: Ops<T>, x: T, k: number): T => {
  const count = Math.max(1, Math.min(Math.round(k), ops.shape(x)[1]))
  const sumOf = (rest: T, left: number): T =>
    left === 1 ? ops.max(rest, -1) : ops.add(ops.max(rest, -1), sumOf(withoutLargest(ops, rest), left - 1))
  return ops.div(sumOf(x, count), count)
}

/** Scores by the squared distance to the nearest prototype. */
export const byDistance = <T>(ops: Ops<T>, space: Space<T>): Prediction<T> => {
  const squared = ops.squaredDistances(space.queries, space.prototypes)
  return { nearest: ops.argmin(squared), score: ops.min(squared, -1), space }
}

/** Scores by 1 − max softmax, given as its log-odds: the order is the same, and confident queries do not tie at 0. */
export const byProbability = <T>(ops: Ops<T>, logits: T, space?: Space<T>): Prediction<T> => ({
  nearest: argmax(ops, logits),
  score: ops.sub(ops.logSumExp(withoutLargest(ops, logits)), ops.max(logits, -1)),
  space,
})

/** ℓ_n = −‖q − p_n‖² / τ */
export const distanceLogits = <T>(ops: Ops<T>, { queries, prototypes }: Space<T>, temperature: number): T =>
  ops.div(ops.squaredDistances(queries, prototypes), -temperature)

/** The cross-entropy of an episode's known queries, from logits for all of its queries. */
export const knownCrossEntropy = <T>(ops: Ops<T>, logits: T, { queryLabels }: Episode): T => {
  const { known, labels } = partitionQueries(queryLabels)
  return crossEntropy(ops, ops.gather(logits, known), labels)
}

/** The mean of `values` [Q] over the known and over the unknown queries. A side with no queries gives 0. */
export const meansBySide = <T>(ops: Ops<T>, values: T, { queryLabels }: Episode): Record<'known' | 'unknown', T> => {
  const { known, unknown } = partitionQueries(queryLabels)
  const meanAt = (at: readonly number[]): T => ops.div(ops.total(ops.gather(values, at)), Math.max(at.length, 1))
  return { known: meanAt(known), unknown: meanAt(unknown) }
}
