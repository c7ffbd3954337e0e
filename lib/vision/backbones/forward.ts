import type { Named } from '../../core/collections.js'
import { NORM_EPSILON } from '../../core/composites.js'
import { dropout } from '../../core/layers.js'
import type { Model } from '../../core/model.js'
import type { Ops } from '../../core/ops.js'
import { split, type Key } from '../../core/random.js'
import { sizeOf, type Window } from '../../core/shape.js'
import type { Layer, StageTools } from './architecture.js'
import { architectures, stagesOf, type Backbone } from './backbone.js'
import { dropBlock } from './drop-block.js'

const windowOf = ({ side, stride }: Layer): Window => ({ stride, padding: side >> 1 })

/** The last maps of images [n, height, width, channels] in inference, with each batch norm folded into its layer. */
export const inferMaps = <T>(ops: Ops<T>, backbone: Backbone, weights: Named<T>, images: T): T => {
  const { add, convolutionLayer, div, mul, scope, sqrt, sub } = ops
  const tools: StageTools<T> = {
    apply: (layer, maps, activation) => {
      const { convolution, norm } = layer
      const scale = div(weights[`${norm}.weight`], sqrt(add(weights[`${norm}.running_var`], NORM_EPSILON)))
      const offset = sub(layer.bias ? weights[`${convolution}.bias`] : 0, weights[`${norm}.running_mean`])
      const shift = add(mul(offset, scale), weights[`${norm}.bias`])
      return convolutionLayer(maps, weights[`${convolution}.weight`], windowOf(layer), { scale, shift }, activation)
    },
    dropout: (maps) => maps,
    dropBlock: (maps) => maps,
  }
  return stagesOf(backbone).reduce((maps, { run }) => scope(() => [run(tools, maps)])[0], images)
}

/** ResNet-12's dropout and DropBlock in one training step. */
export interface Noise {
  readonly key: Key
  readonly step: number
  readonly rate: number
}

const STATISTICS_MOMENTUM = 0.1
const DROP_BLOCK_SIDE = 5

/** A stage whose first layer's output has more elements than this is recomputed, not kept, for its gradient. */
const LARGEST_KEPT_OUTPUT = 2 ** 24

/** The last maps in training, with the running statistics after this batch under their weights' names. */
export const trainMaps = <T>(
  ops: Ops<T>,
  backbone: Backbone,
  weights: Named<T>,
  images: T,
  noise?: Noise,
): { readonly maps: T; readonly statistics: Named<T> } => {
  const { add, batchNorm, convolve, detach, mul, shape } = ops
  const blend = (name: string, batch: T): T =>
    add(mul(detach(weights[name]), 1 - STATISTICS_MOMENTUM), mul(detach(batch), STATISTICS_MOMENTUM))

  const toolsFor = (stage: number, statistics: Map<string, T>): StageTools<T> => ({
    apply: (layer, maps, activation) => {
      const { convolution, norm } = layer
      const raw = convolve(maps, weights[`${convolution}.weight`], windowOf(layer))
      const affine = { scale: weights[`${norm}.weight`], shift: weights[`${norm}.bias`] }
      const { output, mean, variance } = batchNorm(raw, affine, activation)
      // Normalising removes the convolution's bias, which therefore shows only in the running mean.
      const biased = layer.bias ? add(mean, weights[`${convolution}.bias`]) : mean
      const count = sizeOf(shape(raw).slice(0, -1))
      const unbiased = mul(variance, count / Math.max(count - 1, 1))
      statistics.set(`${norm}.running_mean`, blend(`${norm}.running_mean`, biased))
      statistics.set(`${norm}.running_var`, blend(`${norm}.running_var`, unbiased))
      return output
    },
    dropout: (maps) => (noise ? dropout(ops, maps, noise.rate, split(noise.key, stage)) : maps),
    dropBlock: (maps) =>
      noise ? dropBlock(ops, maps, DROP_BLOCK_SIDE, noise.rate, noise.step, split(noise.key, stage)) : maps,
  })

  return stagesOf(backbone).reduce(
    (before, { layers, run }, stage) => {
      const statistics = new Map<string, T>()
      const compute = (): T[] => [run(toolsFor(stage, statistics), before.maps), ...statistics.values()]
      const large = sizeOf(shape(before.maps).slice(0, -1)) * layers[0].outputs > LARGEST_KEPT_OUTPUT
      const [maps, ...values] = large && layers.length > 1 ? ops.recomputed(compute) : compute()
      const added = Object.fromEntries([...statistics.keys()].map((name, at) => [name, values[at]]))
      return { maps, statistics: { ...before.statistics, ...added } }
    },
    { maps: images, statistics: {} as Named<T> },
  )
}

/** Features [n, d] from the last maps. A model's `pooling` overrides the architecture's own. */
export const poolMaps = <T>(ops: Ops<T>, { name }: Backbone, { pooling }: Pick<Model, 'pooling'>, maps: T): T => {
  const [images, height, width, channels] = ops.shape(maps)
  const pool = ops[pooling ?? architectures[name].pooling]
  return pool(ops.reshape(maps, [images, height * width, channels]), 1)
}
