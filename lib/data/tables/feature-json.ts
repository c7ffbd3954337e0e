import { fail } from '../../core/failure.js'
import { checkLimit, LIMITS } from '../../core/limits.js'
import { failingAs } from '../../core/messages.js'
import { itemsOf, textIn } from './cells.js'
import { labelNames } from './column-roles.js'
import type { FeatureOptions, FeatureRows } from './feature-rows.js'
import { featuresIn, frameOf, type Frame } from './frame.js'
import { BAD_TABLE, columnName, textOf, type TextColumn } from './table.js'

type Fields = Readonly<Record<string, unknown>>

const isRecord = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype
const isList = (value: unknown): value is unknown[] => Array.isArray(value)

/** A record's fields, with those of the records within it, such as `metadata`, unless their names are taken. */
const flattened = (record: Fields): Map<string, unknown> => {
  const fields = new Map(Object.entries(record).filter(([, value]) => !isRecord(value)))
  for (const [outer, inner] of Object.entries(record).filter(([, value]) => isRecord(value))) {
    for (const [name, value] of Object.entries(inner as Fields)) {
      fields.set(fields.has(name) ? `${outer}.${name}` : name, value)
    }
  }
  return fields
}

export const frameOfRecords = (records: readonly unknown[]): Frame => {
  const rows = records.map((record, at) =>
    isRecord(record) ? flattened(record) : fail(BAD_TABLE, `record ${at + 1} has no named fields`),
  )
  const found = new Set<string>()
  for (const row of rows) for (const name of row.keys()) found.add(name)
  const names = [...found]
  checkLimit('the number of cells', rows.length * names.length, LIMITS.cells)
  return frameOf(
    rows.map((row) => names.map((name) => row.get(name))),
    names,
  )
}

const frameOfList = (list: readonly unknown[]): Frame => {
  if (list.some(isRecord)) return frameOfRecords(list)
  return frameOf(list.every(isList) ? list : [list])
}

const recordsOf = (columns: readonly (readonly [string, Fields | unknown[]])[]): Fields[] => {
  const rows = Object.keys(columns[0][1])
  const uneven = columns.find(([, cells]) => Object.keys(cells).length !== rows.length)
  if (uneven) fail(BAD_TABLE, `its lists ${columns[0][0]} and ${uneven[0]} differ in length`)
  return rows.map((row) => Object.fromEntries(columns.map(([name, cells]) => [name, (cells as Fields)[row]])))
}

/** Records within a record are columns, as pandas writes by default, or else rows. Rows are the numbered ones. */
const frameOfNested = (nested: readonly [string, Fields][], hasLabel: (names: string[]) => boolean): Frame => {
  const [outer, inner] = [nested.map(([name]) => name), Object.keys(nested[0][1])]
  const areNumbers = (names: string[]): boolean => names.every((name) => /^\d+$/.test(name))
  if (areNumbers(outer) && areNumbers(inner)) {
    fail('AmbiguousData', `its rows cannot be told from its columns: save it with to_json(orient='records')`)
  }
  const areColumns = hasLabel(outer) || (!hasLabel(inner) && areNumbers(inner))
  return frameOfRecords(areColumns ? recordsOf(nested) : nested.map(([, row]) => row))
}

const frameOfObject = (object: Fields, options: FeatureOptions): Frame => {
  const [label] = labelNames(options)
  const hasLabel = (names: string[]): boolean => names.some((name) => labelNames(options).includes(columnName(name)))
  const entries = Object.entries(object)
  const lists = entries.filter((entry): entry is [string, unknown[]] => isList(entry[1]))
  const { columns, data } = object
  if (isList(columns) && isList(data) && data.every(isList))
    return frameOf(
      data,
      columns.map((name) => JSON.stringify(name).replace(/^"|"$/g, '')),
    )
  if (entries.length > 0 && entries.every(([, value]) => isRecord(value))) {
    return frameOfNested(entries as [string, Fields][], hasLabel)
  }
  // A reply that wraps its records, as an embedding service's does.
  if (lists.length === 1 && lists[0][1].some(isRecord)) return frameOfRecords(lists[0][1])
  const depthOf = (list: unknown[]): number => (itemsOf(list[0]) && isList(list[0]) ? 2 : itemsOf(list) ? 1 : 0)
  const depths = new Set(lists.map(([, list]) => depthOf(list)))
  const [depth] = depths
  const isByLabel = entries.length > 1 && lists.length === entries.length && depths.size === 1 && depth > 0
  if (isByLabel && !hasLabel(Object.keys(object))) {
    const rows = lists.flatMap(([name, list]) => (depth === 1 ? [list] : list).map((vector) => [name, vector]))
    return frameOf(rows, [label, 'vectors'])
  }
  const areColumns = depths.has(2) || hasLabel(lists.map(([name]) => name))
  return frameOfRecords(areColumns ? recordsOf(lists) : [object])
}

/** The value of a JSON file, or the values on the lines of a JSON Lines file as a list. */
const parseJson = (bytes: Uint8Array): unknown => {
  const text = textOf(bytes).trimEnd()
  const parse = (json: string, what: string): unknown =>
    failingAs(BAD_TABLE, `${what} is not JSON`, (): unknown => JSON.parse(json))
  // In one JSON value, a comma always comes between two lists or records.
  if (!/[\]}][ \t]*\n\s*[[{]/.test(text)) return parse(text, 'it')
  return text.split('\n').flatMap((line, at) => (line.trim() === '' ? [] : [parse(line, `line ${at + 1}`)]))
}

/** The fields of the records in a JSON Lines file, as text. */
export const jsonColumns = (bytes: Uint8Array): TextColumn[] => {
  const { names, each } = frameOfRecords([parseJson(bytes)].flat())
  const columns = names.map((name) => ({ name, values: [] as string[] }))
  each((cells) => cells.forEach((cell, at) => columns[at].values.push(textIn(cell))))
  return columns
}

/** Features in JSON or JSON Lines: records, rows, columns, or the vectors of each label. */
export const decodeFeatureJson = (bytes: Uint8Array, options: FeatureOptions): FeatureRows => {
  const value = parseJson(bytes)
  return featuresIn(isRecord(value) ? frameOfObject(value, options) : frameOfList([value].flat()), options)
}
