import { fail } from '../core/failure.js'
import { describeFlaw, isEmpty } from '../vision/pictures/flaws.js'
import type { Example, Group } from './classifier.js'
import type { Embedded } from './features.js'
import { itemsOf, type Batch, type Identified, type Input, type Item } from './inputs.js'
import { compareRows, digestOf, rowsOf, stack } from './rows.js'

/** Inputs by label: an object, a `Map`, or pairs, in which a label may come more than once. */
export type Examples<I = Input> = Readonly<Record<string, Batch<I>>> | Iterable<readonly [string, Batch<I>]>

/** Examples of which any may carry an id from `withId`. */
export type IdentifiedExamples<I = Input> = Examples<I | Identified<I>>

export interface LabelledItem extends Item {
  readonly label: string
}

export const labelledItems = <I>(examples: Examples<I>, name: string): LabelledItem[] => {
  const misshapen = (): never =>
    fail('BadExamples', `${name} must give each label its inputs, as in { cat: [a, b], dog: [c] }`, { field: name })
  if (typeof examples !== 'object' || examples === null) return misshapen()
  const entries: unknown[] = Symbol.iterator in examples ? [...examples] : Object.entries(examples)
  return entries.flatMap((entry) => {
    if (!Array.isArray(entry) || entry.length !== 2 || typeof entry[0] !== 'string') return misshapen()
    const [label, batch] = entry as [string, unknown]
    const field = `${name}[${JSON.stringify(label)}]`
    const items = itemsOf(batch, field)
    if (items.length === 0) {
      fail('TooFewExamples', `${field} has 0 examples, but at least 1 is needed`, { field, expected: 1, found: 0 })
    }
    return items.map((item) => ({ ...item, label }))
  })
}

export const countOf = ({ features }: Group): number => features.shape[0]

export const totalOf = (groups: readonly Group[]): number => groups.reduce((total, group) => total + countOf(group), 0)

/** An example that may still need an id. */
export type Member = Omit<Example, 'id'> & { readonly id?: string }

export const membersOf = ({ label, features, ids, flaws }: Group): Member[] =>
  rowsOf(features).map((row, at) => ({ id: ids?.[at], label, features: row, ...(flaws?.[at] && { flaw: flaws[at] }) }))

const compareText = (a = '', b = ''): number => (a < b ? -1 : Number(a > b))

const groupOf = (members: readonly Member[]): Group => {
  const sorted = members.toSorted((a, b) => compareRows(a.features, b.features) || compareText(a.id, b.id))
  const ids = sorted.flatMap(({ id }) => id ?? [])
  return {
    label: sorted[0].label,
    features: stack(sorted.map(({ features }) => features)),
    ...(ids.length === sorted.length && { ids }),
    ...(sorted.some(({ flaw }) => flaw) && { flaws: sorted.map(({ flaw }) => flaw ?? null) }),
  }
}

export const inLabelOrder = <A extends { readonly label: string }>(items: readonly A[]): A[] =>
  items.toSorted((a, b) => compareText(a.label, b.label))

/**
 * The groups with more members. Labels and rows are sorted, so the order in which examples arrive changes nothing,
 * not even the rounding of a sum. A group that gains none stays the same object, and keeps what was computed from it.
 */
export const withMembers = (groups: readonly Group[], members: readonly Member[]): readonly Group[] => {
  const merged = new Map(groups.map((group) => [group.label, group]))
  const added = new Map<string, Member[]>()
  for (const member of members) (added.get(member.label) ?? added.set(member.label, []).get(member.label))?.push(member)
  for (const [label, fresh] of added) {
    const before = merged.get(label)
    merged.set(label, groupOf([...(before ? membersOf(before) : []), ...fresh]))
  }
  return inLabelOrder([...merged.values()])
}

/** Gives an id to each member without one: the digest of its features, numbered from the second copy on. */
export const withIds = (members: readonly Member[], others: readonly Group[] = []): Example[] => {
  const taken = new Set([...others.flatMap(({ ids }) => ids ?? []), ...members.flatMap(({ id }) => id ?? [])])
  const copies = new Map<string, number>()
  return inLabelOrder(members).map((member) => {
    if (member.id !== undefined) return member as Example
    const digest = digestOf(member.features)
    let [id, copy] = [digest, copies.get(digest) ?? 1]
    while (taken.has(id)) id = `${digest}-${++copy}`
    taken.add(id)
    copies.set(digest, copy)
    return { ...member, id }
  })
}

/** The groups, with ids if they had none, as in a file of format 1. */
export const identified = (groups: readonly Group[]): readonly Group[] =>
  groups.every(({ ids }) => ids) ? groups : withMembers([], withIds(groups.flatMap(membersOf)))

/** Every enrolled example, class by class. The features are the classifier's own, to read and not to change. */
export const listExamples = ({ examples }: { readonly examples: readonly Group[] }): Example[] =>
  identified(examples).flatMap(membersOf) as Example[]

/** Refuses a picture with nothing in it, which would teach its class nothing and loosen the threshold. */
export const checkNotEmpty = (items: readonly Embedded[]): void => {
  for (const { flaw, field } of items)
    if (isEmpty(flaw)) fail('BlankPicture', `${field} ${describeFlaw(flaw)}`, { field })
}

/** A few labels for a message. */
export const listLabels = (labels: readonly string[]): string => {
  const shown = labels.slice(0, 3).map((label) => JSON.stringify(label))
  return shown.join(', ') + (labels.length > shown.length ? ` and ${labels.length - shown.length} more` : '')
}
