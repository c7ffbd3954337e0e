import { readdirSync, statSync, type Dirent, type Stats } from 'node:fs'
import { join } from 'node:path'
import { fail, unwrap } from '../core/failure.js'
import { LIMITS } from '../core/limits.js'
import { unreadable } from './files.js'

/** BMP, HEIC and the last few cannot be decoded, and are listed so that they are refused by name and not silently left out. */
export const isPictureName = (name: string): boolean =>
  /\.(png|jpe?g|jpe|jfif|webp|gif|tiff?|avif|bmp|hei[cf]|p[bgp]m|jp2|jxl)$/i.test(name)

/** What systems, archivers and notebooks leave in people's folders. */
const isLitter = (name: string): boolean => /^(\.|(__MACOSX|__pycache__|@eaDir|\$RECYCLE\.BIN)$)/.test(name)

export const statOf = (path: string): Stats => {
  try {
    return statSync(path)
  } catch (error) {
    return unwrap(unreadable(path, error))
  }
}

export interface Contents {
  readonly files: readonly string[]
  readonly folders: readonly string[]
}

/** The same order on every file system, whichever way it stores accents. */
const sorted = (names: readonly string[]): string[] =>
  names
    .map((name) => [name.normalize('NFC'), name])
    .sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0))
    .map(([, name]) => name)

/** A folder's files and folders by name, following links. */
export const contentsOf = (folder: string): Contents => {
  const isFolder = (entry: Dirent): boolean =>
    entry.isSymbolicLink() ? statOf(join(folder, entry.name)).isDirectory() : entry.isDirectory()
  const listed = ((): Dirent[] => {
    try {
      return readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !isLitter(name))
    } catch (error) {
      return unwrap(unreadable(folder, error))
    }
  })()
  const named = (keep: (entry: Dirent) => boolean): string[] => sorted(listed.filter(keep).map(({ name }) => name))
  return {
    files: named((entry) => entry.isFile() || (entry.isSymbolicLink() && !isFolder(entry))),
    folders: named(isFolder),
  }
}

/** A folder at or under a root. `trail` is the names of the folders that lead to it. */
export interface Folder {
  readonly path: string
  readonly trail: readonly string[]
  readonly pictures: readonly string[]
  readonly isLeaf: boolean
}

/** The root and every folder under it, parents first. */
export const walk = (root: string, trail: readonly string[] = []): Folder[] => {
  if (trail.length > LIMITS.depth)
    fail('TooLarge', `${root}: folders nest more than ${LIMITS.depth} deep, or form a loop`)
  const path = join(root, ...trail)
  const { files, folders } = contentsOf(path)
  const pictures = files.filter(isPictureName).map((file) => join(path, file))
  return [
    { path, trail, pictures, isLeaf: folders.length === 0 },
    ...folders.flatMap((name) => walk(root, [...trail, name])),
  ]
}
