import type { Objective } from '../../compute/autodiff/index.js'
import { standardise, type TrainableEncoder } from '../../vision/backbones/embed.js'
import { poolMaps, trainMaps } from '../../vision/backbones/forward.js'
import type { Backend } from '../../core/backend.js'
import type { Named } from '../../core/collections.js'
import { crossEntropy, linear } from '../../core/layers.js'
import type { Table } from '../../core/method.js'
import type { Ops } from '../../core/ops.js'
import { split, uniformAt, type Key } from '../../core/random.js'
import { augment } from './augment.js'
import { measure, type Gradients } from './gradients.js'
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

/** What a step needs to pass pictures through a backbone in training. */
export interface Pass extends Pick<TrainableEncoder, 'backbone' | 'preprocessing' | 'model'> {
  readonly settings: TrainingSettings
  readonly pixels: Uint8Array
  readonly key: Key
  readonly step: number
}

/** The features and maps of a pass, and the batch norms' running statistics after it. */
export const forward = <T>(
  ops: Ops<T>,
  weights: Named<T>,
  pass: Pass,
): Required<Table<T>> & { readonly statistics: Named<T> } => {
  const { backbone, preprocessing, model, settings, pixels, key, step } = pass
  const noise = settings.dropRate > 0 ? { key: split(key, 'noise'), step, rate: settings.dropRate } : undefined
  const images = ops.constant(standardise(pixels, preprocessing))
  const { maps, statistics } = trainMaps(ops, backbone, weights, images, noise)
  return { features: poolMaps(ops, backbone, model, maps), maps, statistics }
}

/** One part of a pre-training batch, as plain data that another thread can be sent. */
export type Shard = Pass & { readonly labels: readonly number[] }

/** A shard's loss, and its running statistics. */
export const shardObjective = (shard: Shard): Objective => {
  const { preprocessing, settings, labels, key } = shard
  const turnKey = split(key, 'turns')
  const turns = labels.map((_, image) => Math.floor(uniformAt(turnKey, image) * turnsOf(settings)))
  const pixels = augment(split(key, 'augment'), shard.pixels, preprocessing, settings, turns)
  const targets = labels.map((label, image) => label * turnsOf(settings) + turns[image])
  return (ops, weights) => {
    const { features, statistics } = forward(ops, weights, { ...shard, pixels })
    return { ...statistics, loss: classifierLoss(ops, features, weights[CLASSIFIER], targets, settings.cosineScale) }
  }
}

export const measureShard = (backend: Backend, shard: Shard): Gradients =>
  measure(backend, shard.model.weights, shardObjective(shard))
