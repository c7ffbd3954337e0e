// The kernels that only training needs. `differentiate` brings them, so a page that only classifies does not load them.
import type { Differentiable, Kernels } from '../../core/backend.js'
import { convolutionOf } from '../../core/shape.js'
import { poolingAlone } from './activation.js'
import { activationGradient, batchNorm, batchNormGradients } from './batch-norm.js'
import { TRAINING } from '../../core/binaries.generated.js'
import { directFiltersGradient, directMapsGradient } from './direct.js'
import { scoped, type Heap, type TrainingHeap, type Value } from './heap.js'
import { instantiate } from './instance.js'
import { suitsWinograd, winogradFiltersGradient, winogradMapsGradient } from './winograd.js'

const gradientsOn = (heap: TrainingHeap): Omit<Differentiable<Value>, Exclude<keyof Kernels<Value>, 'batchNorm'>> => ({
  batchNorm: (...operands) => batchNorm(heap, ...operands),
  batchNormGradients: (...operands) => batchNormGradients(heap, ...operands),
  maxPoolGradient: (upstream, maps) =>
    scoped(heap, () => {
      const [out, backward] = [heap.allocate(maps.shape), activationGradient(heap, poolingAlone(heap, maps))]
      for (let image = 0; image < maps.shape[0]; image++) backward(out, upstream, maps, image)
      return out
    }),
  convolveMapsGradient: (upstream, filters, maps, window) =>
    scoped(heap, () => {
      const [out, sizes] = [heap.allocate(maps), convolutionOf(maps, filters.shape, window)]
      const backward = suitsWinograd(sizes) ? winogradMapsGradient : directMapsGradient
      backward(heap, filters, sizes)(out.address, upstream.address, sizes.images)
      return out
    }),
  convolveFiltersGradient: (upstream, maps, filters, window) =>
    scoped(heap, () => {
      const sizes = convolutionOf(maps.shape, filters, window)
      return (suitsWinograd(sizes) ? winogradFiltersGradient : directFiltersGradient)(heap, upstream, maps, sizes)
    }),
})

const made = new WeakMap<Heap, ReturnType<typeof gradientsOn>>()

/** A backend's operations with their gradients. Only those of `wasm`, which have a `heap`, come without them. */
export const withGradients = <T>(ops: Kernels<T> & { readonly heap?: Heap }): Differentiable<T> => {
  const { heap } = ops
  if (heap && !made.has(heap)) made.set(heap, gradientsOn({ ...heap, training: instantiate(TRAINING, heap.memory) }))
  return { ...ops, ...(heap && made.get(heap)) } as Kernels<T> as Differentiable<T>
}
