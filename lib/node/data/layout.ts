import { basename, join, sep } from 'node:path'
import { PARTS, type Annotations, type DataOptions, type Part, type Split } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'
import { quoted, within } from '../../core/messages.js'
import { className, partNamed } from '../../data/catalogue.js'
import { decodeColumns, isPictureTable, pictureTableOf, type PictureTable } from '../../data/layouts/picture-tables.js'
import { hasInnerSplit, partOfFolder, splitDepth } from '../../data/layouts/split-folders.js'
import { listed } from '../../core/wording.js'
import { readBytes } from '../files.js'
import { leftOut, survey, type Contents, type Folder } from './folders.js'
import { parquetColumns } from './parquet.js'
import type { Source } from '../pictures/sources.js'

/** A picture with its class, and the part and split folder that it came in. */
export interface Item extends Source {
  readonly name?: string
  readonly label: string
  readonly part?: Part
  readonly splitFolder?: string
}

/** Every picture of a data set. */
export interface Listing extends Annotations {
  readonly items: readonly Item[]
  /** What was left out. */
  readonly warnings?: readonly string[]
}

/** Lists a folder that is laid out in one way, or gives nothing for any other. */
export type Layout = (root: string, contents: Contents) => Promise<Listing | undefined>

/** The items' parts as a split, if they divide classes and not pictures. */
export const splitOf = (
  items: readonly Pick<Item, 'label' | 'part'>[],
  groups?: ReadonlyMap<string, string>,
): Split | undefined => {
  const parts = new Map<string, Part>()
  for (const { label, part } of items) {
    if (part === undefined || (parts.get(label) ?? part) !== part) return undefined
    parts.set(label, part)
  }
  return [...parts].map(([name, part]) => ({ name, part, ...(groups?.has(name) && { group: groups.get(name) }) }))
}

/** Pictures of one class. Their `trail` is that of their folder or their table's, and the table gives their `label`. */
interface Group {
  readonly place: string
  readonly trail: readonly string[]
  readonly pictures: readonly string[]
  readonly label?: string
}

type FolderTable = PictureTable & { readonly folder: Folder; readonly path: string }

const tablesIn = async (folders: readonly Folder[], options: DataOptions): Promise<FolderTable[]> => {
  const tables: FolderTable[] = []
  for (const folder of folders) {
    const name = folder.files.find(isPictureTable)
    if (name === undefined) continue
    const [path, isParquet] = [join(folder.path, name), name.endsWith('.parquet')]
    const bytes = await readBytes(path, isParquet ? LIMITS.fileBytes : LIMITS.textBytes)
    const table = await within(path, async () =>
      pictureTableOf(name, isParquet ? await parquetColumns(bytes) : decodeColumns(name, bytes), options),
    )
    if (table) tables.push({ ...table, folder, path })
  }
  return tables
}

/** The pictures that tables label, and those that are under a table but get no class from it. */
const byTables = (tables: readonly FolderTable[], covered: readonly Folder[]): [Group[], string[]] => {
  const found = new Map(covered.flatMap(({ pictures }) => pictures.map((path) => [path.normalize(), path])))
  const groups = tables.flatMap(({ folder, labels }) =>
    [...labels].flatMap(([file, label]): Group[] => {
      const path = join(folder.path, file)
      const inner = file.split('/').filter((name) => name !== '.')
      const trail = [...folder.trail, ...inner.slice(0, -1), label]
      return label === '' ? [] : [{ place: path, trail, label, pictures: [found.get(path.normalize()) ?? path] }]
    }),
  )
  const labelled = new Set(groups.flatMap(({ pictures }) => pictures))
  return [groups, [...found.values()].filter((path) => !labelled.has(path))]
}

