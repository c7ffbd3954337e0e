import type { DataOptions } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { className } from '../catalogue.js'
import { quoted } from '../../core/messages.js'
import { LIMITS } from '../../core/limits.js'
import { labelAmong, labelNames } from './column-roles.js'
import { labelsOf } from './features.js'
import { isNpy, parseNpy } from './npy.js'
import { CLASS_COLUMN, nameIn } from '../split-file.js'
import { BAD_TABLE, columnName, headerAmong, openTable, readRecords, textColumns, textOf } from './table.js'

/** One name on each line that is not blank. */
export const decodeNames = (bytes: Uint8Array): string[] =>
  textOf(bytes)
    .split('\n')
    .map(className)
    .filter((name) => name !== '')

/** The labels of `count` rows: a NumPy array, one on each line, or a column of a table, as in TensorBoard's `metadata.tsv`. */
export const decodeLabels = (bytes: Uint8Array, count: number, options: DataOptions): readonly string[] => {
  if (isNpy(bytes)) return labelsOf(parseNpy(bytes), count)
  const keys = labelNames(options)
  const lines = decodeNames(bytes)
  const isTable = lines[0]?.includes('\t') || headerAmong(openTable(bytes, keys).head.slice(0, 1), keys)
  const labels = isTable ? labelColumnIn(bytes, options) : lines.slice(keys.includes(columnName(lines[0])) ? 1 : 0)
  if (labels.length !== count) fail(BAD_TABLE, `it has ${labels.length} labels for ${count} rows of features`)
  return labels
}

const labelColumnIn = (bytes: Uint8Array, options: DataOptions): readonly string[] => {
  const { values } = labelAmong(textColumns(bytes, labelNames(options)), options)
  const blank = values.indexOf('')
  return blank < 0 ? values : fail(BAD_TABLE, `row ${blank + 1} under the header has no label`)
}

export const isOutside = (file: string): boolean => file.split(/[\\/]/).includes('..')

/** One of miniImageNet's lists: the columns `filename` and `label`. */
export const decodeFileList = (bytes: Uint8Array): { readonly file: string; readonly label: string }[] =>
  readRecords(bytes, [['filename'], ['label']], (cell, line) => {
    const [file, label] = [cell(['filename']), className(cell(['label']))]
    if (file === '' || label === '') fail(BAD_TABLE, `line ${line} needs both a filename and a label`)
    if (isOutside(file)) fail(BAD_TABLE, `line ${line}: ${quoted(file)} is outside the folder`)
    return { file, label }
  })

const PARENT_COLUMN = ['parent', 'group', 'category', 'superclass']

/** Rows of a class and what it belongs to, under the header `class,group` or `class,parent`, or with none. */
export const decodeParents = (bytes: Uint8Array): ReadonlyMap<string, string> => {
  const parents = new Map<string, string>()
  const add = (child: string, parent: string, line: number): void => {
    if (child === '') fail(BAD_TABLE, `line ${line} has no class`)
    const earlier = parents.get(child) ?? parent
    if (earlier !== parent) {
      fail(BAD_TABLE, `line ${line}: ${quoted(child)} belongs to both ${quoted(earlier)} and ${quoted(parent)}`)
    }
    if (parent !== '') parents.set(child, parent)
  }
  const table = openTable(bytes, CLASS_COLUMN)
  if (headerAmong(table.head, CLASS_COLUMN)) {
    readRecords(bytes, [CLASS_COLUMN, PARENT_COLUMN], (cell, line) =>
      add(nameIn(cell(CLASS_COLUMN)), nameIn(cell(PARENT_COLUMN)), line),
    )
  } else {
    table.each(({ line, cells: [child, parent = '', ...rest] }) => {
      if (rest.length > 0) fail(BAD_TABLE, `line ${line} has ${2 + rest.length} cells: add the header class,group`)
      add(nameIn(child), nameIn(parent), line)
    })
  }
  return parents.size > 0 ? parents : fail(BAD_TABLE, 'it needs two columns: a class, and its group or parent')
}

/** A class's ancestors from the root down. */
export const lineageOf = (parents: ReadonlyMap<string, string>, name: string): string[] => {
  const lineage: string[] = []
  for (let ancestor = parents.get(name); ancestor !== undefined; ancestor = parents.get(ancestor)) {
    if (lineage.unshift(ancestor) > LIMITS.depth) {
      fail('TooLarge', `the ancestors of ${quoted(name)} form a loop, or number more than ${LIMITS.depth}`)
    }
  }
  return lineage
}
