// Winograd's F(4 × 4, 3 × 3), after Lavin and Gray (2016): Y = Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A for each tile d, which is 36
// multiplications in place of 144. The sum over channels is one matrix product at each of the 36 points.
import type { Differentiable } from '../../../core/backend.js'
import { range, type Named } from '../../../core/collections.js'
import { convolutionOf, sizeOf, type Shape, type Window } from '../../../core/shape.js'
import { wideKernel, type Lazy } from '../graph.js'
import { sum, sumOfAll } from './arithmetic.js'
import type { Finish } from './contraction.js'
import * as direct from './convolution.js'
import { permute } from './layout.js'
import { eachPart, joined } from './parts.js'
import { coordinates } from './source.js'
import { tiledProduct } from './tiles.js'

type Matrix = readonly (readonly number[])[]

// prettier-ignore
const BT = [[4, 0, -5, 0, 1, 0], [0, -4, -4, 1, 1, 0], [0, 4, -4, -1, 1, 0], [0, -2, -1, 2, 1, 0], [0, 2, -1, -2, 1, 0], [0, 4, 0, -5, 0, 1]]
// prettier-ignore
const G = [[1 / 4, 0, 0], [-1 / 6, -1 / 6, -1 / 6], [-1 / 6, 1 / 6, -1 / 6], [1 / 24, 1 / 12, 1 / 6], [1 / 24, -1 / 12, 1 / 6], [0, 0, 1]]
// prettier-ignore
const AT = [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]

const POINTS = 36

const transposed = (M: Matrix): Matrix => M[0].map((_, column) => M.map((row) => row[column]))

type Entry = (i: number, j: number) => string

/** Statements for y = M x Mᵀ. `read` gives an entry of x, and `write` stores the variable yij. */
const sandwich = (M: Matrix, read: Entry, write: Entry): string => {
  const [outer, inner] = [range(M.length), range(M[0].length)]
  const each = (down: number[], across: number[], text: Entry): string =>
    down.flatMap((i) => across.map((j) => text(i, j))).join('\n')
  const mixed = (row: number, name: (at: number) => string): string =>
    M[row].flatMap((weight, at) => (weight === 0 ? [] : [`${name(at)} * ${weight}`])).join(' + ')
  return `
    ${each(inner, inner, (i, j) => `const x${i}${j} = ${read(i, j)};`)}
    ${each(outer, inner, (i, j) => `const h${i}${j} = ${mixed(i, (at) => `x${at}${j}`)};`)}
    ${each(outer, outer, (i, j) => `let y${i}${j} = ${mixed(j, (at) => `h${i}${at}`)}; ${write(i, j)}`)}`
}

/** A thread has one place in each of 36 planes of `size` numbers. */
const fromPlanes =
  (size: number): Entry =>
  (i, j) =>
    `points[this.thread.x + ${(6 * i + j) * size}]`
const toPlanes =
  (size: number): Entry =>
  (i, j) =>
    `put(this.thread.x + ${(6 * i + j) * size}, y${i}${j});`

interface Tiling {
  readonly tiles: number
  /** One for each channel of each tile. */
  readonly threads: number
  readonly declarations: string
  /** The pixel at (i, j) from the tile's corner: whether the maps have it, and the position of the thread's number. */
  readonly pixel: (i: number, j: number) => { readonly exists: string; readonly at: string }
}

const tilingOf = ([images, height, width, channels]: Shape): Tiling => {
  const grid = [images, Math.ceil(height / 4), Math.ceil(width / 4), channels]
  const [image, down, across, channel] = coordinates('this.thread.x', grid)
  return {
    tiles: sizeOf(grid.slice(0, 3)),
    threads: sizeOf(grid),
    declarations: `
      const top = ${down} * 4; const left = ${across} * 4; const channel = ${channel};
      const corner = (${image} * ${height} + top) * ${width} + left;`,
    pixel: (i, j) => ({
      exists: `top >= ${-i} && top < ${height - i} && left >= ${-j} && left < ${width - j}`,
      at: `(whole(corner) + ${i * width + j}) * ${channels} + whole(channel)`,
    }),
  }
}

/** M d Mᵀ for each tile d of the maps, taken with a `margin`, as [36, tiles, channels]. */
const toPoints = (M: Matrix, maps: Lazy, margin: number): Lazy => {
  const { tiles, threads, declarations, pixel } = tilingOf(maps.shape)
  const read: Entry = (i, j) => {
    const { exists, at } = pixel(i - margin, j - margin)
    return `${exists} ? maps[${at}] : 0`
  }
  const body = (): string => declarations + sandwich(M, read, toPlanes(threads))
  return wideKernel(threads, [POINTS, tiles, maps.shape[3]], { maps }, body)
}

const toMaps = (points: Lazy, shape: Shape, finish?: Finish): Lazy => {
  const { threads, declarations, pixel } = tilingOf(shape)
  const write: Entry = (i, j) => {
    const { exists, at } = pixel(i, j)
    return `${finish?.statements(`y${i}${j}`, 'whole(channel)', at) ?? ''} if (${exists}) { put(${at}, y${i}${j}); }`
  }
  const body = (): string => declarations + sandwich(AT, fromPlanes(threads), write)
  return wideKernel(threads, shape, { points, ...finish?.operands }, body)
}

/** The first tap of the filter of a thread, when threads run over [inputs, outputs]. */
const filterAt = ([outputs, inputs]: Shape): string =>
  `(rem(this.thread.x, ${outputs}) * ${inputs} + quot(this.thread.x, ${outputs})) * 9`

