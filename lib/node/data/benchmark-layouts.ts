import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { PARTS, type DataOptions, type Part, type Split } from '../../core/dataset.js'
import { attemptAsync, fail } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'
import { quoted } from '../../core/messages.js'
import { decodeFileList, decodeParents } from '../../data/tables/lists.js'
import { readAs } from '../files.js'
import { contentsOf, statOf, type Contents } from './folders.js'
import { classFolders, splitOf, type Item, type Layout, type Listing } from './layout.js'
import { cifar100, miniImageNetCaches, tieredImageNetFiles } from './pickled-layouts.js'

/** Clutter, and the pictures of `Faces` cropped again. Without them there are the 100 classes of Table 5. */
const CALTECH_EXTRAS = ['BACKGROUND_Google', 'Faces_easy']

const caltech101: Layout = async (root, { folders }) => {
  if (!CALTECH_EXTRAS.every((name) => folders.includes(name))) return undefined
  const listing = await classFolders(root)
  return { ...listing, items: listing.items.filter(({ label }) => !CALTECH_EXTRAS.includes(label)) }
}

/** The paths of `train.csv`, `val.csv` and `test.csv`, in the first of some folders that has all three. */
const partLists = (root: string, folders: readonly string[]): (readonly [Part, string])[] | undefined =>
  folders
    .map((folder) => PARTS.map((part) => [part, join(root, folder, `${part}.csv`)] as const))
    .find((lists) => lists.every(([, path]) => existsSync(path)))

/** A class in two of a data set's own parts would be tested on after it was trained on. */
const partsApart = (root: string, items: readonly Pick<Item, 'label' | 'part'>[]): Split =>
  splitOf(items) ?? fail('BadData', `${root}: a class is in more than one of its parts`)

type Listed = Pick<Item, 'label' | 'part'> & Readonly<Record<'file' | 'list', string>>

const filesListed = async (lists: readonly (readonly [Part, string])[]): Promise<Listed[]> => {
  const entries = await Promise.all(lists.map(([, list]) => readAs(list, decodeFileList, LIMITS.textBytes)))
  return lists.flatMap(([part, list], at) => entries[at].map((entry) => ({ ...entry, part, list })))
}

/** One folder `images`, and a list of file names and labels for each part. */
const miniImageNet: Layout = async (root, { folders }) => {
  const lists = folders.includes('images') ? partLists(root, ['', 'split']) : undefined
  if (lists === undefined) return undefined
  const present = new Set(contentsOf(join(root, 'images')).files)
  const items = (await filesListed(lists)).map(({ file, label, part, list }) => {
    const [loose, sorted] = [join(root, 'images', file), join(root, 'images', label, file)]
    const path = present.has(file) ? loose : [loose, sorted].find(existsSync)
    return { path: path ?? fail('BadData', `${list} lists ${loose}, which does not exist`), label, part }
  })
  return items.length > 0
    ? { items, split: partsApart(root, items) }
    : fail('BadData', `${root}: its lists name no pictures`)
}

const isWordNetId = (name: string): boolean => /^n\d{8}$/.test(name)

/** Folders named by WordNet id, with miniImageNet's lists of files or tieredImageNet's lists of categories. */
const imageNetFolders: Layout = async (root, { folders }) => {
  const lists = partLists(root, ['', 'split', 'tiered_imagenet_split'])
  const classes = folders.includes('train') ? contentsOf(join(root, 'train')).folders : folders
  if (lists === undefined || !classes.some(isWordNetId)) return undefined
  const listing = await classFolders(root)
  if ((await attemptAsync(() => filesListed(lists.slice(0, 1))))._tag === 'Right') {
    return { ...listing, split: listing.split ?? partsApart(root, await filesListed(lists)) }
  }
  const parts = new Map(listing.split?.map(({ name, part }) => [name, part]))
  const groups = new Map<string, string>()
  for (const [part, list] of lists) {
    for (const [label, category] of await readAs(list, decodeParents, LIMITS.textBytes)) {
      if (parts.get(label) !== part)
        fail('BadData', `${list} lists ${quoted(label)}, which has no folder in ${join(root, part)}`)
      groups.set(label, category)
    }
  }
  return { ...listing, split: splitOf(listing.items, groups), groups }
}

const LAYOUTS = [cifar100, caltech101, miniImageNet, miniImageNetCaches, tieredImageNetFiles, imageNetFolders]

/** The folders that the archives of CIFAR-100 and Caltech-101 unpack to. */
const ARCHIVE_FOLDERS = ['cifar-100-binary', 'cifar-100-python', 'caltech-101', '101_ObjectCategories']

/** Recognises the paper's four data sets in the layouts in which they are downloaded, also inside a lone folder. */
const benchmarkLayout = async (root: string, contents: Contents, depth = 0): ReturnType<Layout> => {
  for (const layout of LAYOUTS) {
    const listing = await layout(root, contents)
    if (listing !== undefined) return listing
  }
  const { folders } = contents
  const inner = folders.length === 1 ? folders[0] : ARCHIVE_FOLDERS.find((name) => folders.includes(name))
  if (inner === undefined || depth === LIMITS.depth) return undefined
  return benchmarkLayout(join(root, inner), contentsOf(join(root, inner)), depth + 1)
}

/** The pictures in a folder of any layout, or in a file that is one part of a data set. Other files give nothing. */
export const listingAt = async (path: string, options: DataOptions): Promise<Listing | undefined> => {
  if (statOf(path).isDirectory()) return (await benchmarkLayout(path, contentsOf(path))) ?? classFolders(path, options)
  const [root, contents] = [dirname(path), { files: [basename(path)], folders: [] }]
  const listing = (await miniImageNetCaches(root, contents)) ?? (await tieredImageNetFiles(root, contents))
  return listing && { ...listing, split: undefined }
}
