import { range } from '../core/collections.js'
import { fail } from '../core/failure.js'
import { rowOf, type Floats, type Tensor } from '../core/tensor.js'
import type { Group } from './classifier.js'
import { stack } from './features.js'
import { itemsOf, type Batch, type Input, type Item } from './inputs.js'

/** Inputs by label: an object, a `Map`, or pairs, in which a label may come more than once. */
export type Examples<I = Input> = Readonly<Record<string, Batch<I>>> | Iterable<readonly [string, Batch<I>]>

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

export const rowsOf = (features: Tensor): Floats[] => range(features.shape[0]).map((row) => rowOf(features, row))

export const countOf = ({ features }: Group): number => features.shape[0]

export const compareRows = (a: Floats, b: Floats): number => {
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return a[at] - b[at]
  return 0
}

/**
 * The groups with more rows in them. Labels and rows are sorted, so the order in which examples arrive changes
 * nothing, not even the rounding of a sum.
 */
export const withRows = (
  groups: readonly Group[],
  items: readonly LabelledItem[],
  rows: readonly Floats[],
): readonly Group[] => {
  const added = new Map<string, Floats[]>()
  items.forEach(({ label }, at) => {
    const own = added.get(label)
    if (own === undefined) added.set(label, [rows[at]])
    else own.push(rows[at])
  })
  const merged = new Map(groups.map(({ label, features }) => [label, features]))
  for (const [label, fresh] of added) {
    const before = merged.get(label)
    merged.set(label, stack([...(before ? rowsOf(before) : []), ...fresh].sort(compareRows), fresh[0].length))
  }
  return Array.from(merged, ([label, features]) => ({ label, features })).sort((a, b) => (a.label < b.label ? -1 : 1))
}

/** A few labels for a message. */
export const listLabels = (labels: readonly string[]): string => {
  const shown = labels.slice(0, 3).map((label) => JSON.stringify(label))
  return shown.join(', ') + (labels.length > shown.length ? ` and ${labels.length - shown.length} more` : '')
}
