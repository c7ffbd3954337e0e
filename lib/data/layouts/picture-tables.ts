// The tables with which Hugging Face and Roboflow label the pictures of a folder.
import type { DataOptions } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { quoted } from '../../core/messages.js'
import { listed } from '../../core/wording.js'
import { className, markOfUnlabelled } from '../catalogue.js'
import { kindOfColumn } from '../tables/cells.js'
import { labelAmong, labelNames } from '../tables/column-roles.js'
import { openTable } from '../tables/delimited.js'
import { openJson } from '../tables/json.js'
import { checkInside, FILE_COLUMN } from '../tables/lists.js'
import { columnName, textColumns, type Column } from '../tables/table.js'

const ROBOFLOW = '_classes.csv'

export const isPictureTable = (name: string): boolean =>
  name === ROBOFLOW || /^metadata\.(csv|jsonl|parquet)$/.test(name)

export interface PictureTable {
  /** The class of each file, by its path from the table's folder. It is blank for a picture that has none. */
  readonly labels: ReadonlyMap<string, string>
  /** Where the classes were found. */
  readonly source: string
}

export const decodeColumns = (name: string, bytes: Uint8Array): Column[] =>
  textColumns(name.endsWith('.jsonl') ? openJson(bytes, FILE_COLUMN) : openTable(bytes, FILE_COLUMN, (first) => first))

/** Roboflow has a column of ones and zeros for each class, and one for the pictures that have none. */
const markedClasses = (files: readonly string[], columns: readonly Column[]): string[] => {
  const classes = columns.filter(({ name, values }) => name !== 'Unlabeled' && kindOfColumn(values) === 'number')
  const markOf = (cell: string): number => Number(cell.replace(',', '.'))
  const stray = classes.find(({ values }) => !values.every((cell) => [0, 1].includes(markOf(cell))))
  if (stray) fail('BadData', `the column ${quoted(stray.name)} holds more than ones and zeros`)
  return files.map((file, row) => {
    const names = classes.filter(({ values }) => markOf(values[row]) === 1).map(({ name }) => name)
    if (names.length < 2) return names.at(0) ?? ''
    const doubt = `${quoted(file)} is of the classes ${listed(names)}, but a picture has one`
    return fail('AmbiguousData', `${doubt}: list the others among the columns to ignore`, { field: 'ignoreColumns' })
  })
}

/**
 * What a table with one of those names says, or nothing if it is not about classes: if it names no files, or if it has
 * no label column and the pictures are in folders that can name them.
 */
export const pictureTableOf = (name: string, all: Column[], options: DataOptions): PictureTable | undefined => {
  const files = all.find(({ name }) => FILE_COLUMN.includes(columnName(name)) || name.endsWith('_file_name'))
  if (files === undefined) return undefined
  const ignored = options.ignoreColumns?.map(columnName) ?? []
  const columns = all.filter((column) => column !== files && ![...ignored, ''].includes(columnName(column.name)))
  const paths = files.values.map((file) => file.replaceAll('\\', '/'))
  const isNamed =
    options.labelColumn !== undefined || columns.some((column) => labelNames(options).includes(columnName(column.name)))
  if (name !== ROBOFLOW && !isNamed && new Set(paths.map((path) => path.replace(/[^/]*$/, ''))).size > 1)
    return undefined
  const label = name === ROBOFLOW ? undefined : labelAmong(columns, options)
  const classes = (label?.values ?? markedClasses(paths, columns)).map(className)
  const none = markOfUnlabelled(classes)
  const labels = new Map<string, string>()
  paths.forEach((path, row) => {
    checkInside(path)
    const own = classes[row] === none ? '' : classes[row]
    const earlier = labels.get(path) ?? own
    if (earlier !== own) fail('BadData', `${quoted(path)} is of both ${listed([earlier, own])}`)
    labels.set(path, own)
  })
  return { labels, source: label ? quoted(label.name) : 'the column marked 1' }
}