/** G g Gᵀ as [36, inputs, outputs]. The backward pass has each filter turned half round, from outputs to inputs. */
const filterPoints = (filters: Lazy, backward: boolean): Lazy => {
  const [outputs, inputs] = filters.shape
  const threads = inputs * outputs
  const tap = (at: number): string =>
    backward ? `this.thread.x * 9 + ${8 - at}` : `${filterAt(filters.shape)} + ${at}`
  const body = (): string => sandwich(G, (i, j) => `filters[${tap(3 * i + j)}]`, toPlanes(threads))
  const shape = backward ? [POINTS, outputs, inputs] : [POINTS, inputs, outputs]
  return wideKernel(threads, shape, { filters }, body, `winograd ${backward}`)
}

const convolved = (maps: Lazy, filters: Lazy, finish?: Finish): Lazy =>
  toMaps(tiledProduct(toPoints(BT, maps, 1), filters, {}), [...maps.shape.slice(0, 3), filters.shape[2]], finish)

/** Gᵀ [Σ (Bᵀ d B) ⊙ (A δ Aᵀ)] G. Few weights each sum over many tiles, so those are shared among equal parts. */
const filtersGradient = (upstream: Lazy, maps: Lazy, filters: Shape): Lazy => {
  const [outputs, inputs] = filters
  const { tiles } = tilingOf(maps.shape)
  const wanted = Math.min(Math.ceil(direct.BUSY_THREADS / (inputs * outputs)), Math.ceil(tiles / 64))
  const parts = range(wanted, 1).reduce((most, count) => (tiles % count === 0 ? count : most), 1)
  const shared = ({ shape, step }: Lazy): Lazy => ({ shape: [POINTS, parts, tiles / parts, shape[2]], step })
  const [d, delta] = [toPoints(BT, maps, 1), toPoints(transposed(AT), upstream, 0)].map(shared)
  const points = sum(tiledProduct(d, delta, { transposeA: true }), 1)
  const write: Entry = (i, j) => `put(${filterAt(filters)} + ${3 * i + j}, y${i}${j});`
  const body = (): string => sandwich(transposed(G), fromPlanes(inputs * outputs), write)
  return wideKernel(inputs * outputs, filters, { points }, body)
}

/** For 1 × 1 filters, and for maps that are one column of patches. */
const asProduct = (maps: Lazy, filters: Lazy, finish?: Finish): Lazy => {
  const [[images, height, width], [outputs, inputs, side]] = [maps.shape, filters.shape]
  const terms = side * side * inputs
  const windows = { shape: [images, height / side, width / side, terms], step: maps.step }
  const { step } = side === 1 ? filters : permute(filters, [0, 2, 3, 1])
  return tiledProduct(windows, { shape: [outputs, terms], step }, { transposeB: true, finish })
}

/** With fewer channels than this, the transforms cost more than they save. */
const FEWEST_CHANNELS = 8

type Convolutions = { readonly convolve: direct.Convolve } & Pick<
  Differentiable<Lazy>,
  'convolveMapsGradient' | 'convolveFiltersGradient'
>

/**
 * For wide devices: Winograd where it suits, one product where each window is a run of memory, and the direct way for the
 * rest. Images are taken in such parts that no value has more than `largestBytes`.
 */
export const fastConvolutions = (largestBytes: number): Convolutions => {
  const planOf = (
    maps: Shape,
    filters: Shape,
    window: Window,
  ): { suits: boolean; isProduct: boolean; most: number } => {
    const { side, stride, padding, inputs, outputs } = convolutionOf(maps, filters, window)
    const suits = side === 3 && stride === 1 && padding === 1 && Math.min(inputs, outputs) >= FEWEST_CHANNELS
    // Every layer is sized as for Winograd, so that the layers of a block agree on their parts.
    const largest = POINTS * tilingOf([1, ...maps.slice(1)]).tiles * Math.max(inputs, outputs / stride ** 2)
    const isProduct = stride === side && padding === 0 && (side === 1 || (maps[2] === side && maps[1] % side === 0))
    return { suits, isProduct, most: Math.max(1, Math.floor(largestBytes / 4 / largest)) }
  }
  return {
    convolve: (all, filters, window, finish) => {
      const { suits, isProduct, most } = planOf(all.shape, filters.shape, window)
      const points = filterPoints(filters, false)
      const onPart = ({ maps, ...operands }: Named<Lazy | number> & { readonly maps: Lazy }): Lazy => {
        const own = finish && { ...finish, operands }
        if (suits) return convolved(maps, points, own)
        return isProduct ? asProduct(maps, filters, own) : direct.convolve(maps, filters, window, own)
      }
      return joined(eachPart({ ...finish?.operands, maps: all }, onPart, most))
    },
    convolveMapsGradient: (all, filters, maps, window) => {
      const [{ suits, most }, points] = [planOf(maps, filters.shape, window), filterPoints(filters, true)]
      const onPart = ({ upstream }: { readonly upstream: Lazy }): Lazy =>
        suits
          ? convolved(upstream, points)
          : direct.convolveMapsGradient(upstream, filters, [upstream.shape[0], ...maps.slice(1)], window)
      return joined(eachPart({ upstream: all }, onPart, most))
    },
    convolveFiltersGradient: (upstream, maps, filters, window) => {
      const { suits, most } = planOf(maps.shape, filters, window)
      const gradient = suits ? filtersGradient : direct.convolveFiltersGradient
      return sumOfAll(eachPart({ upstream, maps }, (part) => gradient(part.upstream, part.maps, filters, window), most))
    },
  }
}
