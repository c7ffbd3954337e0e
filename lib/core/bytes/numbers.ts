import { sizeOf, type Shape } from '../shape.js'
import { fromHalf } from './half.js'

export interface NumberType {
  readonly bytes: number
  /** Whether float32 holds every value exactly. */
  readonly narrow: boolean
  readonly read: (view: DataView, at: number, littleEndian: boolean) => number | bigint
}

const word = new DataView(new ArrayBuffer(4))

/** A bfloat16 is the upper half of a float32. */
const getBfloat16: NumberType['read'] = (view, at, little) => {
  word.setUint32(0, view.getUint16(at, little) << 16)
  return word.getFloat32(0)
}

/** Every element type that the readers take, under its safetensors name. */
export const NUMBER_TYPES: ReadonlyMap<string, NumberType> = new Map<string, NumberType>([
  ['F64', { bytes: 8, narrow: false, read: (view, at, little) => view.getFloat64(at, little) }],
  ['F32', { bytes: 4, narrow: true, read: (view, at, little) => view.getFloat32(at, little) }],
  ['F16', { bytes: 2, narrow: true, read: (view, at, little) => fromHalf(view.getUint16(at, little)) }],
  ['BF16', { bytes: 2, narrow: true, read: getBfloat16 }],
  ['I64', { bytes: 8, narrow: false, read: (view, at, little) => view.getBigInt64(at, little) }],
  ['I32', { bytes: 4, narrow: false, read: (view, at, little) => view.getInt32(at, little) }],
  ['I16', { bytes: 2, narrow: true, read: (view, at, little) => view.getInt16(at, little) }],
  ['I8', { bytes: 1, narrow: true, read: (view, at) => view.getInt8(at) }],
  ['U64', { bytes: 8, narrow: false, read: (view, at, little) => view.getBigUint64(at, little) }],
  ['U32', { bytes: 4, narrow: false, read: (view, at, little) => view.getUint32(at, little) }],
  ['U16', { bytes: 2, narrow: true, read: (view, at, little) => view.getUint16(at, little) }],
  ['U8', { bytes: 1, narrow: true, read: (view, at) => view.getUint8(at) }],
  ['BOOL', { bytes: 1, narrow: true, read: (view, at) => view.getUint8(at) }],
])

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length)

export const startsWith = (bytes: Uint8Array, prefix: readonly number[]): boolean =>
  prefix.every((byte, at) => bytes[at] === byte)

/** A copy of stored numbers, in the narrowest float type that holds them. */
export const decodeNumbers = (
  bytes: Uint8Array,
  { bytes: width, narrow, read }: NumberType,
  littleEndian = true,
): Float32Array | Float64Array => {
  const view = viewOf(bytes)
  const values = new (narrow ? Float32Array : Float64Array)(bytes.length / width)
  for (let at = 0; at < values.length; at++) values[at] = Number(read(view, at * width, littleEndian))
  return values
}

/** The elements of a strided view, in row-major order. The caller has checked that the view lies within `values`. */
export const densify = (
  values: Float32Array | Float64Array,
  shape: Shape,
  strides: readonly number[],
): Float32Array | Float64Array => {
  const dense = new (values instanceof Float32Array ? Float32Array : Float64Array)(sizeOf(shape))
  let written = 0
  const copy = (axis: number, from: number): void => {
    if (axis === shape.length) dense[written++] = values[from]
    else for (let at = 0; at < shape[axis]; at++) copy(axis + 1, from + at * strides[axis])
  }
  if (dense.length > 0) copy(0, 0)
  return dense
}
