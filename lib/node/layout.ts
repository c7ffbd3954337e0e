import { join } from 'node:path'
import type { Annotations } from '../core/dataset.js'
import { fail } from '../core/failure.js'
import { className } from '../data/catalogue.js'
import { quoted } from '../core/messages.js'
import { walk, type Contents, type Folder } from './folders.js'
import type { Source } from './image-set.js'

/** Every picture of a data set, with its class. */
export interface Listing extends Annotations {
  readonly items: readonly (Source & { readonly name?: string; readonly label: string })[]
}

/** Lists a folder that is laid out in one way, or gives nothing for any other. */
export type Layout = (root: string, contents: Contents) => Promise<Listing | undefined>

const NO_PICTURES = 'NoPictures'

/** The pictures of folders that are classes, each named by its trail. A folder that holds nothing is refused. */
export const classItems = (folders: readonly Folder[]): Listing['items'] => {
  const paths = new Map<string, string>()
  return folders.flatMap(({ path, trail, pictures, isLeaf }) => {
    if (pictures.length === 0 && !isLeaf) return []
    const label = trail.map(className).join('/')
    if (pictures.length === 0)
      fail(NO_PICTURES, `${path}: the class ${quoted(label)} has 0 pictures, but needs at least 1`)
    if (paths.has(label)) fail('SameClass', `${paths.get(label)} and ${path} both stand for the class ${quoted(label)}`)
    paths.set(label, path)
    return pictures.map((picture) => ({ path: picture, label }))
  })
}

/** The plain layout: a folder for each class, nested folders joining their names with `/`. */
export const classFolders = (root: string): Listing => {
  const [{ pictures: loose }, ...folders] = walk(root)
  if (folders.length === 0) {
    const remedy = `put each class's pictures in a folder of its own, such as ${join(root, 'cat')}`
    fail(NO_PICTURES, `${root} has 0 class folders, but needs at least 1: ${remedy}`)
  }
  const others = loose.length > 1 ? ` and ${loose.length - 1} more are` : ' is'
  return {
    items: classItems(folders),
    warnings: loose.length > 0 ? [`${loose[0]}${others} in no class folder, and left out`] : [],
  }
}
