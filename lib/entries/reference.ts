/**
 * The float64 backend, on ndarray. ndarray builds code from strings, so a page that loads this entry needs
 * `unsafe-eval`; no other entry does but `ndarray`.
 * @module meta-evidential-transformer/reference
 */
import type { NdArray } from 'ndarray'
import { referenceOps } from '../compute/reference/index.js'
import type { Tensor } from '../core/tensor.js'

export type { Array64 } from '../compute/reference/arrays.js'
export { reference, referenceOps } from '../compute/reference/index.js'

/** A tensor as an ndarray of its own, which the caller is free to change. */
export const toNdarray = (source: Tensor): NdArray<Float64Array> => referenceOps.constant(source)
