import ndarray, { type NdArray } from 'ndarray'
import nd from 'ndarray-ops'
import type { Operand } from '../../core/ops.js'
import { broadcastShape, broadcastStrides, sizeOf, type Shape } from '../../core/shape.js'

/** The reference backend's value: a dense, row-major float64 ndarray that only its maker writes to. */
export type Array64 = NdArray<Float64Array>

export const view = (data: Float64Array, shape: Shape, strides?: readonly number[]): Array64 =>
  ndarray(data, shape.slice(), strides?.slice(), 0)

export const zeros = (shape: Shape): Array64 => view(new Float64Array(sizeOf(shape)), shape)

/** ndarray-ops loops over axes, so a scalar is given one. */
const looped = (data: Float64Array, shape: Shape, strides?: readonly number[]): Array64 =>
  shape.length === 0 ? view(data, [1]) : view(data, shape, strides)

/** A pure function from an ndarray-ops operation, which writes into its first argument. */
export const unary =
  (operation: (out: Array64, x: Array64) => unknown) =>
  (x: Array64): Array64 => {
    const out = zeros(x.shape)
    operation(looped(out.data, x.shape), looped(x.data, x.shape))
    return out
  }

/** The same for two operands, which are broadcast by views with strides of 0. */
export const binary =
  (operation: (out: Array64, a: Array64, b: Array64) => unknown) =>
  (left: Operand<Array64>, right: Operand<Array64>): Array64 => {
    const [a, b] = [left, right].map((x) => (typeof x === 'number' ? view(Float64Array.of(x), []) : x))
    const shape = broadcastShape(a.shape, b.shape)
    const stretched = (x: Array64): Array64 => looped(x.data, shape, broadcastStrides(x.shape, shape))
    const out = zeros(shape)
    operation(looped(out.data, shape), stretched(a), stretched(b))
    return out
  }

/** A dense copy of any view. */
export const dense = (x: Array64): Array64 => {
  const out = zeros(x.shape)
  nd.assign(out, x)
  return out
}
