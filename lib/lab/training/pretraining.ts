import { trainableEncoderOf } from '../../vision/backbones/embed.js'
import { range, type Named } from '../../core/collections.js'
import type { ImageSet } from '../../core/dataset.js'
import { randomWeights } from '../../core/layers.js'
import { FEATURE_MEAN, type Model } from '../../core/model.js'
import { keyOf, shuffled, split } from '../../core/random.js'
import type { Tensor } from '../../core/tensor.js'
import { withWeights } from '../../core/weights.js'
import { protonetNormalised } from '../baselines/protonet.js'
import { meanFeature } from '../../data/means.js'
import { averaged, averagedOn, differentiated } from './gradients.js'
import { sgd, warmCosine } from './optimisers.js'
import { validationEpisodes } from './plan.js'
import type { Run } from './run.js'
import { CLASSIFIER, shardObjective, turnsOf, type Shard } from './shard.js'
import type { TrainingStage } from './stage.js'
import { judge } from './validation.js'

/** The model with a last layer for the training classes, unless it has one that fits. */
export const withClassifier = ({ plan, settings }: Run, model: Model): Model => {
  const { width } = trainableEncoderOf(model)
  const rows = plan.training.classes.length * turnsOf(settings)
  if (model.weights[CLASSIFIER]?.shape[0] === rows) return model
  const W = randomWeights(split(keyOf(settings.seed), CLASSIFIER), [rows, width], 0.5 / Math.sqrt(width))
  return withWeights(model, { [CLASSIFIER]: W })
}

const MOMENTUM = 0.9

/** Trains the backbone as an ordinary classifier of all training classes, opponents included. */
export const pretraining = ({ plan, settings, workbench }: Run, images: ImageSet, model: Model): TrainingStage => {
  const { backbone, preprocessing } = trainableEncoderOf(model)
  const { items, labels } = plan.training
  const key = split(keyOf(settings.seed), 'pretraining')
  // Each shard has its own batch statistics, so shards and not threads decide the result.
  const shardSize = Math.max(Math.floor(Math.min(settings.batchSize, items.length) / settings.shards), 2)
  const shards = Math.min(settings.shards, Math.floor(items.length / shardSize))
  const stepsPerEpoch = Math.floor(items.length / (shards * shardSize))
  const episodes = validationEpisodes(plan, settings, [1, settings.shots])
  let order = { epoch: -1, positions: [0] }
  const shardsAt = (weights: Named<Tensor>, step: number): Promise<Shard[]> => {
    const epoch = Math.floor(step / stepsPerEpoch)
    if (order.epoch !== epoch) order = { epoch, positions: shuffled(split(key, 'order', epoch), range(items.length)) }
    const parts = range(shards).map(async (shard) => {
      const first = ((step % stepsPerEpoch) * shards + shard) * shardSize
      const positions = order.positions.slice(first, first + shardSize)
      const [drawn, ofDrawn] = [items, labels].map((all) => positions.map((at) => all[at]))
      const pass = { backbone, preprocessing, settings, step, model: { ...model, weights } }
      return {
        ...pass,
        key: split(key, step, shard),
        pixels: await images.pixels(drawn, preprocessing),
        labels: ofDrawn,
      }
    })
    return Promise.all(parts)
  }

  return {
    name: 'pretraining',
    epochs: settings.pretrainEpochs,
    stepsPerEpoch,
    optimiser: sgd(MOMENTUM, settings.pretrainWeightDecay),
    clip: settings.clip,
    rate: (step) => settings.pretrainRate * warmCosine((step + 0.5) / (stepsPerEpoch * settings.pretrainEpochs)),
    measure: async (weights, step) =>
      averaged(workbench.backend, await workbench.measureShards(await shardsAt(weights, step))),
    onDevice: {
      holds: () => true,
      measure: async ({ ops, held, rest }, step) => {
        const parts = (await shardsAt(rest, step)).map((shard) => differentiated(ops, held, shardObjective(shard)))
        return { held: averagedOn(ops, parts) }
      },
    },
    // There is no head yet, so the backbone is judged by normalised prototypes, centred on the validation items.
    validate: async (weights) => {
      const unmirrored = { ...model, weights, mirror: false }
      const table = await workbench.embed(plan.validation.items, unmirrored, false)
      const centred = { weights: { [FEATURE_MEAN]: meanFeature(table.features) }, settings: {} }
      return judge(workbench.backend, protonetNormalised, centred, { table, episodes }, 'both')
    },
  }
}
