// Which folder of a sorted one stands for which answer. Folders are relative to it, with `/` between their names.
import { className } from '../../data/catalogue.js'
import { readable } from '../names.js'

export const UNKNOWN = 'unknown'

/** Begins the name of a group of alike unknowns that nobody has named. */
const LIKE = 'like-'

/** A name that every file system takes, and that cannot lead out of its folder. */
const safeName = (name: string): string =>
  [...name]
    .slice(0, 60)
    .join('')
    .replace(/[\p{Cc}<>:"\\|?*]|^[. ]|[. ]$/gu, '_')
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)(?=$|\.)|^$/i, '$&_')

/** Each label's own folder, also where case is ignored, and never the one for unknown. A `/` nests folders. */
export const foldersOf = (labels: readonly string[]): string[] => {
  const taken = new Set<string>()
  return labels.map((label) => {
    const [top, ...rest] = label.normalize('NFC').split('/').map(safeName)
    const wanted = [top.toLowerCase() === UNKNOWN ? `${top} (class)` : top, ...rest].join('/')
    let folder = wanted
    for (let twin = 2; taken.has(folder.toLowerCase()); twin++) folder = `${wanted} (${twin})`
    taken.add(folder.toLowerCase())
    return folder
  })
}

/** A group is named after its first picture, so its folder stays the same as the group grows. */
export const groupFolders = (firstStems: readonly string[]): string[] =>
  foldersOf(firstStems.map((stem) => LIKE + readable(stem))).map((folder) => `${UNKNOWN}/${folder}`)

export const isUnnamedGroup = (name: string): boolean => name.startsWith(LIKE)

/** What a picture in a folder is taken for: a class, old or new, or null for unknown. */
export const labelsByFolder = (classes: readonly string[]): ((folder: string) => string | null) => {
  const known = new Map(foldersOf(classes).map((folder, at) => [folder.toLowerCase(), classes[at]]))
  return (folder) => {
    const names = readable(folder).split('/').map(className)
    const [first, ...rest] = names
    const own = [
      ...(first.toLowerCase() === UNKNOWN ? [] : [first]),
      ...rest.filter((name) => !isUnnamedGroup(name)),
    ].join('/')
    return known.get(names.join('/').toLowerCase()) ?? known.get(own.toLowerCase()) ?? (own || null)
  }
}
