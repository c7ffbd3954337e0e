import { InvalidArgumentError } from 'commander'

/** Reads a flag's value, or says what was expected. */
export type Parser<A> = (text: string) => A

export const numberWhere =
  (expected: string, accepts: (value: number) => boolean): Parser<number> =>
  (text) => {
    const value = text.trim() === '' ? NaN : Number(text)
    if (Number.isFinite(value) && accepts(value)) return value
    throw new InvalidArgumentError(`Expected ${expected}.`)
  }

export const anyNumber = numberWhere('a number', () => true)
export const positiveNumber = numberWhere('a number above 0', (value) => value > 0)
export const share = numberWhere('a share between 0 and 1, such as 0.95', (value) => value > 0 && value < 1)
export const wholeNumber = numberWhere('a whole number', (value) => Number.isSafeInteger(value) && value >= 0)
export const count = numberWhere('a whole number above 0', (value) => Number.isSafeInteger(value) && value > 0)

/** For a flag whose second use would silently replace its first. */
export const once =
  <A>(parse: Parser<A>) =>
  (text: string, before?: A): A => {
    if (before !== undefined)
      throw new InvalidArgumentError('It may be given only once: run the command again for the next.')
    return parse(text)
  }

/** Values with commas between them. */
export const listOf =
  <A>(parse: Parser<A>): Parser<A[]> =>
  (text) =>
    text.split(',').map((item) => parse(item.trim()))

export const oneOf =
  <Name extends string>(names: readonly Name[]): Parser<Name> =>
  (text) => {
    const name = names.find((candidate) => candidate === text)
    if (name !== undefined) return name
    throw new InvalidArgumentError(`Expected one of ${names.join(', ')}.`)
  }
