// Batch normalisation in training. Fused, so that the backward pass needs only a layer's input, and not the six maps
// that the definition goes through.
import type { Differentiable } from '../../../core/backend.js'
import type { Named } from '../../../core/collections.js'
import { NORM_EPSILON } from '../../../core/composites.js'
import type { Composites } from '../../../core/ops.js'
import { sizeOf } from '../../../core/shape.js'
import type { Lazy } from '../graph.js'
import { elementwise, sum, sumOfAll } from './arithmetic.js'
import { eachPart, joined } from './parts.js'
import { maxPool, maxPoolGradient } from './pooling.js'

const DEVIATION = `Math.sqrt(variance + ${NORM_EPSILON})`
const NORMALISED = `((x - mean) / ${DEVIATION})`

const pixelsOf = ({ shape }: Lazy): number => sizeOf(shape.slice(0, -1))

/** Each channel's sum of a formula. It is taken part by part, so that the formula's values are never all held. */
const channelSums = (operands: Named<Lazy>, formula: string): Lazy =>
  sumOfAll(
    eachPart(operands, (part) => {
      const terms = formula in part ? part[formula] : elementwise(part, formula)
      return sum({ ...terms, shape: [pixelsOf(terms), ...terms.shape.slice(-1)] }, 0)
    }),
  )

const channelMeans = (operands: Named<Lazy>, formula: string): Lazy =>
  elementwise({ total: channelSums(operands, formula), n: pixelsOf(operands.x) }, 'total / n')

const activated = (operands: Named<Lazy | number>): Lazy =>
  elementwise(operands, 'Math.max(z, z * slope)', `const z = ${NORMALISED} * scale + shift + residual;`)

export const batchNorm: Composites<Lazy>['batchNorm'] = (x, affine, activation) => {
  const mean = channelMeans({ x }, 'x')
  const variance = channelMeans({ x, mean }, '(x - mean) * (x - mean)')
  const parts = eachPart({ x, residual: activation.residual ?? 0 }, (part) => {
    const y = activated({ ...part, ...affine, mean, variance, slope: activation.slope })
    return activation.pool ? maxPool(y) : y
  })
  return { output: joined(parts), mean, variance }
}

export const batchNormGradients: Differentiable<Lazy>['batchNormGradients'] = (
  upstream,
  x,
  affine,
  activation,
  forward,
) => {
  const [{ mean, variance, output }, { residual = 0, slope, pool }] = [forward, activation]
  const parts = eachPart({ x, residual, upstream, output }, ({ upstream, output, ...part }) => {
    const y = pool ? activated({ ...part, ...affine, mean, variance, slope }) : output
    const unpooled = pool ? maxPoolGradient(upstream, y) : upstream
    return slope === 1 ? unpooled : elementwise({ unpooled, y, slope }, 'y > 0 ? unpooled : unpooled * slope')
  })
  const g = joined(parts)
  const shift = channelSums({ g }, 'g')
  const scale = channelSums({ g, x, mean, variance }, `g * ${NORMALISED}`)
  const maps = elementwise(
    { g, x, mean, variance, gain: affine.scale, shift, scale, n: pixelsOf(x) },
    `(g - (shift + ${NORMALISED} * scale) / n) * gain / ${DEVIATION}`,
  )
  return { maps, scale, shift, residual: g }
}
