// Brings the copy of a picture, and those of its companions, to a folder. Doing so again changes nothing, which is why
// a run may be killed at any moment. Nothing is removed or overwritten.
import { constants, copyFile, mkdir, open, rename, rm, utimes } from 'node:fs/promises'
import { basename, dirname, extname, isAbsolute, join, parse, posix } from 'node:path'
import { groupedBy } from '../../classifier/examples.js'
import { ifAccepted } from '../../core/failure.js'
import { companionsAmong, contentsOf, filesUnder, statOf, withoutExtension } from '../data/folders.js'
import { onDisk } from '../names.js'
import { digestOf, type Cache } from '../pictures/cache.js'
import { DRAFT, isTaken, pathInside, type Entry, type Ledger } from './ledger.js'

/** What became of a picture: `unchanged` where we put it, or `left` to the person who moved, edited or deleted it. */
export type Fate = 'copied' | 'moved' | 'unchanged' | 'left'

/** @param isRight - Whether a copy that is already in some folder may stay there. */
export type Copy = (source: string, folder: string, isRight?: (present: string) => boolean) => Promise<Fate>

type Companions = readonly (readonly [suffix: string, source: string])[]

const once = <A, K = void>(make: (key: K) => A): ((key: K) => A) => {
  const made = new Map<K, A>()
  return (key) => (made.has(key) ? made : made.set(key, make(key))).get(key) as A
}

const copyWhole = async (source: string, target: string): Promise<void> => {
  const draft = onDisk(join(dirname(target), DRAFT))
  try {
    await copyFile(onDisk(source), draft, constants.COPYFILE_FICLONE)
    const file = await open(draft)
    // Windows flushes no file that is open for reading, people sort photographs by date, and not every disk sets one.
    await Promise.allSettled([file.sync(), utimes(draft, statOf(source).atime, statOf(source).mtime)])
    await file.close()
    await rename(draft, onDisk(target))
  } finally {
    await rm(draft, { force: true })
  }
}

/** @internal @param folders - Those of all the answers. A picture that someone has put in any of them is not copied again. */
export const copier = (
  root: string,
  { families, paths, own, note }: Ledger,
  folders: readonly string[],
  cache?: Cache,
): Copy => {
  const digestAt = (path: string): string | undefined => ifAccepted(() => digestOf(join(root, path), cache))
  const isUntouched = (entry?: Entry): entry is Entry =>
    entry !== undefined && own(entry.path) === entry && digestAt(entry.path) === entry.digest

  const companionsIn = once((folder: string) => companionsAmong(ifAccepted(() => contentsOf(folder).files) ?? []))
  const companionsOf = (path: string): readonly string[] => companionsIn(dirname(path)).get(basename(path)) ?? []

  const othersBySize = once(() => {
    const files = new Set(folders.flatMap((folder) => filesUnder(join(root, folder))))
    const others = [...files].map((file) => pathInside(root, file)).filter((path) => !own(path))
    return groupedBy(others, (path) => ifAccepted(() => statOf(join(root, path)).size))
  })
  const othersOfSize = once((size: number) => groupedBy(othersBySize().get(size) ?? [], digestAt))

  const lastTwins = new Map<string, number>()
  /** A path that is free, and was never another picture's, with room for the companions beside it. */
  const freePath = (key: string, wanted: string, companions: Companions): string => {
    const [first, extension] = [withoutExtension(wanted), extname(wanted)]
    const suits = (path: string, source: string): boolean =>
      !isTaken(join(root, path)) || digestAt(path) === ifAccepted(() => digestOf(source, cache))
    const isFree = (stem: string): boolean =>
      !isTaken(join(root, stem + extension)) &&
      (paths.get(stem + extension)?.key ?? key) === key &&
      companions.every(([suffix, source]) => suits(stem + suffix, source))
    if (isFree(first)) return wanted
    let twin = lastTwins.get(wanted) ?? 2
    while (!isFree(`${first} (${twin})`)) twin++
    lastTwins.set(wanted, twin)
    return `${first} (${twin})${extension}`
  }

  const put = async (entry: Entry, from: string, act: (from: string, to: string) => Promise<void>): Promise<string> => {
    await mkdir(onDisk(join(root, dirname(entry.path))), { recursive: true })
    note(entry)
    await act(from, join(root, entry.path))
    return entry.path
  }
  const move = (entry: Entry, path: string): Promise<string> =>
    put({ ...entry, path }, join(root, entry.path), (from, to) => rename(onDisk(from), onDisk(to)))

  const bringBeside = async (picture: string, key: string, companions: Companions): Promise<void> => {
    const beside = (suffix: string): string => withoutExtension(picture) + suffix
    const hasRoom = (suffix: string): boolean => suffix !== '' && !isTaken(join(root, beside(suffix)))
    for (const [suffix, entry] of families.get(key) ?? []) {
      if (hasRoom(suffix) && isUntouched(entry)) await move(entry, beside(suffix))
    }
    for (const [suffix, source] of companions) {
      if (!hasRoom(suffix) || families.get(key)?.has(suffix)) continue
      await put({ key, suffix, digest: digestOf(source, cache), path: beside(suffix) }, source, copyWhole)
    }
  }

  /** A sidecar that someone has added or changed makes the picture theirs too. */
  const mayMove = (entry: Entry): boolean =>
    isUntouched(entry) &&
    companionsOf(join(root, entry.path))
      .map((name) => posix.join(posix.dirname(entry.path), name))
      .every((path) => !isTaken(join(root, path)) || isUntouched(own(path)))

  return async (source, folder, isRight = (present) => present === folder) => {
    const [digest, inside, { dir, name: stem, base }] = [
      digestOf(source, cache),
      pathInside(root, source),
      parse(source),
    ]
    const itself = paths.get(inside)
    const key = itself?.digest === digest ? itself.key : `${digest} ${base}`
    const entry = families.get(key)?.get('')
    const companions: Companions = companionsOf(source).map((name) => [name.slice(stem.length), join(dir, name)])
    const newPath = (): string => freePath(key, `${folder}/${base}`, companions)
    const ending = async (fate: Fate, place?: string): Promise<Fate> => {
      if (place !== undefined) await bringBeside(place, key, companions)
      return fate
    }
    if (entry && own(entry.path) === entry) {
      if (isRight(posix.dirname(entry.path))) return ending('unchanged', entry.path)
      return mayMove(entry) ? ending('moved', await move(entry, newPath())) : ending('left', entry.path)
    }
    const found = othersOfSize(statOf(source).size).get(digest)?.at(0)
    if (found && !entry) note({ key, digest, path: found, theirs: true })
    if (entry ?? found) return ending('left', found)
    const isInside = !inside.startsWith('../') && !isAbsolute(inside)
    const copy = { key, digest, path: newPath(), ...(isInside && { source: inside }) }
    return ending('copied', await put(copy, source, copyWhole))
  }
}
