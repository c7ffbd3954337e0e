// DINOv2 in the patterns that PyTorch's exporter and ONNX Runtime's `quantize_dynamic` write, which the runtime fuses.
// It is given our short cuts too: positions that are resized ahead, and only the class token in the last block.
import type { Encoder } from '../../lib/vision/backbones/embed.js'
import type { VisionTransformer } from '../../lib/vision/backbones/vision-transformer.js'
import type { Affine, Dense } from '../../lib/core/ops.js'
import type { Tensor } from '../../lib/core/tensor.js'
import { tokenOffsets } from './fold.js'
import { ELEMENTS, writeGraph, type GraphWriter } from './onnx-graph.js'

const transposed = ({ shape: [rows, columns], data }: Tensor): Float32Array =>
  new Float32Array(data.length).map((_, at) => data[(at % rows) * columns + Math.floor(at / rows)])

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
    const step = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) / 127
    const rounded = weight(W.shape.toReversed(), new Int8Array(values.map((value) => Math.round(value / step))))
    const product = node('MatMulInteger', [integers, rounded, zero, weight([], Int8Array.of(0))])
    const scales = node('Mul', [scale, weight([], Float32Array.of(step))])
    return node('Mul', [node('Cast', [product], { to: BigInt(ELEMENTS.Float32Array) }), scales])
  }
}

/** A model of one picture at a time. */
export const onnxTransformer = (encoder: Encoder<VisionTransformer>, quantised: boolean): Uint8Array => {
  const {
    backbone,
    preprocessing: { size },
    width,
  } = encoder
  const { blocks, heads, epsilon, patches, channels } = backbone
  const product = quantised ? quantisedProduct() : floatProduct
  return writeGraph([channels, size, size], width, (writer, images) => {
    const { node, weight } = writer
    const floats = ({ shape, data }: Tensor): string => weight(shape, Float32Array.from(data))
    const scalar = (value: number): string => weight([], Float32Array.of(value))
    const integers = (...values: number[]): string => weight([values.length], BigInt64Array.from(values, BigInt))
    const reshape = (x: string, ...shape: number[]): string => node('Reshape', [x, integers(...shape)])
    const dense = (x: string, layer: Dense): string =>
      node('Add', [floats(layer.bias), product(writer, x, layer.weight)])
    const norm = (x: string, { scale, shift }: Affine<Tensor>): string =>
      node('LayerNormalization', [x, floats(scale), floats(shift)], { epsilon })
    const gelu = (x: string): string => {
      const erf = node('Erf', [node('Div', [x, scalar(Math.SQRT2)])])
      return node('Mul', [node('Mul', [x, node('Add', [erf, scalar(1)])]), scalar(0.5)])
    }
    const byHead = (x: string, perm: number[]): string =>
      node('Transpose', [reshape(x, 1, -1, heads, width / heads)], { perm })

    const [, , side] = patches.weight.shape
    const maps = node('Conv', [images, floats(patches.weight)], { strides: [side, side] })
    const { leading, offsets } = tokenOffsets(encoder)
    const placed = node('Add', [node('Transpose', [reshape(maps, 1, width, -1)], { perm: [0, 2, 1] }), floats(offsets)])
    const last = blocks.reduce(
      (x, { norms, scales, layers: { query, key, value, output, fc1, fc2 } }, at) => {
        const wanted = (all: string): string =>
          at < blocks.length - 1 ? all : node('Slice', [all, integers(0), integers(1), integers(1)])
        const u = norm(x, norms[0])
        const logits = node('MatMul', [
          byHead(dense(wanted(u), query), [0, 2, 1, 3]),
          byHead(dense(u, key), [0, 2, 3, 1]),
        ])
        const A = node('Softmax', [node('Mul', [logits, scalar(1 / Math.sqrt(width / heads))])])
        const mixed = node('Transpose', [node('MatMul', [A, byHead(dense(u, value), [0, 2, 1, 3])])], {
          perm: [0, 2, 1, 3],
        })
        const y = node('Add', [
          wanted(x),
          node('Mul', [dense(reshape(mixed, 1, -1, width), output), floats(scales[0])]),
        ])
        return node('Add', [y, node('Mul', [dense(gelu(dense(norm(y, norms[1]), fc1)), fc2), floats(scales[1])])])
      },
      node('Concat', [floats(leading), placed], { axis: 1n }),
    )
    return norm(last, backbone.norm)
  })
}
