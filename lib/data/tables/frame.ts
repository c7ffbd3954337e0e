// Named columns, whether from CSV, JSON or Parquet, become labels and features here.
import { fail } from '../../core/failure.js'
import { quoted } from '../../core/messages.js'
import { tensor } from '../../core/tensor.js'
import { ELLIPSIS, itemsOf, kindOfColumn, textIn, type Kind } from './cells.js'
import {
  featuresAmong,
  isIdentifier,
  isWhole,
  labelAmong,
  labelNames,
  seriesAmong,
  type Column,
} from './column-roles.js'
import { decimalReader, type DecimalReader } from './decimals.js'
import { LARGEST_FEATURE, type FeatureOptions, type FeatureRows } from './feature-rows.js'
import { BAD_TABLE, columnName, columnOf } from './table.js'
import { listed, readingOf } from '../../core/wording.js'

type Cells = readonly unknown[]

export interface Frame {
  readonly names: readonly string[]
  /** Whether the names are the file's own. */
  readonly isHeaded: boolean
  readonly delimiter?: string
  /** The first rows, which show what each column holds. */
  readonly head: readonly Cells[]
  /** Visits every row, with where it is, as in `line 7`. */
  readonly each: (visit: (cells: Cells, place: string) => void) => void
}

const HEAD_ROWS = 40

/** A frame of rows that are already in memory. Without names, its columns are numbered. */
export const frameOf = (rows: readonly Cells[], names?: readonly string[]): Frame => {
  const width = (names ?? rows[0] ?? []).length
  return {
    names: names ?? numberedColumns(width),
    isHeaded: names !== undefined,
    head: rows.slice(0, HEAD_ROWS),
    each: (visit) =>
      rows.forEach((cells, row) =>
        cells.length === width
          ? visit(cells, `record ${row + 1}`)
          : fail(BAD_TABLE, `record ${row + 1} has ${cells.length} values, but the first has ${width}`),
      ),
  }
}

export const numberedColumns = (count: number): string[] => Array.from({ length: count }, (_, at) => `column ${at + 1}`)

/** A column that is being read: its numbers or its text, and the first cell that is no feature. */
interface Field {
  readonly at: number
  readonly name: string
  readonly kind: Kind
  readonly texts: string[]
  /** One for each row, or for a column of vectors `width` of them. */
  numbers: Float64Array
  count: number
  width?: number
  fault?: { readonly row: number; readonly message: string }
}

const append = (field: Field, value: number): void => {
  if (field.count === field.numbers.length) {
    const grown = new Float64Array(2 * field.count + 8)
    grown.set(field.numbers)
    field.numbers = grown
  }
  field.numbers[field.count++] = value
}

const faultIn = (text: string, value: number): string => {
  if (text === '') return 'the number is missing'
  if (text === ELLIPSIS) return 'the vector was printed with its middle left out: save it with tolist()'
  return `${quoted(text)} ${Number.isNaN(value) ? 'is not a finite number' : `is over ${LARGEST_FEATURE.toExponential()}`}`
}

const readCell = (field: Field, cell: unknown, row: number, place: string, decimals: DecimalReader): void => {
  const note = (cause: string): unknown =>
    (field.fault ??= { row, message: `${place}, under ${quoted(field.name)}: ${cause}` })
  const readNumber = (item: unknown): void => {
    const value = typeof item === 'number' ? item : decimals.read(textIn(item), place)
    if (!(Math.abs(value) <= LARGEST_FEATURE)) note(faultIn(textIn(item), value))
    append(field, value)
  }
  if (field.kind === 'text') {
    // JSON and JavaScript round larger integers, which would merge classes.
    if (Number.isInteger(cell) && !Number.isSafeInteger(cell)) note(`${textIn(cell)} has lost digits: save it as text`)
    field.texts.push(textIn(cell))
    if (field.texts[row] === '') field.fault ??= { row, message: `${place} has no label` }
  } else if (field.kind === 'vector') {
    const items = itemsOf(cell) ?? []
    field.width ??= items.length
    items.forEach(readNumber)
    if (items.length === 0) note('there is no list of numbers')
    if (items.length !== field.width) note(`there are ${items.length} numbers, but the first row has ${field.width}`)
  } else readNumber(cell)
}

const checkFaults = (fields: readonly Field[], tag: 'NotFinite' | 'BadTable', where?: object): void => {
  const [first] = fields.flatMap(({ fault }) => fault ?? []).sort((a, b) => a.row - b.row)
  if (first !== undefined) fail(tag, first.message, where)
}

const valuesOf = ({ numbers, count }: Field): Float64Array => numbers.subarray(0, count)
const hasFractions = (field: Field): boolean => !isWhole({ values: valuesOf(field) })

/** Every column but the ignored ones, with its kind. A word among a series of numbers does not make it text. */
const fieldsOf = ({ names, head, isHeaded }: Frame, labelAt: number, options: FeatureOptions): Field[] => {
  const ignored = new Set(options.ignoreColumns?.map(columnName))
  const absent = [...ignored].find((name) => !names.map(columnName).includes(name))
  if (absent !== undefined && options.labelled) {
    fail(BAD_TABLE, `it has no column ${quoted(absent)} to ignore, only ${listed(names)}`)
  }
  const kinds = names.map((_, at) => kindOfColumn(head.map((cells) => cells[at])))
  const inSeries = seriesAmong(names.filter((_, at) => kinds[at] === 'number'))
  const kindAt = (at: number): Kind =>
    at === labelAt ? 'text' : kinds[at] === 'blank' || (isHeaded && inSeries(names[at])) ? 'number' : kinds[at]
  return names
    .map((name, at): Field => ({ at, name, kind: kindAt(at), texts: [], numbers: new Float64Array(), count: 0 }))
    .filter(({ at, name }) => at === labelAt || !ignored.has(columnName(name)))
}

