import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import Papa from 'papaparse'
import { fail } from '../../core/failure.js'
import { checkLimit, LIMITS } from '../../core/limits.js'

export const BAD_TABLE = 'BadTable'

/** A row that is not blank: its cells, trimmed and without empty ones at the end, and the line on which it starts. */
export interface Row {
  readonly line: number
  readonly cells: readonly string[]
}

/** A CSV or TSV file, opened. */
export interface Delimited {
  readonly delimiter: string
  /** Whether the first cell is in quotation marks, as R writes it. */
  readonly isQuoted: boolean
  /** The first rows, among which any title and the header are. */
  readonly head: readonly Row[]
  /** Visits every row without keeping it, so that a large file is never held as cells. */
  readonly each: (visit: (row: Row) => void) => void
}

const HEAD_ROWS = 40

/** The comma is last because it is also a decimal mark. */
const DELIMITERS = ['\t', ';', '|', ',']

/** Any run of spaces is one delimiter, as NumPy and R write and read them. */
export const SPACE = ' '

/** UTF-8, or UTF-16 with a byte-order mark, with every line ending as a line feed. */
export const textOf = (bytes: Uint8Array): string => {
  checkLimit('the size in bytes of a text file', bytes.length, LIMITS.textBytes)
  const text = legacyHookDecode(bytes).replace(/\r\n?/g, '\n')
  const stray = text.search(/[\ufffd\0]/)
  if (stray < 0) return text
  const line = text.slice(0, stray).split('\n').length
  return fail('BadText', `line ${line} is not UTF-8 text: save the file as "CSV UTF-8"`)
}

