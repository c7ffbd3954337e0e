// Matrix products in 16-bit integers, of which one instruction multiplies eight pairs where floats manage four.
//
// Each row is scaled to a length of 32,767 and rounded. No element can then pass 16 bits, and by Cauchy and Schwarz no
// dot product of two rows can pass 31, whatever their depth. A rounded matrix is its rows in bands of 4 (a left factor)
// or 8 (a right factor), each band [depth / 2, rows, 2] with the depth filled up to a multiple of 8, and then a float for
// each row that undoes its scaling.
import {
  bytes,
  loadWithin,
  multiplyAdd,
  splat,
  storeTransposed,
  storeWithin,
  sumOfLanes,
  WHOLE_NUMBER_SHIFT,
} from './lanes'

const ROW_LENGTH: f32 = 32767

/** Below this the squares of a row's elements underflow, so its length cannot be trusted. */
const LEAST_LENGTH: f32 = 1e-15

/** So much of the left factor stays in cache while every band of the right one passes it, in at least 132 rows. */
const BLOCK_BYTES: usize = 400 << 10

/* inline */
function roundedRowBytes(depth: usize): usize {
  return ((depth + 7) >> 3) << 4
}

/* inline */
function twoSquares(at: usize): v128 {
  return multiplyAdd(v128.load(at), v128.load(at), f32x4.mul(v128.load(at, 16), v128.load(at, 16)))
}

function lengthOf(row: usize, length: usize): f32 {
  let total = splat(0)
  let at: usize = 0
  for (; at + 64 <= length; at += 64)
    total = f32x4.add(total, f32x4.add(twoSquares(row + at), twoSquares(row + at + 32)))
  for (; at < length; at += 16) {
    const rest = loadWithin(row + at, length - at, splat(0))
    total = multiplyAdd(rest, rest, total)
  }
  return max(sqrt(sumOfLanes(total)), LEAST_LENGTH)
}

/* inline */
function nearestIntegers(x: v128, factor: v128): v128 {
  return i32x4.sub(multiplyAdd(x, factor, splat(WHOLE_NUMBER_SHIFT)), splat(WHOLE_NUMBER_SHIFT))
}

/** Eight floats as integers; those past the `room` bytes left in their row count as 0. */
/* inline */
function roundEight(at: usize, room: usize, factor: v128): v128 {
  const low = room >= 32 ? v128.load(at) : loadWithin(at, room, splat(0))
  const high = room >= 32 ? v128.load(at, 16) : loadWithin(at + 16, room - 16, splat(0))
  return i16x8.narrow_i32x4_s(nearestIntegers(low, factor), nearestIntegers(high, factor))
}

/** Rounds [rows, depth] floats, whose rows are `stride` apart, into bands of `band` rows. Missing rows repeat the last. */
export function roundRows(to: usize, from: usize, rows: usize, depth: usize, stride: usize, band: usize): void {
  const length = bytes(depth)
  const rowBytes = roundedRowBytes(depth)
  const padded = ((rows + band - 1) / band) * band
  const step = bytes(band)
  for (let row: usize = 0; row < padded; row += 4) {
    const x0 = from + min(row, rows - 1) * stride
    const x1 = from + min(row + 1, rows - 1) * stride
    const x2 = from + min(row + 2, rows - 1) * stride
    const x3 = from + min(row + 3, rows - 1) * stride
    const lengths = f32x4(lengthOf(x0, length), lengthOf(x1, length), lengthOf(x2, length), lengthOf(x3, length))
    v128.store(to + padded * rowBytes + bytes(row), f32x4.div(lengths, splat(ROW_LENGTH)))
    const factors = f32x4.div(splat(ROW_LENGTH), lengths)
    let out = to + (row - (row % band)) * rowBytes + bytes(row % band)
    for (let at: usize = 0; at < length; at += 32, out += 4 * step) {
      const r0 = roundEight(x0 + at, length - at, splat(f32x4.extract_lane(factors, 0)))
      const r1 = roundEight(x1 + at, length - at, splat(f32x4.extract_lane(factors, 1)))
      const r2 = roundEight(x2 + at, length - at, splat(f32x4.extract_lane(factors, 2)))
      const r3 = roundEight(x3 + at, length - at, splat(f32x4.extract_lane(factors, 3)))
      storeTransposed(out, step, r0, r1, r2, r3)
    }
  }
}

