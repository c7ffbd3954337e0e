import { meanOf, range, type Named } from '../../core/collections.js'
import type { Episode } from '../../core/episode.js'
import type { Outcome } from '../../core/failure.js'
import { defineMethod, type Training, type TrainingData } from '../../core/method.js'
import type { Model } from '../../core/model.js'
import type { Ops } from '../../core/ops.js'
import { split, type Key } from '../../core/random.js'
import { real, trainingOnly, type ValuesOf } from '../../core/settings.js'
import { rowOf } from '../../core/tensor.js'
import { withLayout } from '../../core/weights.js'
import { featAuxiliaryLoss } from '../../equations/contrastive.js'
import { authors } from '../../equations/presets.js'
import { featTransform, transformed } from '../../equations/transform.js'
import { checkTrainedHead } from '../../met/head.js'
import { presetOf, TRANSFORM_KEYS, transformLayout, transformWeights } from '../../met/transform-weights.js'
import { RELATIVE_TEMPERATURES } from './protonet.js'
import * as S from '../../met/prototype-scores.js'
import { TEMPERATURE_SETTINGS, temperatureOf, withStatistics } from './statistics.js'
import { untrained } from './weights.js'

/** FEAT's τ on ResNet-12, for checkpoints that name none. */
export const FEAT_TEMPERATURE = 64

const SETTINGS = { ...TEMPERATURE_SETTINGS, beta: trainingOnly(real(0.1)) }

/** The untransformed queries, and the prototypes after FEAT's block. `noise` turns dropout on. */
export const featSpace = <T>(
  ops: Ops<T>,
  weights: Named<T>,
  features: T,
  episode: Episode,
  noise?: Key,
): S.Space<T> => {
  const { queries, prototypes } = S.spaceOf(ops, features, episode)
  return { queries, prototypes: transformed(ops, featTransform(ops, transformWeights(weights), noise), prototypes) }
}

export const checkFeat =
  (method: string) =>
  (model: Model, width: number): Outcome<Model> =>
    presetOf(model) === 'authors' ? checkTrainedHead(model, width) : untrained(method)

/** Adds FEAT's block. Its LayerNorm starts at the features' own mean and deviation, since queries do not pass it. */
export const withFeatBlock = (key: Key, model: Model, data: TrainingData): Model => {
  const [items, d] = data.features.shape
  const rows = range(Math.min(items, 1000)).map((at, _, { length }) =>
    Array.from(rowOf(data.features, Math.floor((at * items) / length))),
  )
  const means = rows.map(meanOf)
  const deviation = Math.sqrt(meanOf(rows.map((row, at) => meanOf(row.map((x) => (x - means[at]) ** 2)))))
  const layout = {
    ...transformLayout(authors, d),
    [TRANSFORM_KEYS.normGain]: { shape: [d], value: deviation || 1 },
    [TRANSFORM_KEYS.normBias]: { shape: [d], value: meanOf(means) },
  }
  return withStatistics(withLayout(key, { ...model, preset: 'authors' }, layout), data)
}

const training: Training<ValuesOf<typeof SETTINGS>> = {
  opponents: false,
  defaults: () => ({ headRate: 1e-3, relativeTemperature: 0.2 }),
  init: (_, key, model, data) => withFeatBlock(key, model, data),
  loss: (ops, head, { features }, episode, key) => {
    const tau = temperatureOf(head.settings, FEAT_TEMPERATURE)
    const logits = S.distanceLogits(ops, featSpace(ops, head.weights, features, episode, key), tau)
    const closedLoss = S.knownCrossEntropy(ops, logits, episode)
    const [weights, noise] = [transformWeights(head.weights), (n: number): Key => key && split(key, 'auxiliary', n)]
    const auxiliaryLoss = featAuxiliaryLoss(ops, (n) => featTransform(ops, weights, noise(n)), features, episode, tau)
    return { loss: ops.add(closedLoss, ops.mul(auxiliaryLoss, head.settings.beta)), closedLoss, auxiliaryLoss }
  },
}

/** FEAT (Ye, Hu, Zhan and Sha 2020), scored by the squared distance to the nearest transformed prototype. */
export const feat = defineMethod(SETTINGS, {
  name: 'feat',
  transductive: false,
  check: checkFeat('feat'),
  bind: (ops, head, table) => (episode) => S.byDistance(ops, featSpace(ops, head.weights, table.features, episode)),
  training,
})

/** FEAT, scored by one minus the largest softmax probability. */
export const featProbability = defineMethod(SETTINGS, {
  name: 'feat-probability',
  transductive: false,
  check: checkFeat('feat'),
  bind: (ops, head, table) => (episode) => {
    const space = featSpace(ops, head.weights, table.features, episode)
    return S.byProbability(ops, S.distanceLogits(ops, space, temperatureOf(head.settings, FEAT_TEMPERATURE)), space)
  },
  training: { ...training, choices: () => [RELATIVE_TEMPERATURES] },
})
