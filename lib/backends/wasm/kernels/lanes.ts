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