/* inline */
function storeTileRow(at: usize, room: usize, left: v128, right: v128, scale: usize, scales: usize, bias: usize): void {
  const factor = v128.load32_splat(scale)
  const first = f32x4.mul(f32x4.convert_i32x4_s(left), factor)
  storeWithin(at, multiplyAdd(first, v128.load(scales), bias ? v128.load(bias) : splat(0)), room)
  if (room <= 16) return
  const second = f32x4.mul(f32x4.convert_i32x4_s(right), factor)
  storeWithin(at + 16, multiplyAdd(second, v128.load(scales, 16), bias ? v128.load(bias, 16) : splat(0)), room - 16)
}

/** Eight columns of the product, as 4 × 8 tiles in eight registers. */
function multiplyBand(
  c: usize,
  cRow: usize,
  rows: usize,
  room: usize,
  a: usize,
  aScales: usize,
  band: usize,
  bScales: usize,
  rowBytes: usize,
  bias: usize,
): void {
  for (let row: usize = 0; row < rows; row += 4, c += 4 * cRow, aScales += 16) {
    const end = a + 4 * rowBytes
    let b = band
    let left0 = i32x4.splat(0),
      right0 = left0,
      left1 = left0,
      right1 = left0
    let left2 = left0,
      right2 = left0,
      left3 = left0,
      right3 = left0
    do {
      const left = v128.load(b)
      const right = v128.load(b, 16)
      let pair = v128.load32_splat(a)
      left0 = i32x4.add(left0, i32x4.dot_i16x8_s(pair, left))
      right0 = i32x4.add(right0, i32x4.dot_i16x8_s(pair, right))
      pair = v128.load32_splat(a, 4)
      left1 = i32x4.add(left1, i32x4.dot_i16x8_s(pair, left))
      right1 = i32x4.add(right1, i32x4.dot_i16x8_s(pair, right))
      pair = v128.load32_splat(a, 8)
      left2 = i32x4.add(left2, i32x4.dot_i16x8_s(pair, left))
      right2 = i32x4.add(right2, i32x4.dot_i16x8_s(pair, right))
      pair = v128.load32_splat(a, 12)
      left3 = i32x4.add(left3, i32x4.dot_i16x8_s(pair, left))
      right3 = i32x4.add(right3, i32x4.dot_i16x8_s(pair, right))
      a += 16
      b += 32
    } while (a != end)
    storeTileRow(c, room, left0, right0, aScales, bScales, bias)
    if (row + 1 < rows) storeTileRow(c + cRow, room, left1, right1, aScales + 4, bScales, bias)
    if (row + 2 < rows) storeTileRow(c + 2 * cRow, room, left2, right2, aScales + 8, bScales, bias)
    if (row + 3 < rows) storeTileRow(c + 3 * cRow, room, left3, right3, aScales + 12, bScales, bias)
  }
}

/** C = A Bᵀ + bias, for A [m, k] and B [n, k] as `roundRows` leaves them. A `bias` of 0 is none. */
export function multiplyRounded(
  m: usize,
  k: usize,
  n: usize,
  a: usize,
  b: usize,
  bias: usize,
  c: usize,
  cRow: usize,
): void {
  const rowBytes = roundedRowBytes(k)
  const aScales = a + ((m + 3) & ~3) * rowBytes
  const bScales = b + ((n + 7) & ~7) * rowBytes
  const block = max(BLOCK_BYTES / rowBytes, 132) & ~3
  for (let i: usize = 0; i < m; i += block) {
    const rows = min(m - i, block)
    const left = a + i * rowBytes
    for (let at: usize = 0, band = b; at < bytes(n); at += 32, band += 8 * rowBytes) {
      const out = c + i * cRow + at
      const offsets: usize = bias ? bias + at : 0
      multiplyBand(out, cRow, rows, bytes(n) - at, left, aScales + bytes(i), band, bScales + at, rowBytes, offsets)
    }
  }
}
