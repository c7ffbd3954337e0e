import { fail } from '../../core/failure.js'
import { checkLimit, LIMITS } from '../../core/limits.js'
import { failingAs } from '../../core/messages.js'
import { itemsOf, textIn } from './cells.js'
import { columnName, HEAD_ROWS, numberedColumns, textOf, type Table } from './table.js'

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

/** Without names, the columns are numbered. */
const tableOf = (rows: readonly (readonly unknown[])[], given?: readonly string[]): Table => {
  const names = given ?? numberedColumns(rows[0]?.length ?? 0)
  const odd = rows.findIndex(({ length }) => length !== names.length)
  if (odd >= 0) fail('BadData', `record ${odd + 1} has ${rows[odd].length} values, but the first has ${names.length}`)
  const each: Table['each'] = (visit) => rows.forEach((cells, row) => visit(cells, `record ${row + 1}`))
  return { names, isHeaded: given !== undefined, head: rows.slice(0, HEAD_ROWS), each }
}

export const tableOfRecords = (records: readonly unknown[]): Table => {
  const fields = records.map((record, at) =>
    isRecord(record) ? flattened(record) : fail('BadData', `record ${at + 1} has no named fields`),
  )
  const found = new Set<string>()
  for (const row of fields) for (const name of row.keys()) found.add(name)
  checkLimit('the number of cells', fields.length * found.size, LIMITS.cells)
  const names = [...found]
  const rows = fields.map((row) => names.map((name) => row.get(name)))
  return tableOf(rows, names)
}

const recordsOf = (columns: readonly (readonly [string, Fields | unknown[]])[]): Fields[] => {
  const rows = Object.keys(columns[0][1])
  const uneven = columns.find(([, cells]) => Object.keys(cells).length !== rows.length)
  if (uneven) fail('BadData', `its lists ${columns[0][0]} and ${uneven[0]} differ in length`)
  return rows.map((row) => Object.fromEntries(columns.map(([name, cells]) => [name, (cells as Fields)[row]])))
}

const areNumbers = (names: readonly string[]): boolean => names.every((name) => /^\d+$/.test(name))

/** An object's members are columns if one is named as the label, and otherwise rows or classes. */
const tableOfObject = (object: Fields, labels: readonly string[]): Table => {
  const hasLabel = (names: readonly string[]): boolean => names.some((name) => labels.includes(columnName(name)))
  const [outer, members] = [Object.keys(object), Object.values(object)]
  const { columns, data } = object
  if (isList(columns) && isList(data) && data.every(isList)) return tableOf(data, columns.map(textIn))
  if (members.length > 0 && members.every(isRecord)) {
    // pandas numbers the rows, whichever way round it writes them.
    const inner = Object.keys(members[0])
    if (areNumbers(outer) && areNumbers(inner))
      fail('AmbiguousData', `its rows cannot be told from its columns: save it with to_json(orient='records')`)
    const areColumns = hasLabel(outer) || areNumbers(inner)
    return tableOfRecords(areColumns ? recordsOf(outer.map((name, at) => [name, members[at]])) : members)
  }
  const lists = Object.entries(object).filter((entry): entry is [string, unknown[]] => isList(entry[1]))
  // A reply that wraps its records, as an embedding service's does.
  if (lists.length === 1 && lists[0][1].some(isRecord)) return tableOfRecords(lists[0][1])
  const depths = lists.map(([, list]) => (isList(list[0]) && itemsOf(list[0]) ? 2 : itemsOf(list) ? 1 : 0))
  const areAlike = lists.length > 1 && lists.length === outer.length && depths.every((depth) => depth === depths[0])
  if (areAlike && depths[0] > 0 && !hasLabel(outer)) {
    const rows = lists.flatMap(([name, list]) => (depths[0] === 1 ? [list] : list).map((vector) => [name, vector]))
    return tableOf(rows, [labels[0], 'vectors'])
  }
  return tableOfRecords(depths.includes(2) || hasLabel(lists.map(([name]) => name)) ? recordsOf(lists) : [object])
}

/** The value of a JSON file, or the values on the lines of a JSON Lines file as a list. */
const parseJson = (bytes: Uint8Array): unknown => {
  const text = textOf(bytes).trimEnd()
  const parse = (json: string, what: string): unknown =>
    failingAs('BadData', `${what} is not JSON`, (): unknown => JSON.parse(json))
  // In one JSON value, a comma always comes between two lists or records.
  if (!/[\]}][ \t]*\n\s*[[{]/.test(text)) return parse(text, 'it')
  return text.split('\n').flatMap((line, at) => (line.trim() === '' ? [] : [parse(line, `line ${at + 1}`)]))
}

/** JSON or JSON Lines: records, rows, columns, or the vectors of each label. `labels` names the label's column. */
export const openJson = (bytes: Uint8Array, labels: readonly string[]): Table => {
  const value = parseJson(bytes)
  if (isRecord(value)) return tableOfObject(value, labels)
  const list = [value].flat()
  return list.some(isRecord) ? tableOfRecords(list) : tableOf(list.every(isList) ? list : [list])
}
