import { setThreadsCount, version_wasm } from '@tensorflow/tfjs-backend-wasm'
import * as tf from '@tensorflow/tfjs-core'
import type { Layer, StageTools } from '../../lib/vision/backbones/architecture.js'
import { architectures, stagesOf } from '../../lib/vision/backbones/backbone.js'
import { isTransformer, type Encoder, type TrainableEncoder } from '../../lib/vision/backbones/embed.js'
import type { Layers, VisionTransformer } from '../../lib/vision/backbones/vision-transformer.js'
import { mapNamed } from '../../lib/core/collections.js'
import type { Affine, Dense } from '../../lib/core/ops.js'
import type { Tensor } from '../../lib/core/tensor.js'
import type { Contender } from './contenders.js'
import { fold, repeated, tokenOffsets } from './fold.js'

type Network = (images: tf.Tensor4D) => tf.Tensor

const convolutional = ({ model, backbone }: TrainableEncoder): Network => {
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
  return (images) => {
    const maps = stages.reduce((before, { run }) => tf.tidy(() => run(tools, before)), images)
    return tf[architectures[backbone.name].pooling](maps, [1, 2])
  }
}

/** Of `count` pictures at a time, with the short cuts that onnx-transformer.ts names. */
const transformer = (encoder: Encoder<VisionTransformer>, count: number): Network => {
  const { blocks, heads, epsilon, patches, norm: lastNorm, activation, probe } = encoder.backbone
  const { width } = encoder
  const upload = ({ shape, data }: Tensor): tf.Tensor => tf.tensor(Float32Array.from(data), [...shape])
  const denseOf = (layer: Dense): ((a: tf.Tensor) => tf.Tensor) => {
    const [b, bias] = [tf.tidy(() => tf.transpose(upload(layer.weight))), upload(layer.bias)]
    return (a) => tf.fused.matMul({ a, b, bias })
  }
  const normOf = (affine: Affine<Tensor>): ((x: tf.Tensor) => tf.Tensor) => {
    const [scale, shift] = [affine.scale, affine.shift].map(upload)
    return (x) => {
      const centred = tf.sub(x, tf.mean(x, -1, true))
      const factor = tf.rsqrt(tf.add(tf.mean(tf.square(centred), -1, true), epsilon))
      return tf.add(tf.mul(tf.mul(centred, factor), scale), shift)
    }
  }
  const gelu = (x: tf.Tensor): tf.Tensor =>
    activation === 'gelu'
      ? tf.mul(tf.mul(x, 0.5), tf.add(tf.erf(tf.mul(x, Math.SQRT1_2)), 1))
      : tf.mul(x, tf.sigmoid(tf.mul(x, tf.add(tf.mul(tf.square(x), 0.0713548163), 1.5957691216))))
  const byImage = (x: tf.Tensor): tf.Tensor => tf.reshape(x, [count, -1, width])
  const asRows = (x: tf.Tensor): tf.Tensor => tf.reshape(x, [-1, width])
  const byHead = (x: tf.Tensor, axes: number[]): tf.Tensor => {
    const turned = tf.transpose(tf.reshape(x, [count, -1, heads, width / heads]), [0, ...axes])
    return tf.reshape(turned, [-1, ...turned.shape.slice(2)])
  }
  // Only a product of two matrices goes to XNNPACK, so there the heads take turns.
  const eachHead = (a: tf.Tensor, b: tf.Tensor): tf.Tensor => {
    if (tf.getBackend() !== 'wasm') return tf.matMul(a, b)
    const right = tf.unstack(b)
    return tf.stack(tf.unstack(a).map((left, head) => tf.matMul(left, right[head])))
  }
  const partsOf = (layers: Layers): Record<'attention' | 'mlp', (...inputs: tf.Tensor[]) => tf.Tensor> => {
    const { query, key, value, output, fc1, fc2 } = mapNamed(layers, denseOf)
    return {
      attention: (asking, u) => {
        const Q = byHead(tf.div(query(asking), Math.sqrt(width / heads)), [2, 1, 3])
        const mixed = eachHead(tf.softmax(eachHead(Q, byHead(key(u), [2, 3, 1]))), byHead(value(u), [2, 1, 3]))
        return output(asRows(tf.transpose(tf.reshape(mixed, [count, heads, -1, width / heads]), [0, 2, 1, 3])))
      },
      mlp: (x) => fc2(gelu(fc1(x))),
    }
  }
  const steps = blocks.map((block, at) => {
    const [norms, scales] = [block.norms.map(normOf), block.scales?.map(upload)]
    const { attention, mlp } = partsOf(block.layers)
    const wanted = (all: tf.Tensor): tf.Tensor =>
      probe || at < blocks.length - 1 ? all : asRows(tf.slice(byImage(all), [0, 0], [count, 1]))
    const scaled = (x: tf.Tensor, branch: number): tf.Tensor => (scales ? tf.mul(x, scales[branch]) : x)
    return (x: tf.Tensor): tf.Tensor => {
      const u = norms[0](x)
      const y = tf.add(wanted(x), scaled(attention(wanted(u), u), 0))
      return tf.add(y, scaled(mlp(norms[1](y)), 1))
    }
  })
  steps.push(normOf(lastNorm))
  if (probe) {
    const [{ attention, mlp }, token, norm] = [
      partsOf(probe.layers),
      upload(repeated(probe.token, count)),
      normOf(probe.norm),
    ]
    steps.push((tokens) => {
      const h = attention(asRows(token), tokens)
      return tf.add(h, mlp(norm(h)))
    })
  }
  const filters = tf.transpose(upload(patches.weight) as tf.Tensor4D, [2, 3, 1, 0])
  const [leading, offsets] = Object.values(tokenOffsets(encoder, count)).map(upload)
  return (images) => {
    const placed = tf.add(byImage(tf.conv2d(images, filters, filters.shape[0], 'valid')), offsets)
    return steps.reduce((x, step) => tf.tidy(() => step(x)), asRows(tf.concat([leading, placed], 1)))
  }
}

export const networkOf = (encoder: Encoder, count: number): Network => {
  const { backbone } = encoder
  return isTransformer(backbone)
    ? transformer({ ...encoder, backbone }, count)
    : convolutional({ ...encoder, backbone })
}

export const tensorFlow = async (encoder: Encoder, images: Tensor): Promise<Contender> => {
  if (!tf.findBackend('wasm')) setThreadsCount(1)
  if (!(await tf.setBackend('wasm'))) throw new Error('tfjs could not start its wasm backend')
  const network = networkOf(encoder, images.shape[0])
  const [pixels, shape] = [Float32Array.from(images.data), [...images.shape] as [number, number, number, number]]
  const run = async (): Promise<ArrayLike<number>> => tf.tidy(() => network(tf.tensor4d(pixels, shape)).dataSync())
  return { name: 'tfjs wasm', version: version_wasm, run }
}
