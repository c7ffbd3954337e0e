import type { Split, SplitEntry } from '../core/dataset.js'
import { fail } from '../core/failure.js'
import { className, partNamed } from './catalogue.js'
import { quoted } from '../core/messages.js'
import { openTable } from './tables/delimited.js'
import { formatCsv, readRecords, unescaped } from './tables/table.js'

export const CLASS_COLUMN = ['class', 'label', 'class_name']
const PART_COLUMN = ['split', 'part']

const roleNamed = (word: string): SplitEntry['role'] =>
  (['closed', 'open'] as const).find((role) => role === word.toLowerCase())

/** A class's name from a cell of a table that `met` may have written. */
export const nameIn = (cell: string): string => className(unescaped(cell))

/** Reads a split file: the columns `class` and `split`, and optionally `role` and `group`. */
export const decodeSplit = (bytes: Uint8Array): Split => {
  const places = new Map<string, string>()
  const split = readRecords(openTable(bytes, CLASS_COLUMN), [CLASS_COLUMN, PART_COLUMN], (cell, place, cells) => {
    const refuse = (column: readonly string[], expected: string): never =>
      fail('BadData', `${place}: the ${column[0]} is ${quoted(cell(column))}, but must be ${expected}`)
    const [name, group] = [
      nameIn(cell(CLASS_COLUMN)) || fail('BadData', `${place} has no class`),
      nameIn(cell(['group'])),
    ]
    if (places.has(name)) fail('BadData', `the class ${quoted(name)} is on both ${places.get(name)} and ${place}`)
    places.set(name, place)
    const stray = cells.find((word) => roleNamed(word) && ![name, group].includes(nameIn(word)))
    if (stray && cell(['role']) === '')
      fail('BadData', `${place} says ${quoted(stray)}, but not in a column headed "role"`)
    const part = partNamed(cell(PART_COLUMN)) ?? refuse(PART_COLUMN, 'train, val or test')
    const role = roleNamed(cell(['role']))
    if (!role && !/^(either)?$/i.test(cell(['role']))) refuse(['role'], 'closed, open or blank')
    return { name, part, ...(role && { role }), ...(group && { group }) }
  })
  return split.length > 0 ? split : fail('BadData', 'it has a header but no classes')
}

/** A split file. With `reasons`, by class, a last column says why each open class was chosen. */
export const encodeSplit = (split: Split, reasons: ReadonlyMap<string, string> = new Map()): string => {
  const columns = [
    ['class', ...split.map(({ name }) => name)],
    ['split', ...split.map(({ part }) => part)],
    ['role', ...split.map(({ role }) => role ?? '')],
    ['group', ...split.map(({ group }) => group ?? '')],
    ['reason', ...split.map(({ name }) => reasons.get(name) ?? '')],
  ].filter(([, ...cells], at) => at < 3 || cells.some((cell) => cell !== ''))
  return formatCsv(columns[0].map((_, row) => columns.map((column) => column[row])))
}
