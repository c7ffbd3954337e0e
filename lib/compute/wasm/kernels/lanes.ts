// This folder is AssemblyScript. Addresses, lengths and strides are in bytes; matrix and map sizes count floats.
// The heap pads every block, so a kernel may read a whole vector past the end of a row.

/* inline */
export function splat(value: f32): v128 {
  return f32x4.splat(value)
}

/** a · b + c: one instruction where the engine has relaxed SIMD, two elsewhere. */
/* inline */
export function multiplyAdd(a: v128, b: v128, c: v128): v128 {
  return ASC_FEATURE_RELAXED_SIMD ? f32x4.relaxed_madd(a, b, c) : f32x4.add(f32x4.mul(a, b), c)
}

/** Stores as many lanes as fit in the `room` bytes left in a row, which are at least 4. */
/* inline */
export function storeWithin(at: usize, value: v128, room: usize): void {
  if (room >= 16) {
    v128.store(at, value)
    return
  }
  v128.store32_lane(at, value, 0)
  if (room >= 8) v128.store32_lane(at, value, 1, 4)
  if (room >= 12) v128.store32_lane(at, value, 2, 8)
}

/** Copies whole vectors, so it may write up to 12 bytes past the end. */
export function copy(to: usize, from: usize, length: usize): void {
  for (let at: usize = 0; at < length; at += 16) v128.store(to + at, v128.load(from + at))
}

/* inline */
export function bytes(floats: usize): usize {
  return floats << 2
}

export function clear(at: usize, length: usize): void {
  memory.fill(at, 0, length)
}

/** Loads the lanes that lie in the `room` bytes left in a row, which may be none, and takes the others from `filler`. */
/* inline */
export function loadWithin(at: usize, room: usize, filler: v128): v128 {
  return v128.bitselect(v128.load(at), filler, i32x4.lt_s(i32x4(0, 4, 8, 12), i32x4.splat(<i32>room)))
}

/** Stores the columns of four rows of four lanes, `step` apart. */
/* inline */
export function storeTransposed(to: usize, step: usize, r0: v128, r1: v128, r2: v128, r3: v128): void {
  const upperLeft = v128.shuffle<f32>(r0, r1, 0, 4, 1, 5)
  const upperRight = v128.shuffle<f32>(r0, r1, 2, 6, 3, 7)
  const lowerLeft = v128.shuffle<f32>(r2, r3, 0, 4, 1, 5)
  const lowerRight = v128.shuffle<f32>(r2, r3, 2, 6, 3, 7)
  v128.store(to, v128.shuffle<f64>(upperLeft, lowerLeft, 0, 2))
  v128.store(to + step, v128.shuffle<f64>(upperLeft, lowerLeft, 1, 3))
  v128.store(to + 2 * step, v128.shuffle<f64>(upperRight, lowerRight, 0, 2))
  v128.store(to + 3 * step, v128.shuffle<f64>(upperRight, lowerRight, 1, 3))
}

/* inline */
export function sumOfLanes(x: v128): f32 {
  const halves = f32x4.add(x, v128.shuffle<f32>(x, x, 2, 3, 0, 1))
  return f32x4.extract_lane(halves, 0) + f32x4.extract_lane(halves, 1)
}

/** 1.5 · 2²³. A float this large has no fraction, so adding it rounds, and leaves the integer in the low bits. */
export const WHOLE_NUMBER_SHIFT: f32 = 12582912
