import { existsSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import type { Part, Split } from '../core/dataset.js'
import { fail, unwrap } from '../core/failure.js'
import { PARTS } from '../data/make-split.js'
import { quoted } from '../core/messages.js'
import { CIFAR_RECORD_BYTES } from '../formats/cifar.js'
import { decodeFileList, decodeNames, decodeParents } from '../formats/lists.js'
import { readAs, unreadable } from './files.js'
import { contentsOf, statOf, walk } from './folders.js'
import { classItems, type Layout, type Listing } from './layout.js'

const BAD = 'BadLayout'

/** The superclass and class numbers of each record of a CIFAR file, read a block at a time. */
const cifarLabels = async (path: string): Promise<(readonly [number, number])[]> => {
  const { size } = statOf(path)
  if (size === 0 || size % CIFAR_RECORD_BYTES !== 0) {
    fail(BAD, `${path}: its ${size} bytes are not whole records of ${CIFAR_RECORD_BYTES}, so it may be cut short`)
  }
  const labels: (readonly [number, number])[] = []
  try {
    const blocks = (await open(path)).createReadStream({ highWaterMark: 1024 * CIFAR_RECORD_BYTES })
    for await (const block of blocks as AsyncIterable<Buffer>) {
      for (let at = 0; at < block.length; at += CIFAR_RECORD_BYTES) labels.push([block[at], block[at + 1]])
    }
  } catch (error) {
    unwrap(unreadable(path, error))
  }
  return labels
}

/** `train.bin` and `test.bin` together, since few-shot splits divide classes and not pictures. */
const cifar100: Layout = async (root, { files }) => {
  const batches = ['train.bin', 'test.bin'].filter((file) => files.includes(file))
  if (batches.length === 0) return undefined
  const classes = unwrap(await readAs(join(root, 'fine_label_names.txt'), decodeNames))
  const superclasses = unwrap(await readAs(join(root, 'coarse_label_names.txt'), decodeNames))
  const groups = new Map<string, string>()
  const items: Listing['items'][number][] = []
  for (const path of batches.map((file) => join(root, file))) {
    for (const [record, [coarse, fine]] of (await cifarLabels(path)).entries()) {
      if (fine >= classes.length || coarse >= superclasses.length) {
        fail(BAD, `${path}: record ${record} has class ${fine} and superclass ${coarse}, which the lists of names lack`)
      }
      groups.set(classes[fine], superclasses[coarse])
      items.push({ path, offset: record * CIFAR_RECORD_BYTES, name: `${path}[${record}]`, label: classes[fine] })
    }
  }
  return { items, groups }
}

/** Clutter, and the pictures of `Faces` cropped again. Without them there are the 100 classes of Table 5. */
const CALTECH_EXTRAS = ['BACKGROUND_Google', 'Faces_easy']

const caltech101: Layout = async (root, { folders }) =>
  CALTECH_EXTRAS.every((name) => folders.includes(name))
    ? { items: classItems(walk(root).filter(({ trail }) => trail.length > 0 && !CALTECH_EXTRAS.includes(trail[0]))) }
    : undefined

/** The paths of `train.csv`, `val.csv` and `test.csv`, in the first of some folders that has all three. */
const partLists = (root: string, folders: readonly string[]): (readonly [Part, string])[] | undefined =>
  folders
    .map((folder) => PARTS.map((part) => [part, join(root, folder, `${part}.csv`)] as const))
    .find((lists) => lists.every(([, path]) => existsSync(path)))

const assignPart = (parts: Map<string, Part>, root: string, label: string, part: Part): void => {
  const earlier = parts.get(label) ?? part
  if (earlier !== part) fail(BAD, `${root}: the class ${quoted(label)} is in both ${earlier} and ${part}`)
  parts.set(label, part)
}

const splitOf = (parts: ReadonlyMap<string, Part>, groups?: ReadonlyMap<string, string>): Split =>
  [...parts].map(([name, part]) => ({ name, part, ...(groups?.has(name) && { group: groups.get(name) }) }))

/** One folder `images`, and a list of file names and labels for each part. */
const miniImageNet: Layout = async (root, { folders }) => {
  const lists = folders.includes('images') ? partLists(root, ['', 'split']) : undefined
  if (lists === undefined) return undefined
  const present = new Set(contentsOf(join(root, 'images')).files)
  const parts = new Map<string, Part>()
  const items: Listing['items'][number][] = []
  for (const [part, list] of lists) {
    for (const { file, label } of unwrap(await readAs(list, decodeFileList))) {
      const path = join(root, 'images', file)
      if (!present.has(file) && !existsSync(path)) fail(BAD, `${list} lists ${path}, which does not exist`)
      assignPart(parts, root, label, part)
      items.push({ path, label })
    }
  }
  return items.length > 0 ? { items, split: splitOf(parts) } : fail(BAD, `${root}: its lists name no pictures`)
}

const isWordNetId = (name: string): boolean => /^n\d{8}$/.test(name)

/** A folder for each part, holding folders named by WordNet id, and optionally each part's class-to-category list. */
const tieredImageNet: Layout = async (root, { folders }) => {
  const holdsWordNet = (part: Part): boolean =>
    folders.includes(part) && contentsOf(join(root, part)).folders.some(isWordNetId)
  if (!PARTS.every(holdsWordNet)) return undefined
  const parts = new Map<string, Part>()
  const items = PARTS.flatMap((part) => {
    const listed = classItems(walk(join(root, part)).slice(1))
    for (const { label } of listed) assignPart(parts, root, label, part)
    return listed
  })
  const groups = new Map<string, string>()
  for (const [part, list] of partLists(root, ['', 'tiered_imagenet_split']) ?? []) {
    for (const [label, category] of unwrap(await readAs(list, decodeParents))) {
      if (parts.get(label) !== part)
        fail(BAD, `${list} lists ${quoted(label)}, which has no folder in ${join(root, part)}`)
      groups.set(label, category)
    }
  }
  return { items, split: splitOf(parts, groups), groups }
}

/** The folders that the archives of CIFAR-100 and Caltech-101 unpack to. */
const ARCHIVE_FOLDERS = ['cifar-100-binary', 'caltech-101', '101_ObjectCategories']

/** Recognises the paper's four data sets in the layouts in which they are downloaded. */
export const benchmarkLayout: Layout = async (root, contents) => {
  for (const layout of [cifar100, caltech101, miniImageNet, tieredImageNet]) {
    const listing = await layout(root, contents)
    if (listing !== undefined) return listing
  }
  const inner = ARCHIVE_FOLDERS.find((name) => contents.folders.includes(name))
  return inner === undefined ? undefined : benchmarkLayout(join(root, inner), contentsOf(join(root, inner)))
}
