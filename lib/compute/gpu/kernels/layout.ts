import { checkIndices, concatShape, mismatch, sizeOf, stridesOf, type Shape } from '../../../core/shape.js'
import { tensor } from '../../../core/tensor.js'
import { constant, kernel, type Lazy } from '../graph.js'
import { checkCount, coordinates, eachNumber, HERE, strided } from './source.js'

/** A dense copy of the view of `x` that has this shape and these strides. */
export const view = (x: Lazy, shape: Shape, strides: readonly number[]): Lazy =>
  kernel(shape, { x }, () => eachNumber(`x[${strided(HERE, shape, strides)}]`), `view ${shape} ${strides}`)

export const permute = (x: Lazy, axes: readonly number[]): Lazy => {
  const reordered = (values: readonly number[]): number[] => axes.map((axis) => values[axis])
  return view(x, reordered(x.shape), reordered(stridesOf(x.shape)))
}

const listOf = (values: readonly number[]): Lazy => constant(tensor([values.length], values))

export const gather = (x: Lazy, indices: readonly number[]): Lazy => {
  const [rows, ...rest] = x.shape
  checkIndices(indices, rows)
  checkCount(rows, 'rows')
  const width = sizeOf(rest)
  const [row, column] = coordinates(HERE, [indices.length, width])
  return kernel([indices.length, ...rest], { x, indices: listOf(indices) }, () =>
    eachNumber(`x[whole(source) * ${width} + ${column}]`, `const source = indices[${row}];`),
  )
}

/** A thread can write only its own numbers, so each row of the result looks for the rows that belong to it. */
export const scatter = (x: Lazy, indices: readonly number[], rows: number): Lazy => {
  if (indices.length !== x.shape[0]) mismatch('scatter', x.shape, [indices.length])
  checkIndices(indices, rows)
  checkCount(rows, 'rows')
  const width = sizeOf(x.shape.slice(1))
  const [row, column] = coordinates(HERE, [rows, width])
  const gathered = `
    const row = ${row};
    let total = 0;
    for (let n = 0; n < ${indices.length}; n++) {
      if (indices[n] === row) { total += x[n * ${width} + ${column}]; }
    }`
  return kernel([rows, ...x.shape.slice(1)], { x, indices: listOf(indices) }, () => eachNumber('total', gathered))
}

/** Joins by halves, because a kernel may have only a few operands. */
export const concat = (parts: readonly Lazy[]): Lazy => {
  if (parts.length <= 1) return parts.at(0) ?? mismatch('concat')
  const [a, b] = [concat(parts.slice(0, parts.length >> 1)), concat(parts.slice(parts.length >> 1))]
  const seam = sizeOf(a.shape)
  return kernel(concatShape([a.shape, b.shape]), { a, b }, () =>
    eachNumber('value', `let value = a[${HERE}]; if (${HERE} >= ${seam}) { value = b[${HERE} - ${seam}]; }`),
  )
}
