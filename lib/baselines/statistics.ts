import { range } from '../core/collections.js'
import { FEATURE_MEAN, numberSetting, type Model, type Settings } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { rowOf } from '../core/tensor.js'
import { itemsByClass } from '../data/catalogue.js'
import { meanFeature } from '../data/means.js'
import type { HeadParameters, TrainingData } from '../core/method.js'

const squaredDistance = (a: ArrayLike<number>, b: ArrayLike<number>): number => {
  let total = 0
  for (let at = 0; at < a.length; at++) total += (a[at] - b[at]) ** 2
  return total
}

/**
 * The model with the training features' mean, and their `featureVariance`: the mean squared distance from that mean.
 * The published constants suit one backbone each. Measuring against these lets one default serve any width and scale.
 */
export const withStatistics = (model: Model, { features, labels }: TrainingData): Model => {
  const mean = meanFeature(features)
  const total = labels.reduce((sum, _, item) => sum + squaredDistance(rowOf(features, item), mean.data), 0)
  return {
    ...model,
    weights: { ...model.weights, [FEATURE_MEAN]: mean },
    settings: { ...model.settings, featureVariance: total / labels.length || 1 },
  }
}

/** τ: the setting `temperature`; else `relativeTemperature` × the features' variance; else the published value. */
export const temperatureOf = (settings: Settings, published: number): number =>
  numberSetting(
    settings,
    'temperature',
    numberSetting(settings, 'relativeTemperature', NaN) * numberSetting(settings, 'featureVariance', NaN) || published,
  )

/** The deviation of one coordinate of the training features, on average. */
export const deviationOf = (settings: Settings, d: number): number =>
  Math.sqrt(numberSetting(settings, 'featureVariance', d) / d)

/** The items of each training class. */
export const membersOf = ({ labels, classes }: TrainingData): number[][] =>
  itemsByClass({ labels, classes: range(classes).map(String) })

export const centred = <T>({ detach, sub }: Ops<T>, { weights }: HeadParameters<T>, features: T): T =>
  sub(features, detach(weights[FEATURE_MEAN]))

/** Features with mean 0 and, on average, variance 1 in each coordinate: the input of a head's linear layers. */
export const standardised = <T>(ops: Ops<T>, head: HeadParameters<T>, features: T): T =>
  ops.div(centred(ops, head, features), deviationOf(head.settings, ops.shape(features)[1]))
