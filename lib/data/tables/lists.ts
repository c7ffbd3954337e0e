// The small files that go with data: labels, names, lists of pictures, and hierarchies.
import type { DataOptions } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'
import { quoted } from '../../core/messages.js'
import { className } from '../catalogue.js'
import { CLASS_COLUMN, nameIn } from '../split-file.js'
import { isDecimal, textIn } from './cells.js'
import { labelAmong, labelNames, mayBeLabels } from './column-roles.js'
import { openTable, SPACE } from './delimited.js'
import { labelsOf } from './features.js'
import { isNpy, parseNpy } from './npy.js'
import { columnName, columnOf, readRecords, textColumns, textOf, type Table } from './table.js'

/** One name on each line that is not blank. */
export const decodeNames = (bytes: Uint8Array): string[] => textOf(bytes).split('\n').map(className).filter(Boolean)

/** A name may hold commas or spaces, so lines that all divide alike are columns only on two of three signs. */
const hasColumns = ({ names, head, delimiter }: Table, lines: readonly string[]): boolean => {
  const namesItem = head.every(
    (cells) => isDecimal(textIn(cells[0])) || cells.some((cell) => /\.[a-z]{3,4}$/i.test(textIn(cell))),
  )
  const signs = [delimiter !== SPACE, !mayBeLabels(lines), namesItem].filter(Boolean)
  return names.length > 1 && head.every(({ length }) => length === names.length) && signs.length >= 2
}

/** The labels of `count` rows: a NumPy array, one on each line, or a column of a table, as in TensorBoard's `metadata.tsv`. */
export const decodeLabels = (bytes: Uint8Array, count: number, options: DataOptions): readonly string[] => {
  if (isNpy(bytes)) return labelsOf(parseNpy(bytes), count)
  const [keys, lines] = [labelNames(options), decodeNames(bytes)]
  // A spreadsheet's empty rows are saved as bare delimiters.
  const isHeaded = lines.filter((line) => !/^[,;]+$/.test(line)).length > count
  const table = openTable(bytes, keys, (first) => (isHeaded ? first : undefined))
  const isKeyed = table.names.length > 1 && columnOf(table.names, keys) >= 0
  const isTable = table.delimiter === '\t' || (isKeyed && isHeaded) || hasColumns(table, lines)
  const labels = isTable
    ? labelAmong(textColumns(table), options).values
    : lines.slice(keys.includes(columnName(lines[0])) ? 1 : 0)
  if (labels.includes('')) fail('BadData', `row ${labels.indexOf('') + 1} has no label`)
  return labels.length === count
    ? labels
    : fail('BadData', `it has ${labels.length} labels for ${count} rows of features`)
}

export const FILE_COLUMN = ['file_name', 'filename', 'file name', 'image_name']

export const checkInside = (file: string): void => {
  if (file === '' || file.split(/[\\/]/).includes('..'))
    fail('BadData', `${quoted(file)} is not a file inside the folder`)
}

/** One of miniImageNet's lists: a column of files, and one of classes. */
export const decodeFileList = (bytes: Uint8Array): { readonly file: string; readonly label: string }[] =>
  readRecords(openTable(bytes, FILE_COLUMN), [FILE_COLUMN, CLASS_COLUMN], (cell, place) => {
    checkInside(cell(FILE_COLUMN))
    return { file: cell(FILE_COLUMN), label: className(cell(CLASS_COLUMN)) || fail('BadData', `${place} has no class`) }
  })

const PARENT_COLUMN = ['parent', 'group', 'category', 'superclass']

/** Rows of a class and what it belongs to, under the header `class,group` or `class,parent`, or with none. */
export const decodeParents = (bytes: Uint8Array): ReadonlyMap<string, string> => {
  const [table, parents] = [openTable(bytes, CLASS_COLUMN), new Map<string, string>()]
  if (!table.isHeaded && table.names.length > 2)
    fail('BadData', `it has ${table.names.length} columns: add the header class,group`)
  const named = table.isHeaded ? table : { ...table, names: [CLASS_COLUMN[0], PARENT_COLUMN[0]] }
  readRecords(named, [CLASS_COLUMN, PARENT_COLUMN], (cell, place) => {
    const [child, parent] = [nameIn(cell(CLASS_COLUMN)), nameIn(cell(PARENT_COLUMN))]
    if (child === '') fail('BadData', `${place} has no class`)
    const earlier = parents.get(child) ?? parent
    if (earlier !== parent)
      fail('BadData', `${place}: ${quoted(child)} belongs to both ${quoted(earlier)} and ${quoted(parent)}`)
    if (parent !== '') parents.set(child, parent)
  })
  return parents.size > 0 ? parents : fail('BadData', 'it needs two columns: a class, and its group or parent')
}

/** A class's ancestors from the root down. */
export const lineageOf = (parents: ReadonlyMap<string, string>, name: string): string[] => {
  const lineage: string[] = []
  for (let ancestor = parents.get(name); ancestor !== undefined; ancestor = parents.get(ancestor)) {
    if (lineage.unshift(ancestor) > LIMITS.depth)
      fail('TooLarge', `the ancestors of ${quoted(name)} form a loop, or number more than ${LIMITS.depth}`)
  }
  return lineage
}
