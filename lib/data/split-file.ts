import type { Part, Split, SplitEntry } from '../core/dataset.js'
import { fail } from '../core/failure.js'
import { className } from './catalogue.js'
import { quoted } from '../core/messages.js'
import { formatCsv, readRecords, unescaped } from './tables/table.js'

const BAD = 'BadSplit'

export const CLASS_COLUMN = ['class', 'label']
const PART_COLUMN = ['split', 'part']

const PARTS = new Map<string, Part>([
  ...['train', 'training'].map((word) => [word, 'train'] as const),
  ...['val', 'valid', 'validation'].map((word) => [word, 'val'] as const),
  ...['test', 'testing'].map((word) => [word, 'test'] as const),
])

/** The part that a word such as `valid` stands for. */
export const partNamed = (word: string): Part | undefined => PARTS.get(word.toLowerCase())

const ROLES = new Map<string, Pick<SplitEntry, 'role'>>([
  ['closed', { role: 'closed' }],
  ['open', { role: 'open' }],
  ['either', {}],
  ['', {}],
])

/** A class's name from a cell of a table that `met` may have written. */
export const nameIn = (cell: string): string => className(unescaped(cell))

/** Reads a split file: the columns `class` and `split`, and optionally `role` and `group`. */
export const decodeSplit = (bytes: Uint8Array): Split => {
  const lines = new Map<string, number>()
  const split = readRecords(bytes, [CLASS_COLUMN, PART_COLUMN], (cell, line, cells): SplitEntry => {
    const choose = <A>(column: readonly string[], choices: ReadonlyMap<string, A>, expected: string): A =>
      choices.get(cell(column).toLowerCase()) ??
      fail(BAD, `line ${line}: the ${column[0]} is ${quoted(cell(column))}, but must be ${expected}`)
    const name = nameIn(cell(CLASS_COLUMN)) || fail(BAD, `line ${line} has no class`)
    if (lines.has(name)) fail(BAD, `the class ${quoted(name)} is on both line ${lines.get(name)} and line ${line}`)
    lines.set(name, line)
    const group = nameIn(cell(['group']))
    const stray = cells.find(
      (word) => ROLES.get(word.toLowerCase())?.role && ![name, group, cell(['role'])].includes(nameIn(word)),
    )
    if (stray !== undefined && cell(['role']) === '')
      fail(BAD, `line ${line} says ${quoted(stray)}, but not in a column headed "role"`)
    const part = choose(PART_COLUMN, PARTS, 'train, val or test')
    return { name, part, ...choose(['role'], ROLES, 'closed, open or blank'), ...(group !== '' && { group }) }
  })
  return split.length > 0 ? split : fail(BAD, 'it has a header but no classes')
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
