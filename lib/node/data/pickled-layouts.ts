// Data sets whose pictures lie one after another in a few large files.
import { existsSync, readSync } from 'node:fs'
import { join } from 'node:path'
import { range } from '../../core/collections.js'
import { PARTS, type Part } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'
import { within } from '../../core/messages.js'
import * as sets from '../../data/layouts/pickled-sets.js'
import { CIFAR_RECORD, storedBytes } from '../../data/layouts/raw-picture.js'
import { partOfFolder } from '../../data/layouts/split-folders.js'
import { decodeNames } from '../../data/tables/lists.js'
import { readAs } from '../files.js'
import { bytesAt, withFile, type Source } from '../pictures/sources.js'
import { statOf } from './folders.js'
import { splitOf, type Item, type Layout, type Listing } from './layout.js'

/** Where each picture of one file is. */
type Places = readonly Omit<Source, 'path'>[]

const placesOf = ({ count, raw, pixels, offset = 0 }: sets.Stack): Places =>
  range(count).map((at) => {
    const [from, to] = [at * storedBytes(raw), (at + 1) * storedBytes(raw)]
    return pixels ? { raw, bytes: pixels.subarray(from, to) } : { raw, offset: offset + from }
  })

const listingOf = async (
  root: string,
  files: readonly string[],
  read: (path: string, part: Part) => Promise<sets.Classes & { readonly places: Places }>,
): Promise<Listing | undefined> => {
  const [items, warnings, groups] = [[] as Item[], [] as string[], new Map<string, string>()]
  for (const part of PARTS) {
    for (const path of files.filter((file) => partOfFolder(file) === part).map((file) => join(root, file))) {
      const { places, labels, warning, ...batch } = await read(path, part)
      if (labels.length !== places.length)
        fail('BadData', `${path} has ${places.length} pictures, but ${labels.length} labels`)
      if (warning) warnings.push(`${path}: ${warning}`)
      labels.forEach((label, at) => {
        if (label === undefined) return
        items.push({ path, ...places[at], name: `${path}[${at}]`, label, part })
        if (batch.groups?.[at]) groups.set(label, batch.groups[at])
      })
    }
  }
  if (items.length === 0) return undefined
  return { items, warnings, split: splitOf(items, groups), ...(groups.size > 0 && { groups }) }
}

const cifarRecords = (path: string, [fine, coarse]: readonly string[][]): sets.Stack & sets.Classes => {
  const [{ size }, each, numbers] = [statOf(path), storedBytes(CIFAR_RECORD), new Uint8Array(2)]
  if (size === 0 || size % each !== 0)
    fail('BadData', `${path}: its ${size} bytes are not whole records of ${each}, so it may be cut short`)
  const [labels, groups] = withFile(path, (file) => {
    const heads = range(size / each).map((at) => [...numbers.subarray(0, readSync(file, numbers, 0, 2, at * each))])
    return [heads.map((head) => head[1]), heads.map((head) => head[0])]
  })
  const [count, raw] = [labels.length, CIFAR_RECORD]
  return within(path, () => ({ count, raw, labels: sets.named(labels, fine), groups: sets.named(groups, coarse) }))
}

/** As pickles or as binary records. Its `train` and `test` divide pictures and not classes, so they are read together. */
export const cifar100: Layout = async (root, { files }) => {
  const isPickled = files.includes('meta')
  const batches = files.filter((file) => (isPickled ? /^(train|test)$/ : /^(train|test)\.bin$/).test(file))
  if (batches.length === 0) return undefined
  const list = (kind: string): Promise<string[]> =>
    readAs(join(root, `${kind}_label_names.txt`), decodeNames, LIMITS.textBytes)
  const names = isPickled
    ? await readAs(join(root, 'meta'), sets.decodeCifarNames)
    : [await list('fine'), await list('coarse')]
  const listing = await listingOf(root, batches, async (path) => {
    const batch = isPickled
      ? await readAs(path, (bytes) => sets.decodeCifarBatch(bytes, names))
      : cifarRecords(path, names)
    return { ...batch, places: placesOf(batch) }
  })
  return listing && { ...listing, split: undefined }
}

export const miniImageNetCaches: Layout = (root, { files }) => {
  const caches = files.filter((file) => /^mini-?imagenet-cache-\w+\.pkl$/i.test(file))
  return listingOf(root, caches, async (path) => {
    const cache = await readAs(path, sets.decodeCache)
    return { ...cache, places: placesOf(cache) }
  })
}

const BLOCK_BYTES = 2 ** 24

/** The training part is 9 GB, so pictures that are stored uncompressed stay in the file. */
const arrayAt = async (path: string, reversed: boolean): Promise<Places> => {
  const { size } = statOf(path)
  const stored = within(path, () => sets.storedStack(bytesAt(path, 0, Math.min(size, 2 ** 16))))
  if (stored && stored.offset + stored.count * storedBytes(stored.raw) > size) fail('BadData', `${path} is cut short`)
  const stack = stored ?? (await readAs(path, sets.decodeStack))
  return placesOf({ ...stack, raw: { ...stack.raw, reversed } })
}

const [PNG_START, PNG_END] = ['\x89PNG\r\n\x1a\n', 'IEND\xaeB`\x82'].map((mark) => Buffer.from(mark, 'latin1'))

/**
 * A pickled list of PNG files. The training part is past the limit on a file that is read whole, so the pictures are
 * found by their first and last bytes and stay in it. Only Python 3's protocol 2 does not store those as they are.
 */
const pngsAt = async (path: string): Promise<Places> => {
  const [{ size }, places] = [statOf(path), [] as { offset: number; length: number }[]]
  for (let from = 0, before = -1; from > before;) {
    const block = Buffer.from(bytesAt(path, (before = from), Math.min(BLOCK_BYTES, size - from)).buffer)
    for (let start = block.indexOf(PNG_START); start >= 0; start = block.indexOf(PNG_START, from - before)) {
      const end = block.indexOf(PNG_END, start)
      if (end < 0) break
      from = before + end + PNG_END.length
      places.push({ offset: before + start, length: from - before - start })
    }
  }
  return places.length > 0 ? places : (await readAs(path, sets.decodeFiles)).map((bytes) => ({ bytes }))
}

/** `train_labels.pkl` with `train_images.npz` or else `train_images_png.pkl`, and likewise for the other parts. */
export const tieredImageNetFiles: Layout = (root, { files }) => {
  const IMAGES = /(?<=_)images(\.npz|_png\.pkl)$/
  const isUnpacked = (file: string): boolean =>
    file.endsWith('.pkl') && files.includes(file.replace(IMAGES, 'images.npz'))
  const labelsOf = (path: string): string => path.replace(IMAGES, 'labels.pkl')
  const stacks = files.filter(
    (file) => IMAGES.test(file) && !isUnpacked(file) && existsSync(join(root, labelsOf(file))),
  )
  return listingOf(root, stacks, async (path, part) => {
    const classes = await readAs(labelsOf(path), (bytes) => sets.decodeTieredLabels(bytes, `${part}-`))
    // The authors' arrays come from OpenCV, which holds blue first. Its PNG files have the true colours.
    return { ...classes, places: await (path.endsWith('.npz') ? arrayAt(path, classes.isAuthors) : pngsAt(path)) }
  })
}