/** The columns that may hold labels: text, and whole numbers that are not named like features or identifiers. */
const labelLike = (fields: readonly Field[]): (Field & Column<unknown>)[] => {
  const inSeries = seriesAmong(fields.map(({ name }) => name))
  return fields
    .filter(({ kind, name }) => kind === 'text' || (kind === 'number' && !inSeries(name) && !isIdentifier(name)))
    .filter((field) => !hasFractions(field))
    .map((field) => ({ ...field, values: field.kind === 'text' ? field.texts : valuesOf(field) }))
}

/** The column of vectors that is the features, if any. Lists of whole numbers, such as tokens, give way to others. */
const vectorAmong = (fields: readonly Field[]): Field | undefined => {
  const vectors = fields.filter(({ kind }) => kind === 'vector')
  const [vector, ...others] = vectors.some(hasFractions) ? vectors.filter(hasFractions) : vectors
  if (vector === undefined) return undefined
  const scalars = fields.filter((field) => field.kind === 'number' && hasFractions(field))
  const rivals = [
    ...others,
    ...(scalars.length >= (hasFractions(vector) ? Math.max(vector.width ?? 0, 2) : 1) ? scalars : []),
  ]
  if (rivals.length === 0) return vector
  const doubt = `the features could be in ${quoted(vector.name)}, or in ${listed(rivals.map(({ name }) => name))}`
  return fail('AmbiguousData', `${doubt}: list the others among the columns to ignore`, { field: 'ignoreColumns' })
}

/** A spreadsheet's closing row of sums would otherwise become a class of one. */
const isTotal = (labels: readonly string[], columns: readonly Float64Array[]): boolean =>
  /^(grand )?(totals?|sum):?$/i.test(labels[labels.length - 1]) &&
  labels.length > 2 &&
  columns.every((values) => {
    const [above, total] = [values.slice(0, -1).reduce((sum, value) => sum + value), values[values.length - 1]]
    return Math.abs(total - above) <= 0.01 * Math.max(Math.abs(total), 1)
  })

type Found = Omit<FeatureRows, 'labels' | 'reading'> & { readonly used: readonly Field[] }

const inVector = (vector: Field, rows: number): Found => {
  checkFaults([vector], 'NotFinite')
  return { features: tensor([rows, vector.count / rows], valuesOf(vector).slice()), used: [vector] }
}

const inColumns = (
  { names }: Frame,
  fields: readonly Field[],
  labels: readonly string[] | undefined,
  options: FeatureOptions,
): Found => {
  const firstHeading = names.findIndex((name) => !isIdentifier(name))
  const numbers = fields
    .filter(({ kind }) => kind === 'number')
    .map((field) => ({
      ...field,
      values: valuesOf(field),
      isFirst: field.at <= firstHeading - (field.name === '' ? 1 : 0),
      isLast: field.at === names.length - 1,
    }))
  const { features: used, warnings } = featuresAmong(numbers, labels, options)
  if (used.length === 0) fail(BAD_TABLE, 'it has no columns of features')
  checkFaults(used, 'NotFinite', { field: 'ignoreColumns' })
  const columns = used.map(({ values }) => values)
  if (labels && isTotal(labels, columns)) fail(BAD_TABLE, 'its last row is the total of the others: delete it')
  const [rows, width] = [columns[0].length, columns.length]
  const data = new Float64Array(rows * width)
  columns.forEach((values, column) => values.forEach((value, row) => (data[row * width + column] = value)))
  return { features: tensor([rows, width], data), columns: used.map(({ name }) => columnName(name)), warnings, used }
}

/** A frame's features, and its labels if they are asked for. */
export const featuresIn = (frame: Frame, options: FeatureOptions): FeatureRows => {
  const { names, delimiter = ',' } = frame
  const labelAt = columnOf(names, labelNames(options))
  const fields = fieldsOf(frame, labelAt, options)
  // Numbers within a list have points, whatever the table's delimiter.
  const [decimals, points] = [decimalReader(delimiter), decimalReader(',')]
  let rows = 0
  frame.each((cells, place) => {
    for (const field of fields)
      readCell(field, cells[field.at], rows, place, field.kind === 'vector' ? points : decimals)
    rows++
  })
  if (rows === 0) fail(BAD_TABLE, frame.isHeaded ? 'it has a header but no rows' : 'it has no rows')

  const label =
    fields.find(({ at }) => at === labelAt) ?? (options.labelled ? labelAmong(labelLike(fields), options) : undefined)
  if (label && options.labelled) checkFaults([label], BAD_TABLE)
  const vector = vectorAmong(fields)
  if (vector === undefined) decimals.finish()
  const { used, ...found } = vector ? inVector(vector, rows) : inColumns(frame, fields, label?.texts, options)

  const read = options.labelled ? label : undefined
  const taken = new Set([read, ...used].map((field) => field?.at))
  const others = names.filter((_, at) => !taken.has(at))
  const spoilt = fields.filter(
    ({ at, texts }) => !vector && !taken.has(at) && texts.some((cell) => /^-?\d+[.,]\d+$/.test(cell)),
  )
  const doubts = spoilt.map(({ name }) => `${quoted(name)} holds numbers among its text, and is not read as a feature`)
  const where = listed(used.map(({ name }) => name))
  return {
    ...found,
    ...(doubts.length > 0 && { warnings: [...(found.warnings ?? []), ...doubts] }),
    labels: read?.texts,
    reading: readingOf(found.features.shape[1], where, read && quoted(read.name), others),
  }
}
