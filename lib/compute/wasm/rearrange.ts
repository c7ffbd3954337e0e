import { checkIndices, concatShape, mismatch, sizeOf, stridesOf, type Shape } from '../../core/shape.js'
import { FLOAT } from './allocator.js'
import type { Heap, Value } from './heap.js'

/** A dense copy of the numbers at `address`, read with the given steps in floats. */
export const copyStrided = (heap: Heap, address: number, shape: Shape, steps: readonly number[]): Value => {
  const out = heap.allocate(shape)
  const [rows, columns] = [1, 1, ...shape].slice(-2)
  const [rowStep, columnStep] = [0, 0, ...steps].slice(-2)
  for (let index = 0, count = sizeOf(shape.slice(0, -2)); index < count; index++) {
    let [rest, from] = [index, address]
    for (let axis = shape.length - 3; axis >= 0; axis--) {
      from += (rest % shape[axis]) * steps[axis] * FLOAT
      rest = Math.floor(rest / shape[axis])
    }
    const to = out.address + index * rows * columns * FLOAT
    heap.routines.copyStrided(to, from, rows, columns, rowStep * FLOAT, columnStep * FLOAT)
  }
  return out
}

export const permute = (heap: Heap, { address, shape }: Value, axes: readonly number[]): Value => {
  const reorder = (values: readonly number[]): number[] => axes.map((axis) => values[axis])
  return copyStrided(heap, address, reorder(shape), reorder(stridesOf(shape)))
}

export const gather = (heap: Heap, x: Value, indices: readonly number[]): Value => {
  const rest = x.shape.slice(1)
  checkIndices(indices, x.shape[0])
  const out = heap.allocate([indices.length, ...rest])
  const rows = heap.integers(indices)
  heap.routines.gatherRows(out.address, x.address, rows.address, indices.length, sizeOf(rest) * FLOAT)
  heap.release(rows)
  return out
}

export const scatter = ({ routines, zeros }: Heap, x: Value, indices: readonly number[], rows: number): Value => {
  const [count, ...rest] = x.shape
  if (indices.length !== count) mismatch('scatter', x.shape, [indices.length])
  checkIndices(indices, rows)
  const out = zeros([rows, ...rest])
  const row = sizeOf(rest) * FLOAT
  indices.forEach((index, at) => routines.addInto(out.address + index * row, x.address + at * row, row))
  return out
}

export const concat = ({ allocate, routines }: Heap, parts: readonly Value[]): Value => {
  const out = allocate(concatShape(parts.map(({ shape }) => shape)))
  let to = out.address
  for (const { address, shape } of parts) {
    routines.copy(to, address, sizeOf(shape) * FLOAT)
    to += sizeOf(shape) * FLOAT
  }
  return out
}
