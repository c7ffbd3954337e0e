// Known queries for a classifier that was given none: its own examples, left out in turn, and points made from them.
import { mapNamed, range } from '../core/collections.js'
import { keyOf, normals, sample } from '../core/random.js'
import { rowOf, tensor, type Floats, type Tensor } from '../core/tensor.js'
import { FEATURE_MEAN } from '../core/model.js'
import type { Watch } from '../core/progress.js'
import { compareRows, countOf, rowsOf } from './groups.js'
import { encodeRows, observe, type Scorer, type WithRaw } from './task.js'

/** An example of class `n` to leave out, with all its exact copies, any of which would give it away. */
export interface LeftOut {
  readonly n: number
  readonly row: Floats
  readonly copies: number
}

/** Examples of different classes that are left out together, so that one transformed set serves them all. */
export type Fold = readonly LeftOut[]

const distinctExamples = (features: Tensor, n: number): LeftOut[] => {
  const rows = rowsOf(features)
  // Rows are sorted, so copies are neighbours.
  const starts = [...rows.keys()].filter((at) => at === 0 || compareRows(rows[at - 1], rows[at]) !== 0)
  return starts.map((start, at) => ({ n, row: rows[start], copies: (starts[at + 1] ?? rows.length) - start }))
}

/** Every example that leaves a different one behind in its class, or a fixed random sample of `limit` of them. */
export const foldsOf = ({ examples }: Scorer, limit: number): Fold[] => {
  const classes = examples.map(({ features }, n) => distinctExamples(features, n))
  const candidates = classes.filter((distinct) => distinct.length > 1).flat()
  const folds: LeftOut[][] = []
  const used = examples.map(() => 0)
  for (const example of sample(keyOf(0), candidates, Math.min(limit, candidates.length))) {
    ;(folds[used[example.n]++] ??= []).push(example)
  }
  return folds
}

/** The prototypes without a fold's examples. A mean loses a member by subtraction, so no class is summed again. */
export const prototypesWithout = (scorer: Scorer, P: WithRaw<Tensor>, fold: Fold): WithRaw<Tensor> => {
  const encoded = encodeRows(
    scorer,
    fold.map(({ row }) => row),
  )
  return mapNamed(P, ({ shape, data }, part) => {
    const [, width] = shape
    const means = Float64Array.from(data)
    fold.forEach(({ n, copies }, at) => {
      const count = countOf(scorer.examples[n])
      rowOf(encoded[part], at).forEach((x, k) => {
        means[n * width + k] = (count * means[n * width + k] - copies * x) / (count - copies)
      })
    })
    return tensor(shape, means)
  }) as WithRaw<Tensor>
}

/** The point on the line from `origin` through `point` that lies `factor` times as far from `origin`. */
export const stretched = (origin: Floats, point: Floats, factor: number): Floats =>
  Float64Array.from(point, (x, k) => origin[k] + factor * (x - origin[k]))

const dot = (a: Floats, b: Floats): number => range(a.length).reduce((total, k) => total + a[k] * b[k], 0)

/** Each chosen prototype's nearest other. A lone prototype's is the model's mean feature, or else the origin. */
const neighboursOf = async (
  scorer: Scorer,
  P: WithRaw<Tensor>,
  chosen: readonly number[],
  watch: Watch,
): Promise<Floats[]> => {
  const [N, d] = P.raw.shape
  if (N === 1) {
    const mean = scorer.model.weights[FEATURE_MEAN]?.data
    return chosen.map(() => (mean?.length === d ? mean : new Float32Array(d)))
  }
  const rows = chosen.map((n) => rowOf(P.raw, n))
  const squares = await observe(scorer, P, rows, watch, (ops, sight) => rowsOf(ops.read(sight.rawSquaredDistances())))
  return chosen.map((n, at) => {
    const others = range(N).filter((other) => other !== n)
    return rowOf(
      P.raw,
      others.reduce((best, other) => (squares[at][other] < squares[at][best] ? other : best)),
    )
  })
}

const PROBES = 64

/**
 * Points that each lie `share` of the distance to its nearest neighbour away from a prototype, in a fixed random
 * direction that leads away from that neighbour.
 */
export const spacingProbes = async (
  scorer: Scorer,
  P: WithRaw<Tensor>,
  share: number,
  watch: Watch,
): Promise<Floats[]> => {
  const [N, d] = P.raw.shape
  const chosen = range(PROBES).map((at) => Math.floor((at * N) / PROBES))
  const neighbours = await neighboursOf(scorer, P, chosen, watch)
  return chosen.map((n, at) => {
    const prototype = rowOf(P.raw, n)
    const away = Float64Array.from(prototype, (x, k) => x - neighbours[at][k])
    const direction = normals(keyOf(at), d)
    const step = (dot(direction, away) < 0 ? -share : share) * Math.sqrt(dot(away, away) / dot(direction, direction))
    return direction.map((x, k) => prototype[k] + step * x)
  })
}
