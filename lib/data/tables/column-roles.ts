// Which columns of a table are its label and its features. docs/data.md states the rules.
import type { DataOptions, Expected } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { quoted } from '../../core/messages.js'
import { listed } from '../../core/wording.js'
import { partNamed } from '../catalogue.js'
import { kindOf } from './cells.js'
import { columnName, columnOf, type Column } from './table.js'

/** The names under which to look for the label column. */
export const labelNames = ({ labelColumn }: DataOptions): readonly string[] =>
  labelColumn === undefined ? ['label', 'labels', 'class'] : [columnName(labelColumn)]

type Values = ArrayLike<unknown> & Iterable<unknown>

const distinct = (values: Values): number => new Set(values).size

/** Whether two columns divide the rows alike, as a class's name and its number do. */
const areAlike = (a: Values, b: Values): boolean =>
  distinct(a) === distinct(b) && distinct(Array.from(a, (value, row) => [value, b[row]].join('\n'))) === distinct(a)

/** Whether values repeat as classes do, and are not the parts of a split. */
export const mayBeLabels = (values: Values): boolean => {
  const classes = [...new Set(values)]
  return classes.length > 1 && 2 * classes.length <= values.length && !classes.every((name) => partNamed(String(name)))
}

/** The column with the label's name, or else the only text that repeats, not counting numbers that code it. */
export const labelAmong = <A extends Column<Values>>(columns: readonly A[], options: DataOptions): A => {
  const { labelColumn } = options
  const headings = columns.map(({ name }) => name)
  const at = columnOf(headings, labelNames(options))
  if (at >= 0) return columns[at]
  const repeating = columns.filter(({ values }) => mayBeLabels(values))
  const words = repeating.find(({ values }) => kindOf(values[0]) === 'text')
  const isCode = ({ values }: A): boolean => !!words && kindOf(values[0]) === 'number' && areAlike(values, words.values)
  const candidates = repeating.filter((column) => !isCode(column))
  if (labelColumn === undefined && candidates.length === 1 && typeof candidates[0].values[0] === 'string')
    return candidates[0]
  const wanted = `it needs a column named ${labelColumn === undefined ? 'label' : quoted(labelColumn)}`
  const names = candidates.map(({ name }) => name)
  if (names.length > 0)
    fail('AmbiguousData', `${wanted}, and the label may be ${listed(names, 'or')}`, { field: 'labelColumn' })
  const others = headings.length > 0 ? `, not only ${listed(headings)}` : ''
  return fail('BadData', wanted + others, { field: 'labelColumn' })
}

/** What pandas, R and people call the columns that identify or annotate rows. */
const IDENTIFIER =
  /^(#?|unnamed: [\d.]+|level_\d+|index|idx|(.+[_ .-])?id|name|file|filename|path|image|input|text|split|notes?|remarks?|comments?)$/

export const isIdentifier = (name: string): boolean => IDENTIFIER.test(columnName(name))

/** Names that say that whole numbers count or code something, and leave fractions alone. */
const CODE = /^\.\.\.\d+$|(^|[^a-z])(labels?|class|target|index|idx)($|[^a-z])/

const SHORTEST_SERIES = 3

/** The test for the largest series among some names, such as `V1`, `V2`, `V3`: names that differ only in a number. */
export const seriesAmong = (names: readonly string[]): ((name: string) => boolean) => {
  const stemOf = (name: string): string => columnName(name).replace(/\d+/g, '0')
  const counts = new Map<string, number>()
  for (const stem of names.filter((name) => /\d/.test(name) && !isIdentifier(name)).map(stemOf))
    counts.set(stem, (counts.get(stem) ?? 0) + 1)
  const [stem, count] = [...counts].reduce((most, next) => (next[1] > most[1] ? next : most), ['', 0])
  return (name) => count >= SHORTEST_SERIES && stemOf(name) === stem
}

/** A column of numbers, NaN where a cell holds none. */
export interface Numbers extends Column<Float64Array> {
  /** Whether no column but an index comes before it. */
  readonly isFirst: boolean
}

export const isWhole = ({ values }: Numbers): boolean => values.every((value) => !(value % 1))

/** Whether whole numbers leave no gap between the least and the greatest. */
const isRun = (values: Float64Array): boolean =>
  values.reduce((a, b) => Math.max(a, b)) - values.reduce((a, b) => Math.min(a, b)) + 1 === distinct(values)

/** Fewer rows than this may count up, or follow the label, by chance. */
const TELLING_ROWS = 8

/** The features among columns of numbers. A doubtful one is refused, unless a model's columns or a list to ignore settle it. */
export const featuresAmong = <A extends Numbers>(
  columns: readonly A[],
  labels: Values | undefined,
  options: DataOptions & Expected,
): A[] => {
  const known = new Set(options.columns)
  const hasAllKnown = known.size > 0 && columns.filter(({ name }) => known.has(columnName(name))).length === known.size
  const inSeries = seriesAmong(columns.map(({ name }) => name))
  const fractions = new Set(columns.filter((column) => !isWhole(column)))
  const apart = columns.filter(({ name }) => !inSeries(name))
  const isEmbedding = apart.length < (apart.some((column) => fractions.has(column)) ? 0.5 : 1) * columns.length

  /** Whether a column is a feature, or else the reason to doubt it. */
  const rulingOn = (column: A): boolean | string => {
    const { name, values, isFirst } = column
    if (known.has(columnName(name))) return true
    // Only the columns before the first heading are an index: a later one has merely lost its name.
    const isIndex = name === '' ? isFirst : isIdentifier(name)
    if (fractions.has(column) && isIndex) return 'is headed like an index, but holds fractions'
    if (fractions.has(column)) return !isEmbedding || inSeries(name) || 'is not named like the features'
    const [isTelling, isUnique] = [values.length >= TELLING_ROWS, distinct(values) === values.length]
    const countsRows = isUnique && isRun(values)
    if (countsRows && (isTelling || (hasAllKnown && values.length > 1))) return columns.length === 1
    if (inSeries(name)) return true
    if (isIndex || CODE.test(columnName(name)) || (values.every(Number.isNaN) && (isEmbedding || !name))) return false
    const codesLabel = labels !== undefined && areAlike(values, labels)
    const isIdle = codesLabel || (isFirst && isUnique) || (countsRows && values.length > 2)
    if (isEmbedding) return !isIdle && 'holds whole numbers, and is not named like the features'
    // Among measurements, whole numbers are one more unless they behave like none.
    const isSuspect = isTelling ? isIdle && (!codesLabel || isRun(values)) : countsRows && values.length > 3
    return fractions.size === 0 || !isSuspect || `may number the ${codesLabel ? 'classes' : 'rows'}`
  }
  return columns.filter((column) => {
    const ruling = rulingOn(column)
    if (typeof ruling === 'boolean') return ruling
    if (known.size > 0 || options.ignoreColumns !== undefined) return known.size === 0
    const remedy = 'list it among the columns to ignore, or give an empty list if it is a feature'
    return fail('AmbiguousData', `the column ${quoted(column.name)} ${ruling}: ${remedy}`, { field: 'ignoreColumns' })
  })
}
