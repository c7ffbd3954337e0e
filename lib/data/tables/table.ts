// CSV, JSON and Parquet all become a `Table`, so that one set of rules reads them.
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import Papa from 'papaparse'
import { range } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { checkLimit, LIMITS } from '../../core/limits.js'
import { textIn } from './cells.js'

export const HEAD_ROWS = 40

type Cells = readonly unknown[]

export interface Table {
  readonly names: readonly string[]
  /** Whether the names are the file's own. */
  readonly isHeaded: boolean
  readonly delimiter?: string
  /** The first rows, which show what each column holds. */
  readonly head: readonly Cells[]
  /** Visits every row without keeping it, and says where it is, as in `line 7`. */
  readonly each: (visit: (cells: Cells, place: string) => void) => void
}

export interface Column<Values = readonly string[]> {
  readonly name: string
  readonly values: Values
}

export const numberedColumns = (count: number): string[] => range(count, 1).map((number) => `column ${number}`)

/** UTF-8, or UTF-16 with a byte-order mark, with every line ending as a line feed. */
export const textOf = (bytes: Uint8Array): string => {
  checkLimit('the size in bytes of a text file', bytes.length, LIMITS.textBytes)
  const text = legacyHookDecode(bytes).replace(/\r\n?/g, '\n')
  const stray = text.search(/[\ufffd\0]/)
  if (stray < 0) return text
  const line = text.slice(0, stray).split('\n').length
  return fail('BadData', `line ${line} is not UTF-8 text: save the file as "CSV UTF-8"`)
}

/** A heading as a name to look for. NumPy's `savetxt` puts `#` before the first. */
export const columnName = (heading: string): string => heading.replace(/^#\s*/, '').toLowerCase()

/** The position of the one column with any of these names, the earlier names first, or −1. */
export const columnOf = (headings: readonly string[], names: readonly string[]): number => {
  const columns = headings.map(columnName)
  const name = names.find((candidate) => columns.includes(candidate))
  if (name === undefined) return -1
  if (columns.indexOf(name) !== columns.lastIndexOf(name)) fail('BadData', `it has two columns named ${name}`)
  return columns.indexOf(name)
}

/** A small table's columns, as text. */
export const textColumns = ({ names, each }: Table): Column[] => {
  const columns = names.map((name) => ({ name, values: [] as string[] }))
  each((cells) => {
    checkLimit('the number of cells', (columns[0]?.values.length + 1) * names.length, LIMITS.cells)
    columns.forEach(({ values }, at) => values.push(textIn(cells[at])))
  })
  return columns
}

/** Reads a small table that has each of the `required` columns, under any of its names. Other columns may be blank. */
export const readRecords = <A>(
  { names, each }: Table,
  required: readonly (readonly string[])[],
  read: (cell: (column: readonly string[]) => string, place: string, cells: readonly string[]) => A,
): A[] => {
  if (required.some((column) => columnOf(names, column) < 0))
    fail('BadData', `it needs a header with the columns ${required.map(([name]) => name).join(' and ')}`)
  const records: A[] = []
  each((cells, place) =>
    records.push(read((column) => textIn(cells[columnOf(names, column)]), place, cells.map(textIn))),
  )
  return records
}

const FORMULA = /^'*[=+\-@]/

/** CSV in which a spreadsheet runs no cell as a formula: such a cell gets a leading apostrophe. */
export const formatCsv = (rows: readonly (readonly (string | number)[])[]): string =>
  `${Papa.unparse([...rows], { newline: '\n', escapeFormulae: FORMULA })}\n`

/** A cell as it was before `formatCsv`. */
export const unescaped = (cell: string): string => (cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell)
