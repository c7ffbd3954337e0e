import { mapNamed, type Named } from '../../core/collections.js'
import { FEATURE_MEAN, type Model } from '../../core/model.js'
import { tensor, type Tensor } from '../../core/tensor.js'
import { NETWORK, PROFILES, USUAL } from './trained.js'

/** The shares of queries that lie under each of the `usual` scores. */
export const USUAL_SHARES = [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99] as const

/** The shipped `drawings` is told by its mean feature, which any further training moves. */
const isDrawings = ({ weights }: Model): boolean => weights[FEATURE_MEAN]?.data[0] === 0.07316756248474121

/** The backbone that made a model's features, if the evidence has a profile of it. */
export const profiledBackbone = (model: Model): keyof typeof PROFILES | undefined => {
  const name = model.origin?.repository ?? model.madeBy ?? ''
  if (/dinov2/.test(name)) return 'dinov2-small'
  if (/siglip/.test(name)) return 'siglip2-base'
  return isDrawings(model) ? 'drawings' : undefined
}

/** A vector or a matrix from the hundredths in which it is shipped. */
export const fromHundredths = (values: readonly number[] | readonly number[][]): Tensor =>
  tensor(
    typeof values[0] === 'number' ? [values.length] : [values.length, values[0].length],
    Float32Array.from(values.flat(), (value) => value / 100),
  )

/**
 * All that training settled, which a saved classifier keeps: the network; the backbone's `profile`, its usual log gaps
 * within and between classes, if known; and the scores ln (u / max b) of `usual.known` and `usual.strangers` queries.
 */
export const evidenceWeightsFor = (model: Model): Named<Tensor> => {
  const backbone = profiledBackbone(model)
  const usual = { 'usual.known': USUAL.known, 'usual.strangers': USUAL.strangers }
  return mapNamed({ ...NETWORK, ...usual, ...(backbone && { profile: PROFILES[backbone] }) }, fromHundredths)
}
