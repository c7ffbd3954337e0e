import type { Catalogue, Part } from '../../core/dataset.js'
import { catalogueOf, partNamed } from '../catalogue.js'

const KEYWORDS: readonly (readonly [Part, RegExp])[] = [
  ['train', /(^|[-._ \d])train(ing)?($|[-._ \d])/i],
  ['val', /(^|[-._ \d])(val(id(ation)?)?|dev)($|[-._ \d])/i],
  ['test', /(^|[-._ \d])(test(ing)?|eval(uation)?)($|[-._ \d])/i],
]

/** The part that a folder such as `valid` or `seg_train` is named for, by Hugging Face's keywords. */
export const partOfFolder = (name: string): Part | undefined => KEYWORDS.find(([, pattern]) => pattern.test(name))?.[0]

/**
 * How deep the split folders are, given the path from the root to each class. They are at the top, or inside a lone
 * folder, and a folder counts as one only among others: a class may well be called `train`.
 */
export const splitDepth = (trails: readonly (readonly string[])[], depth = 0): number | undefined => {
  const names = [...new Set(trails.flatMap((trail) => trail.at(depth) ?? []))]
  const parts = new Set(trails.flatMap((trail) => (trail.length > depth + 1 && partOfFolder(trail[depth])) || []))
  if (parts.size > 1 || (parts.size === 1 && names.every(partOfFolder))) return depth
  return names.length === 1 ? splitDepth(trails, depth + 1) : undefined
}

/** Whether the split folders are inside each class's, as in `star/train` and `star/test`. */
export const hasInnerSplit = (trails: readonly (readonly string[])[]): boolean => {
  const parts = new Set(
    trails.filter(({ length }) => length > 0).map((trail) => trail.length > 1 && partNamed(trail[trail.length - 1])),
  )
  return parts.size > 1 && [...parts].every(Boolean)
}

/** The set, with its split folders in its classes' names (`train/house`) if that is how the split calls them. */
export const namedAs = <Data extends Catalogue>(data: Data, split: readonly { readonly name: string }[] = []): Data => {
  const { classes, labels, splitFolders } = data
  if (splitFolders === undefined) return data
  const joined = catalogueOf(
    data.names,
    labels.map((label, item) => `${splitFolders[item]}/${classes[label]}`),
  )
  const wanted = new Set(split.map(({ name }) => name))
  const found = (among: Catalogue): number => among.classes.filter((name) => wanted.has(name)).length
  return found(joined) > found(data) ? { ...data, ...joined, splitFolders: undefined } : data
}
