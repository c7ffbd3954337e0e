import * as E from 'fp-ts/lib/Either.js'
import { mapNamed, type Named } from '../core/collections.js'
import type { Result } from '../core/failure.js'
import { numberSetting, type Model, type Settings } from '../core/model.js'
import type { Operand, Ops } from '../core/ops.js'
import { attentionRatio } from '../equations/cross-attention.js'
import { distanceFrom } from '../equations/floors.js'
import { authors, paper, PAPER_EPSILON, type Preset } from '../equations/presets.js'
import { prototypes } from '../equations/prototypes.js'
import { setScores } from '../equations/scores.js'
import { transformSet, type Projected } from '../equations/transform.js'
import type { HeadParameters } from './method.js'
import { checkTransform, hasTransform, presetOf, transformWeights } from './transform-weights.js'

/** Items after the head's per-item work. `rows` are the features as the head compares them; every part is [items, …]. */
export type Encoded<T> = Named<T> & { readonly rows: T }

/** What a task sees in Q queries. No query affects another. */
export interface Observation<T> {
  /** P′, [N, d]. */
  readonly transformed: T
  /** To the transformed prototypes, [Q, N]. */
  readonly squaredDistances: T
  /** Eq. (12), [Q, N]. */
  readonly evidence: T
  readonly nearest: readonly number[]
  /** The head's score [Q] for a factor r of Eq. (14). Its working memory grows as Q · N · (N + d). */
  readonly score: (r: Operand<T>) => T
  /** The attention of each altered set before and after Eq. (14), [Q, N, N]; none without a transform. */
  readonly attention?: (r: Operand<T>) => { readonly before: T; readonly after: T }
}

/** MET from features to scores, for whatever preset and weights a model has. Classifiers and evaluation share it. */
export interface Head<T> {
  readonly scoreName: string
  readonly encode: (features: T) => Encoded<T>
  /** Transforms the prototypes once, for any number of calls with queries. */
  readonly task: (P: Encoded<T>) => (queries: Encoded<T>) => Observation<T>
  /** Eq. (13) */
  readonly evr: (e: T) => T
  /** r = ε / EVR */
  readonly ratio: (evr: Operand<T>) => T
}

export const mapEncoded = <T>(items: Encoded<T>, f: (part: T) => T): Encoded<T> => mapNamed(items, f) as Encoded<T>

/** Eq. (4) on encoded items. The projections are linear, so the mean of the projected is the projected mean. */
export const encodedPrototypes = <T>(
  ops: Ops<T>,
  support: Encoded<T>,
  labels: readonly number[],
  N: number,
): Encoded<T> => mapEncoded(support, (part) => prototypes(ops, part, labels, N))

/** With no trained head there is no transform, and the score is the distance to the nearest prototype. */
const plainHead = <T>(ops: Ops<T>): Head<T> => ({
  scoreName: 'distance',
  encode: (rows) => ({ rows }),
  task: (P) => (queries) => {
    const squaredDistances = ops.squaredDistances(queries.rows, P.rows)
    return {
      transformed: P.rows,
      squaredDistances,
      evidence: paper.evidence(ops, squaredDistances),
      nearest: ops.argmin(squaredDistances),
      score: () => distanceFrom(ops, ops.mul(ops.max(ops.mul(squaredDistances, -1), -1), -1)),
    }
  },
  evr: (e) => paper.evr(ops, e),
  ratio: (evr) => attentionRatio(ops, PAPER_EPSILON, evr),
})

const projectedOf = <T>({ rows, queries, keys, values }: Encoded<T>): Projected<T> => ({ rows, queries, keys, values })

const scoreNameOf = ({ score }: Settings): 'snatcher' | 'algorithm' | 'theorem' =>
  score === 'snatcher' || score === 'theorem' ? score : 'algorithm'

const presetHead = <T>(ops: Ops<T>, preset: Preset, { weights, settings }: HeadParameters<T>): Head<T> => {
  const transform = preset.transform(ops, transformWeights(weights))
  const scoreName = scoreNameOf(settings)
  return {
    scoreName,
    encode: transform.project,
    task: (P) => {
      const set = transformSet(ops, transform, projectedOf(P))
      return (queries) => {
        const squaredDistances = ops.squaredDistances(queries.rows, set.transformed)
        const nearest = ops.argmin(squaredDistances)
        const scores = () => setScores(ops, preset, transform, set, projectedOf(queries), nearest)
        return {
          transformed: set.transformed,
          squaredDistances,
          evidence: preset.evidence(ops, squaredDistances),
          nearest,
          score: (r) => scores()[scoreName](r),
          attention: (r) => {
            const before = scores().attention
            return { before, after: preset.crossAttention(ops, before, nearest, r) }
          },
        }
      }
    },
    evr: (e) => preset.evr(ops, e),
    ratio: (evr) => attentionRatio(ops, numberSetting(settings, 'epsilon', PAPER_EPSILON), evr),
  }
}

/** The head of a model that `checkHead` has passed. */
export const headOf = <T>(ops: Ops<T>, parameters: HeadParameters<T>): Head<T> => {
  const preset = presetOf(parameters)
  return preset === undefined ? plainHead(ops) : presetHead(ops, preset === 'authors' ? authors : paper, parameters)
}

/** The model, if it has no head or one that fits its preset and features of this width. */
export const checkHead = (model: Model, width: number): Result<Model> =>
  hasTransform(model.weights) ? checkTransform(model, width) : E.right(model)
