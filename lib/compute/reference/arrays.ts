import ndarray, { type NdArray } from 'ndarray'
import nd from 'ndarray-ops'
import type { Operand } from '../../core/ops.js'
import { broadcastShape, broadcastStrides, lengthFromEnd, sizeOf, type Shape } from '../../core/shape.js'

/** The reference backend's value: a dense, row-major float64 ndarray that only its maker writes to. */
export type Array64 = NdArray<Float64Array>

export const view = (data: Float64Array, shape: Shape, strides?: number[]): Array64 =>
  ndarray(data, shape as number[], strides, 0)

export const zeros = (shape: Shape): Array64 => view(new Float64Array(sizeOf(shape)), shape)

/** A pure function from an ndarray-ops operation, which writes into its first argument. */
export const unary =
  (operation: (out: Array64, x: Array64) => unknown) =>
  ({ data, shape }: Array64): Array64 => {
    const out = zeros(shape)
    operation(view(out.data, [data.length]), view(data, [data.length]))
    return out
  }

type Binary = 'add' | 'sub' | 'mul' | 'div' | 'max' | 'gt'

/** One function for all, since a loop that is given six callbacks inlines none. */
const combined = (name: Binary, a: number, b: number): number => {
  if (name === 'add') return a + b
  if (name === 'sub') return a - b
  if (name === 'mul') return a * b
  if (name === 'div') return a / b
  return name === 'max' ? Math.max(a, b) : Number(a > b)
}

/** ndarray-ops takes as long to choose its loop as to run it over about this many numbers. */
const FEW = 2048

type Numbers = Pick<Array64, 'data' | 'shape'>

/** The same for two operands. They are broadcast by steps of 0. */
export const binary =
  (name: Binary) =>
  (left: Operand<Array64>, right: Operand<Array64>): Array64 => {
    const a: Numbers = typeof left === 'number' ? { data: Float64Array.of(left), shape: [] } : left
    const b: Numbers = typeof right === 'number' ? { data: Float64Array.of(right), shape: [] } : right
    const shape = broadcastShape(a.shape, b.shape)
    const out = zeros(shape)
    if (shape.length > 2 || (shape.length > 0 && out.data.length > FEW)) {
      nd[name](
        out,
        view(a.data, shape, broadcastStrides(a.shape, shape)),
        view(b.data, shape, broadcastStrides(b.shape, shape)),
      )
      return out
    }
    const [A, B, data] = [a.data, b.data, out.data]
    const [rows, width] = [lengthFromEnd(shape, 2), lengthFromEnd(shape, 1)]
    const [widthA, widthB] = [lengthFromEnd(a.shape, 1), lengthFromEnd(b.shape, 1)]
    const [downA, downB] = [A.length > widthA ? widthA : 0, B.length > widthB ? widthB : 0]
    const [acrossA, acrossB] = [Math.min(widthA - 1, 1), Math.min(widthB - 1, 1)]
    for (let i = 0, at = 0; i < rows; i++)
      for (let j = 0; j < width; j++)
        data[at++] = combined(name, A[i * downA + j * acrossA], B[i * downB + j * acrossB])
    return out
  }

/** A dense copy of any view. */
export const dense = (x: Array64): Array64 => {
  const out = zeros(x.shape)
  nd.assign(out, x)
  return out
}
