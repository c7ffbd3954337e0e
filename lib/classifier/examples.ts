import { fail } from '../core/failure.js'
import { compareRows, digestOf } from '../core/rows.js'
import type { Example } from './classifier.js'
import { itemsOf, type Batch, type Identified, type Input, type Item } from './inputs.js'

/** Inputs by label: an object, a `Map`, or pairs, in which a label may come more than once. `null` labels counter-examples. */
export type Examples<I = Input> =
  Readonly<Record<string, Batch<I | Identified<I>>>> | Iterable<readonly [string | null, Batch<I | Identified<I>>]>

type Label = Example['label']

export type LabelledItem = Item & { readonly label: Label }

export const isLabel = (value: unknown): value is string | null => typeof value === 'string' || value === null

export const labelledItems = <I>(examples: Examples<I>, name: string): LabelledItem[] => {
  const misshapen = (): never =>
    fail('BadExamples', `${name} must give each label its inputs, as in { cat: [a, b], dog: [c] }`, { field: name })
  if (typeof examples !== 'object' || examples === null) return misshapen()
  const entries: unknown[] = Symbol.iterator in examples ? [...examples] : Object.entries(examples)
  return entries.flatMap((entry) => {
    if (!Array.isArray(entry) || entry.length !== 2 || !isLabel(entry[0])) return misshapen()
    const [label, batch] = entry as [string | null, unknown]
    const field = `${name}[${JSON.stringify(label)}]`
    const items = itemsOf(batch, field)
    const tooFew = `${field} has 0 examples, but at least 1 is needed`
    if (items.length === 0 && label !== null) fail('TooFewExamples', tooFew, { field, expected: 1, found: 0 })
    return items.map((item) => ({ ...item, label }))
  })
}

/** An example that may still need an id. */
export type Newcomer = Omit<Example, 'id'> & { readonly id?: string }

/** By UTF-16 code unit, with null last. */
const compareLabels = (a: string | null, b: string | null): number =>
  a === null || b === null ? Number(a === null) - Number(b === null) : a < b ? -1 : Number(a > b)

/** By label and then by content, so that the order of arrival changes nothing, not even the rounding of a sum. */
export const inOrder = <A extends Newcomer>(examples: readonly A[]): A[] =>
  examples.toSorted(
    (a, b) =>
      compareLabels(a.label, b.label) || compareRows(a.features, b.features) || compareLabels(a.id ?? '', b.id ?? ''),
  )

/** Gives each its own id, or else the digest of its features. One that is taken gets a number. */
export const withIds = (newcomers: readonly Newcomer[], others: readonly Example[] = []): Example[] => {
  const [taken, copies] = [new Set(others.map(({ id }) => id)), new Map<string, number>()]
  return inOrder(newcomers).map(({ id: wanted, label, features, flaw }) => {
    const stem = wanted ?? digestOf(features)
    let [id, copy] = [stem, copies.get(stem) ?? 1]
    while (taken.has(id)) id = `${stem}-${++copy}`
    taken.add(id)
    copies.set(stem, copy)
    return { id, label, features, ...(flaw && { flaw }) }
  })
}

export const groupedBy = <A, Key>(items: readonly A[], keyOf: (item: A) => Key): Map<Key, A[]> => {
  const groups = new Map<Key, A[]>()
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item)))?.push(item)
  return groups
}

export const classesOf = (examples: readonly Example[]): string[] => [
  ...new Set(examples.flatMap(({ label }) => label ?? [])),
]

export const relabelled = (all: readonly Example[], isChosen: (one: Example) => boolean, label: Label): Example[] =>
  all.map((one) => (isChosen(one) ? { ...one, label } : one))

/** Finds the one of `examples` that has the same features. */
export const twinAmong = (examples: readonly Example[]): ((example: Newcomer) => Example | undefined) => {
  const byDigest = groupedBy(examples, ({ features }) => digestOf(features))
  return ({ features }) =>
    byDigest.get(digestOf(features))?.find((other) => compareRows(other.features, features) === 0)
}

/** A few labels for a message. */
export const listLabels = (labels: readonly (string | null)[]): string => {
  const shown = labels.slice(0, 3).map((label) => JSON.stringify(label))
  return shown.join(', ') + (labels.length > shown.length ? ` and ${labels.length - shown.length} more` : '')
}
