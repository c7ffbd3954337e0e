/**
 * The paper's equations as curried functions from ndarrays to ndarrays, for `pipe`. They run in float64, read any
 * view, change no argument, and throw a `MetError` that names a bad one. Like ndarray, they need `unsafe-eval`.
 * @example
 * pipe(support, prototypes(labels), transform(weights), evidence(queries), evr)
 * @module meta-evidential-transformer/ndarray
 */
import { view, type Array64 } from '../compute/reference/arrays.js'
import * as fused from '../compute/reference/fused.js'
import { referenceOps as ops } from '../compute/reference/index.js'
import { largest, type Named } from '../core/collections.js'
import { partitionQueries, UNKNOWN } from '../core/episode.js'
import { fail } from '../core/failure.js'
import { contiguous, type Floats, type View } from '../core/tensor.js'
import { checkClasses } from '../equations/classes.js'
import type { Opinion } from '../equations/evidence.js'
import { SQUARED_DISTANCE_FLOOR, VARIANCE_FLOOR } from '../equations/floors.js'
import { trainingLoss } from '../equations/losses.js'
import * as sets from '../equations/prototypes.js'
import { attention as attentionOf, type SetTransform } from '../equations/transform.js'
import { INPUT_AXES } from '../verify/steps.js'
import { READINGS, type Reading } from '../verify/trace.js'

export type { Array64, Opinion, View }

/** What an array holds, by the step that made it. */
export type Stage = 'features' | 'prototypes' | 'attention' | 'transformed' | 'evidence' | 'scores'

/** An array whose type names its stage, so that a skipped step does not compile. Your own ndarray fits any stage. */
export type Staged<S extends Stage, A = Array64> = A & { readonly stage?: S }

/** One step of a pipe. Rows are samples: S of support, N of prototypes and Q of queries, each d wide. */
export type PipeStep<From extends Stage, To> = (x: Staged<From, View>) => To

/** The weights of Eq. (6), named as in a case file. Matrices are [out, in]. */
export type PaperWeights = Readonly<Record<'query' | 'key' | 'value', View>>
export type AuthorsWeights = PaperWeights & Readonly<Record<'outWeight' | 'outBias' | 'normGain' | 'normBias', View>>

/** The equations on which the presets differ. */
export interface Equations<Weights = PaperWeights> {
  /** Eq. (6), from P [..., N, d] to P′. With `crossAttention(c, r)` as `attend` it is the T′ of Algorithm 2. */
  readonly transform: (
    weights: Weights,
    attend?: PipeStep<'attention', Staged<'attention', View>>,
  ) => PipeStep<'prototypes', Staged<'transformed'>>
  /** Eq. (12), from P′ [N, d] to the evidence [Q, N]. */
  readonly evidence: (queries: Staged<'features', View>) => PipeStep<'transformed', Staged<'evidence'>>
  /** Eq. (7), which the losses take. In the paper it is Eq. (12). */
  readonly trainingEvidence: Equations['evidence']
  /** Eq. (9), from a set or sets [..., N, d] to the distance of each from V. */
  readonly setDistance: (V: Staged<'transformed', View>) => PipeStep<'transformed', Staged<'scores'>>
  /** Eq. (13), from the evidence [Q, N]. */
  readonly evr: PipeStep<'evidence', number>
  /** Eq. (14), from A [N, N] or [Q, N, N] to [Q, N, N], with r = ε / EVR. */
  readonly crossAttention: (nearest: readonly number[], r: number) => PipeStep<'attention', Staged<'attention'>>
  /** Eq. (3), from the evidence of known queries. */
  readonly closedSetLoss: (labels: readonly number[]) => PipeStep<'evidence', number>
  /** Eq. (11), from the evidence of opponent queries. */
  readonly openSetLoss: PipeStep<'evidence', number>
  /** Eq. (10), from the evidence of all queries. A label of −1 marks an opponent. */
  readonly loss: (queryLabels: readonly number[], lambda?: number) => PipeStep<'evidence', number>
}

