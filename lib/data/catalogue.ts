import { range } from '../core/collections.js'
import { PARTS, type Catalogue, type Part } from '../core/dataset.js'
import type { Watch } from '../core/progress.js'
import { listed } from '../core/wording.js'

/** One spelling for a class, wherever its name comes from: macOS writes accents apart from their letters. */
export const className = (text: string): string => text.trim().normalize('NFC')

/** The part that a word such as `valid` stands for. */
export const partNamed = (word: string): Part | undefined =>
  PARTS[[/^train(ing)?$/i, /^val(id(ation)?)?$/i, /^test(ing)?$/i].findIndex((pattern) => pattern.test(word))]

/**
 * The label −1 as these labels write it, if it marks items that have none, as it does for scikit-learn and Hugging Face.
 * It is a class beside other negative numbers, or beside 1 alone.
 */
export const markOfUnlabelled = (labels: Iterable<string>): string | undefined => {
  const classes = [...new Set(labels)].filter(Boolean)
  const [mark, others] = [classes.find((name) => Number(name) === -1), classes.map(Number).filter((n) => n !== -1)]
  return others.some((n) => n < 0) || others.join() === '1' ? undefined : mark
}

/** A catalogue from each item's name and class. Classes are sorted, so their numbers do not follow the file's order. */
export const catalogueOf = (names: readonly string[], classOfItem: readonly string[]): Catalogue => {
  const spellings = new Map([...new Set(classOfItem)].map((text) => [text, className(text)]))
  const classes = [...new Set(spellings.values())].sort()
  const numbers = new Map(classes.map((name, label) => [name, label]))
  return { classes, labels: classOfItem.map((text) => numbers.get(spellings.get(text) as string) as number), names }
}

/** A slip in typing a label makes a class of its own. They are not merged, since `A` and `a` may well be two. */
export const warnOfTwins = (classes: readonly string[], { onWarning }: Watch): void => {
  const plain = (name: string): string =>
    name
      .normalize('NFKC')
      .toLowerCase()
      .replace(/(?<=\p{L})\.$/u, '')
  const last = new Map(classes.map((name) => [plain(name), name]))
  const twin = classes.find((name) => last.get(plain(name)) !== name)
  const labels = classes.filter((name) => twin !== undefined && plain(name) === plain(twin))
  if (twin) onWarning?.({ _tag: 'TwinClasses', message: `${listed(labels)} are read as different classes`, labels })
}

/** The items of each class, in order. The classes are listed, or only counted. */
export const itemsByClass = (of: Pick<Catalogue, 'labels'> & { classes: number | readonly string[] }): number[][] => {
  const items = range(typeof of.classes === 'number' ? of.classes : of.classes.length).map((): number[] => [])
  of.labels.forEach((label, item) => items[label].push(item))
  return items
}
