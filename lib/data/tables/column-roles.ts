// Which columns of a table are its label and its features. docs/data.md states the rules.
import type { DataOptions, Expected } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { quoted } from '../../core/messages.js'
import { listed } from '../../core/wording.js'
import { partNamed } from '../split-file.js'
import { columnName, columnOf } from './table.js'

export const LABEL = ['label', 'labels', 'class']

/** The names under which to look for the label column. */
export const labelNames = ({ labelColumn }: DataOptions): readonly string[] =>
  labelColumn === undefined ? LABEL : [columnName(labelColumn)]

export interface Column<Value> {
  readonly name: string
  readonly values: ArrayLike<Value> & Iterable<Value>
}

const distinct = (values: Iterable<unknown>): number => new Set(values).size

/** Whether values repeat as classes do, and are not the parts of a split. */
export const mayBeLabels = ({ values }: Column<unknown>): boolean => {
  const classes = [...new Set(values)]
  return classes.length > 1 && 2 * classes.length <= values.length && !classes.every((name) => partNamed(String(name)))
}

/** The column with the label's name, or else the only one whose values repeat, if they are text. */
export const labelAmong = <A extends Column<unknown>>(columns: readonly A[], options: DataOptions): A => {
  const { labelColumn } = options
  const at = columnOf(
    columns.map(({ name }) => name),
    labelNames(options),
  )
  if (at >= 0) return columns[at]
  const candidates = columns.filter(mayBeLabels)
  if (labelColumn === undefined && candidates.length === 1 && typeof candidates[0].values[0] === 'string')
    return candidates[0]
  const wanted = `it needs a column named ${labelColumn === undefined ? 'label' : quoted(labelColumn)}`
  const names = candidates.map(({ name }) => name)
  if (names.length === 0) return fail('BadTable', wanted, { field: 'labelColumn' })
  return fail('AmbiguousData', `${wanted}, and the label may be ${listed(names, 'or')}`, { field: 'labelColumn' })
}

const stemOf = (name: string): string => columnName(name).replace(/\d+/g, '0')

