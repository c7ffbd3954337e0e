import { range } from './collections.js'
import type { Activation, Affine, Composites, Primitives } from './ops.js'
import { axisOf, sizeOf } from './shape.js'

/** Added to the variance under the root, in layer and batch normalisation alike. */
export const NORM_EPSILON = 1e-5

/** Defines every composite operation by a backend's primitives. */
export const compositesOf = <T>(primitives: Primitives<T>): Composites<T> => {
  const { add, sub, mul, div, maximum, exp, log, sqrt, sum, max, reshape, shape, constant, read } = primitives

  const neg = (x: T): T => mul(x, -1)
  const square = (x: T): T => mul(x, x)
  const leakyRelu = (x: T, slope: number): T => (slope === 1 ? x : maximum(x, slope === 0 ? 0 : mul(x, slope)))
  const mean = (x: T, axis: number, keep?: boolean): T => div(sum(x, axis, keep), shape(x)[axisOf(shape(x), axis)])
  const variance = (x: T, axis: number, keep?: boolean): T => mean(square(sub(x, mean(x, axis, true))), axis, keep)

  const finish = (x: T, { scale, shift }: Affine<T>, { residual, slope, pool }: Activation<T>): T => {
    const scaled = add(mul(x, scale), shift)
    const activated = leakyRelu(residual === undefined ? scaled : add(scaled, residual), slope)
    return pool ? primitives.maxPool(activated) : activated
  }

  return {
    neg,
    square,
    clamp: (x, low, high) => neg(maximum(neg(maximum(x, low)), -high)),
    min: (x, axis, keep) => neg(max(neg(x), axis, keep)),
    leakyRelu,
    mean,
    variance,
    total: (x) => sum(reshape(x, [sizeOf(shape(x))]), 0),
    expand: (x, axis) => {
      const at = axisOf([...shape(x), 1], axis)
      return reshape(x, [...shape(x).slice(0, at), 1, ...shape(x).slice(at)])
    },
    softmax: (x) => {
      const weights = exp(sub(x, max(x, -1, true)))
      return div(weights, sum(weights, -1, true))
    },
    logSumExp: (x) => add(max(x, -1), log(sum(exp(sub(x, max(x, -1, true))), -1))),
    layerNorm: (x) => {
      const centred = sub(x, mean(x, -1, true))
      return div(centred, sqrt(add(mean(square(centred), -1, true), NORM_EPSILON)))
    },
    argmin: (x) => {
      const { data } = read(x)
      const width = shape(x)[shape(x).length - 1]
      return range(data.length / width).map((row) => {
        let least = 0
        for (let at = 1; at < width; at++) if (data[row * width + at] < data[row * width + least]) least = at
        return least
      })
    },
    precisely: (f, x) => constant(f.value(read(x))),
    detach: (x) => x,
    recomputed: primitives.scope,
    convolutionLayer: (maps, filters, window, affine, activation) =>
      finish(primitives.convolve(maps, filters, window), affine, activation),
    batchNorm: (maps, affine, activation) => {
      const pixels = reshape(maps, [sizeOf(shape(maps).slice(0, -1)), ...shape(maps).slice(-1)])
      const [centre, spread] = [mean(pixels, 0), variance(pixels, 0)]
      const standardised = div(sub(maps, centre), sqrt(add(spread, NORM_EPSILON)))
      return { output: finish(standardised, affine, activation), mean: centre, variance: spread }
    },
  }
}
