import { range } from '../core/collections.js'
import { attempt, fail, type Outcome } from '../core/failure.js'
import { tensor } from '../core/tensor.js'
import { quoted } from '../core/messages.js'
import { decimalReader, isDecimal } from './decimals.js'
import { LARGEST_FEATURE, type FeatureOptions, type FeatureRows } from './features.js'
import { BAD_TABLE, columnName, columnOf, eachUnder, headerAmong, openTable, type Row, type Table } from './table.js'

const LABEL = ['label', 'labels', 'class']

/** Columns that number, name or annotate the rows, as pandas, R and people write them. They are never features. */
const BOOKKEEPING =
  /^(|unnamed: \d+(\.\d+)?|level_\d+|index|idx|(.+[_ .-])?id|name|file|filename|path|image|input|text|split|notes?|remarks?|comments?)$/

const isData = ({ cells }: Row): boolean => cells.every((cell) => isDecimal(cell) || /^[+-]?(nan|inf)/i.test(cell))

/** pandas calls the columns of a bare matrix 0, 1, 2…, after a blank if it writes the index. */
const isCounting = ({ cells }: Row): boolean =>
  cells.slice(cells[0] === '' ? 1 : 0).every((cell, at) => cell === String(at))

/** Where the rows of a file with no label column start: under a header, or at once if there is none. */
const unlabelledHeader = (head: readonly Row[]): Row => {
  const width = head.reduce((widest, { cells }) => Math.max(widest, cells.length), 0)
  const first = head.find((row) => row.cells.length === width || isData(row) || row.cells.length > 1) as Row
  const counting = isCounting(first) && first !== head.at(-1)
  if (counting && first.cells[0] !== '' && width <= 3) {
    fail(BAD_TABLE, `line ${first.line} could be a header or a row of features: add a header that names the columns`)
  }
  const headless =
    !counting && first.cells.some(isDecimal) && !first.cells.some((cell) => BOOKKEEPING.test(columnName(cell)))
  if (!headless) return first
  return { line: first.line - 1, cells: range(first.cells.length, 1).map((column) => `column ${column}`) }
}

/** Whether a column holds a feature, by its name and by its first cells. */
const isFeature = ({ head }: Table, header: Row, column: number): boolean => {
  const name = header.cells[column]
  if (!BOOKKEEPING.test(columnName(name))) return true
  const numbers = head
    .filter(({ line }) => line > header.line)
    .map(({ cells }) => cells[column] ?? '')
    .filter(isDecimal)
  // Only the columns before the first heading are an index: a later one has merely lost its name.
  if (name === '' && header.cells.slice(0, column).some((cell) => cell !== '')) return numbers.length > 0
  const fraction = numbers.find((cell) => /[.,]\d*[1-9]/.test(cell))
  const doubt = `column ${column + 1} is headed ${quoted(name)} like an index, but holds ${fraction}`
  return fraction === undefined ? false : fail(BAD_TABLE, `${doubt}: rename it if it is a feature, or else delete it`)
}

/** A spreadsheet's closing row of sums would otherwise become a class of one. */
const isTotal = (label: string, rows: readonly Float64Array[]): boolean =>
  /^(grand )?(totals?|sum):?$/i.test(label) &&
  rows.length > 2 &&
  rows[rows.length - 1].every((total, column) => {
    const above = rows.slice(0, -1).reduce((sum, row) => sum + row[column], 0)
    return Math.abs(total - above) <= 0.01 * Math.max(Math.abs(total), 1)
  })

/** Names that may as well be a feature's. */
const DOUBTFUL = /^(level_\d+|.+id|image|input|text)$/

/** Fewer rows than this may count up by chance. */
const COUNTER_ROWS = 8

/** Where a column may have been taken for what it is not. */
const doubtsOf = (
  { head }: Table,
  header: Row,
  columns: readonly number[],
  rows: readonly Float64Array[],
): string[] => {
  const first = head.find(({ line }) => line > header.line)?.cells ?? []
  const skipped = header.cells.filter(
    (name, column) => DOUBTFUL.test(columnName(name)) && !columns.includes(column) && isDecimal(first[column] ?? ''),
  )
  const counters = columns.filter(
    (_, at) => rows.length >= COUNTER_ROWS && rows.every((row, n) => row[at] === rows[0][at] + n),
  )
  return [
    ...skipped.map((name) => `the column ${quoted(name)} is not read as a feature: rename it if it is one`),
    ...counters.map(
      (column) =>
        `the column ${quoted(header.cells[column])} counts the rows, yet is read as a feature: call it index if it is not one`,
    ),
  ]
}

/** The rows of a CSV or TSV file with a `label` column and a column for each feature. */
export const decodeFeatureTable = (bytes: Uint8Array, { labelled }: FeatureOptions): Outcome<FeatureRows> =>
  attempt(() => {
    const table = openTable(bytes, LABEL)
    const header =
      headerAmong(table.head, LABEL) ??
      (labelled
        ? fail(BAD_TABLE, 'it needs a header with a column named label and a column for each feature')
        : unlabelledHeader(table.head))
    const labelColumn = columnOf(header, LABEL)
    const columns = [...header.cells.keys()].filter(
      (column) => column !== labelColumn && isFeature(table, header, column),
    )
    if (columns.length === 0) fail(BAD_TABLE, 'it has no columns of features')
    const decimals = decimalReader(table.delimiter)
    const rows: Float64Array[] = []
    const labels: string[] = []

    const featureAt = ({ line, cells }: Row, column: number): number => {
      const cell = cells[column] ?? ''
      const value = decimals.read(cell, line)
      if (Math.abs(value) <= LARGEST_FEATURE) return value
      const cause = Number.isNaN(value) ? 'is not a finite number' : `is over ${LARGEST_FEATURE.toExponential()}`
      const place = `line ${line}, under ${quoted(header.cells[column])}`
      return fail('NotFinite', `${place}: ${cell === '' ? 'the number is missing' : `${quoted(cell)} ${cause}`}`)
    }

    eachUnder(table, header, (row) => {
      rows.push(new Float64Array(columns.length).map((_, at) => featureAt(row, columns[at])))
      if (labelled) labels.push(row.cells[labelColumn] || fail(BAD_TABLE, `line ${row.line} has no label`))
    })
    decimals.finish()
    if (rows.length === 0) fail(BAD_TABLE, 'it has a header but no rows')
    if (isTotal(labels.at(-1) ?? '', rows)) fail(BAD_TABLE, 'its last row is the total of the others: delete it')
    const data = new Float64Array(rows.length * columns.length)
    rows.forEach((row, at) => data.set(row, at * columns.length))
    const names = columns.map((column) => columnName(header.cells[column]))
    return {
      features: tensor([rows.length, columns.length], data),
      labels: labelled ? labels : undefined,
      columns: names,
      warnings: doubtsOf(table, header, columns, rows),
    }
  })
