// A SigLIP file holds a tower for pictures and a larger one for text. Only the first is ever read or fetched.
import { isTowerWeight } from './pretrained.js'
import { headerBytesOf, headerEnd, LENGTH_BYTES, parseHeader } from './safetensors.js'

/** A safetensors file of the tower alone is `header` and then the whole file's bytes from `begin` up to `end`. */
export interface Tower {
  readonly header: Uint8Array
  readonly begin: number
  readonly end: number
}

export const joined = async (parts: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<Uint8Array> => {
  const all: BlobPart[] = []
  for await (const part of parts) all.push(part as BlobPart)
  return new Uint8Array(await new Blob(all).arrayBuffer())
}

/** The tower of a tower is itself, so that it has one hash, whether it comes from the hub, a cache or a folder. */
export const towerOf = async (read: (begin: number, end: number) => AsyncIterable<Uint8Array>): Promise<Tower> => {
  const length = headerEnd(await joined(read(0, LENGTH_BYTES + 1)))
  const { entries, bodyStart } = parseHeader(await joined(read(0, length)))
  const spans = entries.filter(([name]) => isTowerWeight(name)).map(([, { data_offsets }]) => data_offsets)
  const [begin, end] = [Math.min(...spans.map(([at]) => at)), Math.max(0, ...spans.map(([, at]) => at))]
  const within = entries
    .filter(([, { data_offsets: span }]) => span[0] >= begin && span[1] <= end)
    .map(([name, { dtype, shape, data_offsets: span }]) => [
      name,
      { dtype, shape, data_offsets: span.map((at) => at - begin) },
    ])
  return {
    header: headerBytesOf(Object.fromEntries(within)),
    begin: bodyStart + Math.min(begin, end),
    end: bodyStart + end,
  }
}
