import { closeSync, openSync, readFileSync, readSync } from 'node:fs'
import { LRUCache } from 'lru-cache'
import pMap from 'p-map'
import type { Catalogue, ImageSet } from '../core/dataset.js'
import { unwrap } from '../core/failure.js'
import type { Preprocessing } from '../core/model.js'
import { preparePicture, type Picture } from '../images/prepare.js'
import { CIFAR_RECORD_BYTES, cifarPicture } from '../formats/cifar.js'
import { unreadable } from './files.js'
import { readPicture } from './picture.js'

/** Where a picture is: a file of its own, or the record at `offset` in one of CIFAR's. Plain data, for workers. */
export interface Source {
  readonly path: string
  readonly offset?: number
}

export const DEFAULT_CACHE_BYTES = 2 ** 29

/** What a typed array, its key and its place in the cache weigh besides the pixels. */
const ENTRY_OVERHEAD = 256

/** Enough calls in flight to keep Node's four decoding threads busy, and few enough to hold as full-size photos. */
const OVERLAPPED_DECODES = 8

/** A source's stored bytes. */
export const sourceBytes = ({ path, offset }: Source): Uint8Array => {
  try {
    if (offset === undefined) return readFileSync(path)
    const [record, file] = [new Uint8Array(CIFAR_RECORD_BYTES), openSync(path, 'r')]
    try {
      if (readSync(file, record, 0, record.length, offset) < record.length) throw new Error('it is cut short')
      return record
    } finally {
      closeSync(file)
    }
  } catch (error) {
    return unwrap(unreadable(path, error))
  }
}

const pictureAt = async (source: Source): Promise<Picture> =>
  source.offset === undefined ? unwrap(await readPicture(source.path)) : cifarPicture(sourceBytes(source))

/** One batch [items, size, size, channels]. Of several failures it reports the first item's, whatever the timing. */
const gather = async <A>(
  items: readonly A[],
  { size, mean }: Preprocessing,
  prepare: (item: A) => Uint8Array | Promise<Uint8Array>,
): Promise<Uint8Array> => {
  const each = size * size * mean.length
  const batch = new Uint8Array(items.length * each)
  let failed: { readonly at: number; readonly error: unknown } | undefined
  const place = async (item: A, at: number): Promise<void> => {
    try {
      if (failed === undefined) batch.set(await prepare(item), at * each)
    } catch (error) {
      if (failed === undefined || at < failed.at) failed = { at, error }
    }
  }
  await pMap(items, place, { concurrency: OVERLAPPED_DECODES })
  if (failed !== undefined) throw failed.error
  return batch
}

/** The prepared bytes of some sources, with no cache. */
export const readPixels = (sources: readonly Source[], preprocessing: Preprocessing): Promise<Uint8Array> =>
  gather(sources, preprocessing, async (source) => preparePicture(await pictureAt(source), preprocessing))

/** The sources ride on `pixels` itself, so a set whose `pixels` a caller has replaced is never read around it. */
type FilePixels = ImageSet['pixels'] & { readonly sources?: readonly Source[] }

/** Where each picture is, for a set that `imageSetOf` made. */
export const sourcesOf = (set: ImageSet): readonly Source[] | undefined => (set.pixels as FilePixels).sources

/** Pictures that are decoded on demand. The most recently used stay prepared, up to `cacheBytes`. */
export const imageSetOf = (
  catalogue: Catalogue,
  sources: readonly Source[],
  cacheBytes: number = DEFAULT_CACHE_BYTES,
): ImageSet => {
  const cache = new LRUCache<string, Uint8Array>({
    maxSize: Math.max(cacheBytes, 1),
    sizeCalculation: ({ length }) => length + ENTRY_OVERHEAD,
  })
  const pixels: ImageSet['pixels'] = (items, preprocessing) =>
    gather(items, preprocessing, async (item) => {
      const key = `${item} ${JSON.stringify(preprocessing)}`
      const prepared = cache.get(key) ?? preparePicture(await pictureAt(sources[item]), preprocessing)
      cache.set(key, prepared)
      return prepared
    })
  return { kind: 'images', ...catalogue, pixels: Object.assign(pixels, { sources }) }
}
