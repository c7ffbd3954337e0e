// A table's columns become labels and features here.
import type { DataOptions, Expected, FeatureSet } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { quoted } from '../../core/messages.js'
import { tensor, type Tensor } from '../../core/tensor.js'
import { listed, readingOf } from '../../core/wording.js'
import { decimalReader, ELLIPSIS, itemsOf, kindOfColumn, textIn, type Kind } from './cells.js'
import { featuresAmong, isIdentifier, isWhole, labelAmong, labelNames, seriesAmong } from './column-roles.js'
import type { Numbers } from './column-roles.js'
import { headerOverNumbers, openTable, SPACE } from './delimited.js'
import { openJson } from './json.js'
import { columnName, columnOf, type Table } from './table.js'

/** What a feature file holds, with each row's class where labels were asked for. */
export interface FeatureRows extends Pick<FeatureSet, 'features' | 'columns' | 'madeBy' | 'splitFolders'> {
  readonly labels?: readonly string[]
  readonly reading?: string
}

/** Queries need no labels, and any that their file has are not read. */
export interface FeatureOptions extends DataOptions, Expected {
  readonly labelled: boolean
}

/** Squared distances between features up to this size stay within float32. */
export const LARGEST_FEATURE = 1e15

/** A column as it is read: its text, or `width` numbers for each row, and the first cell that cannot be used. */
interface Field extends Numbers {
  readonly at: number
  readonly kind: Kind
  readonly texts: string[]
  values: Float64Array
  count: number
  width?: number
  fault?: { readonly row: number; readonly message: string }
}

/** Every column but the ignored ones, with its kind. A word among a series of numbers does not make it text. */
const emptyFields = ({ names, head, isHeaded }: Table, labelAt: number, options: FeatureOptions): Field[] => {
  const ignored = new Set(options.ignoreColumns?.map(columnName))
  const absent = [...ignored].find((name) => !names.map(columnName).includes(name))
  if (absent !== undefined && options.labelled)
    fail('BadData', `it has no column ${quoted(absent)} to ignore, only ${listed(names)}`)
  const kinds = names.map((_, at) => kindOfColumn(head.map((cells) => cells[at])))
  const inSeries = seriesAmong(names.filter((_, at) => kinds[at] === 'number'))
  const firstHeading = names.findIndex((name) => !isIdentifier(name))
  return names.flatMap((name, at) => {
    if (at !== labelAt && ignored.has(columnName(name))) return []
    const kind = at === labelAt ? 'text' : kinds[at] === 'blank' || (isHeaded && inSeries(name)) ? 'number' : kinds[at]
    return { at, name, kind, isFirst: at <= firstHeading, texts: [], values: new Float64Array(), count: 0 }
  })
}

const append = (field: Field, value: number): void => {
  if (field.count === field.values.length) {
    const grown = new Float64Array(2 * field.count + 8)
    grown.set(field.values)
    field.values = grown
  }
  field.values[field.count++] = value
}

const faultIn = (text: string, value: number): string => {
  if (text === '') return 'the number is missing'
  if (text === ELLIPSIS) return 'the vector was printed with its middle left out: save it with tolist()'
  return `${quoted(text)} ${Number.isNaN(value) ? 'is not a finite number' : `is over ${LARGEST_FEATURE.toExponential()}`}`
}

/** Reads every row into the fields, and gives the number of rows. */
const fill = ({ each }: Table, fields: readonly Field[], decimals: ReturnType<typeof decimalReader>): number => {
  let row = 0
  each((cells, place) => {
    const note = (field: Field, cause: string): unknown =>
      (field.fault ??= { row, message: `${place}, under ${quoted(field.name)}: ${cause}` })
    for (const field of fields) {
      const cell = cells[field.at]
      if (field.kind === 'text') {
        // JSON and JavaScript round larger integers, which would merge classes.
        if (Number.isInteger(cell) && !Number.isSafeInteger(cell))
          note(field, `${textIn(cell)} has lost digits: save it as text`)
        field.texts.push(textIn(cell))
        if (field.texts[row] === '') field.fault ??= { row, message: `${place} has no label` }
        continue
      }
      const items = field.kind === 'vector' ? (itemsOf(cell) ?? []) : [cell]
      for (const item of items) {
        const value = typeof item === 'number' ? item : decimals.read(textIn(item), place)
        if (!(Math.abs(value) <= LARGEST_FEATURE)) note(field, faultIn(textIn(item), value))
        append(field, value)
      }
      field.width ??= items.length
      if (items.length === 0) note(field, 'there is no list of numbers')
      if (items.length !== field.width)
        note(field, `there are ${items.length} numbers, but the first row has ${field.width}`)
    }
    row++
  })
  for (const field of fields) field.values = field.values.subarray(0, field.count)
  return row
}

const checkFaults = (fields: readonly Field[], tag: 'NotFinite' | 'BadData', where?: object): void => {
  const [first] = fields.flatMap(({ fault }) => fault ?? []).sort((a, b) => a.row - b.row)
  if (first !== undefined) fail(tag, first.message, where)
}

/** The label is text. Whole numbers that are not named like features or identifiers may leave it in doubt. */
const labelIn = (fields: readonly Field[], options: DataOptions): Field => {
  const inSeries = seriesAmong(fields.map(({ name }) => name))
  const candidates = fields
    .filter(({ kind, name }) => kind === 'text' || (kind === 'number' && !inSeries(name) && !isIdentifier(name)))
    .filter(isWhole)
    .map((field) => ({ field, name: field.name, values: field.kind === 'text' ? field.texts : field.values }))
  return labelAmong(candidates, options).field
}

