import type { Kernels } from '../../core/backend.js'
import { compositesOf } from '../../core/composites.js'
import type { Primitives } from '../../core/ops.js'
import { reshaped } from '../../core/shape.js'
import { constant, resident, type Lazy } from './graph.js'
import { binary, reduction, sum, unary } from './kernels/arithmetic.js'
import { convolutionLayer, convolve, convolveFiltersGradient, convolveMapsGradient } from './kernels/convolution.js'
import { concat, gather, permute, scatter } from './kernels/layout.js'
import { maxPool, maxPoolGradient } from './kernels/pooling.js'
import { matmul, squaredDistances } from './kernels/products.js'

const primitives: Primitives<Lazy> = {
  precision: 'float32',
  constant,
  resident,
  read: () => {
    throw new TypeError('a GPU pass cannot read a value midway (nor use argmin or precisely): return it instead')
  },
  shape: (x) => x.shape,
  add: binary('u + v'),
  sub: binary('u - v'),
  mul: binary('u * v'),
  div: binary('u / v'),
  maximum: binary('Math.max(u, v)'),
  greater: binary('u > v ? 1 : 0'),
  exp: unary('exp'),
  log: unary('log'),
  sqrt: unary('sqrt'),
  sum,
  max: reduction('Math.max(total, next)', -Infinity),
  reshape: ({ shape, step }, target) => ({ shape: reshaped(shape, target), step }),
  permute,
  gather,
  scatter,
  concat,
  matmul,
  squaredDistances,
  convolve,
  maxPool,
  scope: (compute) => compute(),
}

/** The operations as a record of what to run. The engine sees each value's last use, so scopes have nothing to do. */
export const lazyOps: Kernels<Lazy> = {
  ...primitives,
  ...compositesOf(primitives),
  convolutionLayer,
  convolveMapsGradient,
  convolveFiltersGradient,
  maxPoolGradient,
  release: () => undefined,
}
