import nd from 'ndarray-ops'
import { backendOf, type Backend, type Kernels } from '../../core/backend.js'
import { compositesOf } from '../../core/composites.js'
import type { Primitives } from '../../core/ops.js'
import * as rules from '../../core/shape.js'
import { concatRows, contiguous, takeRows, tensor, type Tensor } from '../../core/tensor.js'
import { binary, dense, unary, view, zeros, type Array64 } from './arrays.js'
import { convolve, convolveFiltersGradient, convolveMapsGradient, maxPool, maxPoolGradient } from './maps.js'

const constant = (source: Tensor): Array64 => view(Float64Array.from(contiguous(source).data), source.shape)

const reduction =
  (combine: (a: number, b: number) => number, identity: number) =>
  (x: Array64, axis: number, keep?: boolean): Array64 => {
    const { outer, length, inner, shape } = rules.reductionOf(x.shape, axis, keep)
    const out = new Float64Array(outer * inner).fill(identity)
    x.data.forEach((value, at) => {
      const target = Math.floor(at / (length * inner)) * inner + (at % inner)
      out[target] = combine(out[target], value)
    })
    return view(out, shape)
  }

const matmul = (a: Array64, b: Array64, transposes: rules.Transposes = {}): Array64 => {
  const { batches, m, k, n, shared, shape } = rules.productOf(a.shape, b.shape, transposes)
  const A = view(a.data, [batches, m, k], [m * k, ...(transposes.transposeA ? [1, m] : [k, 1])])
  const B = view(b.data, [batches, k, n], [shared ? 0 : k * n, ...(transposes.transposeB ? [1, k] : [n, 1])])
  const products = new Float64Array(batches * m * n).map((_, at) => {
    const [batch, i, j] = [Math.floor(at / (m * n)), Math.floor(at / n) % m, at % n]
    let total = 0
    for (let p = 0; p < k; p++) total += A.get(batch, i, p) * B.get(batch, p, j)
    return total
  })
  return view(products, shape)
}

const squaredDistances = (a: Array64, b: Array64): Array64 => {
  const [m, n] = rules.distancesShape(a.shape, b.shape)
  const distances = new Float64Array(m * n).map((_, at) => {
    let total = 0
    for (let p = 0; p < a.shape[1]; p++) total += (a.get(Math.floor(at / n), p) - b.get(at % n, p)) ** 2
    return total
  })
  return view(distances, [m, n])
}

const scatter = (x: Array64, indices: readonly number[], rows: number): Array64 => {
  if (indices.length !== x.shape[0]) rules.mismatch('scatter', x.shape, [indices.length])
  rules.checkIndices(indices, rows)
  const out = zeros([rows, ...x.shape.slice(1)])
  const width = rules.sizeOf(x.shape.slice(1))
  x.data.forEach((value, at) => (out.data[indices[Math.floor(at / width)] * width + (at % width)] += value))
  return out
}

const primitives: Primitives<Array64> = {
  precision: 'float64',
  constant,
  resident: constant,
  read: (x) => tensor([...x.shape], x.data.slice()),
  shape: (x) => x.shape,
  add: binary(nd.add),
  sub: binary(nd.sub),
  mul: binary(nd.mul),
  div: binary(nd.div),
  maximum: binary(nd.max),
  greater: binary(nd.gt),
  exp: unary(nd.exp),
  log: unary(nd.log),
  sqrt: unary(nd.sqrt),
  sum: reduction((a, b) => a + b, 0),
  max: reduction(Math.max, -Infinity),
  reshape: (x, shape) => view(x.data, rules.reshaped(x.shape, shape)),
  permute: (x, axes) => dense(x.transpose(...axes)),
  gather: (x, indices) => {
    rules.checkIndices(indices, x.shape[0])
    return constant(takeRows(contiguous(x), indices))
  },
  scatter,
  concat: (parts) => view(Float64Array.from(concatRows(parts).data), rules.concatShape(parts.map((x) => x.shape))),
  matmul,
  squaredDistances,
  convolve,
  maxPool,
  scope: (compute) => compute(),
}

/** The operations in float64 on ndarrays. The garbage collector frees them, so they work outside `run` too. */
export const referenceOps: Kernels<Array64> = {
  ...primitives,
  ...compositesOf(primitives),
  convolveMapsGradient,
  convolveFiltersGradient,
  maxPoolGradient,
  release: () => undefined,
}

/** The float64 backend: plain and slow, for checking. ndarray builds code from strings, so it needs `unsafe-eval`. */
export const reference: Backend = backendOf('reference', (compute) => compute(referenceOps))
