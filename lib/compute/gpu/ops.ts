import type { Differentiable } from '../../core/backend.js'
import { withComposites } from '../../core/composites.js'
import type { Primitives } from '../../core/ops.js'
import { reshaped, sameShape } from '../../core/shape.js'
import type { Device } from './devices/device.js'
import { constant, resident, type Lazy } from './graph.js'
import { binary, gelu, reduction, sum, tanhGelu, unary } from './kernels/arithmetic.js'
import { batchNorm, batchNormGradients } from './kernels/batch-norm.js'
import * as direct from './kernels/convolution.js'
import { concat, gather, permute, scatter } from './kernels/layout.js'
import { maxPool, maxPoolGradient } from './kernels/pooling.js'
import { narrowProduct, productsBy } from './kernels/products.js'
import { rowKernels } from './kernels/rows.js'
import { tiledProduct } from './kernels/tiles.js'
import { fastConvolutions } from './kernels/winograd.js'

const primitives: Omit<Primitives<Lazy>, 'matmul' | 'squaredDistances' | 'convolve'> = {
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
  reshape: (x, target) => (sameShape(x.shape, target) ? x : { shape: reshaped(x.shape, target), step: x.step }),
  permute,
  gather,
  scatter,
  concat,
  maxPool,
  scope: (compute) => compute(),
}

/** WebGPU's default limit for one buffer. Larger maps are split on any device, since small buffers are reused better. */
const LARGEST_PART = 2 ** 27

/**
 * The operations as a record of what to run, each by the fastest kernel that a device has. The engine sees each value's
 * last use, so scopes have nothing to do.
 */
export const opsFor = ({
  wide,
  largestBytes,
}: Pick<Device<unknown>, 'wide' | 'largestBytes'>): Differentiable<Lazy> => {
  const products = productsBy(wide ? tiledProduct : narrowProduct)
  const convolutions = wide ? fastConvolutions(Math.min(largestBytes, LARGEST_PART)) : direct
  const all = { ...primitives, ...products, convolve: convolutions.convolve }
  const defined = withComposites(all)
  return {
    ...{ ...defined, ...all, ...(wide && rowKernels(defined)) },
    ...{ gelu, tanhGelu, batchNorm, batchNormGradients, maxPoolGradient },
    convolutionLayer: direct.layerBy(convolutions.convolve),
    convolveMapsGradient: convolutions.convolveMapsGradient,
    convolveFiltersGradient: convolutions.convolveFiltersGradient,
    release: () => undefined,
  }
}

/** For following shapes through a formula as it is defined. */
export const lazyOps: Differentiable<Lazy> = {
  ...opsFor({ wide: false, largestBytes: 0 }),
  batchNormGradients: undefined,
}
