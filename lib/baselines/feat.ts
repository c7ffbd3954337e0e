import { meanOf, range } from '../core/collections.js'
import { UNKNOWN, type Episode } from '../core/episode.js'
import type { Outcome } from '../core/failure.js'
import { crossEntropy } from '../core/layers.js'
import { numberSetting, type Model } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { split, type Key } from '../core/random.js'
import { filled, rowOf } from '../core/tensor.js'
import { featTransform, transformSet, type SetTransform } from '../equations/transform.js'
import type { HeadParameters, Method, Training, TrainingData } from '../core/method.js'
import { checkTransform, initTransform, presetOf, TRANSFORM_KEYS, transformWeights } from '../met/transform-weights.js'
import { RELATIVE_TEMPERATURES } from './protonet.js'
import { byDistance, byProbability, distanceLogits, knownCrossEntropy, spaceOf, type Space } from './scores.js'
import { temperatureOf, withStatistics } from './statistics.js'
import { untrained } from './weights.js'

/** FEAT's τ on ResNet-12, for checkpoints that name none. */
export const FEAT_TEMPERATURE = 64

const applied = <T>(ops: Ops<T>, transform: SetTransform<T>, set: T): T =>
  transformSet(ops, transform, transform.project(set)).transformed

/** The untransformed queries, and the prototypes after FEAT's block. `noise` turns dropout on. */
export const featSpace = <T>(
  ops: Ops<T>,
  { weights }: HeadParameters<T>,
  features: T,
  episode: Episode,
  noise?: Key,
): Space<T> => {
  const { queries, prototypes } = spaceOf(ops, features, episode)
  return { queries, prototypes: applied(ops, featTransform(ops, transformWeights(weights), noise), prototypes) }
}

/**
 * FEAT's contrastive loss. Each class's support and queries pass through T together, and their mean is its centre;
 * every untransformed item is then classified among the centres. Unknown queries take no part.
 */
export const featAuxiliaryLoss = <T>(
  ops: Ops<T>,
  transform: SetTransform<T>,
  features: T,
  { ways, support, supportLabels, queries, queryLabels }: Episode,
  temperature: number,
): T => {
  const allLabels = [...supportLabels, ...queryLabels]
  const rows = [...support, ...queries].filter((_, at) => allLabels[at] !== UNKNOWN)
  const labels = allLabels.filter((label) => label !== UNKNOWN)
  const centres = range(ways).map((n) => {
    const members = rows.filter((_, at) => labels[at] === n)
    return ops.mean(applied(ops, transform, ops.gather(features, members)), 0, true)
  })
  const space = { queries: ops.gather(features, rows), prototypes: ops.concat(centres) }
  return crossEntropy(ops, distanceLogits(ops, space, temperature), labels)
}

export const checkFeat =
  (method: string) =>
  (model: Model, width: number): Outcome<Model> =>
    presetOf(model) === 'authors' ? checkTransform(model, width) : untrained(method)

/** Adds FEAT's block. Its LayerNorm starts at the features' own mean and deviation, since queries do not pass it. */
export const withFeatBlock = (key: Key, model: Model, data: TrainingData): Model => {
  const [items, d] = data.features.shape
  const rows = range(Math.min(items, 1000)).map((at, _, { length }) =>
    Array.from(rowOf(data.features, Math.floor((at * items) / length))),
  )
  const means = rows.map(meanOf)
  const deviation = Math.sqrt(meanOf(rows.map((row, at) => meanOf(row.map((x) => (x - means[at]) ** 2)))))
  const block = {
    ...initTransform(key, 'authors', d),
    [TRANSFORM_KEYS.normGain]: filled([d], deviation || 1),
    [TRANSFORM_KEYS.normBias]: filled([d], meanOf(means)),
  }
  return withStatistics({ ...model, preset: 'authors', weights: { ...block, ...model.weights } }, data)
}

const training: Training = {
  opponents: false,
  defaults: () => ({ optimiser: 'adam', rate: 1e-4, headRate: 1e-3, weightDecay: 0, relativeTemperature: 0.2 }),
  init: (_, key, model, data) => withFeatBlock(key, model, data),
  loss: (ops, head, { features }, episode, key) => {
    const temperature = temperatureOf(head.settings, FEAT_TEMPERATURE)
    const logits = distanceLogits(ops, featSpace(ops, head, features, episode, key), temperature)
    const closedLoss = knownCrossEntropy(ops, logits, episode)
    const transform = featTransform(ops, transformWeights(head.weights), split(key, 'auxiliary'))
    const auxiliaryLoss = featAuxiliaryLoss(ops, transform, features, episode, temperature)
    const beta = numberSetting(head.settings, 'beta', 0.1)
    return { loss: ops.add(closedLoss, ops.mul(auxiliaryLoss, beta)), closedLoss, auxiliaryLoss }
  },
}

/** FEAT (Ye, Hu, Zhan and Sha 2020), scored by the squared distance to the nearest transformed prototype. */
export const feat: Method = {
  name: 'feat',
  transductive: false,
  check: checkFeat('feat'),
  bind:
    (ops, head, { features }) =>
    (episode) =>
      byDistance(ops, featSpace(ops, head, features, episode)),
  training,
}

/** FEAT, scored by one minus the largest softmax probability. */
export const featProbability: Method = {
  ...feat,
  name: 'feat-probability',
  bind:
    (ops, head, { features }) =>
    (episode) => {
      const space = featSpace(ops, head, features, episode)
      return byProbability(ops, distanceLogits(ops, space, temperatureOf(head.settings, FEAT_TEMPERATURE)), space)
    },
  training: { ...training, choices: () => [RELATIVE_TEMPERATURES] },
}
