import nd from 'ndarray-ops'
import { backendOf, type Backend, type Differentiable, type Kernels } from '../../core/backend.js'
import { withComposites } from '../../core/composites.js'
import type { Primitives } from '../../core/ops.js'
import * as rules from '../../core/shape.js'
import { concatRows, contiguous, tensor, type Tensor } from '../../core/tensor.js'
import { binary, dense, unary, view, zeros, type Array64 } from './arrays.js'
import { convolve, convolveFiltersGradient, convolveMapsGradient, maxPool, maxPoolGradient } from './maps.js'

const constant = (source: Tensor): Array64 => view(new Float64Array(contiguous(source).data), source.shape)

const reduction =
  (kind: 'sum' | 'max') =>
  ({ data, shape: from }: Array64, axis: number, keep?: boolean): Array64 => {
    const { outer, length, inner, shape } = rules.reductionOf(from, axis, keep)
    const out = new Float64Array(outer * inner)
    for (let at = 0; at < out.length; at++) {
      const start = (at - (at % inner)) * length + (at % inner)
      let result = kind === 'sum' ? 0 : -Infinity
      for (let p = start; p < start + length * inner; p += inner)
        result = kind === 'sum' ? result + data[p] : Math.max(result, data[p])
      out[at] = result
    }
    return view(out, shape)
  }

/** Two sums run side by side, since each waits on its own last addition. An odd last column is summed twice. */
const matmul = (a: Array64, b: Array64, transposes: rules.Transposes = {}): Array64 => {
  const { batches, m, k, n, shared, shape } = rules.productOf(a.shape, b.shape, transposes)
  const [downA, alongA] = transposes.transposeA ? [1, m] : [k, 1]
  const [alongB, acrossB] = transposes.transposeB ? [1, k] : [n, 1]
  const [A, B, out] = [a.data, b.data, new Float64Array(batches * m * n)]
  for (let row = 0; row < batches * m; row++) {
    const batch = Math.floor(row / m)
    const [startA, startB] = [batch * m * k + (row % m) * downA, shared ? 0 : batch * k * n]
    for (let j = 0; j < n; j += 2) {
      const next = j + 1 < n ? 1 : 0
      let first = 0
      let second = 0
      for (let p = 0, atA = startA, atB = startB + j * acrossB; p < k; p++, atA += alongA, atB += alongB) {
        first += A[atA] * B[atB]
        second += A[atA] * B[atB + next * acrossB]
      }
      out[row * n + j] = first
      out[row * n + j + next] = second
    }
  }
  return view(out, shape)
}

const squaredDistances = (a: Array64, b: Array64): Array64 => {
  const [m, n] = rules.distancesShape(a.shape, b.shape)
  const [A, B, d, out] = [a.data, b.data, a.shape[1], new Float64Array(m * n)]
  for (let at = 0; at < m * n; at++) {
    const [fromA, fromB] = [Math.floor(at / n) * d, (at % n) * d]
    let total = 0
    for (let p = 0; p < d; p++) {
      const difference = A[fromA + p] - B[fromB + p]
      total += difference * difference
    }
    out[at] = total
  }
  return view(out, [m, n])
}

const gather = ({ data, shape }: Array64, indices: readonly number[]): Array64 => {
  rules.checkIndices(indices, shape[0])
  const out = zeros([indices.length, ...shape.slice(1)])
  const [rows, width] = [out.data, rules.sizeOf(shape.slice(1))]
  for (let row = 0; row < indices.length; row++) {
    const from = indices[row] * width
    // A block copy repays the making of its view only for wide rows.
    if (width > 32) rows.set(data.subarray(from, from + width), row * width)
    else for (let p = 0; p < width; p++) rows[row * width + p] = data[from + p]
  }
  return out
}

const scatter = ({ data, shape }: Array64, indices: readonly number[], rows: number): Array64 => {
  if (indices.length !== shape[0]) rules.mismatch('scatter', shape, [indices.length])
  rules.checkIndices(indices, rows)
  const out = zeros([rows, ...shape.slice(1)])
  const [sums, width] = [out.data, rules.sizeOf(shape.slice(1))]
  for (let row = 0; row < indices.length; row++)
    for (let p = 0, to = (indices[row] * width) | 0; p < width; p++) sums[to + p] += data[row * width + p]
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
  sum: reduction('sum'),
  max: reduction('max'),
  reshape: (x, shape) => view(x.data, rules.reshaped(x.shape, shape)),
  permute: (x, axes) => dense(x.transpose(...axes)),
  gather,
  scatter,
  concat: (parts) => view(new Float64Array(concatRows(parts).data), rules.concatShape(parts.map((x) => x.shape))),
  matmul,
  squaredDistances,
  convolve,
  maxPool,
  scope: (compute) => compute(),
}

const differentiable: Differentiable<Array64> = {
  ...withComposites(primitives),
  convolveMapsGradient,
  convolveFiltersGradient,
  maxPoolGradient,
  release: () => undefined,
}

/** The operations in float64 on ndarrays. The garbage collector frees them, so they work outside `run` too. */
export const referenceOps: Kernels<Array64> = differentiable

/** The float64 backend: plain loops, for checking. ndarray builds code from strings, so it needs `unsafe-eval`. */
export const reference: Backend = backendOf('reference', (compute) => compute(referenceOps))
