// What gives a classifier's score: the model's trained head, or a metric in the form of a head.
import { adaptiveScores, type Adaptation } from './scorers/adaptive.js'
import { unit } from '../met/prototype-scores.js'
import { headParameters } from '../core/method.js'
import { NO_MODEL, type Model } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { evidence } from '../equations/evidence.js'
import { headOf, type Encoded, type Head } from '../met/head.js'
import { presetOf } from '../met/transform-weights.js'
import type { Metric } from './classifier.js'

/** A model's trained head needs no metric. Otherwise it is `adaptive` for a pretrained backbone, and else `euclidean`. */
export const defaultMetric = (model: Model): Metric | undefined =>
  presetOf(model) !== undefined ? undefined : model.transformer === undefined ? 'euclidean' : 'adaptive'

/** 1 − the cosine with the nearest prototype, which is half the squared distance between unit vectors. */
const cosineHead = <T>(ops: Ops<T>, plain: Head<T>): Head<T> => ({
  ...plain,
  scoreName: 'cosine',
  encode: (features) => ({ rows: unit(ops, features) }),
  task: (P) => {
    const observe = plain.task({ rows: unit(ops, P.rows) })
    return (queries) => {
      const seen = observe(queries)
      return { ...seen, score: () => ops.div(ops.min(seen.squaredDistances, -1), 2) }
    }
  },
})

/** Its task takes an `Adaptation` in the place of prototypes. The evidence is Eq. (7) between the adapted unit vectors. */
const adaptiveHead = <T>(ops: Ops<T>, plain: Head<T>): Head<T> => ({
  ...plain,
  scoreName: 'adaptive',
  task: (P) => (queries) => {
    const { cosines, nearest, score } = adaptiveScores(ops, P as Encoded<T> & Adaptation<T>, queries.rows)
    const squaredDistances = ops.sub(2, ops.mul(cosines, 2))
    return {
      transformed: P.rows,
      squaredDistances,
      evidence: evidence(ops, squaredDistances),
      nearest,
      score: () => score,
    }
  },
})

export const headFor = <T>(ops: Ops<T>, model: Model, metric?: Metric): Head<T> => {
  const head = headOf(ops, headParameters(ops, metric === undefined ? model : NO_MODEL))
  return metric === 'cosine' ? cosineHead(ops, head) : metric === 'adaptive' ? adaptiveHead(ops, head) : head
}