/** The column of vectors that is the features, if any. Lists of whole numbers, such as tokens, give way to others. */
const vectorAmong = (fields: readonly Field[]): Field | undefined => {
  const vectors = fields.filter(({ kind }) => kind === 'vector')
  const fractions = fields.filter((field) => !isWhole(field))

  const [vector, ...others] = vectors.every(isWhole) ? vectors : vectors.filter((field) => fractions.includes(field))
  if (vector === undefined) return undefined
  const scalars = fractions.filter(({ kind }) => kind === 'number')
  const rivals = others.concat(scalars.length >= (isWhole(vector) ? 1 : Math.max(vector.width ?? 0, 2)) ? scalars : [])
  if (rivals.length === 0) return vector
  const doubt = `the features could be in ${quoted(vector.name)}, or in ${listed(rivals.map(({ name }) => name))}`
  return fail('AmbiguousData', `${doubt}: list the others among the columns to ignore`, { field: 'ignoreColumns' })
}

const sideBySide = (fields: readonly Field[], rows: number): Tensor => {
  if (fields.length === 1) return tensor([rows, fields[0].count / rows], fields[0].values.slice())
  const data = new Float64Array(rows * fields.length)
  fields.forEach(({ values }, column) => values.forEach((value, row) => (data[row * fields.length + column] = value)))
  return tensor([rows, fields.length], data)
}

/** A spreadsheet's closing row of sums would otherwise become a class of one. */
const endsInTotal = (labels: readonly string[], fields: readonly Field[]): boolean =>
  /^(grand )?(totals?|sum):?$/i.test(labels[labels.length - 1]) &&
  labels.length > 2 &&
  fields.every(({ values }) => {
    const [above, total] = [values.slice(0, -1).reduce((sum, value) => sum + value), values[values.length - 1]]
    return Math.abs(total - above) <= 0.01 * Math.max(Math.abs(total), 1)
  })

/** A column of measurements in which most of the first cells are words, such as `n.d.`, would otherwise be lost. */
const isSpoilt = ({ name, texts }: Field): boolean =>
  !isIdentifier(name) && 4 * texts.filter((cell) => /^-?\d+[.,]\d+$/.test(cell)).length > texts.length

/** `savetxt` writes a label of 3 as it writes the features, with many zeros. */
const plainLabel = (label: string): string =>
  /^-?\d+\.(0{3,}|\d+e[+-]\d\d)$/.test(label) ? String(Number(label)) : label

/** A table's features, and its labels if they are asked for. */
export const featuresIn = (table: Table, options: FeatureOptions): FeatureRows => {
  const { names, isHeaded, delimiter } = table
  const labelAt = columnOf(names, labelNames(options))
  const [fields, decimals] = [emptyFields(table, labelAt, options), decimalReader(delimiter)]
  const rows = fill(table, fields, decimals)
  if (rows === 0) fail('BadData', isHeaded ? 'it has a header but no rows' : 'it has no rows')

  const label = options.labelled ? labelIn(fields, options) : undefined
  if (label) checkFaults([label], 'BadData')
  const [vector, numbers] = [vectorAmong(fields), fields.filter(({ kind }) => kind === 'number')]
  if (vector === undefined) decimals.finish()
  const settled = vector ? [vector] : !isHeaded && numbers.length === options.width ? numbers : undefined
  const used = settled ?? featuresAmong(numbers, (label ?? fields.find(({ at }) => at === labelAt))?.texts, options)
  if (used.length === 0) fail('BadData', 'it has no columns of features')
  checkFaults(used, 'NotFinite', vector ? {} : { field: 'ignoreColumns' })
  if (label && !vector && endsInTotal(label.texts, used))
    fail('BadData', 'its last row is the total of the others: delete it')
  const spoilt = label && !vector ? fields.find((field) => field !== label && isSpoilt(field)) : undefined
  if (spoilt) {
    const doubt = `the column ${quoted(spoilt.name)} holds both numbers and text`
    fail('AmbiguousData', `${doubt}: mend it, or list it among the columns to ignore`, { field: 'ignoreColumns' })
  }

  const features = sideBySide(used, rows)
  // One number on each line is one vector, as `savetxt` writes it, unless each item is known to have one feature.
  if (!label && !vector && names.length === 1 && (options.width === undefined ? !isHeaded : options.width === rows))
    return { features: tensor([1, rows], features.data), reading: readingOf(rows, 'its one column') }
  const taken = new Set([label, ...used].map((field) => field?.at))
  const [usedNames, others] = [used.map(({ name }) => name), names.filter((_, at) => !taken.has(at))]

  return {
    features,
    labels: delimiter === SPACE ? label?.texts.map(plainLabel) : label?.texts,
    ...(isHeaded && !vector && { columns: usedNames.map(columnName) }),
    reading: readingOf(features.shape[1], listed(usedNames), label && quoted(label.name), others),
  }
}

export const decodeFeatureTable = (bytes: Uint8Array, options: FeatureOptions): FeatureRows =>
  featuresIn(openTable(bytes, labelNames(options), headerOverNumbers), options)

export const decodeFeatureJson = (bytes: Uint8Array, options: FeatureOptions): FeatureRows =>
  featuresIn(openJson(bytes, labelNames(options)), options)
