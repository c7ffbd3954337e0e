import { createRequire } from 'node:module'
import * as tf from '@tensorflow/tfjs-core'
import { create, globals } from 'webgpu'
import type { StageTools } from '../../lib/vision/backbones/architecture.js'
import { stagesOf } from '../../lib/vision/backbones/backbone.js'
import { filterNamed, mapNamed, type Named } from '../../lib/core/collections.js'
import { NORM_EPSILON } from '../../lib/core/composites.js'
import type { Tensor } from '../../lib/core/tensor.js'
import type { Encoder, TrainableEncoder } from '../../lib/vision/backbones/embed.js'
import { networkOf } from '../peers/tensorflow.js'
import { MOMENTUM, RATE, STEPS } from './training.js'
import type { Run } from './workloads.js'

// The backend looks for a browser's globals as it loads.
Object.assign(globalThis, globals)
Object.defineProperty(globalThis, 'navigator', { value: { gpu: create([]), userAgent: '' } })
await import('@tensorflow/tfjs-backend-webgpu')
if (!(await tf.setBackend('webgpu'))) throw new Error('tfjs could not start its webgpu backend')

const upload = ({ shape, data }: Tensor): tf.Tensor4D =>
  tf.tensor(data as Float32Array, [...shape] as [number, number, number, number])

/** The loss of training.ts. tfjs is spared the running statistics. */
const lossOf = (encoder: TrainableEncoder, images: Tensor, weights: Named<tf.Tensor>): tf.Scalar => {
  const tools: StageTools<tf.Tensor4D> = {
    apply: ({ convolution, norm, side, stride }, x, { residual, slope, pool }) => {
      const raw = tf.conv2d(x, weights[`${convolution}.weight`] as tf.Tensor4D, stride, side >> 1)
      const { mean, variance } = tf.moments(raw, [0, 1, 2])
      const scale = tf.mul(weights[`${norm}.weight`], tf.rsqrt(tf.add(variance, NORM_EPSILON)))
      const normalised = tf.add<tf.Tensor4D>(tf.mul(tf.sub(raw, mean), scale), weights[`${norm}.bias`])
      const sum = residual === undefined ? normalised : tf.add<tf.Tensor4D>(normalised, residual)
      const activated = slope === 1 ? sum : tf.leakyRelu(sum, slope)
      return pool ? tf.maxPool(activated, 2, 2, 'valid') : activated
    },
    dropout: (maps) => maps,
    dropBlock: (maps) => maps,
  }
  const maps = stagesOf(encoder.backbone).reduce((before, { run }) => run(tools, before), upload(images))
  return tf.mean(tf.square(tf.mean(maps, [1, 2])))
}

/** Reads a result back, and frees it. */
const read = (result: tf.Tensor): Promise<ArrayLike<number>> => result.data().finally(() => result.dispose())

const train = async (encoder: TrainableEncoder, images: Tensor): Promise<number[]> => {
  const learned = filterNamed(encoder.model.weights, (name) => !name.includes('running_'))
  const weights = mapNamed(learned, (weight) =>
    tf.tidy(() => tf.variable(weight.shape.length === 4 ? tf.transpose(upload(weight), [2, 3, 1, 0]) : upload(weight))),
  )
  const optimiser = tf.train.momentum(RATE, MOMENTUM, true)
  const losses: number[] = []
  while (losses.length < STEPS) {
    losses.push((await read(optimiser.minimize(() => lossOf(encoder, images, weights), true) as tf.Scalar))[0])
  }
  // Our steps end by reading the weights back, so these do too.
  await Promise.all(Object.values(weights).map(read))
  optimiser.dispose()
  return losses
}

export const training = (encoder: TrainableEncoder, images: Tensor): Run => {
  // tfjs-core leaves its gradients to a module for bundlers, which tsx can read only through `require`.
  createRequire(import.meta.url)('@tensorflow/tfjs-core/dist/register_all_gradients.js')
  return () => train(encoder, images)
}

export const inference = (encoder: Encoder, images: Tensor): Run => {
  const network = networkOf(encoder, images.shape[0])
  return () => read(tf.tidy(() => network(upload(images))))
}

/** ‖a‖² − 2 a · b + ‖b‖², which is the fastest way there, and less exact than subtracting first. */
export const distances = (a: Tensor, b: Tensor): Run => {
  const squares = (): tf.Tensor => {
    const [x, y] = [a, b].map(upload)
    const lengths = tf.add(tf.sum(tf.square(x), 1, true), tf.sum(tf.square(y), 1))
    return tf.add(lengths, tf.matMul(x, tf.mul(y, -2), false, true))
  }
  return () => read(tf.tidy(squares))
}
