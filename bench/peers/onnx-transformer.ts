// A transformer in the patterns that PyTorch's exporter and `quantize_dynamic` write, which ONNX Runtime fuses.
// It is given our short cuts too: positions that are resized ahead, and only the class token in DINOv2's last block.
import type { Encoder } from '../../lib/vision/backbones/embed.js'
import type { Layers, VisionTransformer } from '../../lib/vision/backbones/vision-transformer.js'
import type { Affine, Dense } from '../../lib/core/ops.js'
import type { Tensor } from '../../lib/core/tensor.js'
import { repeated, tokenOffsets } from './fold.js'
import { ELEMENTS, writeGraph, type GraphWriter } from './onnx-graph.js'

const transposed = ({ shape: [rows, columns], data }: Tensor): Float32Array => {
  const turned = new Float32Array(data.length)
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) turned[column * rows + row] = data[row * columns + column]
  }
  return turned
}

type Product = (writer: GraphWriter, x: string, W: Tensor) => string

const floatProduct: Product = ({ node, weight }, x, W) =>
  node('MatMul', [x, weight(W.shape.toReversed(), transposed(W))])

/** Signed 8-bit weights with one scale, and unsigned activations scaled as they come: `quantize_dynamic`'s defaults. */
const quantisedProduct = (): Product => {
  const quantised = new Map<string, string[]>()
  return ({ node, outputsOf, weight }, x, W) => {
    const [integers, scale, zero] = quantised.get(x) ?? outputsOf('DynamicQuantizeLinear', [x], 3)
    quantised.set(x, [integers, scale, zero])
    const values = transposed(W)
    let largest = 0
    for (let at = 0; at < values.length; at++) largest = Math.max(largest, Math.abs(values[at]))
    const [step, bytes] = [largest / 127, new Int8Array(values.length)]
    for (let at = 0; at < values.length; at++) bytes[at] = Math.round(values[at] / step)
    const rounded = weight(W.shape.toReversed(), bytes)
    const product = node('MatMulInteger', [integers, rounded, zero, weight([], Int8Array.of(0))])
    const scales = node('Mul', [scale, weight([], Float32Array.of(step))])
    return node('Mul', [node('Cast', [product], { to: BigInt(ELEMENTS.Float32Array) }), scales])
  }
}

/** A model of `count` pictures at a time. */
export const onnxTransformer = (encoder: Encoder<VisionTransformer>, quantised: boolean, count: number): Uint8Array => {
  const {
    backbone,
    preprocessing: { size },
    width,
  } = encoder
  const { blocks, heads, epsilon, patches, channels, activation, probe } = backbone
  const product = quantised ? quantisedProduct() : floatProduct
  return writeGraph([channels, size, size], width, (writer, images) => {
    const { node, weight } = writer
    const floats = ({ shape, data }: Tensor): string => weight(shape, new Float32Array(data))
    const scalar = (value: number): string => weight([], Float32Array.of(value))
    const integers = (...values: number[]): string => weight([values.length], BigInt64Array.from(values, BigInt))
    const reshape = (x: string, ...shape: number[]): string => node('Reshape', [x, integers(...shape)])
    const dense = (x: string, layer: Dense): string =>
      node('Add', [floats(layer.bias), product(writer, x, layer.weight)])
    const norm = (x: string, { scale, shift }: Affine<Tensor>): string =>
      node('LayerNormalization', [x, floats(scale), floats(shift)], { epsilon })
    const times = (x: string, factor: number): string => node('Mul', [x, scalar(factor)])
    const gelu = (x: string): string => {
      if (activation === 'gelu') {
        const erf = node('Erf', [node('Div', [x, scalar(Math.SQRT2)])])
        return times(node('Mul', [x, node('Add', [erf, scalar(1)])]), 0.5)
      }
      const z = times(node('Add', [x, times(node('Pow', [x, scalar(3)]), 0.044715)]), Math.sqrt(2 / Math.PI))
      return node('Mul', [times(x, 0.5), node('Add', [node('Tanh', [z]), scalar(1)])])
    }
    const byHead = (x: string, perm: number[]): string =>
      node('Transpose', [reshape(x, count, -1, heads, width / heads)], { perm })
    const attention = ({ query, key, value, output }: Layers, asking: string, u: string): string => {
      const logits = node('MatMul', [byHead(dense(asking, query), [0, 2, 1, 3]), byHead(dense(u, key), [0, 2, 3, 1])])
      const A = node('Softmax', [times(logits, 1 / Math.sqrt(width / heads))])
      const mixed = node('MatMul', [A, byHead(dense(u, value), [0, 2, 1, 3])])
      return dense(reshape(node('Transpose', [mixed], { perm: [0, 2, 1, 3] }), count, -1, width), output)
    }
    const mlp = ({ fc1, fc2 }: Layers, x: string): string => dense(gelu(dense(x, fc1)), fc2)

    const [, , side] = patches.weight.shape
    const maps = node('Conv', [images, floats(patches.weight)], { strides: [side, side] })
    const { leading, offsets } = tokenOffsets(encoder, count)
    const placed = node('Add', [
      node('Transpose', [reshape(maps, count, width, -1)], { perm: [0, 2, 1] }),
      floats(offsets),
    ])
    const last = blocks.reduce(
      (x, { norms, scales, layers }, at) => {
        const wanted = (all: string): string =>
          probe || at < blocks.length - 1 ? all : node('Slice', [all, integers(0), integers(1), integers(1)])
        const scaled = (x: string, branch: number): string => (scales ? node('Mul', [x, floats(scales[branch])]) : x)
        const u = norm(x, norms[0])
        const y = node('Add', [wanted(x), scaled(attention(layers, wanted(u), u), 0)])
        return node('Add', [y, scaled(mlp(layers, norm(y, norms[1])), 1)])
      },
      backbone.leading ? node('Concat', [floats(leading), placed], { axis: 1n }) : placed,
    )
    const tokens = norm(last, backbone.norm)
    if (probe === undefined) return tokens
    const h = attention(probe.layers, floats(repeated(probe.token, count)), tokens)
    return node('Add', [h, mlp(probe.layers, norm(h, probe.norm))])
  })
}
