// Kernels and weights ship as text. In base64 a shift of one byte changes every character after it, so gzip would pay for
// both builds of the kernels. Here a number is always the same characters: a digit, after a mark for each 91 or 182 more.
const FIRST_DIGIT = '#'.charCodeAt(0)
const BASE = 91

export const naturalsToText = (values: Iterable<number>): string =>
  Array.from(values, (value) => {
    const tens = Math.floor(value / BASE)
    return '!'.repeat(tens >> 1) + ' '.repeat(tens & 1) + String.fromCharCode(FIRST_DIGIT + (value % BASE))
  }).join('')

export const textToNaturals = (text: string): number[] => {
  const values = [0]
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - FIRST_DIGIT
    values[values.length - 1] += digit < 0 ? BASE * (digit + 4) : digit
    if (digit >= 0) values.push(0)
  }
  return values.slice(0, -1)
}

/** 0, −1, 1, −2, … go as 0, 1, 2, 3, …, so that a small weight is one character. */
export const integersToText = (values: readonly number[]): string =>
  naturalsToText(values.map((whole) => (whole << 1) ^ (whole >> 31)))

export const textToIntegers = (text: string): number[] =>
  textToNaturals(text).map((natural) => (natural >> 1) ^ -(natural & 1))
