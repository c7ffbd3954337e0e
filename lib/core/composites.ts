import { range } from './collections.js'
import type { Activation, Affine, Composites, Primitives } from './ops.js'
import { axisOf, sizeOf } from './shape.js'

/** Added to the variance under the root, in layer and batch normalisation alike. */
export const NORM_EPSILON = 1e-5

/** Abramowitz and Stegun's 26.2.17: 1 − Φ(a) = exp(−a² / 2) · Σ c_k t^k for a ≥ 0 and t = 1 / (1 + p a). Highest first. */
export const NORMAL_TAIL = { p: 0.2316419, c: [0.53070271, -0.72657601, 0.71070687, -0.14224837, 0.1274148] }

/** Defines every composite operation by a backend's primitives. */
export const compositesOf = <T>(primitives: Primitives<T>): Composites<T> => {
  const { add, sub, mul, div, maximum, exp, log, sqrt, sum, max, reshape, shape, constant, read } = primitives
  const { matmul, permute, resident } = primitives

  const neg = (x: T): T => mul(x, -1)
  const square = (x: T): T => mul(x, x)
  const leakyRelu = (x: T, slope: number): T => (slope === 1 ? x : maximum(x, slope === 0 ? 0 : mul(x, slope)))
  const mean = (x: T, axis: number, keep?: boolean): T => div(sum(x, axis, keep), shape(x)[axisOf(shape(x), axis)])
  const variance = (x: T, axis: number, keep?: boolean): T => mean(square(sub(x, mean(x, axis, true))), axis, keep)

  const softmax = (x: T): T => {
    const weights = exp(sub(x, max(x, -1, true)))
    return div(weights, sum(weights, -1, true))
  }
  const standardised = (x: T, epsilon: number): T => {
    const centred = sub(x, mean(x, -1, true))
    return div(centred, sqrt(add(mean(square(centred), -1, true), epsilon)))
  }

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
      const expanded = [...shape(x), 1]
      const at = axisOf(expanded, axis)
      for (let later = expanded.length - 1; later > at; later--) expanded[later] = expanded[later - 1]
      expanded[at] = 1
      return reshape(x, expanded)
    },
    softmax,
    logSumExp: (x) => add(max(x, -1), log(sum(exp(sub(x, max(x, -1, true))), -1))),
    layerNorm: (x) => standardised(x, NORM_EPSILON),
    affineNorm: (x, { scale, shift }, epsilon) => add(mul(standardised(x, epsilon), scale), shift),
    gelu: (x) => {
      const size = maximum(x, neg(x))
      const t = div(1, add(mul(size, NORMAL_TAIL.p), 1))
      const series = NORMAL_TAIL.c.slice(1).reduce((sum, c) => mul(add(sum, c), t), mul(t, NORMAL_TAIL.c[0]))
      return sub(maximum(x, 0), mul(size, mul(series, exp(div(square(x), -2)))))
    },
    tanhGelu: (x) => {
      // (1 + tanh z) / 2 = 1 / (1 + exp(−2z)). Below −9 that is nothing, and the exponential would overflow.
      const held = maximum(x, -9)
      const z = mul(mul(held, Math.sqrt(2 / Math.PI)), add(mul(square(held), 0.044715), 1))
      return div(held, add(exp(mul(z, -2)), 1))
    },
    dense: (x, { weight, bias }) => add(matmul(x, resident(weight), { transposeB: true }), resident(bias)),
    attend: ({ queries, keys, values, mask }, heads) => {
      const depth = shape(queries)[2] / heads
      const [Q, K, V] = [queries, keys, values].map((x) =>
        permute(reshape(x, [...shape(x).slice(0, 2), heads, depth]), [0, 2, 1, 3]),
      )
      const scores = div(matmul(Q, K, { transposeB: true }), Math.sqrt(depth))
      const A = softmax(mask === undefined ? scores : add(scores, reshape(mask, shape(mask).toSpliced(1, 0, 1, 1))))
      return reshape(permute(matmul(A, V), [0, 2, 1, 3]), shape(queries))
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
      const normalised = div(sub(maps, centre), sqrt(add(spread, NORM_EPSILON)))
      return { output: finish(normalised, affine, activation), mean: centre, variance: spread }
    },
  }
}
