import * as v from 'valibot'
import type { Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import { tensor, type Tensor } from '../core/tensor.js'
import { quoted } from '../core/messages.js'
import { checksumOf } from '../core/bytes/checksum.js'
import { LARGEST_HALF, toHalf } from '../core/bytes/half.js'
import { checkedSize, checkLimit, LIMITS } from '../core/limits.js'
import { decodeNumbers, NUMBER_TYPES, viewOf } from '../core/bytes/numbers.js'
import { conform, conformJson, Natural } from '../core/schema.js'

export interface TensorFile {
  readonly tensors: Named<Tensor>
  readonly metadata: Named<string>
}

const BAD = 'BadSafetensors'
const METADATA = '__metadata__'

/** A file whose metadata has this key is checked against it when read, and has it filled in when written. */
export const CHECKSUM = 'met_checksum'

export const LENGTH_BYTES = 8
const OPENING_BRACE = 0x7b

const Entry = v.object({ dtype: v.string(), shape: v.array(Natural), data_offsets: v.strictTuple([Natural, Natural]) })
type Entry = v.InferOutput<typeof Entry>

// `v.record` would drop names such as `constructor`, so maps by name are checked entry by entry.
const Fields = v.custom<Named<unknown>>((value) => typeof value === 'object' && value !== null && !Array.isArray(value))

export const failAsDamaged = (): never =>
  fail(
    'Damaged',
    'it does not match its checksum, so it was damaged or edited after it was saved: copy or make it again',
  )

export const isSafetensors = (bytes: Uint8Array): boolean => bytes[LENGTH_BYTES] === OPENING_BRACE

const byName = ([a]: readonly [string, unknown], [b]: readonly [string, unknown]): number => (a < b ? -1 : 1)

/** Of the contents and not of the bytes, so that another program may lay the same file out in its own way. */
const checksumFor = (
  metadata: Named<string>,
  entries: readonly (readonly [string, Entry])[],
  body: Uint8Array,
): string => {
  const sorted = [...entries].sort(byName)
  const notes = Object.entries({ ...metadata, [CHECKSUM]: '' }).sort(byName)
  const layout = sorted.map(([name, { dtype, shape }]) => [name, dtype, shape])
  return checksumOf(
    [notes, layout],
    sorted.map(([, { data_offsets }]) => body.subarray(...data_offsets)),
  )
}

const tensorAt = (body: Uint8Array, name: string, entry: Entry, adopt: boolean): Tensor => {
  const {
    dtype,
    shape,
    data_offsets: [begin, end],
  } = entry
  const type = NUMBER_TYPES.get(dtype) ?? fail(BAD, `${quoted(name)} has the unsupported type ${quoted(dtype)}`)
  const needed = checkedSize(quoted(name), shape) * type.bytes
  if (end - begin !== needed) fail(BAD, `${quoted(name)} has ${end - begin} bytes, but its shape needs ${needed}`)
  const stored = body.subarray(begin, end)
  if (dtype !== 'F32') return tensor(shape, decodeNumbers(stored, type))
  const { buffer, byteOffset } = adopt && stored.byteOffset % type.bytes === 0 ? stored : new Uint8Array(stored)
  return tensor(shape, new Float32Array(buffer, byteOffset, needed / type.bytes))
}

/** The format has tensors fill the body without gaps or overlaps, so a small file cannot claim much memory. */
const checkCoverage = (entries: Header['entries'], length: number): void => {
  const spans = entries.map(([, entry]) => entry.data_offsets).sort((a, b) => a[0] - b[0] || a[1] - b[1])
  const covered = spans.reduce(
    (reached, [begin, end]) =>
      begin === reached && end >= begin ? end : fail(BAD, 'its tensors overlap or leave gaps'),
    0,
  )
  if (covered > length) fail(BAD, `the file is cut short: its tensors need ${covered} bytes, and ${length} remain`)
  if (covered < length) fail(BAD, `${length - covered} stray bytes follow the last tensor`)
}

/** The bytes of any view or buffer, from any realm. */
const bytesOf = (file: unknown): Uint8Array => {
  if (ArrayBuffer.isView(file)) return new Uint8Array(file.buffer, file.byteOffset, file.byteLength)
  const kind = Object.prototype.toString.call(file).slice('[object '.length, -1)
  if (kind.endsWith('ArrayBuffer')) return new Uint8Array(file as ArrayBuffer)
  const remedy =
    kind === 'Promise' ? 'await it' : 'read a file first, or await the arrayBuffer() of a Response or a Blob'
  return fail('BadOptions', `a Uint8Array or an ArrayBuffer is needed, but ${kind} was given: ${remedy}`, {
    field: 'bytes',
  })
}

interface Header {
  readonly metadata: Named<string>
  readonly entries: readonly (readonly [string, Entry])[]
  readonly bodyStart: number
}

/** Where the header ends, from a file's first nine bytes. */
export const headerEnd = (bytes: Uint8Array): number => {
  if (!isSafetensors(bytes)) fail(BAD, bytes.length === 0 ? 'the file is empty' : 'it is not a safetensors file')
  const headerBytes = Number(viewOf(bytes).getBigUint64(0, true))
  checkLimit('the size of the header', headerBytes, LIMITS.headerBytes)
  return LENGTH_BYTES + headerBytes
}

export const parseHeader = (bytes: Uint8Array): Header => {
  const bodyStart = headerEnd(bytes)
  if (bodyStart > bytes.length) fail(BAD, 'the file is cut short within its header')
  const text = new TextDecoder().decode(bytes.subarray(LENGTH_BYTES, bodyStart))
  const { [METADATA]: notes, ...described } = conformJson(BAD, 'the header', Fields, text)
  const each = <A>(fields: Named<unknown>, what: string, schema: v.GenericSchema<unknown, A>): [string, A][] =>
    Object.entries(fields).map(([name, field]) => [name, conform(BAD, `${what} ${quoted(name)}`, schema, field)])
  const metadata = each(conform(BAD, 'the metadata', Fields, notes ?? {}), 'the metadata', v.string())
  return { metadata: Object.fromEntries(metadata), entries: each(described, 'the entry', Entry), bodyStart }
}

const withinLimits = (header: Header): Header => {
  const elements = header.entries.reduce((total, [name, { shape }]) => total + checkedSize(quoted(name), shape), 0)
  checkLimit('the number of elements', elements, LIMITS.elements)
  return header
}

/** The header, if these first bytes of a file hold all of it. What it claims is held to the limits. */
export const headerIn = (bytes: Uint8Array): Header | undefined =>
  headerEnd(bytes) > bytes.length ? undefined : withinLimits(parseHeader(bytes))

/** All of a file that comes before its body, padded so that the body is aligned. */
export const headerBytesOf = (fields: Named<unknown>): Uint8Array => {
  const text = new TextEncoder().encode(JSON.stringify(fields))
  const bytes = new Uint8Array(LENGTH_BYTES + Math.ceil(text.length / 8) * 8).fill(0x20)
  viewOf(bytes).setBigUint64(0, BigInt(bytes.length - LENGTH_BYTES), true)
  bytes.set(text, LENGTH_BYTES)
  return bytes
}

/**
 * Reads a safetensors file. F64 and integers of 32 bits or more become float64, and other types float32.
 * With `adopt`, float32 tensors are views on the file, which the caller must then leave alone.
 */
export const decodeSafetensors = (
  file: Uint8Array | ArrayBuffer,
  { adopt = false }: { readonly adopt?: boolean } = {},
): TensorFile => {
  const bytes = bytesOf(file)
  const { metadata, entries, bodyStart } = withinLimits(parseHeader(bytes))
  const body = bytes.subarray(bodyStart)
  checkCoverage(entries, body.length)
  if (CHECKSUM in metadata && metadata[CHECKSUM] !== checksumFor(metadata, entries, body)) failAsDamaged()
  const tensors = entries.map(([name, entry]) => [name, tensorAt(body, name, entry, adopt)] as const)
  return { tensors: Object.fromEntries(tensors), metadata }
}

interface Writer {
  readonly dtype: string
  readonly bytes: number
  readonly write: (view: DataView, at: number, value: number) => void
}

const F64: Writer = { dtype: 'F64', bytes: 8, write: (view, at, value) => view.setFloat64(at, value, true) }
const F32: Writer = { dtype: 'F32', bytes: 4, write: (view, at, value) => view.setFloat32(at, value, true) }
const F16: Writer = { dtype: 'F16', bytes: 2, write: (view, at, value) => view.setUint16(at, toHalf(value), true) }

const writerFor = ({ shape, data }: Tensor, half: boolean): Writer => {
  if (!half) return data instanceof Float64Array ? F64 : F32
  return shape.length >= 2 && data.every((value: number) => Math.abs(value) <= LARGEST_HALF) ? F16 : F32
}

/**
 * Writes a safetensors file; equal contents give equal bytes. Each tensor keeps its precision, unless `half` is set:
 * then filters and matrices are stored as F16 where their range allows, and vectors as F32.
 */
export const encodeSafetensors = (
  file: TensorFile,
  { half = false }: { readonly half?: boolean } = {},
): Uint8Array<ArrayBuffer> => {
  let bodyBytes = 0
  const placed = Object.entries(file.tensors)
    .sort(byName)
    .map(([name, value]) => ({ name, ...value, writer: writerFor(value, half) }))
    // Wider types go first, so that every tensor is aligned for readers that map the file.
    .sort((a, b) => b.writer.bytes - a.writer.bytes)
    .map((item) => ({ ...item, begin: bodyBytes, end: (bodyBytes += item.data.length * item.writer.bytes) }))
  const entries = placed.map(({ name, shape, writer: { dtype }, begin, end }): [string, Entry] => [
    name,
    { dtype, shape: [...shape], data_offsets: [begin, end] },
  ])
  const headerWith = (checksum: string): Uint8Array => {
    const notes = Object.entries({ ...file.metadata, ...(CHECKSUM in file.metadata && { [CHECKSUM]: checksum }) })
    return headerBytesOf({ [METADATA]: Object.fromEntries(notes.sort(byName)), ...Object.fromEntries(entries) })
  }
  // Every checksum has one length, so the body can be placed before its own is known.
  const bodyStart = headerWith(checksumOf('', [])).length
  const bytes = new Uint8Array(bodyStart + bodyBytes)
  const view = viewOf(bytes)
  for (const { data, writer, begin } of placed) {
    for (let at = 0; at < data.length; at++) writer.write(view, bodyStart + begin + at * writer.bytes, data[at])
  }
  bytes.set(headerWith(checksumFor(file.metadata, entries, bytes.subarray(bodyStart))))
  return bytes
}
