import type { Catalogue } from '../core/dataset.js'
import { catalogueOf } from '../data/catalogue.js'

/** The set, with its split folders in its classes' names (`train/house`) if that is how `names` calls them. */
export const namedAs = <Data extends Catalogue>(data: Data, names: readonly string[]): Data => {
  const { classes, labels, splitFolders } = data
  if (splitFolders === undefined) return data
  const joined = catalogueOf(
    data.names,
    labels.map((label, item) => `${splitFolders[item]}/${classes[label]}`),
  )
  const wanted = new Set(names)
  const found = (among: Catalogue): number => among.classes.filter((name) => wanted.has(name)).length
  return found(joined) > found(data) ? { ...data, ...joined, splitFolders: undefined } : data
}
