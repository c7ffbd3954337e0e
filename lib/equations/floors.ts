import type { Ops } from '../core/ops.js'

/**
 * The least squared distance, which keeps Eq. (7) finite for a query equal to a prototype.
 * Float32 needs the higher floor: the gradient of 1/d² is 1/d⁴, and its largest number is 3.4e38.
 */
export const SQUARED_DISTANCE_FLOOR = { float64: 1e-24, float32: 1e-16 } as const

/** The least variance, which keeps Eq. (13) finite with one class or equal evidence. */
export const VARIANCE_FLOOR = 1e-24

export const flooredSquare = <T>({ maximum, precision }: Ops<T>, squared: T): T =>
  maximum(squared, SQUARED_DISTANCE_FLOOR[precision])

/** A distance from its square. The floor lies under the root, so the gradient is finite too. */
export const distanceFrom = <T>(ops: Ops<T>, squared: T): T => ops.sqrt(flooredSquare(ops, squared))