/** Names each group's class. Split folders, at `depth`, are no part of the name. */
const itemsOf = (groups: readonly Group[], depth: number | undefined): [Item[], string[]] => {
  const places = new Map<string, string>()
  const outside: (readonly string[])[] = []
  const items = groups.flatMap(({ place, trail, pictures, label: given }): Item[] => {
    const names = trail.map(className)
    const start = depth === undefined ? 0 : depth + 1
    const part = depth === undefined ? undefined : partOfFolder(names[depth] ?? '')
    if (names.length <= start || (depth !== undefined && part === undefined)) {
      outside.push(pictures)
      return []
    }
    const label = given ?? names.slice(start).join('/')
    const twin = given === undefined ? places.get(names.join('/')) : undefined
    if (twin !== undefined) fail('SameClass', `${twin} and ${place} both stand for the class ${quoted(label)}`)
    places.set(names.join('/'), place)
    const origin = part && { part, splitFolder: names.slice(0, start).join('/') }
    return pictures.map((path) => ({ path, label, ...origin }))
  })
  return [items, outside.flat()]
}

/**
 * A folder for each class, nested folders joining their names with `/`. Split folders such as `train` do not join, and
 * a table of Hugging Face's or Roboflow's labels the pictures at and under its own folder.
 */
export const classFolders = async (root: string, options: DataOptions = {}): Promise<Listing> => {
  const { folders, warnings } = await survey(root, isPictureTable)
  const tables = await tablesIn(folders, options)
  const isCovered = ({ path }: Folder): boolean =>
    tables.some(({ folder }) => folder.trail.length === 0 || (path + sep).startsWith(folder.path + sep))
  const [labelled, unlisted] = byTables(tables, folders.filter(isCovered))
  const plain = folders.filter((folder) => !isCovered(folder))
  const filled = plain.filter(({ pictures }) => pictures.length > 0)
  const isInner = hasInnerSplit(filled.map(({ trail }) => trail))
  const turned = (trail: readonly string[]): readonly string[] =>
    isInner ? [...trail.slice(-1), ...trail.slice(0, -1)] : trail
  const groups = [
    ...labelled,
    ...filled.map(({ path, trail, pictures }) => ({ place: path, trail: turned(trail), pictures })),
  ]
  const depth = splitDepth(groups.map(({ trail }) => trail))
  const [items, outside] = itemsOf(groups, depth)
  const empty = plain.filter((own) => own.trail.length > 0 && own.pictures.length + own.folders.length === 0)
  const remedy = `put each class's pictures in a folder of its own, such as ${join(root, 'cat')}`
  if (items.length === 0) {
    const [lack] = [
      ...tables.map(({ path }) => `${path} labels 0 pictures`),
      ...empty.map(({ path, trail }) => `${path}: the class ${quoted(trail.map(className).join('/'))} has 0 pictures`),
      `${root} has 0 class folders`,
    ]
    fail('TooLittleData', `${lack}, but needs at least 1: ${remedy}`)
  }
  // Folders that are all named for parts have their classes somewhere else. A lone `train` may be one of trains.
  const classes = [...new Set(items.map(({ label }) => label))]
  const hasTable = folders.some(({ files }) => files.some((name) => /\.([ct]sv|jsonl?|parquet|xlsx)$/i.test(name)))
  if (labelled.length === 0 && classes.every(partNamed) && (classes.length > 1 || hasTable)) {
    const table = 'or label them in a metadata.csv with the columns file_name and label'
    fail('AmbiguousData', `${root}: its only classes would be ${listed(classes)}, as in a split: ${remedy}, ${table}`)
  }
  const splitFolders = [...new Set(items.flatMap(({ splitFolder }) => splitFolder ?? []))]
  const readings = [
    ...(tables.length > 0 ? [`label: ${tables[0].source} in ${basename(tables[0].path)}`] : []),
    ...(splitFolders.length > 0 ? [`split folders, read together: ${listed(splitFolders)}`] : []),
  ]
  const emptyPaths = empty.map(({ path }) => path)
  const byPart = PARTS.map((part) => items.filter((item) => item.part === part))
  const split = byPart.every(({ length }) => length > 0) ? splitOf(byPart.flat()) : undefined
  return {
    ...(split ? { items: byPart.flat(), split } : { items }),
    ...(readings.length > 0 && { reading: `${root}: ${readings.join('; ')}` }),
    warnings: [
      ...leftOut(outside, depth === undefined ? 'in no class folder' : 'in no class folder of a split folder'),
      ...leftOut(unlisted, 'given no class by a table'),
      ...leftOut(emptyPaths, 'a folder with 0 pictures', 'folders with 0 pictures'),
      ...warnings,
    ],
  }
}