/** What pandas, R and people call the columns that identify or annotate rows. */
const IDENTIFIER =
  /^(#?|unnamed: [\d.]+|level_\d+|index|idx|(.+[_ .-])?id|name|file|filename|path|image|input|text|split|notes?|remarks?|comments?)$/

export const isIdentifier = (name: string): boolean => IDENTIFIER.test(columnName(name))

/** Names that say that whole numbers count or code something, and leave fractions alone. */
const CODE = /^\.\.\.\d+$|(^|[^a-z])(labels?|class|target|index|idx)($|[^a-z])/

/** The test for the largest series among some names, such as `V1`, `V2`, `V3`: names that differ only in a number. */
export const seriesAmong = (names: readonly string[]): ((name: string) => boolean) => {
  const counts = new Map<string, number>()
  for (const stem of names.filter((name) => /\d/.test(name) && !isIdentifier(name)).map(stemOf)) {
    counts.set(stem, (counts.get(stem) ?? 0) + 1)
  }
  const [stem, count] = [...counts].reduce((most, next) => (next[1] > most[1] ? next : most), ['', 0])
  return (name) => count >= SHORTEST_SERIES && stemOf(name) === stem
}

const SHORTEST_SERIES = 3

/** Fewer rows than this may count up, or follow the label, by chance. */
const TELLING_ROWS = 8

/** A column of numbers, NaN where a cell holds none. */
export interface Numbers extends Column<number> {
  readonly values: Float64Array
  /** Whether only an index comes before it, and whether nothing comes after it. */
  readonly isFirst: boolean
  readonly isLast: boolean
}

export const isWhole = ({ values }: Pick<Numbers, 'values'>): boolean => values.every((value) => !(value % 1))

/** Whether whole numbers leave no gap between the least and the greatest. */
const isRun = ({ values }: Numbers): boolean =>
  values.reduce((a, b) => Math.max(a, b)) - values.reduce((a, b) => Math.min(a, b)) + 1 === distinct(values)

const isUnique = ({ values }: Numbers): boolean => distinct(values) === values.length
const countsRows = (column: Numbers): boolean => isWhole(column) && isUnique(column) && isRun(column)

const codesLabel = ({ values }: Numbers, labels?: readonly string[]): boolean =>
  labels !== undefined &&
  distinct(values) === distinct(labels) &&
  distinct(labels.map((label, row) => `${values[row]} ${label}`)) === distinct(labels)

/** A column is a feature or is not, or else there is a reason to doubt it. */
type Ruling = boolean | string

/** Beside a series that holds every fraction, whole numbers under another name are seldom a feature. */
const besideSeries = (column: Numbers, labels?: readonly string[]): Ruling =>
  column.values.every(Number.isNaN) ||
  (column.isFirst && isUnique(column)) ||
  (column.values.length > 2 && countsRows(column)) ||
  codesLabel(column, labels)
    ? false
    : 'holds whole numbers, and is not named like the features'

/** Among measurements with names of their own, whole numbers are a feature unless they behave like none. */
const amongMeasurements = (column: Numbers, hasFractions: boolean, labels?: readonly string[]): Ruling => {
  const { isFirst, isLast, values } = column
  const telling = values.length >= TELLING_ROWS
  if (telling && isFirst && countsRows(column)) return false
  if (!hasFractions) return true
  if (telling && isRun(column) && codesLabel(column, labels)) return 'numbers the classes'
  const numbersRows = telling && isFirst ? isUnique(column) : values.length > 3 && countsRows(column)
  return numbersRows && (isFirst || isLast) ? 'may number the rows' : true
}

/** The features among columns of numbers, with warnings of those that are odd. A doubtful one is refused. */
export const featuresAmong = <A extends Numbers>(
  columns: readonly A[],
  labels: readonly string[] | undefined,
  { ignoreColumns, columns: expected }: DataOptions & Expected,
): { readonly features: readonly A[]; readonly warnings: readonly string[] } => {
  const inSeries = seriesAmong(columns.map(({ name }) => name))
  const series = columns.filter(({ name }) => inSeries(name))
  const fractions = new Set(columns.filter((column) => !isWhole(column)))
  const isEmbedding = series.length > 0 && [...fractions].every(({ name }) => inSeries(name))
  const known = new Set(expected)
  const isKnown = ({ name }: A): boolean => known.has(columnName(name))

  const rulingOn = (column: A): Ruling => {
    const { name, isFirst, values } = column
    if (isKnown(column) || inSeries(name)) return true
    // Only the columns before the first heading are an index: a later one has merely lost its name.
    if (name === '' && !isFirst) return !values.every(Number.isNaN)
    if (fractions.has(column)) return isIdentifier(name) ? 'is headed like an index, but holds fractions' : true
    if (isIdentifier(name) || CODE.test(columnName(name))) return false
    return isEmbedding ? besideSeries(column, labels) : amongMeasurements(column, fractions.size > 0, labels)
  }
  const features = columns.filter((column) => {
    const ruling = rulingOn(column)
    if (typeof ruling === 'boolean') return ruling
    if (expected !== undefined || ignoreColumns !== undefined) return expected === undefined
    const remedy = 'list it among the columns to ignore, or give an empty list if it is a feature'
    return fail('AmbiguousData', `the column ${quoted(column.name)} ${ruling}: ${remedy}`, { field: 'ignoreColumns' })
  })

  const oddity = (column: A): string | undefined => {
    if (isKnown(column) || ignoreColumns !== undefined) return undefined
    if (column.values.length >= TELLING_ROWS && countsRows(column)) return 'counts the rows'
    return 2 * series.length > features.length && !inSeries(column.name) ? 'is not named like the rest' : undefined
  }
  const warnings = features.flatMap((column) => {
    const odd = oddity(column)
    return odd === undefined ? [] : `the column ${quoted(column.name)} ${odd}, yet is read as a feature`
  })
  return { features, warnings }
}