/** A header cell as a name to look for. NumPy's `savetxt` puts `#` before the first. */
export const columnName = (cell: string): string => cell.replace(/^#\s*/, '').toLowerCase()

/** Calls `visit` until it returns false. */
const scan = (text: string, delimiter: string, visit: (row: Row, wellQuoted: boolean) => boolean): void => {
  let [line, offset] = [1, 0]
  Papa.parse<string[]>(text, {
    delimiter,
    newline: '\n',
    step: ({ data, errors, meta }, parser) => {
      const trimmed = data.map((cell) => cell.trim()).filter((cell) => cell !== '' || delimiter !== SPACE)
      const cells = trimmed.slice(0, trimmed.findLastIndex((cell) => cell !== '') + 1)
      if (cells.length > 0 && !visit({ line, cells }, errors.length === 0)) parser.abort()
      for (let end = text.indexOf('\n', offset); end >= 0 && end < meta.cursor; end = text.indexOf('\n', end + 1))
        line++
      offset = meta.cursor
    },
  })
}

const headOf = (text: string, delimiter: string): Row[] => {
  const rows: Row[] = []
  scan(text, delimiter, (row) => rows.push(row) < HEAD_ROWS)
  return rows
}

/** The header: the first row of several cells that names one of the `keys`. Rows above it are a title. */
export const headerAmong = (rows: readonly Row[], keys: readonly string[]): Row | undefined =>
  rows.find(({ cells }) => cells.length > 1 && cells.some((cell) => keys.includes(columnName(cell))))

/** Whether a row names one of the `keys` and is about as wide as the next, which few titles are. */
const isHeaded = (head: readonly Row[], keys: readonly string[]): boolean => {
  const header = headerAmong(head, keys)
  const next = header && head.at(head.indexOf(header) + 1)
  return !!header && !!next && Math.abs(next.cells.length - header.cells.length) <= 1
}

const splitsMost = (head: readonly Row[]): boolean => {
  const rows = head.filter((row) => !isComment(row))
  return 2 * rows.filter(({ cells }) => cells.length > 1).length >= rows.length && (rows.at(-1)?.cells.length ?? 0) > 1
}

/** NumPy's `savetxt` starts each line of a header or footer so. */
export const isComment = ({ cells }: Row): boolean => /^#( |$)/.test(cells[0])

/**
 * Opens a CSV or TSV file, with the delimiter that shows a header naming one of `keys`, or else splits most rows.
 * With `spaced`, spaces may be the delimiter.
 */
export const openTable = (bytes: Uint8Array, keys: readonly string[], spaced = false): Delimited => {
  const text = textOf(bytes)
  const readings = DELIMITERS.map((delimiter) => ({ delimiter, head: headOf(text, delimiter) }))
  const spaces = spaced ? [{ delimiter: SPACE, head: headOf(text, SPACE) }] : []
  const { delimiter, head } =
    readings.find((reading) => headerAmong(reading.head, keys)) ??
    spaces.find((reading) => isHeaded(reading.head, keys)) ??
    [...readings, ...spaces].find((reading) => splitsMost(reading.head)) ??
    readings[readings.length - 1]
  if (head.length === 0) fail(BAD_TABLE, 'the file is empty')
  const each: Delimited['each'] = (visit) =>
    scan(text, delimiter, (row, wellQuoted) => {
      if (!wellQuoted) fail(BAD_TABLE, `line ${row.line} has a quotation mark that is not closed or not doubled`)
      visit(row)
      return true
    })
  return { delimiter, head, each, isQuoted: text.startsWith('"') }
}

/** The position of the one column with any of these names, the earlier names first, or −1. */
export const columnOf = (headings: readonly string[], names: readonly string[]): number => {
  const columns = headings.map(columnName)
  const name = names.find((candidate) => columns.includes(candidate))
  if (name === undefined) return -1
  if (columns.indexOf(name) !== columns.lastIndexOf(name)) fail(BAD_TABLE, `it has two columns named ${name}`)
  return columns.indexOf(name)
}

/** Visits the rows under a header, but not the copies of it that joining files leaves. */
export const eachUnder = ({ each }: Delimited, header: Row, visit: (row: Row) => void): void =>
  each((row) => {
    const { line, cells } = row
    if (line <= header.line || header.cells.every((cell, at) => cell === cells[at])) return
    if (cells.length > header.cells.length) {
      fail(BAD_TABLE, `line ${line} has ${cells.length} cells, but the header has ${header.cells.length}`)
    }
    visit(row)
  })

export interface TextColumn {
  readonly name: string
  readonly values: readonly string[]
}

/** The columns of a small table, under the header that names one of `keys`, or else its first row. */
export const textColumns = (bytes: Uint8Array, keys: readonly string[]): TextColumn[] => {
  const table = openTable(bytes, keys)
  const header = headerAmong(table.head, keys) ?? table.head[0]
  const rows: Row[] = []
  eachUnder(table, header, (row) => rows.push(row))
  checkLimit('the number of cells', rows.length * header.cells.length, LIMITS.cells)
  return header.cells.map((name, at) => ({ name, values: rows.map(({ cells }) => cells[at] ?? '') }))
}

/** Finds a column's cell in a row. A column that the table lacks is blank. */
export type Cell = (names: readonly string[]) => string

/** Reads a small table whose header has each of the `required` columns, under any of that column's names. */
export const readRecords = <A>(
  bytes: Uint8Array,
  required: readonly (readonly string[])[],
  read: (cell: Cell, line: number, cells: readonly string[]) => A,
): A[] => {
  const table = openTable(bytes, required[0])
  const header = headerAmong(table.head, required[0])
  if (header === undefined || required.some((names) => columnOf(header.cells, names) < 0)) {
    return fail(BAD_TABLE, `it needs a header with the columns ${required.map(([name]) => name).join(' and ')}`)
  }
  const records: A[] = []
  eachUnder(table, header, ({ line, cells }) =>
    records.push(read((names) => cells[columnOf(header.cells, names)] ?? '', line, cells)),
  )
  return records
}

const FORMULA = /^'*[=+\-@]/

/** CSV in which a spreadsheet runs no cell as a formula: such a cell gets a leading apostrophe. */
export const formatCsv = (rows: readonly (readonly (string | number)[])[]): string =>
  `${Papa.unparse([...rows], { newline: '\n', escapeFormulae: FORMULA })}\n`

/** A cell as it was before `formatCsv`. */
export const unescaped = (cell: string): string => (cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell)
