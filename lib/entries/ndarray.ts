/**
 * The paper's equations as curried functions from ndarrays to ndarrays, for `pipe`. They run in float64, read any
 * view, change no argument, and throw a `MetError` that names a bad one. Like ndarray, they need `unsafe-eval`.
 * @example
 * pipe(support, prototypes(labels), transform(weights), evidence(queries), evr)
 * @module meta-evidential-transformer/ndarray
 */
import type { Array64 } from '../compute/reference/arrays.js'
import { referenceOps as ops } from '../compute/reference/index.js'
import { largest, type Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import { contiguous, type View } from '../core/tensor.js'
import { opinion as opinionOf, type Opinion } from '../equations/evidence.js'
import { trainingLoss } from '../equations/losses.js'
import * as sets from '../equations/prototypes.js'
import { attention as attentionOf, type SetTransform } from '../equations/transform.js'
import { INPUT_AXES } from '../verify/steps.js'
import { READINGS, type Reading } from '../verify/trace.js'

export type { Array64, Opinion, View }

/** One step of a pipe. Rows are samples: S of support, N of prototypes and Q of queries, each d wide. */
export type PipeStep<A = Array64> = (x: View) => A

/** The equations on which the presets differ. Weights are named as in a case file, and matrices are [out, in]. */
export interface Equations {
  /** Eq. (6), from P [..., N, d] to P′. With `crossAttention(c, r)` as `attend` it is the T′ of Algorithm 2. */
  readonly transform: (weights: Named<View>, attend?: PipeStep<View>) => PipeStep
  /** Eq. (12), from P′ [N, d] to the evidence [Q, N]. */
  readonly evidence: (queries: View) => PipeStep
  /** Eq. (7), which the losses take. In the paper it is Eq. (12). */
  readonly trainingEvidence: (queries: View) => PipeStep
  /** Eq. (9), from a set or sets [..., N, d] to the distance of each from V. */
  readonly setDistance: (V: View) => PipeStep
  /** Eq. (13), from the evidence [Q, N]. */
  readonly evr: PipeStep<number>
  /** Eq. (14), from A [N, N] or [Q, N, N] to [Q, N, N], with r = ε / EVR. */
  readonly crossAttention: (nearest: readonly number[], r: number) => PipeStep
  /** Eq. (3), from the evidence of known queries. */
  readonly closedSetLoss: (labels: readonly number[]) => PipeStep<number>
  /** Eq. (11), from the evidence of opponent queries. */
  readonly openSetLoss: PipeStep<number>
  /** Eq. (10), from the evidence of all queries. A label of −1 marks an opponent. */
  readonly loss: (queryLabels: readonly number[], lambda?: number) => PipeStep<number>
}

/** A copy of an argument. Each of `axes` is a length or, if any will do, a name; a first `...` allows more in front. */
const checked = (field: string, x: View | undefined, ...axes: readonly (string | number)[]): Array64 => {
  const refuse = (problem: string): never =>
    fail('BadArgument', `${field} ${problem}, but must be an ndarray [${axes.join(', ')}] of finite numbers`, { field })
  if (x?.shape === undefined) return refuse(x === undefined ? 'is missing' : 'has no shape')
  const wanted = axes.filter((axis) => axis !== '...')
  const found = axes[0] === '...' ? x.shape.slice(-wanted.length) : x.shape
  const fits = (length: number, at: number): boolean =>
    typeof wanted[at] === 'string' ? length > 0 : length === wanted[at]
  if (found.length !== wanted.length || !found.every(fits)) refuse(`has the shape [${x.shape.join(', ')}]`)
  const copy = ops.constant(contiguous(x))
  const stray = copy.data.find((value) => !Number.isFinite(value))
  return stray === undefined ? copy : refuse(`holds ${stray}`)
}

const amount = (field: string, value: number): number =>
  Number.isFinite(value) && value >= 0
    ? value
    : fail('BadArgument', `${field} is ${value}, but must be a number, 0 or more`, { field })

const checkedEvidence = (e: View): Array64 => {
  const copy = checked('evidence', e, 'Q', 'N')
  amount('the least evidence', ops.min(ops.min(copy, 1), 0).data[0])
  return copy
}

const withQueries = (P: View, queries: View): readonly [Array64, Array64] => {
  const rows = checked('prototypes', P, 'N', 'd')
  return [rows, checked('queries', queries, 'Q', rows.shape[1])]
}

const squaredDistances = (queries: View, P: View): Array64 => {
  const [rows, X] = withQueries(P, queries)
  return ops.squaredDistances(X, rows)
}

const withWeights = (reading: Reading, weights: Named<View>, P: View): readonly [SetTransform<Array64>, Array64] => {
  const rows = checked('prototypes', P, '...', 'N', 'd')
  const d = rows.shape[rows.shape.length - 1]
  const named = reading.weightNames.map(
    (name) => [name, checked(`weights.${name}`, weights?.[name], ...INPUT_AXES[name].map(() => d))] as const,
  )
  return [reading.transform(ops, Object.fromEntries(named)), rows]
}

const equationsOf = (reading: Reading): Equations => ({
  transform:
    (weights, attend = (A) => A) =>
    (P) => {
      const [{ project, mix }, rows] = withWeights(reading, weights, P)
      const [set, N] = [project(rows), rows.shape[rows.shape.length - 2]]
      return mix(set, checked('attention', attend(attentionOf(ops, set)), '...', N, N))
    },
  evidence: (queries) => (P) => reading.evidence(ops, squaredDistances(queries, P)),
  trainingEvidence: (queries) => (P) => reading.trainingEvidence(ops, squaredDistances(queries, P)),
  setDistance: (V) => (U) => {
    const from = checked('U', U, '...', 'N', 'd')
    const isOneSet = from.shape.length === 2 || V?.shape?.length === 2
    return reading.setDistance(
      ops,
      from,
      checked('V', V, ...(isOneSet ? ['...', ...from.shape.slice(-2)] : from.shape)),
    )
  },
  evr: (e) => reading.evr(ops, checkedEvidence(e)).data[0],
  crossAttention: (c, r) => (A) => {
    const N = A.shape?.at(-1) ?? 'N'
    return reading.crossAttention(ops, checked('attention', A, '...', N, N), c, amount('r', r))
  },
  closedSetLoss: (labels) => (e) => reading.closed(ops, checkedEvidence(e), labels).data[0],
  openSetLoss: (e) => reading.open(ops, checkedEvidence(e)).data[0],
  loss:
    (queryLabels, lambda = 1) =>
    (e) =>
      trainingLoss(ops, reading, checkedEvidence(e), queryLabels, amount('lambda', lambda)).loss.data[0],
})

/** The formulas as printed, which this entry also exports one by one. */
export const paper: Equations = equationsOf(READINGS.paper)
/** What the authors' released code computes. */
export const authors: Equations = equationsOf(READINGS.authors)

export const {
  transform,
  evidence,
  trainingEvidence,
  setDistance,
  evr,
  crossAttention,
  closedSetLoss,
  openSetLoss,
  loss,
} = paper

/** Eq. (4) and (5), from the support [S, d] to P [N, d]. Classes are numbered from 0, and each needs a row. */
export const prototypes =
  (labels: readonly number[]): PipeStep =>
  (support) =>
    sets.prototypes(
      ops,
      checked('support', support, 'S', 'd'),
      labels,
      Math.min(Math.floor(largest([0, ...labels])) + 1 || 1, labels.length),
    )

/** The attention of Eq. (6), from P [..., N, d] to A [..., N, N]. */
export const attention =
  (weights: Named<View>): PipeStep =>
  (P) => {
    const [{ project }, rows] = withWeights(READINGS.paper, weights, P)
    return attentionOf(ops, project(rows))
  }

/** Eq. (2), from the evidence [Q, N]. */
export const opinion: PipeStep<Opinion<Array64>> = (e) => opinionOf(ops, checkedEvidence(e))

/** From P′ [N, d] to the class c of each query. */
export const nearest =
  (queries: View): PipeStep<number[]> =>
  (P) =>
    ops.argmin(squaredDistances(queries, P))

/** Eq. (8), from P [N, d] to P_a [Q, N, d]. */
export const alteredPrototypes =
  (queries: View, c: readonly number[]): PipeStep =>
  (P) =>
    sets.alteredPrototypes(ops, ...withQueries(P, queries), c)
