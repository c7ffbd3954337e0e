import type { Backbone } from '../backbones/backbone.js'
import { standardise } from '../backbones/embed.js'
import { poolMaps, trainMaps } from '../backbones/forward.js'
import type { Backend } from '../core/backend.js'
import type { Named } from '../core/collections.js'
import { crossEntropy, linear } from '../core/layers.js'
import type { Model, Preprocessing } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { split, uniformAt, type Key } from '../core/random.js'
import { augment } from './augment.js'
import { measure, type Measured } from './gradients.js'
import type { TrainingSettings } from './settings.js'

/** The last layer of pre-training, under FEAT's name. It is dropped from the finished model. */
export const CLASSIFIER = 'fc.weight'

/** With `rotations`, each class counts as four: one for each quarter turn. */
export const turnsOf = ({ rotations }: TrainingSettings): number => (rotations ? 4 : 1)

/** Cross-entropy over the training classes: of x Wᵀ, or with a `cosineScale`, of that multiple of their correlation. */
export const classifierLoss = <T>(
  ops: Ops<T>,
  features: T,
  W: T,
  labels: readonly number[],
  cosineScale: number,
): T => {
  const { layerNorm, mul, shape } = ops
  const logits =
    cosineScale > 0
      ? mul(linear(ops, layerNorm(features), layerNorm(W)), cosineScale / shape(W)[1])
      : linear(ops, features, W)
  return crossEntropy(ops, logits, labels)
}

/** One part of a pre-training batch, as plain data that another thread can be sent. */
export interface Shard {
  readonly backbone: Backbone
  readonly preprocessing: Preprocessing
  readonly model: Model
  readonly settings: TrainingSettings
  readonly pixels: Uint8Array
  readonly labels: readonly number[]
  readonly key: Key
  readonly step: number
}

export const measureShard = (backend: Backend, shard: Shard): Measured => {
  const { backbone, preprocessing, model, settings, pixels, labels, key, step } = shard
  const turnKey = split(key, 'turns')
  const turns = labels.map((_, image) => Math.floor(uniformAt(turnKey, image) * turnsOf(settings)))
  const images = standardise(augment(split(key, 'augment'), pixels, preprocessing, settings, turns), preprocessing)
  const targets = labels.map((label, image) => label * turnsOf(settings) + turns[image])
  const noise = settings.dropRate > 0 ? { key: split(key, 'noise'), step, rate: settings.dropRate } : undefined
  return measure(backend, model.weights, <T>(ops: Ops<T>, weights: Named<T>) => {
    const { maps, statistics } = trainMaps(ops, backbone, weights, ops.constant(images), noise)
    const features = poolMaps(ops, backbone, model.settings, maps)
    return { ...statistics, loss: classifierLoss(ops, features, weights[CLASSIFIER], targets, settings.cosineScale) }
  })
}
