import { fail } from './failure.js'
import { sizeOf, type Shape } from './shape.js'

/** Input beyond these is refused before memory is spent on it. docs/data.md states them. */
export const LIMITS = {
  /** A file, and all that an archive unpacks to. */
  fileBytes: 2 ** 31 - 1,
  textBytes: 2 ** 28,
  /** The part of a file that describes its tensors: JSON, a NumPy header or a pickle. */
  headerBytes: 2 ** 24,
  /** One array, and all the tensors of a checkpoint together. */
  elements: 2 ** 28,
  /** The values of a Parquet or JSON table, which are held as objects while they are read. */
  cells: 2 ** 27,
  axes: 8,
  pixels: 2 ** 28,
  imageSize: 1024,
  /** Folders within a data set, and ancestors within a class hierarchy. */
  depth: 32,
} as const

export const checkLimit = (what: string, found: number, limit: number): void => {
  if (found > limit) fail('TooLarge', `${what} is ${found}, over the limit of ${limit}`)
}

/** The number of elements of a shape that a file claims. */
export const checkedSize = (what: string, shape: Shape, limit: number = LIMITS.elements): number => {
  checkLimit(`the number of axes of ${what}`, shape.length, LIMITS.axes)
  // An empty array may still claim an absurd length for its other axes.
  checkLimit(`the number of elements of ${what}`, sizeOf(shape.map((length) => length || 1)), limit)
  return sizeOf(shape)
}
