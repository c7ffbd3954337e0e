import type { Convolution } from '../../core/shape.js'
import type { Algorithm, Convolver, FiltersGradient } from './algorithm.js'
import { FLOAT } from './allocator.js'
import { addressOf, type Heap, type Value } from './heap.js'
import { multiply, pack, packedPanels, plainPanels, rowMajor, transposed } from './product.js'
import { copyStrided, permute } from './rearrange.js'

/** One image as a matrix with a row of [side, side, inputs] for each output pixel. */
interface Patches {
  readonly pixels: number
  readonly depth: number
  readonly address: number
  readonly unfold: (image: number) => void
  readonly fold: (image: number) => void
}

const patchesOf = ({ allocate, routines }: Heap, sizes: Convolution): Patches => {
  const { height, width, inputs, side, stride, padding, outHeight, outWidth } = sizes
  const [pixels, depth] = [outHeight * outWidth, side * side * inputs]
  const { address } = allocate([pixels, depth])
  const move = (fold: number) => (image: number) =>
    routines.patches(address, image, fold, height, width, inputs, side, stride, padding, outHeight, outWidth)
  return { pixels, depth, address, unfold: move(0), fold: move(1) }
}

/** Pixels summed in one product for the gradient of the filters, so that both factors stay in cache. */
const PIXEL_BLOCK = 64

/** Filters as [outputs, side, side, inputs], the order of a patch. */
const inPatchOrder = (heap: Heap, filters: Value): Value => permute(heap, filters, [0, 2, 3, 1])

const eachImage =
  (toFloats: number, fromFloats: number, convolve: (to: number, from: number) => void): Convolver =>
  (to, from, images) => {
    for (let image = 0; image < images; image++)
      convolve(to + image * toFloats * FLOAT, from + image * fromFloats * FLOAT)
  }

/** Convolution as a matrix product of patches with filters. It takes any side, stride and padding. */
export const direct: Algorithm = {
  groupSize: () => 1,

  forward: (heap, filters, sizes) => {
    const { height, width, inputs, outputs } = sizes
    const { pixels, depth, address, unfold } = patchesOf(heap, sizes)
    const panels = heap.packed(filters, 'direct', () =>
      pack(heap, transposed(inPatchOrder(heap, filters).address, depth), depth, outputs),
    )
    const right = packedPanels(panels.address, depth)
    return eachImage(pixels * outputs, height * width * inputs, (to, from) => {
      unfold(from)
      multiply(heap, [pixels, depth, outputs], rowMajor(address, depth), right, rowMajor(to, outputs))
    })
  },
}

export const directMapsGradient: Algorithm['forward'] = (heap, filters, sizes) => {
  const { height, width, inputs, outputs } = sizes
  const { pixels, depth, address, fold } = patchesOf(heap, sizes)
  const panels = pack(heap, rowMajor(inPatchOrder(heap, filters).address, depth), outputs, depth)
  const right = packedPanels(panels.address, outputs)
  return eachImage(height * width * inputs, pixels * outputs, (to, from) => {
    multiply(heap, [pixels, outputs, depth], rowMajor(from, outputs), right, rowMajor(address, depth))
    heap.routines.clear(to, height * width * inputs * FLOAT)
    fold(to)
  })
}

export const directFiltersGradient: FiltersGradient = (heap, upstream, maps, sizes) => {
  const { images, inputs, outputs, side } = sizes
  const { pixels, depth, address, unfold } = patchesOf(heap, sizes)
  const total = heap.zeros([depth, outputs])
  for (let image = 0; image < images; image++) {
    unfold(addressOf(maps, image))
    for (let first = 0; first < pixels; first += PIXEL_BLOCK) {
      const left = transposed(address + first * depth * FLOAT, depth)
      const right = plainPanels(addressOf(upstream, image) + first * outputs * FLOAT, outputs)
      const count = Math.min(PIXEL_BLOCK, pixels - first)
      multiply(heap, [depth, count, outputs], left, right, rowMajor(total.address, outputs), true)
    }
  }
  const steps = [1, outputs, side * inputs * outputs, inputs * outputs]
  return copyStrided(heap, total.address, [outputs, inputs, side, side], steps)
}
