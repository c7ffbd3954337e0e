import { bytes, multiplyAdd, splat, storeTransposed, storeWithin } from './lanes'

/** The block of A that is copied to the workspace, where it stays in cache while every panel of B passes it. */
const ROW_BLOCK: usize = 64
const DEPTH_BLOCK: usize = 320

/* inline */
function storeTileRow(at: usize, left: v128, right: v128, room: usize, accumulate: bool): void {
  storeWithin(at, accumulate ? f32x4.add(left, v128.load(at)) : left, room)
  if (room > 16) storeWithin(at + 16, accumulate ? f32x4.add(right, v128.load(at, 16)) : right, room - 16)
}

/** Eight columns of the product, as 4 × 8 tiles in eight registers. A larger tile spills on x86-64, which has sixteen. */
function multiplyPanel(
  c: usize,
  cRow: usize,
  rows: usize,
  room: usize,
  accumulate: bool,
  a: usize,
  panel: usize,
  bStep: usize,
  depth: usize,
): void {
  for (let row: usize = 0; row < rows; row += 4, c += 4 * cRow) {
    const end = a + 16 * depth
    let b = panel
    let left0 = splat(0),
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
      let factor = v128.load32_splat(a)
      left0 = multiplyAdd(factor, left, left0)
      right0 = multiplyAdd(factor, right, right0)
      factor = v128.load32_splat(a, 4)
      left1 = multiplyAdd(factor, left, left1)
      right1 = multiplyAdd(factor, right, right1)
      factor = v128.load32_splat(a, 8)
      left2 = multiplyAdd(factor, left, left2)
      right2 = multiplyAdd(factor, right, right2)
      factor = v128.load32_splat(a, 12)
      left3 = multiplyAdd(factor, left, left3)
      right3 = multiplyAdd(factor, right, right3)
      a += 16
      b += bStep
    } while (a != end)
    if (row + 4 <= rows && room >= 32 && !accumulate) {
      storeTileRow(c, left0, right0, 32, false)
      storeTileRow(c + cRow, left1, right1, 32, false)
      storeTileRow(c + 2 * cRow, left2, right2, 32, false)
      storeTileRow(c + 3 * cRow, left3, right3, 32, false)
      continue
    }
    storeTileRow(c, left0, right0, room, accumulate)
    if (row + 1 < rows) storeTileRow(c + cRow, left1, right1, room, accumulate)
    if (row + 2 < rows) storeTileRow(c + 2 * cRow, left2, right2, room, accumulate)
    if (row + 3 < rows) storeTileRow(c + 3 * cRow, left3, right3, room, accumulate)
  }
}

/** Copies up to four dense rows as [depth, 4], by 4 × 4 transposes. Missing rows repeat the last. */
function interleaveRows(to: usize, a: usize, aRow: usize, rows: usize, depth: usize): void {
  let a1 = a + min(rows - 1, 1) * aRow
  let a2 = a + min(rows - 1, 2) * aRow
  let a3 = a + min(rows - 1, 3) * aRow
  for (const end = a + bytes(depth); a < end; to += 64, a += 16, a1 += 16, a2 += 16, a3 += 16) {
    storeTransposed(to, 16, v128.load(a), v128.load(a1), v128.load(a2), v128.load(a3))
  }
}

/** Copies a block of A as [rows / 4, depth, 4], so that the inner loop reads it through one pointer. */
function interleave(to: usize, a: usize, aRow: usize, aStep: usize, rows: usize, depth: usize): void {
  for (let row: usize = 0; row < rows; row += 4, to += 16 * depth, a += 4 * aRow) {
    if (aStep == 4) interleaveRows(to, a, aRow, rows - row, depth)
    else for (let p: usize = 0; p < depth; p++) v128.store(to + 16 * p, v128.load(a + p * aStep))
  }
}

/**
 * C = A B, or C += A B. A[i, p] is at a + i · aRow + p · aStep, and either its rows or its columns are dense.
 * B is read in panels of eight columns, `bPanel` apart, whose rows are `bStep` apart: packed or plain.
 */
export function multiply(
  workspace: usize,
  m: usize,
  k: usize,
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
  if (k == 0 && !accumulate) memory.fill(c, 0, m * cRow)
  for (let i: usize = 0; i < m; i += ROW_BLOCK) {
    const rows = min(m - i, ROW_BLOCK)
    for (let p: usize = 0; p < k; p += DEPTH_BLOCK) {
      const depth = min(k - p, DEPTH_BLOCK)
      interleave(workspace, a + i * aRow + p * aStep, aRow, aStep, rows, depth)
      for (let j: usize = 0; j < n; j += 8) {
        const panel = b + (j >> 3) * bPanel + p * bStep
        const out = c + i * cRow + bytes(j)
        multiplyPanel(out, cRow, rows, bytes(n - j), accumulate || p > 0, workspace, panel, bStep, depth)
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
