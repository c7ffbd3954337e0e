import { setThreadsCount, version_wasm } from '@tensorflow/tfjs-backend-wasm'
import * as tf from '@tensorflow/tfjs-core'
import * as ort from 'onnxruntime-web'
import type { Layer, StageTools } from '../../lib/backbones/architecture.js'
import { architectures, stagesOf } from '../../lib/backbones/backbone.js'
import { embed, type Encoder } from '../../lib/backbones/embed.js'
import type { Engine } from '../../lib/core/backend.js'
import type { Tensor } from '../../lib/core/tensor.js'
import { fold } from './fold.js'
import { channelsFirst, onnxModel } from './onnx-model.js'

/** One library, ready to embed one batch. `run` takes it from a typed array and gives the features in another. */
export interface Contender {
  readonly name: string
  readonly version?: string
  readonly run: () => Promise<ArrayLike<number>>
}

export const ours = (engine: Engine, encoder: Encoder, images: Tensor): Contender => ({
  name: `met ${engine.name}`,
  run: async () => (await embed(engine, encoder, images)).data,
})

export const onnxRuntime = async (encoder: Encoder, images: Tensor): Promise<Contender> => {
  ort.env.wasm.numThreads = 1
  const session = await ort.InferenceSession.create(onnxModel(encoder), {
    executionProviders: ['wasm'],
    graphOptimizationLevel: 'all',
    freeDimensionOverrides: { n: images.shape[0] },
  })
  const { data, shape } = channelsFirst(images)
  const feeds = { images: new ort.Tensor(Float32Array.from(data), shape) }
  return {
    name: 'onnxruntime-web',
    version: ort.env.versions.web,
    run: async () => (await session.run(feeds)).features.data as Float32Array,
  }
}

const startTensorFlow = async (): Promise<void> => {
  if (tf.findBackend('wasm')) return
  setThreadsCount(1)
  if (!(await tf.setBackend('wasm'))) throw new Error('tfjs could not start its wasm backend')
}

export const tensorFlow = async ({ model, backbone }: Encoder, images: Tensor): Promise<Contender> => {
  await startTensorFlow()
  const upload = (layer: Layer): { filter: tf.Tensor4D; bias: tf.Tensor1D } => {
    const { filters, bias } = fold(model.weights, layer)
    const stored = tf.tensor4d(filters, [layer.outputs, layer.inputs, layer.side, layer.side])
    return { filter: tf.transpose(stored, [2, 3, 1, 0]), bias: tf.tensor1d(bias) }
  }
  const stages = stagesOf(backbone)
  const weights = Object.fromEntries(
    stages.flatMap(({ layers }) => layers).map((layer) => [layer.convolution, tf.tidy(() => upload(layer))]),
  )

  const tools: StageTools<tf.Tensor4D> = {
    apply: ({ convolution, side, stride }, x, { residual, slope, pool }) => {
      const fused = slope === 0 && residual === undefined
      const activation = fused ? 'relu' : 'linear'
      const convolved = tf.fused.conv2d({ x, ...weights[convolution], strides: stride, pad: side >> 1, activation })
      const sum = residual === undefined ? convolved : tf.add<tf.Tensor4D>(convolved, residual)
      // Only a plain ReLU runs inside XNNPACK's convolution. Any other is cheaper after the pooling.
      const pooled = pool ? tf.maxPool(sum, 2, 2, 'valid') : sum
      return fused || slope === 1 ? pooled : tf.leakyRelu(pooled, slope)
    },
    dropout: (maps) => maps,
    dropBlock: (maps) => maps,
  }
  const pixels = Float32Array.from(images.data)
  const features = (): tf.Tensor => {
    const input = tf.tensor<tf.Rank.R4>(pixels, [...images.shape] as [number, number, number, number])
    const maps = stages.reduce((before, { run }) => tf.tidy(() => run(tools, before)), input)
    return tf[architectures[backbone.name].pooling](maps, [1, 2])
  }
  return { name: 'tfjs wasm', version: version_wasm, run: async () => tf.tidy(() => features().dataSync()) }
}
