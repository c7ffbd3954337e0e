// A 3 × 3 convolution of a 4 × 4 tile as 36 multiplications in place of 144: transform the tiles and the filters,
// take one matrix product over the channels at each of the 36 points, and transform back.
import type { Convolution } from '../../core/shape.js'
import type { Algorithm, Convolver, FiltersGradient } from './algorithm.js'
import { FLOAT } from './allocator.js'
import type { Heap, Value } from './heap.js'
import { multiply, packedPanels, PANEL, plainPanels, roundUp, rowMajor, transposed } from './product.js'
import { copyStrided } from './rearrange.js'

const POINTS = 36
const Passage = { inputs: 0, gradients: 1, outputs: 2 } as const

/** Floats between planes, so that the 36 streams of a transform do not share cache sets. */
const STAGGER = 16

const tilesPerImage = ({ height, width }: Convolution): number => Math.ceil(height / 4) * Math.ceil(width / 4)

/** Narrow layers take few tiles at once, to stay in cache; wide ones more, to share the traffic of their filters. */
const tilesPerBlock = ({ inputs, outputs }: Convolution): number => (inputs * outputs <= 64 * 64 ? 16 : 64)

/** 36 matrices of [tiles, channels], and the passage of tiles between them and maps. */
interface Planes {
  readonly row: number
  readonly at: (point: number) => number
  readonly transform: (passage: keyof typeof Passage, maps: number, first: number, count: number) => void
}

const planesOf = ({ allocate, routines }: Heap, sizes: Convolution, tiles: number, channels: number): Planes => {
  const row = roundUp(channels, 4)
  const plane = (tiles * row + STAGGER) * FLOAT
  const { address } = allocate([POINTS, plane / FLOAT])
  const work = allocate([POINTS + 1, row]).address
  return {
    row,
    at: (point) => address + point * plane,
    transform: (passage, maps, first, count) =>
      // prettier-ignore
      routines.transformTiles(Passage[passage], address, plane, row * FLOAT, work, maps, sizes.height, sizes.width, channels, first, count),
  }
}

/**
 * G g Gᵀ for every filter, as 36 packed right factors.
 * `reversed` gives the filters of the backward pass: turned half round, with inputs and outputs swapped.
 */
const transformFilters = ({ allocate, routines }: Heap, filters: Value, reversed: boolean): Value => {
  const [outputs, inputs] = filters.shape
  const [depth, n, step, column] = reversed ? [outputs, inputs, 9 * inputs, 9] : [inputs, outputs, 9, 9 * inputs]
  const plane = (depth * roundUp(n, PANEL) + STAGGER) * FLOAT
  const points = allocate([POINTS, plane / FLOAT])
  // One panel at a time, so that the steps between the taps and the points stay in cache.
  const panel = depth * PANEL * FLOAT
  const [taps, halfway] = [9, 18].map((count) => allocate([count, panel / FLOAT]).address)
  for (let first = 0; first < n; first += PANEL) {
    for (let tap = 0; tap < 9; tap++) {
      const from = filters.address + (first * column + (reversed ? 8 - tap : tap)) * FLOAT
      routines.pack(taps + tap * panel, from, depth, Math.min(PANEL, n - first), step * FLOAT, column * FLOAT)
    }
    routines.filterStep(halfway, 3 * panel, taps, 3 * panel, 3 * panel)
    const to = points.address + (first / PANEL) * panel
    for (let i = 0; i < 6; i++) routines.filterStep(to + 6 * i * plane, plane, halfway + 3 * i * panel, panel, panel)
  }
  return points
}

const convolver = (heap: Heap, filters: Value, sizes: Convolution, reversed: boolean): Convolver => {
  const [inputs, outputs] = reversed ? [sizes.outputs, sizes.inputs] : [sizes.inputs, sizes.outputs]
  const U = heap.packed(filters, `winograd ${reversed}`, () => transformFilters(heap, filters, reversed))
  const block = tilesPerBlock(sizes)
  const [V, M] = [inputs, outputs].map((channels) => planesOf(heap, sizes, block, channels))
  return (to, from, images) => {
    const tiles = images * tilesPerImage(sizes)
    const even = roundUp(tiles / Math.ceil(tiles / block), 4)
    for (let first = 0; first < tiles; first += even) {
      const count = Math.min(even, tiles - first)
      V.transform('inputs', from, first, count)
      for (let point = 0; point < POINTS; point++) {
        const right = packedPanels(U.address + point * U.shape[1] * FLOAT, inputs)
        multiply(heap, [count, inputs, outputs], rowMajor(V.at(point), V.row), right, rowMajor(M.at(point), M.row))
      }
      M.transform('outputs', to, first, count)
    }
  }
}

export const winogradMapsGradient: Algorithm['forward'] = (heap, filters, sizes) =>
  convolver(heap, filters, sizes, true)

/** Tiles summed in one product for the gradient of the filters. */
const GRADIENT_BLOCK = 64

export const winogradFiltersGradient: FiltersGradient = (heap, upstream, maps, sizes) => {
  const { images, inputs, outputs } = sizes
  const [V, Z] = [inputs, outputs].map((channels) => planesOf(heap, sizes, GRADIENT_BLOCK, channels))
  const plane = inputs * Z.row + STAGGER
  const totals = heap.zeros([POINTS, plane]).address
  const tiles = images * tilesPerImage(sizes)
  for (let first = 0; first < tiles; first += GRADIENT_BLOCK) {
    const count = Math.min(GRADIENT_BLOCK, tiles - first)
    V.transform('inputs', maps.address, first, count)
    Z.transform('gradients', upstream.address, first, count)
    for (let point = 0; point < POINTS; point++) {
      const total = rowMajor(totals + point * plane * FLOAT, Z.row)
      const left = transposed(V.at(point), V.row)
      multiply(heap, [inputs, count, outputs], left, plainPanels(Z.at(point), Z.row), total, true)
    }
  }
  const step = plane * FLOAT
  const [halfway, taps] = [18, 9].map((count) => heap.allocate([count, plane]).address)
  heap.training.tapStep(halfway, 6 * step, totals, 6 * step, 6 * step)
  for (let i = 0; i < 3; i++) heap.training.tapStep(taps + 3 * i * step, step, halfway + 6 * i * step, step, step)
  return heap.reshape(copyStrided(heap, taps, [outputs, inputs, 9], [1, Z.row, plane]), [outputs, inputs, 3, 3])
}

/** With fewer input channels the transforms cost more than the multiplications that they save. */
const FEWEST_INPUTS = 8

export const suitsWinograd = ({ side, stride, padding, inputs }: Convolution): boolean =>
  side === 3 && stride === 1 && padding === 1 && inputs >= FEWEST_INPUTS

export const winograd: Algorithm = {
  groupSize: (sizes) => Math.ceil(tilesPerBlock(sizes) / tilesPerImage(sizes)),
  forward: (heap, filters, sizes) => convolver(heap, filters, sizes, false),
}
