// Rows of floats as 16-bit integers, for integer-product.ts.
//
// Each row is scaled to a length of at most 32,767 and rounded. By Cauchy and Schwarz no dot product of two rows can then
// pass 31 bits, whatever their depth. The rows are laid out in bands, each [depth / 2, rows, 2] with the depth filled up to
// a multiple of 8.
import {
  bytes,
  largestOfLanes,
  loadWithin,
  multiplyAdd,
  splat,
  storeTransposed,
  sumOfLanes,
  WHOLE_NUMBER_SHIFT,
} from './lanes'

const ROW_LENGTH: f32 = 32767

/** Below this the squares of a row's elements underflow, so its length cannot be trusted. */
const LEAST_LENGTH: f32 = 1e-15

/** The row's length, or `headroom` times its largest element if that is more. */
function sizeOfRow(row: usize, length: usize, headroom: f32): f32 {
  let even = splat(0)
  let odd = even
  let largest = even
  let at: usize = 0
  for (; at + 32 <= length; at += 32) {
    const low = f32x4.mul(v128.load(row + at), v128.load(row + at))
    const high = f32x4.mul(v128.load(row + at, 16), v128.load(row + at, 16))
    even = f32x4.add(even, low)
    odd = f32x4.add(odd, high)
    // Floats that are not negative are in the order of their bits.
    largest = i32x4.max_s(largest, i32x4.max_s(low, high))
  }
  for (; at < length; at += 16) {
    const rest = loadWithin(row + at, length - at, splat(0))
    even = f32x4.add(even, f32x4.mul(rest, rest))
    largest = i32x4.max_s(largest, f32x4.mul(rest, rest))
  }
  const peak = headroom * sqrt(f32x4.extract_lane(largestOfLanes(largest), 0))
  return max(max(sqrt(sumOfLanes(f32x4.add(even, odd))), peak), LEAST_LENGTH)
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

/**
 * Rounds [rows, depth] floats, whose rows are `stride` apart, into bands of `band` rows. Missing rows repeat the last.
 * `scales` gets a float for each row that undoes its scaling. No element passes 32,767 / `headroom`.
 */
export function roundRows(
  to: usize,
  scales: usize,
  from: usize,
  rows: usize,
  depth: usize,
  stride: usize,
  band: usize,
  headroom: f32,
): void {
  const length = bytes(depth)
  const rowBytes = ((depth + 7) >> 3) << 4
  const padded = ((rows + band - 1) / band) * band
  const step = bytes(band)
  for (let row: usize = 0; row < padded; row += 4) {
    const x0 = from + min(row, rows - 1) * stride
    const x1 = from + min(row + 1, rows - 1) * stride
    const x2 = from + min(row + 2, rows - 1) * stride
    const x3 = from + min(row + 3, rows - 1) * stride
    const lengths = f32x4(
      sizeOfRow(x0, length, headroom),
      sizeOfRow(x1, length, headroom),
      sizeOfRow(x2, length, headroom),
      sizeOfRow(x3, length, headroom),
    )

    v128.store(scales + bytes(row), f32x4.div(lengths, splat(ROW_LENGTH)))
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