/** The position of the first number that is not finite or is below `least`, or −1. */
const strayIn = (data: Floats, least: number): number => {
  for (let at = 0, { length } = data; at < length; at++) if (!(data[at] >= least && data[at] < Infinity)) return at
  return -1
}

/** A sum is finite only if its terms are, and is several times quicker than a test of each. */
const sumOf = (x: Floats): number => {
  const { length } = x
  let sum = 0
  let at = 0
  for (; at < length - 7; at += 8)
    sum += x[at] + x[at + 1] + (x[at + 2] + x[at + 3]) + (x[at + 4] + x[at + 5] + (x[at + 6] + x[at + 7]))
  for (; at < length; at++) sum += x[at]
  return sum
}

type Axes = readonly (string | number)[]

const refuse = (field: string, problem: string, axes: Axes): never => {
  const wanted = `an ndarray [${axes.join(', ')}] of finite numbers${field === 'evidence' ? ', 0 or more' : ''}`
  return fail('BadOptions', `${field} ${problem}, but must be ${wanted}`, { field })
}

/**
 * An argument, dense. Each of `axes` is a length or, if any will do, a name; a first `...` allows more in front.
 * The operations only read their operands and write float64, so typed numbers that lie in order are not copied.
 */
const shaped = (field: string, x: View | undefined, ...axes: Axes): Array64 => {
  if (x?.shape === undefined) return refuse(field, x === undefined ? 'is missing' : 'has no shape', axes)
  const { shape } = x
  const extra = shape.length - axes.length
  const fits = (axis: string | number, at: number): boolean =>
    axis === '...' || (typeof axis === 'string' ? shape[at + extra] > 0 : shape[at + extra] === axis)
  if ((extra !== 0 && axes[0] !== '...') || !axes.every(fits))
    refuse(field, `has the shape [${shape.join(', ')}]`, axes)
  return view(contiguous(x).data as Float64Array, shape)
}

const checked: typeof shaped = (field, x, ...axes) => {
  const array = shaped(field, x, ...axes)
  if (field !== 'evidence' && Number.isFinite(sumOf(array.data))) return array
  const stray = strayIn(array.data, field === 'evidence' ? 0 : -Number.MAX_VALUE)
  return stray < 0 ? array : refuse(field, `holds ${array.data[stray]}`, axes)
}

/** Where every number of the arguments reaches the result, they are searched only if that is not finite. */
const checkedAfter = <R extends Array64 | number>(compute: (take: typeof shaped) => R): R => {
  const result: Array64 | number = compute(shaped)
  return Number.isFinite(typeof result === 'number' ? result : sumOf(result.data)) ? (result as R) : compute(checked)
}

const amount = (field: string, value: number): number =>
  Number.isFinite(value) && value >= 0
    ? value
    : fail('BadOptions', `${field} is ${value}, but must be a number, 0 or more`, { field })

const checkedEvidence = (e: View): Array64 => checked('evidence', e, 'Q', 'N')

const checkedAttention = (A: View, take = checked): Array64 => {
  const N = A?.shape?.at(-1) ?? 'N'
  return take('attention', A, '...', N, N)
}

