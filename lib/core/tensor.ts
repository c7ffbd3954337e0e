import { sizeOf, type Shape } from './shape.js'

/** The numbers of a tensor. Typed arrays cannot be frozen, so read-only is a promise that every function here keeps. */
export type Floats = Readonly<Float32Array> | Readonly<Float64Array>

/** An immutable, dense, row-major array of numbers. Rows are samples. */
export interface Tensor {
  readonly shape: Shape
  readonly data: Floats
}

/** Wraps numbers as a tensor. A typed array is adopted, not copied; a plain array becomes float64. */
export const tensor = (shape: Shape, values: Floats | readonly number[]): Tensor => {
  if (values.length !== sizeOf(shape)) {
    throw new RangeError(`${values.length} values do not fill the shape [${shape.join(', ')}]`)
  }
  return { shape, data: ArrayBuffer.isView(values) ? values : Float64Array.from(values) }
}

/** A float32 tensor with the same value everywhere. */
export const filled = (shape: Shape, value: number): Tensor =>
  tensor(shape, new Float32Array(sizeOf(shape)).fill(value))

/** One row per label, with a 1 in that label's column. A label outside 0 … classes − 1 gives a row of zeros. */
export const oneHot = (labels: readonly number[], classes: number): Tensor => {
  const data = new Float32Array(labels.length * classes)
  labels.forEach((label, row) => {
    if (label >= 0 && label < classes) data[row * classes + label] = 1
  })
  return tensor([labels.length, classes], data)
}

/** The numbers of one entry along the first axis, as a view. */
export const rowOf = ({ shape, data }: Tensor, row: number): Floats => {
  const width = sizeOf(shape.slice(1))
  return data.subarray(row * width, (row + 1) * width)
}

/** Entries `from` up to `to` along the first axis, as a view. */
export const sliceRows = ({ shape: [rows, ...rest], data }: Tensor, from: number, to: number): Tensor => {
  const end = Math.min(to, rows)
  return tensor([end - from, ...rest], data.subarray(from * sizeOf(rest), end * sizeOf(rest)))
}

const allocateFor = (sources: readonly Tensor[], size: number): Float32Array | Float64Array =>
  sources.some(({ data }) => data instanceof Float64Array) ? new Float64Array(size) : new Float32Array(size)

/** Copies the chosen entries along the first axis. */
export const takeRows = (source: Tensor, rows: readonly number[]): Tensor => {
  const rest = source.shape.slice(1)
  const width = sizeOf(rest)
  const data = allocateFor([source], rows.length * width)
  rows.forEach((row, position) => data.set(source.data.subarray(row * width, (row + 1) * width), position * width))
  return tensor([rows.length, ...rest], data)
}

/** Joins one or more tensors along the first axis. */
export const concatRows = (parts: readonly Tensor[]): Tensor => {
  const shape = [parts.reduce((rows, part) => rows + part.shape[0], 0), ...parts[0].shape.slice(1)]
  const data = allocateFor(parts, sizeOf(shape))
  let offset = 0
  for (const part of parts) {
    data.set(part.data, offset)
    offset += part.data.length
  }
  return tensor(shape, data)
}

/** A matrix as plain arrays. */
export const toRows = (matrix: Tensor): number[][] =>
  Array.from({ length: matrix.shape[0] }, (_, row) => Array.from(rowOf(matrix, row)))
