import { constants, copyFile, mkdir, readFile, stat, utimes } from 'node:fs/promises'
import { extname, join, parse } from 'node:path'
import { fail } from '../core/failure.js'
import { reasonOf } from './files.js'

const UNKNOWN_FOLDER = 'unknown'

/** A name that every file system takes, and that cannot lead out of its folder. */
const safeName = (name: string): string =>
  [...name]
    .slice(0, 60)
    .join('')
    .replace(/[\p{Cc}<>:"\\|?*]|^[. ]|[. ]$/gu, '_')
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)(?=$|\.)|^$/i, '$&_')

/** Each label's own folder, also where case is ignored, and never the one for unknown. A `/` nests folders. */
const foldersOf = (labels: readonly string[]): ReadonlyMap<string, string> => {
  const taken = new Set<string>()
  const folderOf = (label: string): string => {
    const [top, ...rest] = label.normalize('NFC').split('/').map(safeName)
    const wanted = join(top.toLowerCase() === UNKNOWN_FOLDER ? `${top} (class)` : top, ...rest)
    let folder = wanted
    for (let twin = 2; taken.has(folder.toLowerCase()); twin++) folder = `${wanted} (${twin})`
    taken.add(folder.toLowerCase())
    return folder
  }
  return new Map(labels.map((label) => [label, folderOf(label)]))
}

const isCopyOf = async (source: string, other: string): Promise<boolean> =>
  (await stat(source)).size === (await stat(other)).size && (await readFile(source)).equals(await readFile(other))

/** Copies a file under the first name that is free, unless one that is taken already holds the same bytes. */
const copyInto = async (folder: string, source: string, twin = 1): Promise<void> => {
  const target = join(folder, `${parse(source).name}${twin > 1 ? ` (${twin})` : ''}${extname(source)}`)
  try {
    await copyFile(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
    return (await isCopyOf(source, target).catch(() => false)) ? undefined : copyInto(folder, source, twin + 1)
  }
  // People sort photographs by date. Not every file system lets it be set.
  const { atime, mtime } = await stat(source)
  await utimes(target, atime, mtime).catch(() => undefined)
}

/** Copies each file into a folder of `root` for its label, or into `unknown`. Nothing is overwritten. */
export const copyByLabel = async (
  root: string,
  classes: readonly string[],
  files: readonly { readonly input: string; readonly label: string | null }[],
): Promise<void> => {
  const folders = foldersOf(classes)
  for (const { input, label } of files) {
    const path = join(root, (label !== null && folders.get(label)) || UNKNOWN_FOLDER)
    try {
      await mkdir(path, { recursive: true })
      await copyInto(path, input)
    } catch (error) {
      fail('Unwritable', `cannot copy ${input} into ${path}: ${reasonOf(error)}`, { path })
    }
  }
}
