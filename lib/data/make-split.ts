import { PARTS, type Part, type Split } from '../core/dataset.js'
import { fail } from '../core/failure.js'
import { split as keyFor, uniformAt, type Key } from '../core/random.js'

/** A number of classes for each part. */
export type PartCounts = Readonly<Record<Part, number>>

export const partCounts = (train: number, val: number, test: number): PartCounts => ({ train, val, test })

/** The paper's Table 5. It gives these counts only, not the classes. */
export const TABLE_5 = {
  miniimagenet: { closed: partCounts(46, 10, 9), open: partCounts(21, 6, 8) },
  tieredimagenet: { closed: partCounts(259, 73, 95), open: partCounts(116, 24, 41) },
  cifar100: { closed: partCounts(35, 10, 15), open: partCounts(27, 5, 8) },
  caltech101: { closed: partCounts(40, 10, 10), open: partCounts(20, 10, 10) },
} as const

/** A fifth of the classes each for validation and test, and the rest for training. */
export const defaultCounts = (classes: number): PartCounts => {
  const fifth = Math.round(classes / 5)
  return partCounts(classes - 2 * fifth, fifth, fifth)
}

const lexically = (a: readonly number[], b: readonly number[]): number =>
  a.map((value, at) => value - (b[at] ?? value)).find((difference) => difference !== 0) ?? 0

/**
 * Deals classes into parts at random, with no roles yet. Relatives are dealt one after another, so that a family is
 * divided only where a part ends: open classes find closed relatives, and the test classes are new to training.
 */
export const drawParts = (
  key: Key,
  classes: readonly string[],
  lineageOf: (name: string) => readonly string[],
  counts: PartCounts,
): Split => {
  const needed = counts.train + counts.val + counts.test
  if (needed > classes.length) {
    const message = `the counts need ${needed} classes, but the data have ${classes.length}`
    return fail('TooLittleData', message, { needed, found: classes.length })
  }
  const seats = PARTS.flatMap((part) => new Array<Part>(counts[part]).fill(part))
  const dealt = classes
    .map((name) => ({ name, lots: [...lineageOf(name), name].map((step) => uniformAt(keyFor(key, step), 0)) }))
    .sort((a, b) => lexically(a.lots, b.lots))
  const parts = new Map(seats.map((part, at) => [dealt[at].name, part]))
  return classes.filter((name) => parts.has(name)).map((name) => ({ name, part: parts.get(name) as Part }))
}

/** The split with these classes of one part open and its others closed; with no list, the part has no fixed roles. */
export const withRoles = (split: Split, part: Part, open: readonly string[] | undefined): Split =>
  split.map(({ role, ...entry }) => {
    const played = entry.part !== part ? role : open && (open.includes(entry.name) ? 'open' : 'closed')
    return played === undefined ? entry : { ...entry, role: played }
  })
