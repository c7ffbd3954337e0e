import * as node from 'onnxruntime-node'
import type * as web from 'onnxruntime-web'
import { rowOf, type Tensor } from '../../lib/core/tensor.js'
import { range } from '../../lib/core/collections.js'
import type { Encoder } from '../../lib/vision/backbones/embed.js'
import { sessionOn } from '../peers/contenders.js'
import { writeGraph } from '../peers/onnx-graph.js'
import { onnxModel } from '../peers/onnx-model.js'
import type { Run } from './workloads.js'

// The two packages declare one interface, each in its own copy.
const runtime = node as unknown as typeof web

export const inference = (encoder: Encoder, images: Tensor): Promise<Run> =>
  sessionOn(runtime, 'webgpu', onnxModel(encoder, false, images.shape[0]), images)

/** ‖a‖² − 2 a · b + ‖b‖², which is the fastest way there, and less exact than subtracting first. */
export const distances = (a: Tensor, b: Tensor): Promise<Run> => {
  const [n, d] = b.shape
  const squares = Float32Array.from(range(n), (row) => [...rowOf(b, row)].reduce((sum, x) => sum + x * x, 0))
  const graph = writeGraph([d, 1, 1], n, ({ node, weight }, input) => {
    const x = node('Flatten', [input])
    const factors = [x, weight([n, d], Float32Array.from(b.data)), weight([n], squares)]
    return node('Add', [node('Gemm', factors, { alpha: -2, transB: 1n }), node('ReduceSumSquare', [x], { axes: [1] })])
  })
  return sessionOn(runtime, 'webgpu', graph, { ...a, shape: [a.shape[0], 1, 1, d] })
}
