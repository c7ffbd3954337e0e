import { meanOf } from '../../core/collections.js'

/** W(x) = 1 − exp(−(x / scale)^shape) */
export interface Weibull {
  readonly shape: number
  readonly scale: number
}

const [LEAST_SHAPE, GREATEST_SHAPE] = [0.01, 100]

/**
 * The maximum-likelihood Weibull of positive values. Its shape κ is the root of the increasing function
 * Σ x^κ ln x / Σ x^κ − 1/κ − mean ln x. Equal values have no root, and get the greatest shape.
 */
export const fitWeibull = (values: readonly number[]): Weibull => {
  const largest = values.reduce((a, b) => Math.max(a, b))
  // Dividing by the largest keeps x^κ from overflowing.
  const logs = values.map((x) => Math.log(x / largest))
  const meanPower = (shape: number): number => meanOf(logs.map((log) => Math.exp(shape * log)))
  const slope = (shape: number): number =>
    meanOf(logs.map((log) => Math.exp(shape * log) * log)) / meanPower(shape) - 1 / shape - meanOf(logs)
  const bisect = (low: number, high: number): number => {
    const middle = (low + high) / 2
    if (high - low < 1e-9) return middle
    return slope(middle) < 0 ? bisect(middle, high) : bisect(low, middle)
  }
  const shape = bisect(LEAST_SHAPE, GREATEST_SHAPE)
  return { shape, scale: largest * meanPower(shape) ** (1 / shape) }
}
