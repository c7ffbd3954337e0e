import { fail } from '../../core/failure.js'
import { tensor } from '../../core/tensor.js'
import { isNumeric, kindOf } from './cells.js'
import { isIdentifier, labelNames } from './column-roles.js'
import { isDecimal } from './decimals.js'
import type { FeatureOptions, FeatureRows } from './feature-rows.js'
import { featuresIn, numberedColumns, type Frame } from './frame.js'
import { BAD_TABLE, eachUnder, headerAmong, isComment, openTable, SPACE, type Row, type Delimited } from './table.js'
import { readingOf } from '../../core/wording.js'

/** pandas calls the columns of a bare matrix 0, 1, 2…, after a blank if it writes the index, and before any added. */
const isCounting = ({ cells }: Row): boolean => {
  const numbers = cells.filter(isDecimal)
  return numbers.length > 0 && numbers.every((cell, at) => cell === String(at))
}

/** The header of a file with no label column, if it has one: its first row of several cells, or the comment above. */
const unlabelledHeader = (head: readonly Row[]): Row | undefined => {
  const rows = head.filter((row) => !isComment(row))
  const isWide = rows.some(({ cells }) => cells.length > 1)
  const first = rows.find(({ cells }) => !isWide || cells.length > 1 || cells.every(isNumeric))
  if (first === undefined) return fail(BAD_TABLE, 'it has no rows')
  const { line, cells } = first
  const next = rows.at(rows.indexOf(first) + 1)
  if (next !== undefined && isCounting(first)) {
    const numbered = cells.filter(isDecimal).length
    if (numbered > 3 || cells[0] === '') return first
    if (numbered === cells.length || numbered > 1) {
      fail(BAD_TABLE, `line ${line} could be a header or a row of features: add a header that names the columns`)
    }
  }
  const values = cells.filter((cell) => isDecimal(cell) || kindOf(cell) === 'vector').length
  const headings = cells.filter((cell, at) => kindOf(cell) === 'text' && isDecimal(next?.cells[at] ?? '')).length
  const isData = values > 0 && values >= headings && !cells.some((cell) => cell !== '' && isIdentifier(cell))
  return isData ? head.find((row, at) => head[at + 1] === first && namesColumnsOf(first, row)) : first
}

/** A comment's cells without its mark. */
const uncommented = (row: Row): Row =>
  row.cells[0] === '#' && row.cells.length > 1 ? { ...row, cells: row.cells.slice(1) } : row

const namesColumnsOf = (data: Row, row: Row): boolean =>
  isComment(row) && uncommented(row).cells.length === data.cells.length

/** R's `write.table` starts each row with its name, and gives that column no heading. */
const hasRowNames = ({ delimiter, isQuoted }: Delimited, header: Row, rows: readonly Row[]): boolean =>
  rows.every(({ cells }) => cells.length === header.cells.length + 1) &&
  new Set(rows.map(({ cells }) => cells[0])).size === rows.length &&
  (delimiter !== ',' || isQuoted) &&
  (isQuoted || rows.every(({ cells }) => /^\d+$/.test(cells[0])))

/** `savetxt` writes a label of 3 as it writes the features, with many zeros. */
const plainLabel = (label: string): string =>
  /^-?\d+\.(0{3,}|\d+e[+-]\d\d)$/.test(label) ? String(Number(label)) : label

const frameIn = (table: Delimited, options: FeatureOptions): Frame => {
  const { delimiter } = table
  const found = headerAmong(table.head, labelNames(options)) ?? unlabelledHeader(table.head)
  const written = found && delimiter === SPACE ? uncommented(found) : found
  const isRow = (row: Row): boolean => !isComment(row) || (row.cells.length > 1 && delimiter !== SPACE && !!written)
  const rows = table.head.filter((row) => row.line > (written?.line ?? 0) && isRow(row))
  // Without a header, the rows start after any title.
  const first = rows.find(({ cells }) => cells.length > 1 || kindOf(cells[0]) !== 'text') ?? rows[0]
  const header = written
    ? { ...written, cells: [...(hasRowNames(table, written, rows) ? [''] : []), ...written.cells] }
    : { line: first.line - 1, cells: numberedColumns(first.cells.length) }
  const uncommentedTable: Delimited = { ...table, each: (visit) => table.each((row) => isRow(row) && visit(row)) }
  return {
    names: header.cells,
    isHeaded: written !== undefined,
    delimiter,
    head: rows.filter(({ line }) => line > header.line).map(({ cells }) => cells),
    each: (visit) =>
      eachUnder(uncommentedTable, header, (row) => {
        // Between spaces, a missing cell moves the later ones under other headings.
        if (delimiter === SPACE && row.cells.length < header.cells.length) {
          fail(BAD_TABLE, `line ${row.line} has ${row.cells.length} cells, but others have ${header.cells.length}`)
        }
        visit(row.cells, `line ${row.line}`)
      }),
  }
}

/** One number on each line is one vector, as `savetxt` writes it, unless each item is known to have one feature. */
const asOneVector = ({ names, isHeaded }: Frame, rows: FeatureRows, { width }: FeatureOptions): FeatureRows => {
  const [count, columns] = rows.features.shape
  if (rows.labels || names.length > 1 || columns > 1 || (width === undefined ? isHeaded : width !== count)) return rows
  return { features: tensor([1, count], rows.features.data), reading: readingOf(count, 'its one column') }
}

/** The rows of a table whose cells are divided by commas, semicolons, tabs, bars or spaces. */
export const decodeFeatureTable = (bytes: Uint8Array, options: FeatureOptions): FeatureRows => {
  const table = openTable(bytes, labelNames(options), true)
  const frame = frameIn(table, options)
  const rows = featuresIn(frame, options)
  const isSavetxt = table.delimiter === SPACE
  return asOneVector(frame, isSavetxt ? { ...rows, labels: rows.labels?.map(plainLabel) } : rows, options)
}
