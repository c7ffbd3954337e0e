import { LRUCache } from 'lru-cache'
import { pMapIterable } from 'p-map'
import type { Catalogue, ImageSet } from '../../core/dataset.js'

import { preparePicture } from '../../vision/pictures/prepare.js'
import { refuseBadPictures } from './bad-pictures.js'
import { OVERLAPPED_DECODES, pictureAt, type Source } from './sources.js'

const DEFAULT_CACHE_BYTES = 2 ** 29

/** What a typed array, its key and its place in the cache weigh besides the pixels. */
const ENTRY_OVERHEAD = 256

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
  const gather: ImageSet['pixels'] = async (items, preprocessing) => {
    const prepare = async (item: number): Promise<Uint8Array> => {
      const key = `${item} ${JSON.stringify(preprocessing)}`
      const prepared = cache.get(key) ?? preparePicture(await pictureAt(sources[item], preprocessing), preprocessing)
      cache.set(key, prepared)
      return prepared
    }
    const each = preprocessing.size ** 2 * preprocessing.mean.length
    const batch = new Uint8Array(items.length * each)
    let at = 0
    // In order, so that of several failures the first item's is reported.
    for await (const prepared of pMapIterable(items, prepare, {
      concurrency: OVERLAPPED_DECODES,
      backpressure: Infinity,
    }))
      batch.set(prepared, each * at++)
    return batch
  }
  const pixels: ImageSet['pixels'] = (...request) =>
    gather(...request).catch((error: unknown) => refuseBadPictures(sources, error))
  return { kind: 'images', ...catalogue, pixels: Object.assign(pixels, { sources }) }
}
