import type { Kernels } from '../../core/backend.js'
import { convolutionOf, type Convolution } from '../../core/shape.js'
import { finisherOf } from './activation.js'
import type { Algorithm } from './algorithm.js'
import { direct } from './direct.js'
import { addressOf, scoped, type Heap, type Value } from './heap.js'
import { suitsWinograd, winograd } from './winograd.js'

const algorithmFor = (sizes: Convolution): Algorithm => (suitsWinograd(sizes) ? winograd : direct)

type Convolutions = Pick<Kernels<Value>, 'convolve' | 'convolutionLayer'>

export const convolutionsOn = (heap: Heap): Convolutions => ({
  convolve: (maps, filters, window) =>
    scoped(heap, () => {
      const sizes = convolutionOf(maps.shape, filters.shape, window)
      const out = heap.allocate(sizes.shape)
      algorithmFor(sizes).forward(heap, filters, sizes)(out.address, maps.address, sizes.images)
      return out
    }),

  convolutionLayer: (maps, filters, window, affine, activation) =>
    scoped(heap, () => {
      const sizes = convolutionOf(maps.shape, filters.shape, window)
      const algorithm = algorithmFor(sizes)
      const finisher = finisherOf(heap, sizes.shape, affine, activation)
      const out = heap.allocate(finisher.shape)
      const convolve = algorithm.forward(heap, filters, sizes)
      const group = Math.min(algorithm.groupSize(sizes), sizes.images)
      const raw = heap.allocate([group, ...sizes.shape.slice(1)])
      for (let first = 0; first < sizes.images; first += group) {
        const count = Math.min(group, sizes.images - first)
        convolve(raw.address, addressOf(maps, first), count)
        for (let image = 0; image < count; image++) finisher.forward(out, first + image, addressOf(raw, image))
      }
      return out
    }),
})
