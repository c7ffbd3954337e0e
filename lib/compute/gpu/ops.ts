import type { Kernels } from '../../core/backend.js'
import { compositesOf } from '../../core/composites.js'
import type { Primitives } from '../../core/ops.js'
import { reshaped } from '../../core/shape.js'
import type { Device } from './devices/device.js'
import { constant, resident, type Lazy } from './graph.js'
import { binary, reduction, sum, unary } from './kernels/arithmetic.js'
import { batchNorm, batchNormGradients } from './kernels/batch-norm.js'
import { convolve, convolveFiltersGradient, convolveMapsGradient, layerBy } from './kernels/convolution.js'
import { concat, gather, permute, scatter } from './kernels/layout.js'
import { maxPool, maxPoolGradient } from './kernels/pooling.js'
import { narrowProduct, productsBy } from './kernels/products.js'
import { tiledProduct } from './kernels/tiles.js'
import { fastConvolutions } from './kernels/winograd.js'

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
  ...productsBy(narrowProduct),
  convolve,
  maxPool,
  scope: (compute) => compute(),
}

/** The operations as a record of what to run. The engine sees each value's last use, so scopes have nothing to do. */
export const lazyOps: Kernels<Lazy> = {
  ...primitives,
  ...compositesOf(primitives),
  convolveMapsGradient,
  convolveFiltersGradient,
  maxPoolGradient,
  release: () => undefined,
}

/** The same operations, each by the fastest kernel that a device can run. */
export const opsFor = ({ wide, largestBytes }: Pick<Device<unknown>, 'wide' | 'largestBytes'>): Kernels<Lazy> => {
  const fastest = { ...lazyOps, ...(wide && { ...productsBy(tiledProduct), ...fastConvolutions(largestBytes) }) }
  return {
    ...fastest,
    ...compositesOf(fastest),
    convolutionLayer: layerBy(fastest.convolve),
    batchNorm,
    batchNormGradients,
  }
}
