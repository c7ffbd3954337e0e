// The layouts and the method are described in kernels/rounding.ts and kernels/integer-product.ts.
import { range } from '../../core/collections.js'
import { FLOAT } from './allocator.js'
import { scoped, type Heap, type Value } from './heap.js'
import { PANEL, roundUp, rowMajor, type Sizes, type Strided } from './product.js'
import { copyStrided } from './rearrange.js'

const SHORT = 2
const TILE_ROWS = 4
const STRIP = 32

/** The most of a left factor that is taken at once: Strassen's 49 sums of it fill a megabyte of cache. */
const [BLOCK_ROWS, BLOCK_DEPTH] = [272, 768]

/** In a smaller product the sums cost more than they save. */
const suitsStrassen = (k: number, n: number): boolean => Math.min(k, n) >= 256 && k % STRIP === 0 && n % STRIP === 0

/** Four elements must sum within 16 bits. The count of rows has no say, so a picture is rounded alike in any batch. */
const headroomOf = (k: number, n: number): number => (suitsStrassen(k, n) ? 4.001 : 1)

/** A right factor [n, k] in 16-bit integers, followed by the scale of each row. */
export const roundedRight = (heap: Heap, source: Strided, n: number, k: number): Value =>
  scoped(heap, () => {
    const bytes = roundUp(n, PANEL) * roundUp(k, 8) * SHORT
    const out = heap.allocate([bytes / FLOAT + roundUp(n, PANEL)])
    const { address, row } =
      source.step === 1
        ? source
        : rowMajor(copyStrided(heap, source.address, [n, k], [source.row, source.step]).address, k)
    heap.routines.roundRows(out.address, out.address + bytes, address, n, k, row * FLOAT, PANEL, headroomOf(k, n))
    return out
  })

const [A11, A12, A21, A22] = [0, 1, 2, 3]

/** The left factors of Strassen's M₁ … M₇, each as x + sign · y. */
const LEFT_FACTORS = [
  { x: A11, sign: 1, y: A22 },
  { x: A21, sign: 1, y: A22 },
  { x: A11, sign: 0, y: A11 },
  { x: A22, sign: 0, y: A22 },
  { x: A11, sign: 1, y: A12 },
  { x: A21, sign: -1, y: A11 },
  { x: A12, sign: -1, y: A22 },
]

/** Writes a left factor of one of the seven products, from a rounded matrix [rows, depth]. */
const writeFactor = (heap: Heap, to: number, from: number, rows: number, depth: number, product: number): void => {
  const { x, sign, y } = LEFT_FACTORS[product]
  const [bands, stride] = [rows / TILE_ROWS / 2, TILE_ROWS * depth * SHORT]
  const quarter = (at: number): number => from + (at >> 1) * bands * stride + ((at & 1) * stride) / 2
  heap.routines.combineBands(to, stride / 2, quarter(x), sign, quarter(y), bands, stride, stride / 2)
}

/** The addresses of a rounded left factor and its scales. Its first `summed` rows are given as their 49 sums. */
const roundedLeft = (heap: Heap, a: Strided, m: number, k: number, summed: number, headroom: number): number[] => {
  const [depth, stride] = [roundUp(k, 8), a.row * FLOAT]
  const part = (summed * depth * SHORT) / 16
  const sizes = [49 * part + roundUp(m - summed, TILE_ROWS) * depth * SHORT, m * FLOAT, 16 * part, 4 * part]
  const [out, scales, whole, sum] = sizes.map((bytes) => heap.allocate([bytes / FLOAT]).address)
  const round = (to: number, row: number, count: number): void =>
    heap.routines.roundRows(to, scales + row * FLOAT, a.address + row * stride, count, k, stride, TILE_ROWS, headroom)
  round(whole, 0, summed)
  round(out + 49 * part, summed, m - summed)
  for (let outer = 0; outer < 7 && summed > 0; outer++) {
    writeFactor(heap, sum, whole, summed, depth, outer)
    for (const inner of range(7)) writeFactor(heap, out + (7 * outer + inner) * part, sum, summed / 2, depth / 2, inner)
  }
  return [out, scales]
}

/** c = a bᵀ + bias, for floats a [m, k] with dense rows, and b [n, k] from `roundedRight`. */
export const multiplyRounded = (heap: Heap, [m, k, n]: Sizes, a: Strided, b: Value, c: Strided, bias: Value): void => {
  const stride = PANEL * roundUp(k, 8) * SHORT
  const bScales = b.address + Math.ceil(n / PANEL) * stride
  const multiplyBlock = (i: number, p: number): readonly Value[] => {
    const [rows, depth] = [Math.min(m - i, BLOCK_ROWS), Math.min(k - p, BLOCK_DEPTH)]
    const summed = suitsStrassen(k, n) && rows >= 64 ? rows - (rows % (4 * TILE_ROWS)) : 0
    const block = rowMajor(a.address + (i * a.row + p) * FLOAT, a.row)
    const [left, scales] = roundedLeft(heap, block, rows, depth, summed, headroomOf(k, n))
    const out = rowMajor(c.address + i * c.row * FLOAT, c.row)
    const added = p === 0 ? rowMajor(bias.address, 0) : out
    const spare = heap.allocate([(3 * stride) / FLOAT + 4 * STRIP * roundUp(rows, TILE_ROWS)])
    // prettier-ignore
    heap.routines.multiplyRounded(
      rows, roundUp(depth, 8), n,
      left, scales, summed,
      b.address + p * PANEL * SHORT, bScales, stride,
      added.address, added.row * FLOAT, out.address, out.row * FLOAT, spare.address,
    )
    return []
  }
  for (let i = 0; i < m; i += BLOCK_ROWS) for (let p = 0; p < k; p += BLOCK_DEPTH) heap.scope(() => multiplyBlock(i, p))
}
