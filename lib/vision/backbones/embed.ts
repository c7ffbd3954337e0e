import type { Engine } from '../../core/backend.js'
import { filterNamed, mapNamed, range } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import type { Model, Preprocessing } from '../../core/model.js'
import type { Ops } from '../../core/ops.js'
import { sizeOf } from '../../core/shape.js'
import { concatRows, takeRows, tensor, type Tensor } from '../../core/tensor.js'
import type { Fitted } from '../pictures/prepare.js'
import { architectures, backboneOf, featureWidth, isBackboneWeight, type Backbone } from './backbone.js'
import { inferMaps, poolMaps } from './forward.js'
import { transformerOf } from './transformer-weights.js'
import { transformerFeatures, type VisionTransformer } from './vision-transformer.js'

/** A model that has been checked to turn pictures into features. */
export interface Encoder<Network = Backbone | VisionTransformer> {
  readonly model: Model
  readonly backbone: Network
  readonly preprocessing: Preprocessing
  /** The width of the features. */
  readonly width: number
  /** How many pictures to embed in one call: enough to share the weights' traffic, few enough to stay in cache. */
  readonly batchSize: number
}

/** An encoder whose backbone is convolutional. Only these can be trained, and only these have maps. */
export type TrainableEncoder = Encoder<Backbone>

const PIXELS_IN_A_BATCH = 64 * 32 * 32

export const isTransformer = (backbone: Encoder['backbone']): backbone is VisionTransformer => 'blocks' in backbone

const sizesOf = (backbone: Encoder['backbone']): { readonly width: number; readonly smallestInput: number } =>
  isTransformer(backbone)
    ? { width: backbone.patches.weight.shape[0], smallestInput: backbone.patches.weight.shape[2] }
    : { width: featureWidth(backbone), smallestInput: architectures[backbone.name].smallestInput }

const checkedEncoder = (model: Model): Encoder => {
  const { weights, transformer, preprocessing } = model
  const backbone = transformer ? transformerOf(weights, transformer) : backboneOf(weights)
  if (preprocessing === undefined) {
    return fail('NoPreprocessing', 'the model does not say how to prepare pictures: give its image size, mean and std')
  }
  const { size, mean, std, patch } = preprocessing
  if (mean.length !== backbone.channels || std.length !== backbone.channels) {
    const counts = `${mean.length} and ${std.length}`
    fail('BadModel', `the backbone reads ${backbone.channels} channels, but mean and std have ${counts}`)
  }
  const { width, smallestInput } = sizesOf(backbone)
  if (size < smallestInput) {
    fail('BadModel', `${backbone.name} needs an image size of at least ${smallestInput}, not ${size}`)
  }
  if (patch !== undefined && !(transformer && patch === smallestInput)) {
    fail('BadModel', `${backbone.name} has no patches of ${patch} pixels`)
  }
  const batchSize = transformer
    ? Math.round(PIXELS_IN_A_BATCH / size ** 2) || 1
    : Math.ceil(PIXELS_IN_A_BATCH / size ** 2)
  return { model, backbone, preprocessing, width, batchSize }
}

/** A backend keeps weights by their identity, so a model's encoder is made once. */
const encoders = new WeakMap<Model, Encoder>()

export const encoderOf = (model: Model): Encoder => {
  const encoder = encoders.get(model) ?? checkedEncoder(model)
  encoders.set(model, encoder)
  return encoder
}

export const trainableEncoderOf = (model: Model): TrainableEncoder =>
  model.transformer
    ? fail('UnsupportedModel', 'a vision transformer cannot be trained here: keep it frozen, and train a head on it')
    : (encoderOf(model) as TrainableEncoder)

/** Bytes [n, height, width, channels] as a backbone's input: (pixel / 255 − mean) / std. */
export const standardise = (
  pixels: Readonly<Uint8Array>,
  { size, mean, std }: Preprocessing,
  [height, width] = [size, size],
): Tensor => {
  const channels = mean.length
  const data = new Float32Array(pixels.length)
  for (let channel = 0; channel < channels; channel++) {
    const [scale, shift] = [1 / (255 * std[channel]), -mean[channel] / std[channel]]
    for (let at = channel; at < data.length; at += channels) data[at] = pixels[at] * scale + shift
  }
  return tensor([data.length / (height * width * channels), height, width, channels], data)
}

