import { fail } from '../core/failure.js'
import type { Ops } from '../core/ops.js'
import { oneHot } from '../core/tensor.js'

/** Refuses the argument `field` unless it gives each of `rows` rows a class from `least` to N − 1. */
export const checkClasses = (
  field: string,
  classes: readonly number[],
  N: number,
  rows = classes.length,
  least = 0,
): void => {
  if (classes.length !== rows)
    fail('BadOptions', `${field} has ${classes.length} entries, but there are ${rows} rows`, { field })
  const at = classes.findIndex((n) => !(Number.isInteger(n) && n >= least && n < N))
  if (at >= 0)
    fail('BadOptions', `${field}[${at}] is ${classes[at]}, but must be a whole number from ${least} to ${N - 1}`, {
      field,
    })
}

/** A row for each of the classes, with a 1 in its column, [rows, N]. */
export const indicator = <T>(
  { constant }: Ops<T>,
  field: string,
  classes: readonly number[],
  N: number,
  rows?: number,
): T => {
  checkClasses(field, classes, N, rows)
  return constant(oneHot(classes, N))
}
