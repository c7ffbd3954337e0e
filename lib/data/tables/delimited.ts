// Tables whose cells are divided by tabs, semicolons, bars, commas or spaces.
import Papa from 'papaparse'
import { fail } from '../../core/failure.js'
import { isDecimal, isNumeric, kindOf } from './cells.js'
import { isIdentifier } from './column-roles.js'
import { columnName, HEAD_ROWS, numberedColumns, textOf, type Table } from './table.js'

/** A row that is not blank: its cells, trimmed and without empty ones at the end, and the line on which it starts. */
interface Row {
  readonly line: number
  readonly cells: readonly string[]
}

/** The comma is last because it is also a decimal mark. */
const DELIMITERS = ['\t', ';', '|', ',']

/** Any run of spaces is one delimiter, as NumPy and R write and read them. */
export const SPACE = ' '

/** Calls `visit` until it returns false. */
const scan = (text: string, delimiter: string, visit: (row: Row, wellQuoted: boolean) => unknown): void => {
  let [line, offset] = [1, 0]
  Papa.parse<string[]>(text, {
    delimiter,
    newline: '\n',
    step: ({ data, errors, meta }, parser) => {
      const trimmed = data.map((cell) => cell.trim()).filter((cell) => cell !== '' || delimiter !== SPACE)
      const cells = trimmed.slice(0, trimmed.findLastIndex((cell) => cell !== '') + 1)
      if (cells.length > 0 && visit({ line, cells }, errors.length === 0) === false) parser.abort()
      line += text.slice(offset, (offset = meta.cursor)).split('\n').length - 1
    },
  })
}

const isWide = ({ cells }: Row): boolean => cells.length > 1

/** NumPy's `savetxt` starts each line of a header or footer so. */
const isComment = ({ cells }: Row): boolean => /^#( |$)/.test(cells[0])
const headingsOf = ({ cells }: Row): readonly string[] =>
  cells[0] === '#' && cells.length > 1 ? cells.slice(1) : cells

interface Reading {
  readonly delimiter: string
  readonly head: readonly Row[]
  /** The first row of several cells that names a key column. Rows above it are a title. */
  readonly header?: Row
}

const readingOf = (text: string, delimiter: string, keys: readonly string[]): Reading => {
  const head: Row[] = []
  scan(text, delimiter, (row) => head.push(row) < HEAD_ROWS)
  // Any sentence splits at its spaces, but few are as long as the row below.
  const fits = (at: number): boolean => Math.abs(head[at].cells.length - (head.at(at + 1)?.cells.length ?? -2)) <= 1
  const isHeader = (row: Row, at: number): boolean =>
    isWide(row) && row.cells.some((cell) => keys.includes(columnName(cell))) && (delimiter !== SPACE || fits(at))
  return { delimiter, head, header: head.find(isHeader) }
}

const splitsMost = ({ head }: Reading): boolean => {
  const rows = head.filter((row) => !isComment(row))
  return rows.length > 0 && 2 * rows.filter(isWide).length >= rows.length && isWide(rows[rows.length - 1])
}

/** Finds the header of a table that names no key column, given the first row after any title and the rows about it. */
export type HeaderGuess = (first: Row, next?: Row, above?: Row) => Row | undefined

/** Among features, the first row is a header unless it is mostly values. A comment above values may be their header. */
export const headerOverNumbers: HeaderGuess = (first, next, above) => {
  const { line, cells } = first
  const numbers = cells.filter(isDecimal)
  // pandas calls the columns of a bare matrix 0, 1, 2…, after a blank if it writes the index.
  if (next !== undefined && numbers.length > 0 && numbers.every((cell, at) => cell === String(at))) {
    if (numbers.length > 3 || cells[0] === '') return first
    if (numbers.length > 1 || cells.length === 1)
      fail('BadData', `line ${line} could be a header or a row of features: add a header that names the columns`)
  }
  const values = numbers.length + cells.filter((cell) => kindOf(cell) === 'vector').length
  const headings = cells.filter((cell, at) => kindOf(cell) === 'text' && isDecimal(next?.cells[at] ?? '')).length
  if (values === 0 || values < headings || cells.some((cell) => cell !== '' && isIdentifier(cell))) return first
  return above && isComment(above) && headingsOf(above).length === cells.length ? above : undefined
}

/**
 * Opens a table with the first delimiter that shows a header naming one of `keys`, or else that splits most rows.
 * With no `guess` the cells are names, which spaces do not divide, and a table that names no key has no header.
 */
export const openTable = (bytes: Uint8Array, keys: readonly string[], guess?: HeaderGuess): Table => {
  const text = textOf(bytes)
  const readings = [...DELIMITERS, ...(guess ? [SPACE] : [])].map((delimiter) => readingOf(text, delimiter, keys))
  const reading = readings.find(({ header }) => header) ?? readings.find(splitsMost) ?? readings[DELIMITERS.length - 1]
  const { delimiter, head } = reading
  if (head.length === 0) fail('BadData', 'the file is empty')

  const plain = head.filter((row) => !isComment(row))
  const start = plain.findIndex((row) => !plain.some(isWide) || isWide(row) || isNumeric(row.cells[0]))
  const first = reading.header ?? plain[start] ?? fail('BadData', 'it has no rows')
  const header = reading.header ?? guess?.(first, plain.at(start + 1), head[head.indexOf(first) - 1])
  const given = header && delimiter === SPACE ? headingsOf(header) : header?.cells
  const headings = given ?? numberedColumns(first.cells.length)

  // Under a header `#` may begin a name, and joining two files leaves a copy of the header.
  const isData = (row: Row): boolean =>
    row.line >= (header ? header.line + 1 : first.line) &&
    (!isComment(row) || (header !== undefined && delimiter !== SPACE && isWide(row))) &&
    !header?.cells.every((cell, at) => cell === row.cells[at])
  const rows = head.filter(isData).map(({ cells }) => cells)

  // R's `write.table` starts each row with its name, and gives that column no heading.
  const hasRowNames =
    rows.length > 0 &&
    new Set(rows.map(([name]) => name)).size === rows.length &&
    rows.every((cells) => cells.length === headings.length + 1) &&
    (text.startsWith('"') || (delimiter !== ',' && rows.every(([name]) => /^\d+$/.test(name))))
  const names = hasRowNames ? ['', ...headings] : headings

  const each: Table['each'] = (visit) =>
    scan(text, delimiter, (row, wellQuoted) => {
      const [place, { length }] = [`line ${row.line}`, row.cells]
      if (!wellQuoted) fail('BadData', `${place} has a quotation mark that is not closed or not doubled`)
      if (!isData(row)) return
      // Between spaces, a missing cell moves the later ones under other headings.
      if (length > names.length || (delimiter === SPACE && length < names.length))
        fail('BadData', `${place} has ${length} cells, but the ${header ? 'header' : 'first row'} has ${names.length}`)
      visit(row.cells, place)
    })
  return { names, isHeaded: header !== undefined, delimiter, head: rows, each }
}
