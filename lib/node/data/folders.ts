import { existsSync, readdirSync, statSync, type Dirent, type Stats } from 'node:fs'
import { join } from 'node:path'
import pMap from 'p-map'
import { fail } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'
import { unreadable } from '../files.js'
import { isPicture } from '../pictures/picture.js'
import { OVERLAPPED_DECODES } from '../pictures/sources.js'

/** BMP, HEIC and the last few cannot be decoded, and are listed so that they are refused by name and not silently left out. */
export const isPictureName = (name: string): boolean =>
  /\.(png|jpe?g|jpe|jfif|webp|gif|tiff?|avif|bmp|hei[cf]|p[bgp]m|jp2|jxl)$/i.test(name)

/** What systems, archivers and notebooks leave in people's folders. */
const isLitter = (name: string): boolean =>
  /^(\.|(__MACOSX|__pycache__|@eaDir|\$RECYCLE\.BIN|lost\+found|Thumbs\.db|desktop\.ini)$)/.test(name)

export const statOf = (path: string): Stats => {
  try {
    return statSync(path)
  } catch (error) {
    return unreadable(path, error)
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
  const followed = (entry: Dirent): Dirent | Stats => {
    const path = entry.isSymbolicLink() && join(folder, entry.name)
    return path && existsSync(path) ? statOf(path) : entry
  }
  const listed = ((): Dirent[] => {
    try {
      return readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !isLitter(name))
    } catch (error) {
      return unreadable(folder, error)
    }
  })()
  const entries = listed.map((entry) => [entry.name, followed(entry)] as const)
  const named = (kind: 'isFile' | 'isDirectory' | 'isSymbolicLink'): string[] =>
    sorted(entries.filter(([, entry]) => entry[kind]()).map(([name]) => name))
  return { files: named('isFile'), folders: named('isDirectory'), dangling: named('isSymbolicLink') }
}

/** A folder at or under a root. `trail` is the names of the folders that lead to it. */
export interface Folder extends Contents {
  readonly path: string
  readonly trail: readonly string[]
  /** Their paths. */
  readonly pictures: readonly string[]
}

const walk = (root: string, trail: readonly string[] = []): Omit<Folder, 'pictures'>[] => {
  if (trail.length > LIMITS.depth)
    fail('TooLarge', `${root}: folders nest more than ${LIMITS.depth} deep, or form a loop`)
  const path = join(root, ...trail)
  const contents = contentsOf(path)
  return [{ path, trail, ...contents }, ...contents.folders.flatMap((name) => walk(root, [...trail, name]))]
}

/** A warning of some paths, if there are any, that says what each is. */
export const leftOut = (paths: readonly string[], one: string, many: string = one): string[] => {
  if (paths.length === 0) return []
  return [
    paths.length === 1
      ? `${paths[0]} is ${one}, and is left out`
      : `${paths[0]} and ${paths.length - 1} more are ${many}: these ${paths.length} are left out`,
  ]
}

/**
 * The root and every folder under it, parents first, with warnings of what is in them besides pictures and the files
 * that `isUsed` claims. The decoder judges each file that is not named as a picture.
 */
export const survey = async (
  root: string,
  isUsed: (name: string) => boolean = () => false,
): Promise<{ readonly folders: readonly Folder[]; readonly warnings: readonly string[] }> => {
  const found = walk(root)
  const pathsOf = (names: (folder: Contents) => readonly string[]): string[] =>
    found.flatMap((folder) => names(folder).map((name) => join(folder.path, name)))
  const odd = pathsOf(({ files }) => files.filter((name) => !isPictureName(name) && !isUsed(name)))
  const verdicts = await pMap(odd, isPicture, { concurrency: OVERLAPPED_DECODES })
  const disguised = new Set(odd.filter((_, at) => verdicts[at]))
  const picturesIn = ({ path, files }: (typeof found)[number]): string[] =>
    files.map((name) => join(path, name)).filter((file) => isPictureName(file) || disguised.has(file))
  return {
    folders: found.map((folder) => ({ ...folder, pictures: picturesIn(folder) })),
    warnings: [
      ...leftOut(
        odd.filter((path) => !disguised.has(path)),
        'not a picture',
        'not pictures',
      ),
      ...leftOut(
        pathsOf(({ dangling = [] }) => dangling),
        'a link to nothing',
        'links to nothing',
      ),
    ],
  }
}
