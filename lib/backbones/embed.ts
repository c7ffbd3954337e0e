import * as E from 'fp-ts/lib/Either.js'
import { pipe } from 'fp-ts/lib/function.js'
import type { Engine } from '../core/backend.js'
import { filterNamed, mapNamed, range } from '../core/collections.js'
import { refuse, type Outcome } from '../core/failure.js'
import type { Model, Preprocessing } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { sizeOf } from '../core/shape.js'
import { tensor, type Tensor } from '../core/tensor.js'
import { architectures, backboneOf, featureWidth, isBackboneWeight, type Backbone } from './backbone.js'
import { inferMaps, poolMaps } from './forward.js'

/** A model that has been checked to turn pictures into features. */
export interface Encoder {
  readonly model: Model
  readonly backbone: Backbone
  readonly preprocessing: Preprocessing
  /** The width of the features. */
  readonly width: number
  /** How many pictures to embed in one call: enough to share the weights' traffic, few enough to stay in cache. */
  readonly batchSize: number
}

const PIXELS_IN_A_BATCH = 64 * 32 * 32

export const encoderOf = (model: Model): Outcome<Encoder> =>
  pipe(
    backboneOf(model.weights),
    E.chain((backbone): Outcome<Encoder> => {
      const { preprocessing } = model
      if (preprocessing === undefined) {
        return refuse(
          'NoPreprocessing',
          'the model does not say how to prepare pictures: give its image size, mean and std',
        )
      }
      const { size, mean, std } = preprocessing
      if (mean.length !== backbone.channels || std.length !== backbone.channels) {
        const counts = `${mean.length} and ${std.length}`
        return refuse(
          'BadPreprocessing',
          `the backbone reads ${backbone.channels} channels, but mean and std have ${counts}`,
        )
      }
      const { smallestInput } = architectures[backbone.name]
      if (size < smallestInput) {
        return refuse(
          'BadPreprocessing',
          `${backbone.name} needs an image size of at least ${smallestInput}, not ${size}`,
        )
      }
      const batchSize = Math.ceil(PIXELS_IN_A_BATCH / size ** 2)
      return E.right({ model, backbone, preprocessing, width: featureWidth(backbone), batchSize })
    }),
  )

/** An encoder whose backbone can be trained. */
export type TrainableEncoder = Encoder

export const trainableEncoderOf = encoderOf

/** Bytes [n, size, size, channels] as a backbone's input: (pixel / 255 − mean) / std. */
export const standardise = (pixels: Readonly<Uint8Array>, { size, mean, std }: Preprocessing): Tensor => {
  const channels = mean.length
  const data = new Float32Array(pixels.length)
  for (let channel = 0; channel < channels; channel++) {
    const [scale, shift] = [1 / (255 * std[channel]), -mean[channel] / std[channel]]
    for (let at = channel; at < data.length; at += channels) data[at] = pixels[at] * scale + shift
  }
  return tensor([data.length / (size * size * channels), size, size, channels], data)
}

const mirrored = <T>({ gather, reshape, shape }: Ops<T>, images: T): T => {
  const [, , width, channels] = shape(images)
  const pixels = sizeOf(shape(images)) / channels
  const order = range(pixels).map((at) => at + width - 1 - 2 * (at % width))
  return reshape(gather(reshape(images, [pixels, channels]), order), shape(images))
}

/** Features [n, d] and the last maps. With the setting `mirror`, features are averaged with the mirror image's. */
const encode = <T>(ops: Ops<T>, { model, backbone }: Encoder, images: Tensor): readonly [T, T] => {
  const weights = mapNamed(filterNamed(model.weights, isBackboneWeight), ops.resident)
  const input = ops.constant(images)
  const maps = inferMaps(ops, backbone, weights, input)
  const features = poolMaps(ops, backbone, model.settings, maps)
  if (model.settings.mirror !== true) return [features, maps]
  const twins = poolMaps(ops, backbone, model.settings, inferMaps(ops, backbone, weights, mirrored(ops, input)))
  return [ops.div(ops.add(features, twins), 2), maps]
}

/** The features [n, d] of one batch of standardised images, on any engine, with one readback. */
export const embed = async (engine: Engine, encoder: Encoder, images: Tensor): Promise<Tensor> =>
  (await engine.evaluate((ops) => [encode(ops, encoder, images)[0]]))[0]

/** Features with the maps [n, height, width, d] that they were pooled from, for the methods that read maps. */
export const embedWithMaps = async (
  engine: Engine,
  encoder: Encoder,
  images: Tensor,
): Promise<{ readonly features: Tensor; readonly maps: Tensor }> => {
  const [features, maps] = await engine.evaluate((ops) => encode(ops, encoder, images))
  return { features, maps }
}
