import { fail } from '../../core/failure.js'
import { quoted } from '../../core/messages.js'

/** What a cell holds. A `number` may be one that cannot be read, such as `12%`: it is refused, where text is not. */
export type Kind = 'blank' | 'number' | 'vector' | 'text'

const DECIMAL = /^[+\u2212-]?(\d+([.,]\d*)?|[.,]\d+)(e[+\u2212-]?\d+)?$/i
const MAYBE_THOUSANDS = /^[+\u2212-]?[1-9]\d{0,2}[.,]\d{3}$/
const MISSING = /^([+-]?(nan|inf(inity)?)|n\/?a|null|none|#[a-z/0]+[!?]?|[-–—?]|)$/i
const DECORATED = /^[('+−\p{Sc}\s-]*\d[\d\s.,'’]*[%)\p{Sc}\s-]*$|^-?\d+[.,]\d+ ?\p{L}{1,3}$/u
const DATE = /^\d{1,2}\.\d{1,2}\.\d{2,4}$/

/** What NumPy and PyTorch print for the middle of a long array. */
export const ELLIPSIS = '...'

export const isDecimal = (text: string): boolean => DECIMAL.test(text)
export const isNumeric = (text: string): boolean => isDecimal(text) || MISSING.test(text)

/** A list as Python, NumPy, PyTorch, R and Postgres print it, or bare fractions with one separator between them. */
const printedItems = (text: string): string[] | undefined => {
  const opening = /^(array\(|tensor\(|c(?=\())?[[({][[\s]*/.exec(text)?.[0] ?? ''
  const inner = text
    .slice(opening.length)
    .replace(/\bnp\.\w+\(([^()]*)\)/g, '$1')
    .replace(/[\])}]+(,\s*\w+=.*)?$/s, '')
    .trim()
  // Commas both with and without a space are decimal commas among separators.
  if (/\d,\d/.test(inner) && inner.includes(', ')) return undefined
  const items = inner.split(inner.includes(',') ? ',' : /[\s;|]+/).map((item) => item.trim())
  const isList = opening ? items.length > 1 || opening === '[' : items.filter((item) => item.includes('.')).length > 1
  return isList && items.every((item) => item === ELLIPSIS || (item !== '' && isNumeric(item))) ? items : undefined
}

/** The items of a cell that holds a whole vector, which may be a batch of one. */
export const itemsOf = (cell: unknown): readonly unknown[] | undefined => {
  if (typeof cell === 'string') return printedItems(cell)
  if (!Array.isArray(cell)) return undefined
  const items: unknown[] = cell.length === 1 && Array.isArray(cell[0]) ? cell[0] : cell
  const isNumber = (item: unknown): boolean => typeof item === 'number' || isDecimal(textIn(item))
  return items.some(isNumber) ? items : undefined
}

export const kindOf = (cell: unknown): Kind => {
  if (cell === undefined || cell === null) return 'blank'
  if (typeof cell === 'number' || typeof cell === 'bigint') return 'number'
  if (typeof cell === 'string' && isNumeric(cell)) return isDecimal(cell) ? 'number' : 'blank'
  if (itemsOf(cell) !== undefined) return 'vector'
  return typeof cell === 'string' && DECORATED.test(cell) && !DATE.test(cell) ? 'number' : 'text'
}

/** What a column holds, by most of these cells. A tie goes to numbers, so that a stray word is refused. */
export const kindOfColumn = (cells: readonly unknown[]): Kind => {
  const kinds = cells.map(kindOf).filter((kind) => kind !== 'blank')
  if (kinds.length === 0) return 'blank'
  const most = (kind: Kind): boolean => 2 * kinds.filter((other) => other === kind).length >= kinds.length
  return most('vector') ? 'vector' : most('number') ? 'number' : 'text'
}

/** A cell as text. A list or a record has none. */
export const textIn = (cell: unknown): string =>
  ['string', 'number', 'bigint', 'boolean'].includes(typeof cell) ? String(cell).trim() : ''

/** Reads the numbers of one file, or NaN. `finish` refuses the file if they could be read in two ways. */
export const decimalReader = (delimiter?: string): { read(text: string, place: string): number; finish(): void } => {
  const firstUse = new Map<string, string>()
  let surelyDecimal = false
  return {
    read: (text, place) => {
      if (!isDecimal(text)) return NaN
      const mark = text.includes('.') ? '.' : text.includes(',') ? ',' : undefined
      if (mark !== undefined && !firstUse.has(mark)) firstUse.set(mark, `${quoted(text)} on ${place}`)
      surelyDecimal ||= mark !== undefined && !MAYBE_THOUSANDS.test(text)
      // Typesetting turns the hyphen of a negative number into a minus sign.
      return Number(text) || Number(text.replace(',', '.').replaceAll('\u2212', '-'))
    },
    finish: () => {
      const remedy = 'write numbers with one decimal mark and no thousands separator'
      if (firstUse.size > 1) fail('BadData', `${[...firstUse.values()].join(' and ')} disagree: ${remedy}`)
      // Semicolons go with decimal commas, and other delimiters with points. The other mark must prove itself.
      const unusual = firstUse.get(delimiter === ';' ? '.' : ',')
      if (unusual && !surelyDecimal) fail('BadData', `${unusual} could be a fraction or thousands: ${remedy}`)
    },
  }
}
