// Batch normalisation in training. Fused, so that the backward pass needs only a layer's input, and not the six maps
// that the definition goes through.
import type { Adjoints } from '../../../core/backend.js'
import { NORM_EPSILON } from '../../../core/composites.js'
import type { Activation, Affine, BatchNormalised, Composites } from '../../../core/ops.js'
import { sizeOf } from '../../../core/shape.js'
import type { Lazy } from '../graph.js'
import { elementwise, sum } from './arithmetic.js'
import { maxPool, maxPoolGradient } from './pooling.js'

const DEVIATION = `Math.sqrt(variance + ${NORM_EPSILON})`
const NORMALISED = `((x - mean) / ${DEVIATION})`

const pixelsOf = ({ shape }: Lazy): number => sizeOf(shape.slice(0, -1))

const channelSums = (maps: Lazy): Lazy => sum({ ...maps, shape: [pixelsOf(maps), ...maps.shape.slice(-1)] }, 0)

const channelMeans = (maps: Lazy): Lazy => elementwise({ total: channelSums(maps), n: pixelsOf(maps) }, 'total / n')

const activated = (
  x: Lazy,
  { mean, variance }: Omit<BatchNormalised<Lazy>, 'output'>,
  { scale, shift }: Affine<Lazy>,
  { residual, slope }: Activation<Lazy>,
): Lazy =>
  elementwise(
    { x, mean, variance, scale, shift, residual: residual ?? 0, slope },
    'Math.max(z, z * slope)',
    `const z = ${NORMALISED} * scale + shift + residual;`,
  )

export const batchNorm: Composites<Lazy>['batchNorm'] = (x, affine, activation) => {
  const mean = channelMeans(x)
  const variance = channelMeans(elementwise({ x, mean }, '(x - mean) * (x - mean)'))
  const y = activated(x, { mean, variance }, affine, activation)
  return { output: activation.pool ? maxPool(y) : y, mean, variance }
}

export const batchNormGradients: Adjoints<Lazy>['batchNormGradients'] = (upstream, x, affine, activation, forward) => {
  const { mean, variance, output } = forward
  const y = activation.pool ? activated(x, forward, affine, activation) : output
  const unpooled = activation.pool ? maxPoolGradient(upstream, y) : upstream
  const g = elementwise({ unpooled, y, slope: activation.slope }, 'y > 0 ? unpooled : unpooled * slope')
  const shift = channelSums(g)
  const scale = channelSums(elementwise({ g, x, mean, variance }, `g * ${NORMALISED}`))
  const maps = elementwise(
    { g, x, mean, variance, gain: affine.scale, shift, scale, n: pixelsOf(x) },
    `(g - (shift + ${NORMALISED} * scale) / n) * gain / ${DEVIATION}`,
  )
  return { maps, scale, shift, residual: g }
}
