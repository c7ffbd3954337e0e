// Arithmetic on single feature vectors, for the bookkeeping around a score.
import { range } from './collections.js'
import { rowOf, tensor, type Floats, type Tensor } from './tensor.js'

export const rowsOf = (features: Tensor): Floats[] => range(features.shape[0]).map((row) => rowOf(features, row))

/** Rows of equal width as one float32 matrix. */
export const stack = (rows: readonly ArrayLike<number>[], width = rows[0].length): Tensor => {
  const data = new Float32Array(rows.length * width)
  rows.forEach((row, at) => data.set(row, at * width))
  return tensor([rows.length, width], data)
}

export const compareRows = (a: Floats, b: Floats): number => {
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return a[at] - b[at]
  return 0
}

export const dot = (a: Floats, b: Floats): number => {
  let total = 0
  for (let at = 0; at < a.length; at++) total += a[at] * b[at]
  return total
}

export const lengthOf = (row: Floats): number => Math.sqrt(dot(row, row))

/** ‖a − b‖², or the sum so far once it passes `limit`. */
export const squaredDistance = (a: Floats, b: Floats, limit = Infinity): number => {
  let total = 0
  for (let at = 0; at < a.length && total <= limit; at++) total += (a[at] - b[at]) * (a[at] - b[at])
  return total
}

export const meanRow = (rows: readonly Floats[]): Float64Array => {
  const mean = new Float64Array(rows[0].length)
  for (const row of rows) for (let at = 0; at < mean.length; at++) mean[at] += row[at]
  for (let at = 0; at < mean.length; at++) mean[at] /= rows.length
  return mean
}

/** A row at length 1. A row of zeros stays as it is. */
export const directionOf = (row: Floats): Floats => {
  const [direction, length] = [new Float32Array(row.length), lengthOf(row) || 1]
  for (let at = 0; at < row.length; at++) direction[at] = row[at] / length
  return direction
}

/** At most `count` of some items, evenly spread. */
export const spreadOver = <A>(items: readonly A[], count: number): readonly A[] =>
  items.length <= count ? items : range(count).map((at) => items[Math.floor((at * items.length) / count)])

/** The places of the `count` least of `sign` × the values, in order, the first of equals first. */
export const leastOf = (values: ArrayLike<number>, count: number, sign = 1): number[] => {
  const best = (some: number[]): number[] => some.sort((a, b) => sign * (values[a] - values[b])).slice(0, count)
  let places: number[] = []
  let bound = Infinity
  for (let at = 0; at < values.length; at++) {
    if (sign * values[at] <= bound) places.push(at)
    if (places.length <= 2 * count) continue
    places = best(places)
    bound = sign * values[places[count - 1]]
  }
  return best(places)
}

export const greatestOf = (values: ArrayLike<number>, count: number): number[] => leastOf(values, count, -1)

/** Eight hexadecimal digits that depend on every bit of a row, after FNV-1a. */
export const digestOf = (row: Floats): string => {
  let hash = 0x811c9dc5
  for (const word of new Uint32Array(new Float32Array(row).buffer))
    hash = Math.imul(hash ^ (hash >>> 15) ^ word, 0x01000193)
  return (hash >>> 0).toString(16).padStart(8, '0')
}
