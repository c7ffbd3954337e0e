import { bytes, copy, splat, storeWithin, sumOfLanes } from './lanes'

/** In the order of `OPERATORS` in ../arithmetic.ts. */
enum Operator {
  Add,
  Subtract,
  Multiply,
  Divide,
  Maximum,
  Greater,
}

/* inline */
function apply(operator: Operator, a: v128, b: v128): v128 {
  if (operator == Operator.Add) return f32x4.add(a, b)
  if (operator == Operator.Subtract) return f32x4.sub(a, b)
  if (operator == Operator.Multiply) return f32x4.mul(a, b)
  if (operator == Operator.Divide) return f32x4.div(a, b)
  if (operator == Operator.Maximum) return f32x4.max(a, b)
  return v128.and(f32x4.gt(a, b), splat(1))
}

/* inline */
function applyToRow(
  operator: Operator,
  out: usize,
  length: usize,
  a: usize,
  aMoves: bool,
  b: usize,
  bMoves: bool,
): void {
  if (aMoves && bMoves) {
    for (let at: usize = 0; at < length; at += 16)
      v128.store(out + at, apply(operator, v128.load(a + at), v128.load(b + at)))
  } else if (aMoves) {
    const fixed = v128.load32_splat(b)
    for (let at: usize = 0; at < length; at += 16) v128.store(out + at, apply(operator, v128.load(a + at), fixed))
  } else {
    const fixed = v128.load32_splat(a)
    for (let at: usize = 0; at < length; at += 16) v128.store(out + at, apply(operator, fixed, v128.load(b + at)))
  }
}

/**
 * Fills [rows, columns] from two operands, each of which either moves along a row or stands still.
 * Rows are written in order, so the next one mends what the last vector of a row spills.
 */
export function binary(
  operator: Operator,
  out: usize,
  rows: usize,
  columns: usize,
  a: usize,
  aRow: usize,
  aMoves: bool,
  b: usize,
  bRow: usize,
  bMoves: bool,
): void {
  const length = bytes(columns)
  for (let row: usize = 0; row < rows; row++, out += length, a += aRow, b += bRow) {
    // Each call is inlined with its operator fixed, which leaves no branch in the loops.
    if (operator == Operator.Add) applyToRow(Operator.Add, out, length, a, aMoves, b, bMoves)
    else if (operator == Operator.Subtract) applyToRow(Operator.Subtract, out, length, a, aMoves, b, bMoves)
    else if (operator == Operator.Multiply) applyToRow(Operator.Multiply, out, length, a, aMoves, b, bMoves)
    else if (operator == Operator.Divide) applyToRow(Operator.Divide, out, length, a, aMoves, b, bMoves)
    else if (operator == Operator.Maximum) applyToRow(Operator.Maximum, out, length, a, aMoves, b, bMoves)
    else applyToRow(Operator.Greater, out, length, a, aMoves, b, bMoves)
  }
}

export function squareRoot(out: usize, x: usize, count: usize): void {
  for (let at: usize = 0; at < bytes(count); at += 16) v128.store(out + at, f32x4.sqrt(v128.load(x + at)))
}

/* inline */
function reduceRow(operator: Operator, start: v128, x: usize, length: usize): v128 {
  let lanes = start
  let at: usize = 0
  for (; at + 16 <= length; at += 16) lanes = apply(operator, lanes, v128.load(x + at))
  lanes = apply(operator, lanes, v128.shuffle<f32>(lanes, lanes, 2, 3, 0, 1))
  lanes = apply(operator, lanes, v128.shuffle<f32>(lanes, lanes, 1, 0, 3, 2))
  for (; at < length; at += 4) lanes = apply(operator, lanes, v128.load32_splat(x + at))
  return lanes
}

/* inline */
function reduceWith(
  operator: Operator,
  start: v128,
  out: usize,
  x: usize,
  outer: usize,
  length: usize,
  inner: usize,
): void {
  const row = bytes(inner)
  for (let block: usize = 0; block < outer; block++, out += row, x += length * row) {
    if (inner == 1) {
      v128.store32_lane(out, reduceRow(operator, start, x, bytes(length)), 0)
      continue
    }
    for (let at: usize = 0; at < row; at += 16) v128.store(out + at, start)
    for (let step: usize = 0; step < length; step++) applyToRow(operator, out, row, out, true, x + step * row, true)
  }
}

/** [outer, length, inner] → [outer, inner], by sum or by maximum. */
export function reduce(operator: Operator, out: usize, x: usize, outer: usize, length: usize, inner: usize): void {
  if (operator == Operator.Add) reduceWith(Operator.Add, splat(0), out, x, outer, length, inner)
  else reduceWith(Operator.Maximum, splat(-Infinity), out, x, outer, length, inner)
}

/* inline */
function addSquare(total: v128, x: v128): v128 {
  return f32x4.add(total, f32x4.mul(x, x))
}

/** The variance of each row, rounded at every step as `variance` in core/composites.ts is. */
export function rowVariances(out: usize, x: usize, rows: usize, columns: usize): void {
  const length = bytes(columns)
  const count = splat(<f32>columns)
  for (const end = out + bytes(rows); out < end; out += 4, x += length) {
    const mean = f32x4.div(reduceRow(Operator.Add, splat(0), x, length), count)
    let lanes = splat(0)
    let at: usize = 0
    for (; at + 16 <= length; at += 16) lanes = addSquare(lanes, f32x4.sub(v128.load(x + at), mean))
    lanes = splat(sumOfLanes(lanes))
    for (; at < length; at += 4) lanes = addSquare(lanes, f32x4.sub(v128.load32_splat(x + at), mean))
    v128.store32_lane(out, f32x4.div(lanes, count), 0)
  }
}

/** Copies the rows of `length` bytes that `count` 32-bit `indices` name. */
export function gatherRows(out: usize, x: usize, indices: usize, count: usize, length: usize): void {
  for (let at: usize = 0; at < count; at++)
    copy(out + at * length, x + load<usize>(indices + bytes(at)) * length, length)
}

export function addInto(to: usize, from: usize, length: usize): void {
  for (let at: usize = 0; at < length; at += 16) {
    storeWithin(to + at, f32x4.add(v128.load(to + at), v128.load(from + at)), length - at)
  }
}

/** Copies a matrix with any strides into dense rows. */
export function copyStrided(out: usize, from: usize, rows: usize, columns: usize, row: usize, column: usize): void {
  for (let i: usize = 0; i < rows; i++, out += bytes(columns)) {
    if (column == 4) copy(out, from + i * row, bytes(columns))
    else for (let j: usize = 0; j < columns; j++) store<f32>(out + bytes(j), load<f32>(from + i * row + j * column))
  }
}
