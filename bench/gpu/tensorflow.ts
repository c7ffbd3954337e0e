import '@tensorflow/tfjs-backend-webgpu'
import * as tf from '@tensorflow/tfjs-core'
import type { StageTools } from '../../lib/vision/backbones/architecture.js'
import { stagesOf } from '../../lib/vision/backbones/backbone.js'
import { filterNamed, mapNamed, type Named } from '../../lib/core/collections.js'
import { NORM_EPSILON } from '../../lib/core/composites.js'
import type { Tensor } from '../../lib/core/tensor.js'
import { convolutional } from '../peers/tensorflow.js'
import type { Workload } from './contest.js'
import { MOMENTUM, RATE } from './training.js'

const upload = ({ shape, data }: Tensor): tf.Tensor4D =>
  tf.tensor(data as Float32Array, [...shape] as [number, number, number, number])

/** The loss of training.ts. tfjs is spared the running statistics. */
const lossOf = ({ encoder, images }: Workload, weights: Named<tf.Tensor>): tf.Scalar => {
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

const train = async (workload: Workload, steps: number): Promise<number[]> => {
  const learned = filterNamed(workload.encoder.model.weights, (name) => !name.includes('running_'))
  const weights = mapNamed(learned, (weight) =>
    tf.tidy(() => tf.variable(weight.shape.length === 4 ? tf.transpose(upload(weight), [2, 3, 1, 0]) : upload(weight))),
  )
  const optimiser = tf.train.momentum(RATE, MOMENTUM, true)
  const losses: number[] = []
  while (losses.length < steps) {
    losses.push((await read(optimiser.minimize(() => lossOf(workload, weights), true) as tf.Scalar))[0])
  }
  // Our steps end by reading the weights back, so these do too.
  await Promise.all(Object.values(weights).map(read))
  optimiser.dispose()
  return losses
}

export const prepare = async (
  job: 'inference' | 'training',
  workload: Workload,
  steps: number,
): Promise<() => Promise<ArrayLike<number>>> => {
  if (!(await tf.setBackend('webgpu'))) throw new Error('tfjs could not start its webgpu backend')
  if (job === 'training') return () => train(workload, steps)
  const network = convolutional(workload.encoder)
  return () => read(tf.tidy(() => network(upload(workload.images))))
}
