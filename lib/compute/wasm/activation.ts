import type { Activation, Affine } from '../../core/ops.js'
import { mismatch, pooledShape, sameShape, type Shape } from '../../core/shape.js'
import { filled } from '../../core/tensor.js'
import { addressOf, scoped, type Heap, type Value } from './heap.js'

/** An affine step and an activation for maps of one shape, applied image by image while each is still in cache. */
export interface Finisher {
  readonly shape: Shape
  readonly forward: (out: Value, image: number, from: number) => void
  /** What the kernels of the activation and its gradient take last, for one image. */
  readonly operands: (image: number) => number[]
}

export const finisherOf = (
  { routines }: Heap,
  maps: Shape,
  { scale, shift }: Affine<Value>,
  { residual, slope, pool }: Activation<Value>,
): Finisher => {
  const [, height, width, channels] = maps
  if (![scale, shift].every(({ shape }) => sameShape(shape, [channels])))
    mismatch('an affine step', maps, scale.shape, shift.shape)
  if (residual && !sameShape(residual.shape, maps)) mismatch('a residual sum', maps, residual.shape)
  const rest = [scale.address, shift.address, slope, Number(pool), height, width, channels]
  const operands = (image: number): number[] => [residual ? addressOf(residual, image) : 0, ...rest]
  return {
    shape: pool ? pooledShape(maps) : maps,
    forward: (out, image, from) => routines.activate(addressOf(out, image), from, ...operands(image)),
    operands,
  }
}

export const finish = (heap: Heap, maps: Value, { shape, forward }: Finisher): Value => {
  const out = heap.allocate(shape)
  for (let image = 0; image < shape[0]; image++) forward(out, image, addressOf(maps, image))
  return out
}

export const poolingAlone = (heap: Heap, { shape }: Value): Finisher => {
  const [scale, shift] = [1, 0].map((value) => heap.constant(filled(shape.slice(-1), value)))
  return finisherOf(heap, shape, { scale, shift }, { slope: 1, pool: true })
}

export const maxPool = (heap: Heap, maps: Value): Value =>
  scoped(heap, () => finish(heap, maps, poolingAlone(heap, maps)))
