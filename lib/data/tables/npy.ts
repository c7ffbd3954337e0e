import { fail } from '../../core/failure.js'
import { sizeOf, stridesOf, type Shape } from '../../core/shape.js'
import { tensor, type Tensor } from '../../core/tensor.js'
import { quoted } from '../../core/messages.js'
import { checkedSize, checkLimit, LIMITS } from '../../core/limits.js'
import { decodeNumbers, densify, NUMBER_TYPES, startsWith, viewOf, type NumberType } from '../../core/bytes/numbers.js'
import { NUMPY_NAMES, pickledArray, type NpyArray } from '../../core/bytes/numpy-pickle.js'
import { unpickle } from '../../core/bytes/pickle.js'

const MAGIC = [0x93, ...new TextEncoder().encode('NUMPY')]
const LARGEST_HEADER = 10_000

export const isNpy = (bytes: Uint8Array): boolean => startsWith(bytes, MAGIC)

export type { NpyArray }

/** Reads the header of a `.npy` file, of any version of the format, if it has at most `limit` elements. */
export const parseNpy = (bytes: Uint8Array, limit?: number): NpyArray => {
  if (!isNpy(bytes) || bytes.length < 12) fail('BadData', 'it is not a NumPy array')
  const view = viewOf(bytes)
  const [start, length] = bytes[6] === 1 ? [10, view.getUint16(8, true)] : [12, view.getUint32(8, true)]
  checkLimit('the size of the header', length, LARGEST_HEADER)
  const header = new TextDecoder().decode(bytes.subarray(start, start + length))
  if (/'descr': *\[/.test(header)) fail('BadData', 'it is a structured array: save the numbers as a plain one')
  const field = (pattern: RegExp): string[] =>
    header.match(pattern)?.slice(1) ?? fail('BadData', 'its header is damaged')
  const [order, kind, width] = field(/'descr': *'([<>|=]?)([a-zA-Z])(\d{0,9})[^']*'/)
  const [fortran] = field(/'fortran_order': *(True|False)/)
  const shape = (field(/'shape': *\(([\dL, ]*)\)/)[0].match(/\d+/g) ?? []).map(Number)
  checkedSize('the array', shape, limit)
  const body = bytes.subarray(start + length)
  return { shape, kind, width: Number(width), littleEndian: order !== '>', fortran: fortran === 'True', body }
}

export const elementBytes = ({ shape, body }: NpyArray, each: number): Uint8Array => {
  const needed = sizeOf(shape) * each
  if (body.length < needed)
    fail('BadData', `it is cut short: its shape needs ${needed} bytes, and ${body.length} remain`)
  return body.subarray(0, needed)
}

const numberTypeOf = ({ kind, width }: NpyArray): NumberType => {
  const type = NUMBER_TYPES.get(kind === 'b' ? 'BOOL' : 'fiu'.includes(kind) ? `${kind.toUpperCase()}${width * 8}` : '')
  if (type !== undefined) return type
  const why = kind === 'f' ? 'long doubles, which differ between machines' : `the type ${kind}${width || ''}`
  return fail('BadData', `it holds ${why}: convert it with astype('float32')`)
}

/** An array of any real number type, byte order and axis order. */
export const npyNumbers = (array: NpyArray): Tensor => {
  const { shape, littleEndian, fortran } = array
  const type = numberTypeOf(array)
  const values = decodeNumbers(elementBytes(array, type.bytes), type, littleEndian)
  return tensor(shape, fortran ? densify(values, shape, stridesOf([...shape].reverse()).reverse()) : values)
}

const utf32 = (bytes: Uint8Array, littleEndian: boolean): string => {
  const view = viewOf(bytes)
  let text = ''
  for (let at = 0; at < bytes.length; at += 4) {
    const point = view.getUint32(at, littleEndian)
    if (point === 0) break
    text += point <= 0x10ffff ? String.fromCodePoint(point) : fail('BadData', 'its text is damaged')
  }
  return text
}

const utf8 = (bytes: Uint8Array): string => {
  const text = new TextDecoder().decode(bytes.includes(0) ? bytes.subarray(0, bytes.indexOf(0)) : bytes)
  return text.includes('\ufffd') ? fail('BadData', `${quoted(text)} is not UTF-8`) : text
}

const wholeOrText = (value: unknown, at: number): string => {
  if (typeof value === 'string' || typeof value === 'bigint') return String(value)
  const fault = `item ${at} is ${typeof value === 'number' ? `${value}, which is ` : ''}neither text nor a whole number`
  return Number.isInteger(value) ? String(BigInt(value as number)) : fail('BadData', fault)
}

/** An unpickled string, bytes or whole number as text, whether it is Python's or NumPy's. */
export const pickledText = (value: unknown, at = 0): string => {
  const scalar = pickledArray(value)
  if (scalar?.shape.length === 0 && scalar.kind !== 'O') return npyTexts(scalar)[0]
  return value instanceof Uint8Array ? utf8(value) : wholeOrText(value, at)
}

/** NumPy pickles an array of Python objects, which is how pandas gives text. */
const objectsOf = ({ shape, body, items }: NpyArray): readonly unknown[] => {
  const options = { names: NUMPY_NAMES, remedy: 'convert it with astype(str)', limit: LIMITS.textBytes }
  const objects = items ?? pickledArray(unpickle(body, options).value)?.items
  return objects?.length === sizeOf(shape) ? objects : fail('BadData', 'its list of Python objects is damaged')
}

/** The elements as text, in stored order: strings as they are, and whole numbers of any type in decimal. */
export const npyTexts = (array: NpyArray): string[] => {
  const { shape, kind, width, littleEndian } = array
  if (kind === 'O') return objectsOf(array).map(pickledText)
  const type = kind === 'U' || kind === 'S' ? undefined : numberTypeOf(array)
  const each = (kind === 'U' ? 4 * width : width) || fail('BadData', 'its elements are empty')
  const bytes = elementBytes(array, each)
  const view = viewOf(bytes)
  return Array.from({ length: sizeOf(shape) }, (_, at) => {
    if (type !== undefined) return wholeOrText(type.read(view, at * each, littleEndian), at)
    const element = bytes.subarray(at * each, (at + 1) * each)
    return kind === 'U' ? utf32(element, littleEndian) : utf8(element)
  })
}

/** A version 1.0 file whose body `fill` writes. */
const npyFile = (descr: string, shape: Shape, each: number, fill: (body: DataView) => void): Uint8Array => {
  const fields = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape.map((n) => `${n},`).join(' ')}), }`
  const start = Math.ceil((10 + fields.length + 1) / 64) * 64
  const bytes = new Uint8Array(start + sizeOf(shape) * each)
  bytes.set([...MAGIC, 1, 0])
  viewOf(bytes).setUint16(8, start - 10, true)
  bytes.set(new TextEncoder().encode(`${fields.padEnd(start - 11)}\n`), 10)
  fill(viewOf(bytes.subarray(start)))
  return bytes
}

export const encodeNpyNumbers = ({ shape, data }: Tensor): Uint8Array =>
  data instanceof Float64Array
    ? npyFile('<f8', shape, 8, (body) => data.forEach((x, at) => body.setFloat64(8 * at, x, true)))
    : npyFile('<f4', shape, 4, (body) => data.forEach((x, at) => body.setFloat32(4 * at, x, true)))

export const encodeNpyTexts = (texts: readonly string[], shape: Shape = [texts.length]): Uint8Array => {
  const width = texts.reduce((widest, text) => Math.max(widest, [...text].length), 1)
  return npyFile(`<U${width}`, shape, 4 * width, (body) =>
    texts.forEach((text, row) =>
      [...text].forEach((letter, at) => body.setUint32(4 * (row * width + at), letter.codePointAt(0) ?? 0, true)),
    ),
  )
}
