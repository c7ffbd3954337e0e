import { fail } from '../../core/failure.js'
import { quoted } from '../../core/messages.js'
import { BAD_TABLE } from './table.js'

const DECIMAL = /^[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?$/i
const MAYBE_THOUSANDS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/

/** Typesetting turns the hyphen of a negative number into a minus sign. */
const plain = (cell: string): string => cell.replaceAll('\u2212', '-')

export const isDecimal = (cell: string): boolean => DECIMAL.test(plain(cell))

export interface DecimalReader {
  /** The cell's number, or NaN if it is none. */
  readonly read: (cell: string, place: string) => number
  /** Refuses the file if its numbers, taken together, could be read in two ways. */
  readonly finish: () => void
}

/** Reads the numbers of one file, all of which must use the same decimal mark. */
export const decimalReader = (delimiter: string): DecimalReader => {
  const firstUse = new Map<string, string>()
  let surelyDecimal = false
  return {
    read: (cell, place) => {
      const text = plain(cell)
      if (!DECIMAL.test(text)) return NaN
      const mark = text.includes('.') ? '.' : text.includes(',') ? ',' : undefined
      if (mark !== undefined && !firstUse.has(mark)) firstUse.set(mark, `${quoted(cell)} on ${place}`)
      surelyDecimal ||= mark !== undefined && !MAYBE_THOUSANDS.test(text)
      return Number(mark === ',' ? text.replace(',', '.') : text)
    },
    finish: () => {
      const remedy = 'write numbers with one decimal mark and no thousands separator'
      if (firstUse.size > 1) fail(BAD_TABLE, `${[...firstUse.values()].join(' and ')} disagree: ${remedy}`)
      // Semicolons go with decimal commas, and other delimiters with points. The other mark must prove itself.
      const unusual = firstUse.get(delimiter === ';' ? '.' : ',')
      if (unusual && !surelyDecimal) fail(BAD_TABLE, `${unusual} could be a fraction or thousands: ${remedy}`)
    },
  }
}