const mirrored = <T>({ gather, reshape, shape }: Ops<T>, images: T): T => {
  const [, , width, channels] = shape(images)
  const pixels = sizeOf(shape(images)) / channels
  const order = range(pixels).map((at) => at + width - 1 - 2 * (at % width))
  return reshape(gather(reshape(images, [pixels, channels]), order), shape(images))
}

/** Features [n, d] and any last maps. With `mirror`, features are averaged with the mirror image's. */
const encode = <T>(ops: Ops<T>, { model, backbone }: Encoder, images: Tensor): readonly T[] => {
  const input = ops.constant(images)
  if (isTransformer(backbone)) return [transformerFeatures(ops, backbone, input)]
  const weights = mapNamed(filterNamed(model.weights, isBackboneWeight), ops.resident)
  const maps = inferMaps(ops, backbone, weights, input)
  const features = poolMaps(ops, backbone, model, maps)
  if (!model.mirror) return [features, maps]
  const twins = poolMaps(ops, backbone, model, inferMaps(ops, backbone, weights, mirrored(ops, input)))
  return [ops.div(ops.add(features, twins), 2), maps]
}

/** A transformer applies its weights once to a patch. A convolution does so at every pixel, but most after pooling. */
export const workOf = ({ model, backbone, preprocessing: { size } }: Encoder): number => {
  const weights = Object.values(filterNamed(model.weights, isBackboneWeight))
  const uses = isTransformer(backbone) ? 2 * (size / backbone.patches.weight.shape[2]) ** 2 : size ** 2
  return uses * weights.reduce((sum, { data }) => sum + data.length, 0)
}

/** The features [n, d] of one batch of standardised images, on any engine, with one readback. */
export const embed = async (engine: Engine, encoder: Encoder, images: Tensor): Promise<Tensor> =>
  (await engine.evaluate((ops) => encode(ops, encoder, images).slice(0, 1)))[0]

/** How pictures are put into an engine's passes. A device brings its own, so that the core does not hold it. */
export interface Batching {
  readonly sizeOf: (encoder: Encoder) => number
  /** The features of one or more pictures, and their maps if those are wanted. */
  readonly embed: (
    engine: Engine,
    encoder: Encoder,
    pictures: readonly Fitted[],
    withMaps?: boolean,
  ) => Promise<{ readonly features: Tensor; readonly maps?: Tensor }>
}

export const embedByShape: Batching['embed'] = async (engine, encoder, pictures, withMaps) => {
  const shapes = pictures.map(({ height, width }) => `${height} ${width}`)
  const groups = [...new Set(shapes)].map((shape) => range(shapes.length).filter((at) => shapes[at] === shape))
  const passes: (readonly Tensor[])[] = []
  for (const group of groups) {
    const { height, width, data } = pictures[group[0]]
    const pixels = new Uint8Array(group.length * data.length)
    group.forEach((picture, at) => pixels.set(pictures[picture].data, at * data.length))
    const images = standardise(pixels, encoder.preprocessing, [height, width])
    passes.push(await engine.evaluate((ops) => encode(ops, encoder, images).slice(0, withMaps ? 2 : 1)))
  }
  const done = groups.flat()
  const places = range(done.length).sort((a, b) => done[a] - done[b])
  const [features, maps] = passes[0].map((_, result) => takeRows(concatRows(passes.map((of) => of[result])), places))
  return { features, maps }
}

export const batchingOf = ({ batching }: Engine & { readonly batching?: Batching }): Batching =>
  batching ?? { sizeOf: ({ batchSize }) => batchSize, embed: embedByShape }

export const embedFitted: Batching['embed'] = (engine, ...rest) => batchingOf(engine).embed(engine, ...rest)
