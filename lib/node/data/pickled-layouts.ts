import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Part } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { within } from '../../core/messages.js'
import { PARTS } from '../../data/make-split.js'
import {
  decodeCache,
  decodeCifarBatch,
  decodeCifarNames,
  decodeStack,
  decodeTieredLabels,
  storedStack,
  type Classes,
  type Stack,
} from '../../data/layouts/pickled-sets.js'
import { storedBytes } from '../../data/layouts/raw-picture.js'
import { partOfFolder } from '../../data/layouts/split-folders.js'
import { readAs } from '../files.js'
import { statOf } from './folders.js'
import { splitOf, type Item, type Layout, type Listing } from './layout.js'
import { bytesAt } from '../pictures/sources.js'

const BAD = 'BadLayout'

/** One file's pictures, which are in memory or else in the file from `offset` on. */
type StoredPictures = Stack & Classes & { readonly pixels?: Uint8Array; readonly offset?: number }

const listingOf = async (
  root: string,
  files: readonly string[],
  read: (path: string, part: Part) => Promise<StoredPictures>,
): Promise<Listing | undefined> => {
  const items: Item[] = []
  const groups = new Map<string, string>()
  for (const [part, file] of PARTS.flatMap((part) =>
    files.filter((file) => partOfFolder(file) === part).map((file) => [part, file] as const),
  )) {
    const path = join(root, file)
    const { count, raw, labels, pixels, offset = 0, ...batch } = await read(path, part)
    if (labels.length !== count) fail(BAD, `${path} has ${count} pictures, but ${labels.length} labels`)
    const each = storedBytes(raw)
    labels.forEach((label, at) => {
      if (label === undefined) return
      const place = pixels ? { bytes: pixels.subarray(at * each, (at + 1) * each) } : { offset: offset + at * each }
      items.push({ path, ...place, raw, name: `${path}[${at}]`, label, part })
      if (batch.groups?.[at]) groups.set(label, batch.groups[at])
    })
  }
  if (items.length === 0) return undefined
  return { items, split: splitOf(items, groups), ...(groups.size > 0 && { groups }) }
}

/** `cifar-100-python`. Its `train` and `test` divide pictures and not classes, so they are read together. */
export const cifarPickles: Layout = async (root, { files }) => {
  const batches = ['train', 'test'].filter((file) => files.includes(file))
  if (batches.length === 0 || !files.includes('meta')) return undefined
  const names = await readAs(join(root, 'meta'), decodeCifarNames)
  const listing = await listingOf(root, batches, async (path) =>
    readAs(path, (bytes) => decodeCifarBatch(bytes, names)),
  )
  return listing && { ...listing, split: undefined }
}

export const miniImageNetCaches: Layout = (root, { files }) =>
  listingOf(
    root,
    files.filter((file) => /^mini-?imagenet-cache-\w+\.pkl$/i.test(file)),
    async (path) => readAs(path, decodeCache),
  )

/** More than a zip entry's header and a NumPy header together. */
const HEAD_BYTES = 2 ** 16

/** The training part is 9 GB, so pictures that are stored uncompressed stay in the file. */
const stackAt = async (path: string): Promise<Omit<StoredPictures, 'labels'>> => {
  const { size } = statOf(path)
  const stored = within(path, () => storedStack(bytesAt(path, 0, Math.min(size, HEAD_BYTES))))
  if (stored === undefined) return await readAs(path, decodeStack)
  return stored.offset + stored.count * storedBytes(stored.raw) <= size ? stored : fail(BAD, `${path} is cut short`)
}

/** `train_images.npz` with `train_labels.pkl`, and likewise for the other parts. */
export const tieredImageNetArrays: Layout = (root, { files }) => {
  const labelsOf = (path: string): string => path.replace(/images\.npz$/, 'labels.pkl')
  return listingOf(
    root,
    files.filter((file) => /^\w+_images\.npz$/.test(file) && existsSync(join(root, labelsOf(file)))),
    async (path, part) => ({
      ...(await stackAt(path)),
      ...(await readAs(labelsOf(path), (bytes) => decodeTieredLabels(bytes, `${part}-`))),
    }),
  )
}
