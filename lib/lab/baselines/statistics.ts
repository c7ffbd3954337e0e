import { FEATURE_MEAN, type Model } from '../../core/model.js'
import type { Ops } from '../../core/ops.js'
import { positive, withSettings, type ValuesOf } from '../../core/settings.js'
import { withWeights } from '../../core/weights.js'
import { meanFeature } from '../../data/means.js'
import type { HeadParameters, TrainingData } from '../../core/method.js'

/**
 * The model with the training features' mean, and their `featureVariance`: the mean squared distance from that mean.
 * The published constants suit one backbone each. Measuring against these lets one default serve any width and scale.
 */
export const withStatistics = (model: Model, { features, labels }: TrainingData): Model => {
  const mean = meanFeature(features)
  let total = 0
  features.data.forEach((x, at) => (total += (x - mean.data[at % mean.data.length]) ** 2))
  return withSettings(withWeights(model, { [FEATURE_MEAN]: mean }), { featureVariance: total / labels.length || 1 })
}

export const SCALE_SETTINGS = { featureVariance: positive(undefined) }
export type Scaled = ValuesOf<typeof SCALE_SETTINGS>

export const TEMPERATURE_SETTINGS = {
  ...SCALE_SETTINGS,
  temperature: positive(undefined),
  relativeTemperature: positive(undefined),
}
export type Tempered = ValuesOf<typeof TEMPERATURE_SETTINGS>

/** τ: the setting `temperature`; else `relativeTemperature` × the features' variance; else the published value. */
export const temperatureOf = (settings: Tempered, published: number): number =>
  settings.temperature ?? ((settings.relativeTemperature ?? 0) * (settings.featureVariance ?? 0) || published)

/** The deviation of one coordinate of the training features, on average. */
export const deviationOf = ({ featureVariance }: Scaled, d: number): number => Math.sqrt((featureVariance ?? d) / d)

export const centred = <T>({ detach, sub }: Ops<T>, { weights }: HeadParameters<T, unknown>, features: T): T =>
  sub(features, detach(weights[FEATURE_MEAN]))

/** Features with mean 0 and, on average, variance 1 in each coordinate: the input of a head's linear layers. */
export const standardised = <T>(ops: Ops<T>, head: HeadParameters<T, Scaled>, features: T): T =>
  ops.div(centred(ops, head, features), deviationOf(head.settings, ops.shape(features)[1]))
