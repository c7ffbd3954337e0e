// Matrix products in 16-bit integers, of which one instruction multiplies eight pairs where floats manage four. The left
// factor comes in bands of 4 rows and the right one in bands of 8, as rounding.ts leaves them.
//
// Two levels of Strassen's algorithm make 49 small products in place of 64. In integers that changes no bit of the result,
// since a sum that wraps round comes back. The product is made a strip at a time, so that its sums stay in cache.
import { bytes, multiplyAdd, storeWithin } from './lanes'
import { multiplyTiles } from './product'

/** A row of a strip: 32 columns, from four bands of the right factor. */
const STRIP: usize = 128

/** Eight columns of the product. */
function multiplyBand(c: usize, cRow: usize, rows: usize, a: usize, b: usize, depth: usize): void {
  multiplyTiles(true, c, cRow, rows, 32, false, a, b, 32, depth >> 1)
}

/** x + sign · y, in `count` bands whose `length` is a multiple of 64. Gives `to`. */
export function combineBands(
  to: usize,
  toStride: usize,
  x: usize,
  sign: i16,
  y: usize,
  count: usize,
  stride: usize,
  length: usize,
): usize {
  const signs = i16x8.splat(sign)
  for (let out = to; count > 0; count--, out += toStride - length, x += stride - length, y += stride - length) {
    for (const end = x + length; x != end; out += 64, x += 64, y += 64) {
      v128.store(out, i16x8.add(v128.load(x), i16x8.mul(signs, v128.load(y))))
      v128.store(out, i16x8.add(v128.load(x, 16), i16x8.mul(signs, v128.load(y, 16))), 16)
      v128.store(out, i16x8.add(v128.load(x, 32), i16x8.mul(signs, v128.load(y, 32))), 32)
      v128.store(out, i16x8.add(v128.load(x, 48), i16x8.mul(signs, v128.load(y, 48))), 48)
    }
  }
  return to
}

/** The right factor of M₁ … M₇, from quarters of `count` bands. A sum is written to `to`, with the same stride. */
function rightFactor(product: usize, to: usize, b11: usize, count: usize, stride: usize, length: usize): usize {
  const b21 = b11 + length
  const b12 = b11 + count * stride
  const b22 = b12 + length
  if (product == 1) return combineBands(to, stride, b11, 1, b22, count, stride, length)
  if (product == 2) return b11
  if (product == 3) return combineBands(to, stride, b12, -1, b22, count, stride, length)
  if (product == 4) return combineBands(to, stride, b21, -1, b11, count, stride, length)
  if (product == 5) return b22
  if (product == 6) return combineBands(to, stride, b11, 1, b12, count, stride, length)
  return combineBands(to, stride, b21, 1, b22, count, stride, length)
}

/** The four quarters of C, from M₁ … M₇, which are `size` bytes each in rows of `width` bytes. */
function gather(c: usize, m: usize, size: usize, width: usize): void {
  for (const end = m + size; m != end; c += width) {
    for (const last = m + width; m != last; c += 16, m += 16) {
      const m1 = v128.load(m)
      const m2 = v128.load(m + size)
      const m3 = v128.load(m + 2 * size)
      const m4 = v128.load(m + 3 * size)
      const m5 = v128.load(m + 4 * size)
      const m6 = v128.load(m + 5 * size)
      const m7 = v128.load(m + 6 * size)
      v128.store(c, i32x4.add(i32x4.add(m1, m4), i32x4.sub(m7, m5)))
      v128.store(c + width, i32x4.add(m3, m5))
      v128.store(c + 2 * size, i32x4.add(m2, m4))
      v128.store(c + 2 * size + width, i32x4.add(i32x4.sub(m1, m2), i32x4.add(m3, m6)))
    }
  }
}

/** The product of `rows` rows with `count` bands of B. The left factors begin at `a`, and it gives their end. */
function strassen(
  c: usize,
  a: usize,
  rows: usize,
  b: usize,
  count: usize,
  stride: usize,
  depth: usize,
  spare: usize,
): usize {
  if (count == 1) {
    multiplyBand(c, 32, rows, a, b, depth)
    return a + rows * depth * 2
  }
  const size = rows * count * 8
  const sum = spare + 7 * size
  const half = count >> 1
  for (let at: usize = 0; at < 7; at++) {
    const factor = rightFactor(at + 1, sum, b, half, stride, depth * 8)
    a = strassen(spare + at * size, a, rows >> 1, factor, half, stride, depth >> 1, sum + half * stride)
  }
  gather(c, spare, size, half * 32)
  return a
}

/* inline */
function unrounded(at: usize, rowScale: v128, scales: usize, added: usize, offset: usize): v128 {
  const scaled = f32x4.mul(f32x4.convert_i32x4_s(v128.load(at + offset)), rowScale)
  return multiplyAdd(scaled, v128.load(scales + offset), v128.load(added + offset))
}

/**
 * out = A Bᵀ + added, for A [m, depth] and B [n, depth], whose bands are `stride` apart. A's first `summed` rows are given
 * as Strassen's 49 left factors. `spare` has room for 3 bands of B and 4 strips.
 */
export function multiplyRounded(
  m: usize,
  depth: usize,
  n: usize,
  a: usize,
  aScales: usize,
  summed: usize,
  b: usize,
  bScales: usize,
  stride: usize,
  added: usize,
  addedRow: usize,
  out: usize,
  outRow: usize,
  spare: usize,
): void {
  const plain = spare + summed * STRIP
  for (let column: usize = 0; column < bytes(n); column += STRIP, b += 4 * stride, bScales += STRIP) {
    const room = min(bytes(n) - column, STRIP)
    const rest = summed > 0 ? strassen(spare, a, summed, b, 4, stride, depth, plain) : a
    for (let at: usize = 0; at < room; at += 32) {
      multiplyBand(plain + at, STRIP, m - summed, rest, b + (at >> 5) * stride, depth)
    }
    for (let row: usize = 0; row < m; row++) {
      const scale = v128.load32_splat(aScales + bytes(row))
      const from = spare + row * STRIP
      const offsets = added + row * addedRow + column
      const to = out + row * outRow + column
      let at: usize = 0
      for (; at + 32 <= room; at += 32) {
        v128.store(to + at, unrounded(from, scale, bScales, offsets, at))
        v128.store(to + at, unrounded(from, scale, bScales, offsets, at + 16), 16)
      }
      for (; at < room; at += 16) storeWithin(to + at, unrounded(from, scale, bScales, offsets, at), room - at)
    }
  }
}
