import { sizeOf, stridesOf, type Shape } from './shape.js'

/** The numbers of a tensor. Typed arrays cannot be frozen, so read-only is a promise that every function here keeps. */
export type Floats = Readonly<Float32Array> | Readonly<Float64Array>

/** An immutable, dense, row-major array of numbers. Rows are samples. An `ndarray` with any strides may stand for one. */
export interface Tensor {
  readonly shape: Shape
  readonly data: Floats
}

/** A strided view of numbers: an `ndarray` or a `Tensor`. */
export interface View {
  readonly data: ArrayLike<number> | { readonly get: (index: number) => number }
  readonly shape: readonly number[]
  /** Row-major and dense if absent. */
  readonly stride?: readonly number[]
  readonly offset?: number
}

/** Wraps numbers as a tensor. A typed array is adopted, not copied; a plain array becomes float64. */
export const tensor = (shape: Shape, values: Floats | readonly number[]): Tensor => {
  if (values.length !== sizeOf(shape)) {
    throw new RangeError(`${values.length} values do not fill the shape [${shape.join(', ')}]`)
  }
  return { shape, data: ArrayBuffer.isView(values) ? values : Float64Array.from(values) }
}

/**
 * A view's numbers in row-major order, copied only if they do not lie so already. An ndarray has the type of a
 * `Tensor` whatever its strides, so all that reads the `data` of a caller's tensor reads it through this.
 */
export const contiguous = (view: View): Tensor => {
  const { data, shape, stride, offset = 0 } = view
  const floats = data instanceof Float32Array || data instanceof Float64Array
  if (floats && stride === undefined && offset === 0) return view as Tensor
  const [size, rowMajor] = [sizeOf(shape), stridesOf(shape)]
  const steps = stride ?? rowMajor
  if (floats && steps.every((step, axis) => step === rowMajor[axis]))
    return tensor(shape, data.subarray(offset, offset + size))
  const copy = new (data instanceof Float32Array ? Float32Array : Float64Array)(size)
  for (let at = 0; at < size; at++) {
    let index = offset
    for (let axis = 0; axis < shape.length; axis++)
      index += (Math.floor(at / rowMajor[axis]) % shape[axis]) * steps[axis]
    copy[at] = 'get' in data ? data.get(index) : data[index]
  }
  return tensor(shape, copy)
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
export const rowOf = (source: Tensor, row: number): Floats => {
  const { shape, data } = source
  const { stride, offset = 0 }: View = source
  if (stride)
    return contiguous({ data, shape: shape.slice(1), stride: stride.slice(1), offset: offset + row * stride[0] }).data
  const width = sizeOf(shape.slice(1))
  return data.subarray(row * width, (row + 1) * width)
}

/** Entries `from` up to `to` along the first axis, as a view. */
export const sliceRows = (source: Tensor, from: number, to: number): Tensor => {
  const {
    shape: [rows, ...rest],
    data,
  } = contiguous(source)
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
  rows.forEach((row, position) => data.set(rowOf(source, row), position * width))
  return tensor([rows.length, ...rest], data)
}

/** Joins one or more tensors along the first axis. */
export const concatRows = (parts: readonly Tensor[]): Tensor => {
  const shape = [parts.reduce((rows, part) => rows + part.shape[0], 0), ...parts[0].shape.slice(1)]
  const data = allocateFor(parts, sizeOf(shape))
  let offset = 0
  for (const part of parts.map(contiguous)) {
    data.set(part.data, offset)
    offset += part.data.length
  }
  return tensor(shape, data)
}

/** A matrix as plain arrays. */
export const toRows = (matrix: Tensor): number[][] =>
  Array.from({ length: matrix.shape[0] }, (_, row) => Array.from(rowOf(matrix, row)))
