import { bytes, multiplyAdd, splat, storeWithin } from './lanes'

/** Rows of A that stay in cache while every panel of B passes them. */
const ROW_BLOCK: usize = 64

/* inline */
function storeTileRow(at: usize, left: v128, right: v128, room: usize, accumulate: bool): void {
  storeWithin(at, accumulate ? f32x4.add(left, v128.load(at)) : left, room)
  if (room > 16) storeWithin(at + 16, accumulate ? f32x4.add(right, v128.load(at, 16)) : right, room - 16)
}

/** A 4 × 8 tile of the product, held in eight registers. A larger tile spills on x86-64, which has sixteen. */
function tile(
  c: usize,
  cRow: usize,
  rows: usize,
  room: usize,
  accumulate: bool,
  a: usize,
  aRow: usize,
  aStep: usize,
  b: usize,
  bStep: usize,
  depth: usize,
): void {
  // Rows past the end repeat the first, and are not stored.
  const second: usize = rows > 1 ? aRow : 0
  const third: usize = rows > 2 ? 2 * aRow : 0
  const fourth: usize = rows > 3 ? 3 * aRow : 0
  const end = b + depth * bStep
  let left0 = splat(0),
    right0 = left0,
    left1 = left0,
    right1 = left0
  let left2 = left0,
    right2 = left0,
    left3 = left0,
    right3 = left0
  while (b != end) {
    const left = v128.load(b)
    const right = v128.load(b, 16)
    let factor = v128.load32_splat(a)
    left0 = multiplyAdd(factor, left, left0)
    right0 = multiplyAdd(factor, right, right0)
    factor = v128.load32_splat(a + second)
    left1 = multiplyAdd(factor, left, left1)
    right1 = multiplyAdd(factor, right, right1)
    factor = v128.load32_splat(a + third)
    left2 = multiplyAdd(factor, left, left2)
    right2 = multiplyAdd(factor, right, right2)
    factor = v128.load32_splat(a + fourth)
    left3 = multiplyAdd(factor, left, left3)
    right3 = multiplyAdd(factor, right, right3)
    a += aStep
    b += bStep
  }
  storeTileRow(c, left0, right0, room, accumulate)
  if (rows > 1) storeTileRow(c + cRow, left1, right1, room, accumulate)
  if (rows > 2) storeTileRow(c + 2 * cRow, left2, right2, room, accumulate)
  if (rows > 3) storeTileRow(c + 3 * cRow, left3, right3, room, accumulate)
}

/**
 * C = A B, or C += A B. A[i, p] is at a + i · aRow + p · aStep, so a transposed A needs no copy.
 * B is read in panels of eight columns, `bPanel` apart, whose rows are `bStep` apart: packed or plain.
 */
export function multiply(
  m: usize,
  depth: usize,
  n: usize,
  a: usize,
  aRow: usize,
  aStep: usize,
  b: usize,
  bPanel: usize,
  bStep: usize,
  c: usize,
  cRow: usize,
  accumulate: bool,
): void {
  for (let first: usize = 0; first < m; first += ROW_BLOCK) {
    const last = min(first + ROW_BLOCK, m)
    for (let j: usize = 0; j < n; j += 8) {
      const panel = b + (j >> 3) * bPanel
      for (let i = first; i < last; i += 4) {
        tile(
          c + i * cRow + bytes(j),
          cRow,
          last - i,
          bytes(n - j),
          accumulate,
          a + i * aRow,
          aRow,
          aStep,
          panel,
          bStep,
          depth,
        )
      }
    }
  }
}

/** Lays a [depth, n] matrix with any strides out as panels [n / 8, depth, 8], filled up with zeros. */
export function pack(to: usize, from: usize, depth: usize, n: usize, step: usize, column: usize): void {
  if (n % 8 != 0) memory.fill(to + bytes((n >> 3) * depth * 8), 0, bytes(depth * 8))
  for (let j: usize = 0; j < n; j++) {
    const target = to + bytes((j >> 3) * depth * 8 + (j & 7))
    const source = from + j * column
    for (let p: usize = 0; p < depth; p++) store<f32>(target + bytes(p * 8), load<f32>(source + p * step))
  }
}
