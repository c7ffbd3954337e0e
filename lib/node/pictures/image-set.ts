import { LRUCache } from 'lru-cache'
import pMap from 'p-map'
import type { Catalogue, ImageSet } from '../../core/dataset.js'
import type { Preprocessing } from '../../core/model.js'
import { preparePicture } from '../../vision/pictures/prepare.js'
import { refuseBadPictures } from './bad-pictures.js'
import { OVERLAPPED_DECODES, pictureAt, type Source } from './sources.js'

const DEFAULT_CACHE_BYTES = 2 ** 29

/** What a typed array, its key and its place in the cache weigh besides the pixels. */
const ENTRY_OVERHEAD = 256

/** One batch [items, size, size, channels]. Of several failures it reports the first item's, whatever the timing. */
const gather = async <A>(
  items: readonly A[],
  { size, mean }: Preprocessing,
  prepare: (item: A, at: number) => Uint8Array | Promise<Uint8Array>,
): Promise<Uint8Array> => {
  const each = size * size * mean.length
  const batch = new Uint8Array(items.length * each)
  let failed: { readonly at: number; readonly error: unknown } | undefined
  const place = async (item: A, at: number): Promise<void> => {
    try {
      if (failed === undefined) batch.set(await prepare(item, at), at * each)
    } catch (error) {
      if (failed === undefined || at < failed.at) failed = { at, error }
    }
  }
  await pMap(items, place, { concurrency: OVERLAPPED_DECODES })
  if (failed !== undefined) throw failed.error
  return batch
}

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
      const prepared = cache.get(key) ?? preparePicture(await pictureAt(sources[item], preprocessing), preprocessing)
      cache.set(key, prepared)
      return prepared
    }).catch((error: unknown) => refuseBadPictures(sources, error))
  return { kind: 'images', ...catalogue, pixels: Object.assign(pixels, { sources }) }
}
