import { range } from '../core/collections.js'
import { fail } from '../core/failure.js'
import type { View } from '../core/tensor.js'
import type { Flaw } from '../vision/pictures/flaws.js'
import type { Picture } from '../vision/pictures/prepare.js'

/** A tensor of ONNX Runtime or transformers.js. Their types allow any elements, but only numbers are taken. */
export interface OnnxTensor {
  readonly dims: readonly number[]
  readonly data: ArrayLike<unknown>
}

/** One feature vector: an array, a typed array, or a view or tensor of shape [d] or [1, d]. */
export type Vector = ArrayLike<number> | View | OnnxTensor

/** What a classifier reads unless it is given a backbone of its own. An `ImageData` is a `Pixels`. */
export type Input = Vector | Pixels | BrowserPicture

/**
 * A canvas, an `ImageBitmap`, an image or video element, a `VideoFrame`, or a `Blob` that holds a picture's file.
 * They are told by their shapes, so that a program for Node needs none of the DOM's types.
 */
export type BrowserPicture =
  | ({ readonly width: number; readonly height: number } & (
      { readonly getContext: unknown } | { readonly close: unknown } | { readonly currentSrc: string }
    ))
  | { readonly displayWidth: number; readonly displayHeight: number }
  | { readonly type: string; readonly arrayBuffer: () => Promise<ArrayBuffer> }

/** An example with an id of your own, from `withId`. */
export class Identified<I> {
  constructor(
    readonly id: string,
    readonly input: I,
  ) {}
}

/** Names an example, as in `{ cat: [withId('tom', [1, 0.1])] }`. Without this its id is made from its features. */
export const withId = <I>(id: string, input: I): Identified<I> => new Identified(id, input)

/** A decoded picture, row by row. Without `channels` it is RGBA. */
export interface Pixels extends Omit<Picture, 'channels'> {
  readonly channels?: Picture['channels']
}

/** Several inputs, or a view or tensor [items, width] whose rows are their features. */
export type Batch<I = Vector> = readonly I[] | View | OnnxTensor

/** Squared distances between larger features would overflow float32. */
export const LARGEST_FEATURE = 1e15

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null

const viewOf = (value: unknown): View | undefined => {
  if (!isObject(value) || !('data' in value) || !isObject(value.data)) return undefined
  if ('shape' in value && Array.isArray(value.shape)) return value as View
  return 'dims' in value && Array.isArray(value.dims) ? ({ data: value.data, shape: value.dims } as View) : undefined
}

export const isPixels = (value: unknown): value is Pixels =>
  isObject(value) && 'width' in value && 'height' in value && 'data' in value

/** `ImageBitmap`, `Promise`, `Object` and so on. */
export const kindOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1)

export const describe = (value: unknown): string => {
  const view = viewOf(value)
  if (view) return `a view of shape [${view.shape.join(', ')}]`
  if (!isObject(value) && typeof value !== 'string' && typeof value !== 'function') return String(value)
  const kind = isObject(value) && kindOf(value) !== 'Object' ? kindOf(value) : typeof value
  return `${/^([aeio]|html)/i.test(kind) ? 'an' : 'a'} ${kind}`
}

const elementsOf = (input: unknown): ArrayLike<unknown> | undefined => {
  if (Array.isArray(input) || (ArrayBuffer.isView(input) && 'length' in input)) return input as ArrayLike<unknown>
  const view = viewOf(input)
  // Other libraries give one input's features as a batch of one.
  const axis = view?.shape.length === 2 && view.shape[0] === 1 ? 1 : 0
  if (view?.shape.length !== axis + 1) return undefined
  const { data, shape, stride, offset = 0 } = view
  const indices = range(shape[axis]).map((at) => offset + at * (stride?.[axis] ?? 1))
  return indices.map((index) => ('get' in data ? data.get(index) : data[index]))
}

/** A float32 copy of one vector, checked. */
export const readVector = (input: unknown, field: string, expected?: number): Float32Array => {
  const elements = elementsOf(input)
  if (elements === undefined) {
    const message = `${field} is ${describe(input)}, not a vector of ${expected === undefined ? '' : `${expected} `}numbers`
    return fail('BadVector', message, { field, expected, found: 0 })
  }
  const found = elements.length
  if (found === 0 || found !== (expected ?? found)) {
    const message = `${field} has ${found} numbers, but ${expected ?? 'at least 1'} ${expected ? 'are' : 'is'} needed`
    return fail(found === 0 ? 'BadVector' : 'WrongWidth', message, { field, expected, found })
  }
  const copy = new Float32Array(found)
  for (let at = 0; at < found; at++) {
    const value = elements[at]
    if (typeof value !== 'number' || !(Math.abs(value) <= LARGEST_FEATURE)) {
      const wanted = Number.isFinite(value) ? `a number within ±${LARGEST_FEATURE.toExponential()}` : 'a finite number'
      const message = `${field} has ${describe(value)} at position ${at}, where ${wanted} is needed`
      return fail('BadVector', message, { field, expected: expected ?? found, found })
    }
    copy[at] = value
  }
  return copy
}

/** A picture, checked but not copied. */
export const readPixels = ({ width, height, channels = 4, data }: Pixels, field: string): Picture => {
  const refuse = (fault: string, sizes = {}): never => fail('BadPicture', `${field} ${fault}`, { field, ...sizes })
  const size = `${width} × ${height} pixels of ${channels} channels`
  if (![width, height].every((side) => Number.isInteger(side) && side > 0) || ![1, 2, 3, 4].includes(channels))
    refuse(`has ${size}, which is no picture`)
  if (!ArrayBuffer.isView(data) || data.BYTES_PER_ELEMENT !== 1)
    refuse('must hold its pixels as bytes, in a Uint8Array or Uint8ClampedArray')
  const [expected, found] = [width * height * channels, data.length]
  if (found !== expected) refuse(`has ${found} bytes, but ${size} need ${expected}`, { expected, found })
  return { width, height, channels, data }
}

/** One of a caller's inputs, with the name that a message gives it. */
export interface Item {
  readonly input: unknown
  readonly field: string
  /** The rows of a matrix are features already, so they pass by any backbone. */
  readonly isFeatures?: boolean
  readonly id?: string
  /** For features that were made from a picture elsewhere. */
  readonly flaw?: Flaw
}

/** Whether a value is several inputs, and not inputs by label, which may come as an array of pairs. */
export const isBatch = (value: unknown): value is Batch<unknown> =>
  Array.isArray(value)
    ? !(Array.isArray(value[0]) && typeof value[0][0] === 'string' && isObject(value[0][1]))
    : viewOf(value) !== undefined

const itemOf = (input: unknown, field: string): Item =>
  input instanceof Identified ? { input: input.input, id: input.id, field } : { input, field }

export const itemsOf = (batch: unknown, field: string): Item[] => {
  if (Array.isArray(batch)) return Array.from(batch, (input: unknown, at) => itemOf(input, `${field}[${at}]`))
  const view = viewOf(batch)
  if (view?.shape.length !== 2)
    return fail('BadBatch', `${field} is ${describe(batch)}, not an array of inputs or a view with two axes`, { field })
  const { data, shape, stride = [shape[1], 1], offset = 0 } = view
  return range(shape[0]).map((row) => ({
    input: { data, shape: [shape[1]], stride: [stride[1]], offset: offset + row * stride[0] },
    field: `${field}[${row}]`,
    isFeatures: true,
  }))
}
