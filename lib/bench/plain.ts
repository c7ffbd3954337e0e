// Each single operation as the loops that one would write without a library: the baseline of `met bench`.
import type { Floats } from '../core/tensor.js'
import type { Implementations } from './measure.js'

/** Rows of a [m, k] by rows of b [n, k]. */
const dotProducts = (a: Floats, b: Floats, m: number, k: number, n: number): Float32Array => {
  const out = new Float32Array(m * n)
  for (let i = 0; i < m; i++)
    for (let j = 0; j < n; j++) {
      let sum = 0
      for (let at = 0; at < k; at++) sum += a[i * k + at] * b[j * k + at]
      out[i * n + j] = sum
    }
  return out
}

/** a [m, k] by b [k, n]. */
const product = (a: Floats, b: Floats, m: number, k: number, n: number): Float32Array => {
  const out = new Float32Array(m * n)
  for (let i = 0; i < m; i++)
    for (let at = 0; at < k; at++) {
      const factor = a[i * k + at]
      for (let j = 0; j < n; j++) out[i * n + j] += factor * b[at * n + j]
    }
  return out
}

const convolution = (maps: Floats, filters: Floats, images: number, side: number, C: number): Float32Array => {
  const out = new Float32Array(maps.length)
  for (let pixel = 0; pixel < images * side * side; pixel++) {
    const [y, x] = [Math.floor(pixel / side) % side, pixel % side]
    for (let output = 0; output < C; output++) {
      let sum = 0
      for (let dy = -1; dy <= 1; dy++)
        for (let dx = -1; dx <= 1; dx++) {
          if (y + dy < 0 || y + dy >= side || x + dx < 0 || x + dx >= side) continue
          const from = (pixel + dy * side + dx) * C
          const tap = output * C * 9 + (dy + 1) * 3 + dx + 1
          for (let input = 0; input < C; input++) sum += maps[from + input] * filters[tap + input * 9]
        }
      out[pixel * C + output] = sum
    }
  }
  return out
}

const squaredDistances = (X: Floats, P: Floats, Q: number, N: number, d: number): Float32Array => {
  const out = new Float32Array(Q * N)
  for (let j = 0; j < Q; j++)
    for (let n = 0; n < N; n++) {
      let sum = 0
      for (let i = 0; i < d; i++) sum += (X[j * d + i] - P[n * d + i]) ** 2
      out[j * N + n] = sum
    }
  return out
}

const prototypes = (support: Floats, labels: Int32Array, N: number, d: number): Float32Array => {
  const [P, counts] = [new Float32Array(N * d), new Int32Array(N)]
  for (let row = 0; row < labels.length; row++) {
    const n = labels[row]
    counts[n]++
    for (let i = 0; i < d; i++) P[n * d + i] += support[row * d + i]
  }
  for (let n = 0; n < N; n++) for (let i = 0; i < d; i++) P[n * d + i] /= counts[n]
  return P
}

const meanFrom = (x: Floats, from: number, count: number): number => {
  let sum = 0
  for (let at = from; at < from + count; at++) sum += x[at]
  return sum / count
}

const varianceFrom = (x: Floats, from: number, count: number, mean: number): number => {
  let sum = 0
  for (let at = from; at < from + count; at++) sum += (x[at] - mean) ** 2
  return sum / count
}

const transform = (P: Floats, weights: readonly Floats[], N: number, d: number): Float32Array => {
  const [queries, keys, values] = weights.map((W) => dotProducts(P, W, N, d, d))
  const A = dotProducts(queries, keys, N, d, N)
  for (let n = 0; n < N; n++) {
    const row = A.subarray(n * N, (n + 1) * N)
    const largest = Math.max(...row)
    let sum = 0
    for (let m = 0; m < N; m++) sum += row[m] = Math.exp((row[m] - largest) / Math.sqrt(d))
    for (let m = 0; m < N; m++) row[m] /= sum * N
  }
  const out = product(A, values, N, N, d)
  for (let at = 0; at < N * d; at++) out[at] += P[at]
  for (let from = 0; from < N * d; from += d) {
    const mean = meanFrom(out, from, d)
    const deviation = Math.sqrt(varianceFrom(out, from, d, mean) + 1e-5)
    for (let at = from; at < from + d; at++) out[at] = (out[at] - mean) / deviation
  }
  return out
}

const opinion = (squared: Floats, Q: number, N: number): Float32Array[] => {
  const [alpha, strength, belief, vacuity, probability] = [Q * N, Q, Q * N, Q, Q * N].map((n) => new Float32Array(n))
  for (let j = 0; j < Q; j++) {
    let S = 0
    for (let at = j * N; at < (j + 1) * N; at++) S += alpha[at] = 1 / Math.sqrt(squared[at]) + 1
    for (let at = j * N; at < (j + 1) * N; at++) {
      belief[at] = (alpha[at] - 1) / S
      probability[at] = alpha[at] / S
    }
    strength[j] = S
    vacuity[j] = N / S
  }
  return [alpha, strength, belief, vacuity, probability]
}

const evr = (e: Floats, Q: number, N: number): number => {
  let sum = 0
  for (let from = 0; from < Q * N; from += N) {
    let largest = -Infinity
    for (let at = from; at < from + N; at++) if (e[at] > largest) largest = e[at]
    sum += largest / Math.max(varianceFrom(e, from, N, meanFrom(e, from, N)), 1e-24)
  }
  return sum / Q
}

const crossAttention = (A: Floats, nearest: Int32Array, r: number, N: number): Float32Array => {
  const out = new Float32Array(A)
  for (let j = 0; j < nearest.length; j++) {
    const c = nearest[j]
    for (let n = 0; n < N; n++) {
      if (n === c) continue
      out[(j * N + c) * N + n] *= r
      out[(j * N + n) * N + c] *= r
    }
  }
  return out
}

/** The whole passes, such as `episode` and `backbone`, have none. */
export const plainLoops: Implementations = {
  matmul:
    ({ a, b }, { queries, width }) =>
    () => [product(a.data, b.data, queries, width, width)],
  convolution:
    ({ maps, filters }, { images, imageSize, channels }) =>
    () => [convolution(maps.data, filters.data, images, imageSize, channels)],
  distance:
    (inputs, { queries, ways, width }) =>
    () => [squaredDistances(inputs.queries.data, inputs.prototypes.data, queries, ways, width)],
  prototypes: ({ support, labels }, { ways, width }) => {
    const classes = Int32Array.from(labels.data)
    return () => [prototypes(support.data, classes, ways, width)]
  },
  attention:
    ({ prototypes: P, query, key, value }, { ways, width }) =>
    () => [transform(P.data, [query.data, key.data, value.data], ways, width)],
  evidence:
    (inputs, { queries, ways }) =>
    () =>
      opinion(inputs.squaredDistances.data, queries, ways),
  evr:
    ({ evidence }, { queries, ways }) =>
    () => [[evr(evidence.data, queries, ways)]],
  'cross-attention': ({ attention, nearest, ratio }, { ways }) => {
    const classes = Int32Array.from(nearest.data)
    return () => [crossAttention(attention.data, classes, ratio.data[0], ways)]
  },
}
