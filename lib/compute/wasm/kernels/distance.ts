import { bytes, multiplyAdd, splat, storeWithin } from './lanes'

/* inline */
function addSquare(total: v128, difference: v128): v128 {
  return multiplyAdd(difference, difference, total)
}

/** The sums of adjacent lanes of two vectors, in order. */
/* inline */
function pairSums(a: v128, b: v128): v128 {
  return f32x4.add(v128.shuffle<f32>(a, b, 0, 2, 4, 6), v128.shuffle<f32>(a, b, 1, 3, 5, 7))
}

/** out[i, j] = ‖a_i − b_j‖², for four rows of b at a time, which stay in cache while the rows of a pass. */
export function squaredDistances(out: usize, a: usize, b: usize, m: usize, n: usize, width: usize): void {
  const row = bytes(width)
  const whole = row & ~15
  const inRow = i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat((width & 3) as i32))
  for (let j: usize = 0; j < n; j += 4) {
    const b0 = b + j * row
    const b1 = b + min(j + 1, n - 1) * row
    const b2 = b + min(j + 2, n - 1) * row
    const b3 = b + min(j + 3, n - 1) * row
    for (let i: usize = 0; i < m; i++) {
      const point = a + i * row
      let x = v128.load(point + whole)
      let total0 = addSquare(splat(0), v128.and(f32x4.sub(x, v128.load(b0 + whole)), inRow))
      let total1 = addSquare(splat(0), v128.and(f32x4.sub(x, v128.load(b1 + whole)), inRow))
      let total2 = addSquare(splat(0), v128.and(f32x4.sub(x, v128.load(b2 + whole)), inRow))
      let total3 = addSquare(splat(0), v128.and(f32x4.sub(x, v128.load(b3 + whole)), inRow))
      for (let at: usize = 0; at < whole; at += 16) {
        x = v128.load(point + at)
        total0 = addSquare(total0, f32x4.sub(x, v128.load(b0 + at)))
        total1 = addSquare(total1, f32x4.sub(x, v128.load(b1 + at)))
        total2 = addSquare(total2, f32x4.sub(x, v128.load(b2 + at)))
        total3 = addSquare(total3, f32x4.sub(x, v128.load(b3 + at)))
      }
      storeWithin(out + bytes(i * n + j), pairSums(pairSums(total0, total1), pairSums(total2, total3)), bytes(n - j))
    }
  }
}
