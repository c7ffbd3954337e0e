import * as v from 'valibot'
import type { Named } from '../core/collections.js'
import { attempt, fail, type Outcome } from '../core/failure.js'
import { tensor, type Tensor } from '../core/tensor.js'
import { quoted } from '../core/messages.js'
import { LARGEST_HALF, toHalf } from './half.js'
import { checkedSize, checkLimit, LIMITS } from '../core/limits.js'
import { decodeNumbers, NUMBER_TYPES, viewOf } from './numbers.js'
import { conform, conformJson, Natural } from '../core/schema.js'

export interface TensorFile {
  readonly tensors: Named<Tensor>
  readonly metadata: Named<string>
}

const BAD = 'BadSafetensors'
const METADATA = '__metadata__'
const LENGTH_BYTES = 8
const OPENING_BRACE = 0x7b

const Entry = v.object({ dtype: v.string(), shape: v.array(Natural), data_offsets: v.strictTuple([Natural, Natural]) })
type Entry = v.InferOutput<typeof Entry>

// `v.record` would drop names such as `constructor`, so maps by name are checked entry by entry.
const Fields = v.custom<Named<unknown>>((value) => typeof value === 'object' && value !== null && !Array.isArray(value))

export const isSafetensors = (bytes: Uint8Array): boolean => bytes[LENGTH_BYTES] === OPENING_BRACE

const tensorAt = (body: Uint8Array, name: string, { dtype, shape, data_offsets: [begin, end] }: Entry): Tensor => {
  const type = NUMBER_TYPES.get(dtype) ?? fail(BAD, `${quoted(name)} has the unsupported type ${quoted(dtype)}`)
  const needed = checkedSize(quoted(name), shape) * type.bytes
  if (end - begin !== needed) fail(BAD, `${quoted(name)} has ${end - begin} bytes, but its shape needs ${needed}`)
  return tensor(shape, decodeNumbers(body.subarray(begin, end), type))
}

/** The format has tensors fill the body without gaps or overlaps, so a small file cannot claim much memory. */
const checkCoverage = (entries: readonly Entry[], length: number): void => {
  const spans = entries.map((entry) => entry.data_offsets).sort((a, b) => a[0] - b[0] || a[1] - b[1])
  const covered = spans.reduce(
    (reached, [begin, end]) =>
      begin === reached && end >= begin ? end : fail(BAD, 'its tensors overlap or leave gaps'),
    0,
  )
  if (covered > length) fail(BAD, `the file is cut short: its tensors need ${covered} bytes, and ${length} remain`)
  if (covered < length) fail(BAD, `${length - covered} stray bytes follow the last tensor`)
}

/** Reads a safetensors file. F64 and integers of 32 bits or more become float64, and other types float32. */
export const decodeSafetensors = (file: Uint8Array | ArrayBuffer): Outcome<TensorFile> =>
  attempt(() => {
    const bytes = file instanceof ArrayBuffer ? new Uint8Array(file) : file
    if (!isSafetensors(bytes)) fail(BAD, bytes.length === 0 ? 'the file is empty' : 'it is not a safetensors file')
    const headerBytes = Number(viewOf(bytes).getBigUint64(0, true))
    checkLimit('the size of the header', headerBytes, LIMITS.headerBytes)
    const bodyStart = LENGTH_BYTES + headerBytes
    if (bodyStart > bytes.length) fail(BAD, 'the file is cut short within its header')
    const text = new TextDecoder().decode(bytes.subarray(LENGTH_BYTES, bodyStart))
    const { [METADATA]: notes, ...described } = conformJson(BAD, 'the header', Fields, text)
    const metadata = Object.entries(conform(BAD, 'the metadata', Fields, notes ?? {})).map(
      ([name, note]) => [name, conform(BAD, `the metadata ${quoted(name)}`, v.string(), note)] as const,
    )
    const names = Object.keys(described)
    const entries = names.map((name) => conform(BAD, `the entry ${quoted(name)}`, Entry, described[name]))
    const body = bytes.subarray(bodyStart)
    checkCoverage(entries, body.length)
    const elements = entries.reduce((total, { shape }, at) => total + checkedSize(quoted(names[at]), shape), 0)
    checkLimit('the number of elements', elements, LIMITS.elements)
    const tensors = names.map((name, at) => [name, tensorAt(body, name, entries[at])] as const)
    return { tensors: Object.fromEntries(tensors), metadata: Object.fromEntries(metadata) }
  })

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

const byName = ([a]: readonly [string, unknown], [b]: readonly [string, unknown]): number => (a < b ? -1 : 1)

/**
 * Writes a safetensors file; equal contents give equal bytes. Each tensor keeps its precision, unless `half` is set:
 * then filters and matrices are stored as F16 where their range allows, and vectors as F32.
 */
export const encodeSafetensors = (file: TensorFile, { half = false }: { readonly half?: boolean } = {}): Uint8Array => {
  let bodyBytes = 0
  const placed = Object.entries(file.tensors)
    .sort(byName)
    .map(([name, value]) => ({ name, ...value, writer: writerFor(value, half) }))
    // Wider types go first, so that every tensor is aligned for readers that map the file.
    .sort((a, b) => b.writer.bytes - a.writer.bytes)
    .map((item) => ({ ...item, offsets: [bodyBytes, (bodyBytes += item.data.length * item.writer.bytes)] }))
  const header = new TextEncoder().encode(
    JSON.stringify({
      [METADATA]: Object.fromEntries(Object.entries(file.metadata).sort(byName)),
      ...Object.fromEntries(
        placed.map(({ name, shape, writer, offsets }) => [name, { dtype: writer.dtype, shape, data_offsets: offsets }]),
      ),
    }),
  )
  const bodyStart = LENGTH_BYTES + Math.ceil(header.length / 8) * 8
  const bytes = new Uint8Array(bodyStart + bodyBytes).fill(0x20, LENGTH_BYTES, bodyStart)
  const view = viewOf(bytes)
  view.setBigUint64(0, BigInt(bodyStart - LENGTH_BYTES), true)
  bytes.set(header, LENGTH_BYTES)
  for (const { data, writer, offsets } of placed) {
    for (let at = 0; at < data.length; at++) writer.write(view, bodyStart + offsets[0] + at * writer.bytes, data[at])
  }
  return bytes
}
