/** The length of each axis. A scalar's shape is `[]`. */
export type Shape = readonly number[]

// Every operation on a tensor calls some of these, and on small ones a callback or a spread costs more than the arithmetic.

export const sizeOf = (shape: Shape): number => {
  let size = 1
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis]
  return size
}

export const sameShape = (a: Shape, b: Shape): boolean => {
  if (a.length !== b.length) return false
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false
  return true
}

/** Shapes are checked where input arrives, so a mismatch past that point is a bug, and throws. */
export const mismatch = (operation: string, ...shapes: readonly Shape[]): never => {
  throw new RangeError(`${operation} cannot take ${shapes.map((shape) => `[${shape.join(', ')}]`).join(' and ')}`)
}

/** An axis as a position from the front; −1 is the last. */
export const axisOf = (shape: Shape, axis: number): number =>
  axis >= -shape.length && axis < shape.length ? (axis + shape.length) % shape.length : mismatch(`axis ${axis}`, shape)

/** The row-major step of each axis, in elements. */
export const stridesOf = (shape: Shape): number[] => shape.map((_, axis) => sizeOf(shape.slice(axis + 1)))

/** The length of the axis that stands `back` from the end, or 1 if there is none. */
export const lengthFromEnd = (shape: Shape, back: number): number =>
  back > shape.length ? 1 : shape[shape.length - back]

/** NumPy's rule: align the last axes, and stretch those of length 1. */
export const broadcastShape = (a: Shape, b: Shape): Shape => {
  const shape: number[] = []
  for (let back = Math.max(a.length, b.length); back > 0; back--) {
    const m = lengthFromEnd(a, back)
    const n = lengthFromEnd(b, back)
    shape.push(m === n || n === 1 ? m : m === 1 ? n : mismatch('broadcasting', a, b))
  }
  return shape
}

/** The steps that read `shape` as if it were stretched to `target`: 0 along each stretched axis. */
export const broadcastStrides = (shape: Shape, target: Shape): number[] => {
  const strides = stridesOf(shape)
  const missing = target.length - shape.length
  return target.map((_, axis) => ((shape[axis - missing] ?? 1) === 1 ? 0 : strides[axis - missing]))
}

/** Any reduction seen as [outer, length, inner] → [outer, inner], with the shape of its result. */
export interface Reduction {
  readonly outer: number
  readonly length: number
  readonly inner: number
  readonly shape: Shape
}

export const reductionOf = (shape: Shape, axis: number, keep = false): Reduction => {
  const at = axisOf(shape, axis)
  const reduction = { outer: 1, length: shape[at], inner: 1, shape: [] as number[] }
  for (let other = 0; other < shape.length; other++) {
    if (other < at) reduction.outer *= shape[other]
    if (other > at) reduction.inner *= shape[other]
    if (other !== at || keep) reduction.shape.push(other === at ? 1 : shape[other])
  }
  return reduction
}

export const reshaped = (from: Shape, to: Shape): Shape =>
  sizeOf(from) === sizeOf(to) ? to : mismatch('reshape', from, to)

export const concatShape = (shapes: readonly Shape[]): Shape =>
  shapes.every((shape) => sameShape(shape.slice(1), shapes[0].slice(1)))
    ? [shapes.reduce((rows, shape) => rows + shape[0], 0), ...shapes[0].slice(1)]
    : mismatch('concat', ...shapes)

/** Throws unless every index names one of `rows` rows. */
export const checkIndices = (indices: readonly number[], rows: number): void => {
  const stray = indices.findIndex((index) => !(Number.isInteger(index) && index >= 0 && index < rows))
  if (stray >= 0) throw new RangeError(`row ${indices[stray]} is not among ${rows} rows`)
}

/** Which factors of a matrix product have their last two axes swapped first. */
export interface Transposes {
  readonly transposeA?: boolean
  readonly transposeB?: boolean
}

/** A matrix product as `batches` products of [m, k] by [k, n]. If `shared`, one right factor serves them all. */
export interface Product {
  readonly batches: number
  readonly m: number
  readonly k: number
  readonly n: number
  readonly shared: boolean
  readonly shape: Shape
}

export const productOf = (a: Shape, b: Shape, { transposeA, transposeB }: Transposes = {}): Product => {
  const [m, k] = transposeA ? a.slice(-2).reverse() : a.slice(-2)
  const [depth, n] = transposeB ? b.slice(-2).reverse() : b.slice(-2)
  const [leading, shared] = [a.slice(0, -2), b.length === 2]
  const fits = a.length >= 2 && b.length >= 2 && k === depth && (shared || sameShape(leading, b.slice(0, -2)))
  return fits ? { batches: sizeOf(leading), m, k, n, shared, shape: [...leading, m, n] } : mismatch('matmul', a, b)
}

export const distancesShape = (a: Shape, b: Shape): Shape =>
  a.length === 2 && b.length === 2 && a[1] === b[1] ? [a[0], b[0]] : mismatch('squaredDistances', a, b)

/** How a square filter moves over a map. */
export interface Window {
  readonly stride: number
  readonly padding: number
}

/** Every size of a convolution of maps [images, height, width, inputs] with filters [outputs, inputs, side, side]. */
export interface Convolution extends Window {
  readonly images: number
  readonly height: number
  readonly width: number
  readonly inputs: number
  readonly outputs: number
  readonly side: number
  readonly outHeight: number
  readonly outWidth: number
  readonly shape: Shape
}

export const convolutionOf = (maps: Shape, filters: Shape, { stride, padding }: Window): Convolution => {
  const [images, height, width, inputs] = maps
  const [outputs, , side] = filters
  const [outHeight, outWidth] = [height, width].map((length) => Math.floor((length + 2 * padding - side) / stride) + 1)
  const shape = [images, outHeight, outWidth, outputs]
  return maps.length === 4 && sameShape(filters, [outputs, inputs, side, side]) && outHeight > 0 && outWidth > 0
    ? { images, height, width, inputs, outputs, side, stride, padding, outHeight, outWidth, shape }
    : mismatch('convolve', maps, filters)
}

/** Maps after 2 × 2 pooling; an odd last row or column is dropped. */
export const pooledShape = (maps: Shape): Shape =>
  maps.length === 4 && maps[1] >= 2 && maps[2] >= 2
    ? [maps[0], maps[1] >> 1, maps[2] >> 1, maps[3]]
    : mismatch('maxPool', maps)
