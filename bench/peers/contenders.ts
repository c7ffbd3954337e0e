import * as web from 'onnxruntime-web'
import { embed, type Encoder } from '../../lib/vision/backbones/embed.js'
import type { Engine } from '../../lib/core/backend.js'
import type { Tensor } from '../../lib/core/tensor.js'
import { channelsFirst } from './onnx-model.js'

/** One library, ready to embed one batch. `run` takes it from a typed array and gives the features in another. */
export interface Contender {
  readonly name: string
  readonly version?: string
  /** Machine code, which shows the limit and is no peer. */
  readonly native?: boolean
  readonly run: () => Promise<ArrayLike<number>>
}

export const ours = (engine: Engine, encoder: Encoder, images: Tensor): Contender => ({
  name: `met ${engine.name}`,
  run: async () => (await embed(engine, encoder, images)).data,
})

export const sessionOn = async (
  ort: typeof web,
  provider: string,
  model: Uint8Array,
  images: Tensor,
): Promise<Contender['run']> => {
  const session = await ort.InferenceSession.create(model, {
    executionProviders: [provider],
    graphOptimizationLevel: 'all',
    intraOpNumThreads: 1,
    freeDimensionOverrides: { n: images.shape[0] },
  })
  const { data, shape } = channelsFirst(images)
  const feeds = { images: new ort.Tensor(Float32Array.from(data), shape) }
  return async () => (await session.run(feeds)).features.data as Float32Array
}

export const onnxRuntimeWeb = async (model: Uint8Array, images: Tensor): Promise<Contender> => {
  web.env.wasm.numThreads = 1
  return { name: 'onnxruntime-web', version: web.env.versions.web, run: await sessionOn(web, 'wasm', model, images) }
}

export const onnxRuntimeNode = async (model: Uint8Array, images: Tensor): Promise<Contender> => {
  // The two packages declare one interface, each in its own copy.
  const node = (await import('onnxruntime-node')) as unknown as typeof web
  const run = await sessionOn(node, 'cpu', model, images)
  return { name: 'onnxruntime-node', version: node.env.versions.node, native: true, run }
}
