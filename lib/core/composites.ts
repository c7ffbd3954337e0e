import { range } from './collections.js'
import type { Activation, Affine, Composites, Ops, Primitives } from './ops.js'
import { axisOf, sizeOf } from './shape.js'

/** Added to the variance under the root, in layer and batch normalisation alike. */
export const NORM_EPSILON = 1e-5

/** Abramowitz and Stegun's 26.2.17: 1 − Φ(a) = exp(−a² / 2) · Σ c_k t^k for a ≥ 0 and t = 1 / (1 + p a). Highest first. */
export const NORMAL_TAIL = { p: 0.2316419, c: [0.53070271, -0.72657601, 0.71070687, -0.14224837, 0.1274148] }

type Fused = 'softmax' | 'logSumExp' | 'affineNorm' | 'gelu' | 'tanhGelu' | 'attend' | 'convolutionLayer'
type Basics<T> = Primitives<T> & Omit<Composites<T>, Fused>

const standardised = <T>({ add, div, mean, sqrt, square, sub }: Basics<T>, x: T, epsilon: number): T => {
  const centred = sub(x, mean(x, -1, true))
  return div(centred, sqrt(add(mean(square(centred), -1, true), epsilon)))
}

const finish = <T>(ops: Basics<T>, x: T, { scale, shift }: Affine<T>, { residual, slope, pool }: Activation<T>): T => {
  const scaled = ops.add(ops.mul(x, scale), shift)
  const activated = ops.leakyRelu(residual === undefined ? scaled : ops.add(scaled, residual), slope)
  return pool ? ops.maxPool(activated) : activated
}

/** A backend's primitives, with the composite operations that `wasm` has no kernel of its own for. */
export const withBasics = <T>(primitives: Primitives<T>): Basics<T> => {
  const { add, sub, mul, div, maximum, sqrt, sum, max, reshape, shape, constant, read, matmul, resident } = primitives

  const neg = (x: T): T => mul(x, -1)
  const square = (x: T): T => mul(x, x)
  const leakyRelu = (x: T, slope: number): T => (slope === 1 ? x : maximum(x, slope === 0 ? 0 : mul(x, slope)))
  const mean = (x: T, axis: number, keep?: boolean): T => div(sum(x, axis, keep), shape(x)[axisOf(shape(x), axis)])
  const variance = (x: T, axis: number, keep?: boolean): T => mean(square(sub(x, mean(x, axis, true))), axis, keep)

  const ops: Basics<T> = {
    ...primitives,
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
    layerNorm: (x) => standardised(ops, x, NORM_EPSILON),
    dense: (x, { weight, bias }) => add(matmul(x, resident(weight), { transposeB: true }), resident(bias)),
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
    batchNorm: (maps, affine, activation) => {
      const pixels = reshape(maps, [sizeOf(shape(maps).slice(0, -1)), ...shape(maps).slice(-1)])
      const [centre, spread] = [mean(pixels, 0), variance(pixels, 0)]
      const normalised = div(sub(maps, centre), sqrt(add(spread, NORM_EPSILON)))
      return { output: finish(ops, normalised, affine, activation), mean: centre, variance: spread }
    },
  }
  return ops
}

/** A backend's primitives, with every composite operation defined by them. */
export const withComposites = <T>(primitives: Primitives<T>): Ops<T> => {
  const ops = withBasics(primitives)
  const { add, sub, mul, div, maximum, exp, log, sum, max, reshape, shape, matmul, permute, neg, square } = ops
  const softmax = (x: T): T => {
    const weights = exp(sub(x, max(x, -1, true)))
    return div(weights, sum(weights, -1, true))
  }
  return {
    ...ops,
    softmax,
    logSumExp: (x) => add(max(x, -1), log(sum(exp(sub(x, max(x, -1, true))), -1))),
    affineNorm: (x, { scale, shift }, epsilon) => add(mul(standardised(ops, x, epsilon), scale), shift),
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
    attend: ({ queries, keys, values, mask }, heads) => {
      const depth = shape(queries)[2] / heads
      const [Q, K, V] = [queries, keys, values].map((x) =>
        permute(reshape(x, [...shape(x).slice(0, 2), heads, depth]), [0, 2, 1, 3]),
      )
      const scores = div(matmul(Q, K, { transposeB: true }), Math.sqrt(depth))
      const A = softmax(mask === undefined ? scores : add(scores, reshape(mask, shape(mask).toSpliced(1, 0, 1, 1))))
      return reshape(permute(matmul(A, V), [0, 2, 1, 3]), shape(queries))
    },
    convolutionLayer: (maps, filters, window, affine, activation) =>
      finish(ops, ops.convolve(maps, filters, window), affine, activation),
  }
}
