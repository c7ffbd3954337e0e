import type { BatchNormGradients } from '../../core/backend.js'
import { range } from '../../core/collections.js'
import { NORM_EPSILON } from '../../core/composites.js'
import type { Activation, Affine, BatchNormalised } from '../../core/ops.js'
import { sizeOf } from '../../core/shape.js'
import { tensor } from '../../core/tensor.js'
import { finish, finisherOf, type Finisher } from './activation.js'
import { addressOf, type Heap, type TrainingHeap, type Value } from './heap.js'
import { roundUp } from './product.js'

/** A value with one number for each channel. */
const perChannel = (heap: Heap, channels: number, f: (channel: number) => number): Value =>
  heap.constant(tensor([channels], Float32Array.from(range(channels), f)))

/** Float64 totals for the kernel `channelSums`, and a way to read them. */
const totalsFor = (heap: Heap, channels: number): { readonly address: number; readonly read: () => Float64Array } => {
  const totals = heap.zeros([2 * roundUp(channels, 4)])
  return { address: totals.address, read: () => new Float64Array(heap.floats(totals).slice().buffer) }
}

/** The batch's statistics and the learned affine step, as one affine step. */
const fold = (heap: Heap, affine: Affine<Value>, mean: Value, variance: Value): Affine<Value> => {
  const [gain, bias, centre, spread] = [affine.scale, affine.shift, mean, variance].map((x) => heap.floats(x).slice())
  const scale = (c: number): number => gain[c] / Math.sqrt(spread[c] + NORM_EPSILON)
  return {
    scale: perChannel(heap, centre.length, scale),
    shift: perChannel(heap, centre.length, (c) => bias[c] - centre[c] * scale(c)),
  }
}

export const activationGradient =
  ({ training }: TrainingHeap, { operands }: Finisher) =>
  (out: Value, upstream: Value, maps: Value, image: number): void =>
    training.activationGradient(...[out, upstream, maps].map((x) => addressOf(x, image)), ...operands(image))

export const batchNorm = (
  heap: TrainingHeap,
  maps: Value,
  affine: Affine<Value>,
  activation: Activation<Value>,
): BatchNormalised<Value> => {
  const [output, mean, variance] = heap.scope(() => {
    const [count, channels] = [sizeOf(maps.shape.slice(0, -1)), maps.shape[3]]
    // Sums are taken about the first pixel, so that a large mean does not swamp the variance.
    const [sums, squares] = [totalsFor(heap, channels), totalsFor(heap, channels)]
    const x = maps.address
    heap.training.channelSums(sums.address, squares.address, x, x, x, x, count, channels)
    const [first, sum, square] = [heap.floats(maps).slice(0, channels), sums.read(), squares.read()]
    const centre = perChannel(heap, channels, (c) => first[c] + sum[c] / count)
    const spread = perChannel(heap, channels, (c) => Math.max(square[c] / count - (sum[c] / count) ** 2, 0))
    const finisher = finisherOf(heap, maps.shape, fold(heap, affine, centre, spread), activation)
    return [finish(heap, maps, finisher), centre, spread]
  })
  return { output, mean, variance }
}

/** With z the gradient inside the activation and x̂ the standardised maps: ∂x = gain / σ · (z − mean z − x̂ · mean z x̂). */
export const batchNormGradients = (
  heap: TrainingHeap,
  upstream: Value,
  maps: Value,
  affine: Affine<Value>,
  activation: Activation<Value>,
  { mean, variance }: BatchNormalised<Value>,
): BatchNormGradients<Value> => {
  const [forMaps, residual, scale, shift] = heap.scope(() => {
    const [images, height, width, channels] = maps.shape
    const count = images * height * width
    const folded = fold(heap, affine, mean, variance)
    const backward = activationGradient(heap, finisherOf(heap, maps.shape, folded, activation))
    const [z, origin] = [heap.allocate(maps.shape), heap.zeros([channels])]
    const [sums, products] = [totalsFor(heap, channels), totalsFor(heap, channels)]
    for (let image = 0; image < images; image++) {
      backward(z, upstream, maps, image)
      // prettier-ignore
      heap.training.channelSums(sums.address, products.address, addressOf(z, image), origin.address, addressOf(maps, image), mean.address, height * width, channels)
    }
    const [sum, product] = [sums.read(), products.read()]
    const [factor, centre, spread] = [folded.scale, mean, variance].map((x) => heap.floats(x).slice())
    const slope = (c: number): number => (-factor[c] * product[c]) / (count * (spread[c] + NORM_EPSILON))
    const slopes = perChannel(heap, channels, slope)
    const offsets = perChannel(heap, channels, (c) => (-factor[c] * sum[c]) / count - slope(c) * centre[c])
    // Only a residual needs z afterwards.
    const out = activation.residual ? heap.allocate(maps.shape) : z
    // prettier-ignore
    heap.training.combineChannels(out.address, z.address, folded.scale.address, maps.address, slopes.address, offsets.address, count, channels)
    const forGain = perChannel(heap, channels, (c) => product[c] / Math.sqrt(spread[c] + NORM_EPSILON))
    return [out, z, forGain, perChannel(heap, channels, (c) => sum[c])]
  })
  return { maps: forMaps, residual, scale, shift }
}