const checkedSets = (U: View, V: View, take = checked): readonly [Array64, Array64] => {
  const from = take('U', U, '...', 'N', 'd')
  const isOneSet = from.shape.length === 2 || V?.shape?.length === 2
  return [from, take('V', V, ...(isOneSet ? ['...', ...from.shape.slice(-2)] : from.shape))]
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

const equationsOf = <Weights extends PaperWeights>(reading: Reading): Equations<Weights> => ({
  transform:
    (weights, attend = (A) => A) =>
    (P) => {
      const [{ project, mix }, rows] = withWeights(reading, weights, P)
      const [set, N] = [project(rows), rows.shape[rows.shape.length - 2]]
      return mix(set, checked('attention', attend(attentionOf(ops, set)), '...', N, N))
    },
  evidence: (queries) => (P) => reading.evidence(ops, squaredDistances(queries, P)),
  trainingEvidence: (queries) => (P) => reading.trainingEvidence(ops, squaredDistances(queries, P)),
  setDistance: (V) => (U) => reading.setDistance(ops, ...checkedSets(U, V)),
  evr: (e) => reading.evr(ops, checkedEvidence(e)).data[0],
  crossAttention: (c, r) => (A) => reading.crossAttention(ops, checkedAttention(A), c, amount('r', r)),
  closedSetLoss: (labels) => (e) => reading.closed(ops, checkedEvidence(e), labels).data[0],
  openSetLoss: (e) => reading.open(ops, checkedEvidence(e)).data[0],
  loss:
    (queryLabels, lambda = 1) =>
    (e) =>
      trainingLoss(ops, reading, checkedEvidence(e), queryLabels, amount('lambda', lambda)).loss.data[0],
})

const printed = equationsOf(READINGS.paper)

/** The array, once there is a class for each of its rows. */
const classed = (x: Array64, field: string, classes: readonly number[], least = 0): Array64 => {
  checkClasses(field, classes, x.shape[1], x.shape[0], least)
  return x
}

/** The formulas as printed, which this entry also exports one by one. */
export const paper: Equations = {
  ...printed,
  setDistance: (V) => (U) =>
    checkedAfter((take) => {
      const [more, fewer] = [...checkedSets(U, V, take)].sort((a, b) => b.shape.length - a.shape.length)
      return fused.setDistance(more, fewer, SQUARED_DISTANCE_FLOOR.float64)
    }),
  evr: (e) => checkedAfter((take) => fused.evr(take('evidence', e, 'Q', 'N'), VARIANCE_FLOOR)),
  crossAttention: (c, r) => (A) =>
    A?.shape?.length === 3
      ? checkedAfter((take) =>
          fused.crossAttention(classed(checkedAttention(A, take), 'nearest', c), c, amount('r', r)),
        )
      : printed.crossAttention(c, r)(A),
  closedSetLoss: (labels) => (e) => fused.closedSetLoss(classed(checkedEvidence(e), 'labels', labels), labels),
  loss:
    (queryLabels, lambda = 1) =>
    (evidence) => {
      const e = classed(checkedEvidence(evidence), 'queryLabels', queryLabels, UNKNOWN)
      const open = READINGS.paper.open(ops, ops.gather(e, partitionQueries(queryLabels).unknown))
      return fused.closedSetLoss(e, queryLabels) + amount('lambda', lambda) * open.data[0]
    },
}
/** What the authors' released code computes. */
export const authors: Equations<AuthorsWeights> = equationsOf(READINGS.authors)

export const { transform, evidence, trainingEvidence, setDistance, evr, crossAttention } = paper
export const { closedSetLoss, openSetLoss, loss } = paper

/** Eq. (4) and (5), from the support [S, d] to P [N, d]. Classes are numbered from 0, and each needs a row. */
export const prototypes =
  (labels: readonly number[]): PipeStep<'features', Staged<'prototypes'>> =>
  (support) => {
    const N = Math.min(Math.floor(largest([0, ...labels])) + 1 || 1, labels.length)
    return checkedAfter((take) => sets.prototypes(ops, take('support', support, 'S', 'd'), labels, N))
  }

/** The attention of Eq. (6), from P [..., N, d] to A [..., N, N]. */
export const attention =
  (weights: PaperWeights): PipeStep<'prototypes', Staged<'attention'>> =>
  (P) => {
    const [{ project }, rows] = withWeights(READINGS.paper, weights, P)
    return attentionOf(ops, project(rows))
  }

/** Eq. (2), from the evidence [Q, N]. */
export const opinion: PipeStep<'evidence', Opinion<Array64>> = (e) => fused.opinion(checkedEvidence(e))

/** From P′ [N, d] to the class c of each query. */
export const nearest =
  (queries: Staged<'features', View>): PipeStep<'transformed', number[]> =>
  (P) =>
    ops.argmin(squaredDistances(queries, P))

/** Eq. (8), from P [N, d] to P_a [Q, N, d]. */
export const alteredPrototypes =
  (queries: Staged<'features', View>, c: readonly number[]): PipeStep<'prototypes', Staged<'prototypes'>> =>
  (P) =>
    sets.alteredPrototypes(ops, ...withQueries(P, queries), c)
