import { existsSync, readdirSync, statSync, type Stats } from 'node:fs'
import { extname, join, resolve } from 'node:path'
import pMap from 'p-map'
import { attempt, fail, unwrap, type Failure } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'

import { nameOf, onDisk, readable } from '../names.js'
import { isCameraRaw, isPicture } from '../pictures/picture.js'
import { OVERLAPPED_DECODES, reading } from '../pictures/sources.js'

/** RAW and the last few cannot be decoded, and are listed so that they are refused by name and not silently left out. */
export const isPictureName = (name: string): boolean =>
  /\.(png|jpe?g|jpe|jfif|webp|gif|tiff?|avif|bmp|dib|hei[cf]|hif|p[bgp]m|jp2|jxl)$/i.test(name) || isCameraRaw(name)

/** What systems, network drives, archivers and notebooks leave in people's folders, besides hidden files. */
const LITTER = new Set(
  [
    ...['__MACOSX', '__pycache__', 'lost+found', 'Icon\r', 'Network Trash Folder', 'Temporary Items'],
    ...['$RECYCLE.BIN', 'System Volume Information', 'Thumbs.db', 'ehthumbs.db', 'desktop.ini'],
    ...['#recycle', '#snapshot', '~snapshot', '@eaDir', '@tmp', '@Recycle', '@Recently-Snapshot', '@Transcode'],
  ].map((name) => name.toLowerCase()),
)

const isLitter = (name: string): boolean => name.startsWith('.') || LITTER.has(name.toLowerCase())

/** @internal */
export const statOf = (path: string): Stats => reading(path, () => statSync(onDisk(path)))

/** The same for every name of one file, links included. */
export const identityOf = (path: string): string => {
  try {
    const { dev, ino } = statSync(onDisk(path), { bigint: true })
    return `${dev} ${ino}`
  } catch {
    return resolve(path)
  }
}

export interface Contents {
  readonly files: readonly string[]
  readonly folders: readonly string[]
  /** Links that lead nowhere. */
  readonly dangling?: readonly string[]
}

/** The same order on every file system, whichever way it stores accents. */
const sorted = (names: readonly string[]): string[] =>
  names
    .map((name) => [name.normalize('NFC'), name])
    .sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0))
    .map(([, name]) => name)

/** A folder's files and folders by name, following links. */
export const contentsOf = (folder: string): Contents => {
  const options = { withFileTypes: true, encoding: 'buffer' as BufferEncoding } as const
  const listed = reading(folder, () => readdirSync(onDisk(folder), options))
  const entries = listed.flatMap((entry) => {
    const name = nameOf(entry.name as unknown as Buffer)
    const target = entry.isSymbolicLink() && join(folder, name)
    return isLitter(name) ? [] : [[name, target && existsSync(onDisk(target)) ? statOf(target) : entry] as const]
  })
  const named = (kind: 'isFile' | 'isDirectory' | 'isSymbolicLink'): string[] =>
    sorted(entries.filter(([, entry]) => entry[kind]()).map(([name]) => name))
  return { files: named('isFile'), folders: named('isDirectory'), dangling: named('isSymbolicLink') }
}

/** A folder at or under a root. `trail` is the names of the folders that lead to it, as people read them. */
export interface Folder extends Contents {
  readonly path: string
  readonly trail: readonly string[]
  /** Their paths. */
  readonly pictures: readonly string[]
}

export interface Bounds {
  /** A folder that is not to be entered. */
  readonly outside?: string
  /** Hears of each file or folder that cannot be read, and the work goes on without it. Otherwise that is refused. */
  readonly onUnreadable?: (failure: Failure) => void
}

