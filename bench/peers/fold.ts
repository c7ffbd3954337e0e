import type { Layer } from '../../lib/vision/backbones/architecture.js'
import type { Encoder } from '../../lib/vision/backbones/embed.js'
import { embedTokens, type VisionTransformer } from '../../lib/vision/backbones/vision-transformer.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import type { Named } from '../../lib/core/collections.js'
import { NORM_EPSILON } from '../../lib/core/composites.js'
import { concatRows, filled, tensor, type Tensor } from '../../lib/core/tensor.js'

/** A layer as one convolution with a bias. Filters are [outputs, inputs, side, side]. */
export interface Folded {
  readonly filters: Float32Array
  readonly bias: Float32Array
}

/** Folds a layer's batch norm into its filters, as an exporter does before anything is timed. */
export const fold = (weights: Named<Tensor>, { convolution, norm, outputs, bias }: Layer): Folded => {
  const [gain, shift, mean, variance] = ['weight', 'bias', 'running_mean', 'running_var'].map(
    (part) => weights[`${norm}.${part}`].data,
  )
  const scales = Array.from(gain, (value, at) => value / Math.sqrt(variance[at] + NORM_EPSILON))
  const offsets = bias ? weights[`${convolution}.bias`].data : new Float32Array(outputs)
  const { data } = weights[`${convolution}.weight`]
  return {
    filters: Float32Array.from(data).map((value, at) => value * scales[Math.floor((at * outputs) / data.length)]),
    bias: Float32Array.from(scales, (scale, at) => (offsets[at] - mean[at]) * scale + shift[at]),
  }
}

export const repeated = (x: Tensor, count: number): Tensor => concatRows(new Array<Tensor>(count).fill(x))

/** What an exporter folds into constants: the tokens [count, …, d] before the patches, and what is added to them [1, …, d]. */
export const tokenOffsets = (
  { backbone, preprocessing: { size }, width }: Encoder<VisionTransformer>,
  count: number,
): Readonly<Record<'leading' | 'offsets', Tensor>> => {
  const blank = filled([1, size, size, backbone.channels], 0)
  const { data } = wasm.run((ops) => ops.read(embedTokens(ops, backbone, ops.constant(blank))))
  const tokens = (values: Tensor['data']): Tensor => tensor([1, values.length / width, width], values)
  const boundary = backbone.leading?.data.length ?? 0
  return { leading: repeated(tokens(data.subarray(0, boundary)), count), offsets: tokens(data.subarray(boundary)) }
}
