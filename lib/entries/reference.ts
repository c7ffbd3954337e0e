/**
 * The float64 backend, on ndarray. ndarray builds code from strings, so a page that loads this entry needs
 * `unsafe-eval`; no other entry does.
 * @module meta-evidential-transformer/reference
 */
import ndarray, { type NdArray } from 'ndarray'
import type { Tensor } from '../core/tensor.js'

export type { Array64 } from '../backends/reference/arrays.js'
export { reference, referenceOps } from '../backends/reference/index.js'

/** A tensor as an ndarray of its own, which the caller is free to change. */
export const toNdarray = ({ data, shape }: Tensor): NdArray<Float64Array> =>
  ndarray(Float64Array.from(data), [...shape])