const walk = (root: string, bounds: Bounds, names: readonly string[] = []): Omit<Folder, 'pictures'>[] => {
  if (names.length > LIMITS.depth)
    fail('TooLarge', `${root}: folders nest more than ${LIMITS.depth} deep, or form a loop`)
  const path = join(root, ...names)
  if (bounds.outside !== undefined && identityOf(path) === identityOf(bounds.outside)) return []
  const listing = attempt(() => contentsOf(path))
  if (listing._tag === 'Left' && bounds.onUnreadable) {
    bounds.onUnreadable(listing.left)
    return []
  }
  const contents = unwrap(listing)
  const below = contents.folders.flatMap((name) => walk(root, bounds, [...names, name]))
  return [{ path, trail: names.map(readable), ...contents }, ...below]
}

/** Every file at or under a folder, as far as it can be read. */
export const filesUnder = (root: string): string[] =>
  walk(root, { onUnreadable: () => undefined }).flatMap(({ path, files }) => files.map((name) => join(path, name)))

export const withoutExtension = (path: string): string => path.slice(0, path.length - extname(path).length)

/**
 * For each picture among some files, those that belong to it: its name or its stem, with more extensions.
 * They are its sidecars (`IMG_1.JPG.xmp`, `IMG_1.AAE`), its live video and its RAW twin.
 */
export const companionsAmong = (files: readonly string[]): ReadonlyMap<string, readonly string[]> => {
  const isMain = (name: string): boolean => isPictureName(name) && !isCameraRaw(name)
  const [owners, companions] = [new Map<string, string[]>(), new Map<string, string[]>()]
  const others = files.filter((name) => !isMain(name))
  for (const picture of others.length > 0 ? files.filter(isMain) : []) {
    const name = picture.toLowerCase()
    for (const key of [name, withoutExtension(name)]) owners.set(key, [...(owners.get(key) ?? []), picture])
  }
  const ownersOf = (name: string): readonly string[] => {
    const stem = withoutExtension(name)
    return stem === name ? [] : (owners.get(stem) ?? ownersOf(stem))
  }
  for (const other of others) {
    for (const picture of ownersOf(other.toLowerCase()))
      companions.set(picture, [...(companions.get(picture) ?? []), other])
  }
  return companions
}

/** A warning of some paths, if there are any, that says what each is. */
export const leftOut = (paths: readonly string[], one: string, many: string = one): string[] => {
  if (paths.length < 2) return paths.map((path) => `${path} is ${one}, and is left out`)
  return [`${paths[0]} and ${paths.length - 1} more are ${many}: these ${paths.length} are left out`]
}

/**
 * The root and every folder under it, parents first, with warnings of what is in them besides pictures, their companions
 * and the files that `isUsed` claims. The decoder judges each file that is not named as a picture.
 */
export const survey = async (
  root: string,
  isUsed: (name: string) => boolean = () => false,
  bounds: Bounds = {},
): Promise<{ readonly folders: readonly Folder[]; readonly warnings: readonly string[] }> => {
  const found = walk(root, bounds)
  const pathsOf = (names: (folder: Contents) => readonly string[]): string[] =>
    found.flatMap((folder) => names(folder).map((name) => join(folder.path, name)))
  const companions = new Set(pathsOf(({ files }) => [...companionsAmong(files).values()].flat()))
  const odd = pathsOf(({ files }) => files.filter((name) => !isPictureName(name) && !isUsed(name)))
  const verdicts = await pMap(odd, isPicture, { concurrency: OVERLAPPED_DECODES })
  const disguised = new Set(odd.filter((_, at) => verdicts[at]))
  const picturesIn = ({ path, files }: (typeof found)[number]): string[] =>
    files
      .map((name) => join(path, name))
      .filter((file) => (isPictureName(file) && !companions.has(file)) || disguised.has(file))
  const others = odd.filter((path) => !disguised.has(path) && !companions.has(path))
  const links = pathsOf(({ dangling = [] }) => dangling)
  return {
    folders: found.map((folder) => ({ ...folder, pictures: picturesIn(folder) })),
    warnings: [
      ...leftOut(others, 'not a picture', 'not pictures'),
      ...leftOut(links, 'a link to nothing', 'links to nothing'),
    ],
  }
}
