import * as E from 'fp-ts/lib/Either.js'
import { FEATURE_MEAN, type Settings } from '../../core/model.js'
import { alternatives, defineMethod, normalised, type Method, type Training } from '../../core/method.js'
import { byDistance, byProbability, distanceLogits, knownCrossEntropy, spaceOf } from '../../met/prototype-scores.js'
import { TEMPERATURE_SETTINGS, temperatureOf, type Tempered, withStatistics } from './statistics.js'
import { checkMean } from './weights.js'

export const RELATIVE_TEMPERATURES = alternatives('relativeTemperature', [0.003, 0.03, 0.1, 0.3, 1, 3, 30])

/** The training of a method that has no weights: it measures the training features, and may choose settings. */
export const fitting = <S>(...choices: readonly (readonly Settings[])[]): Training<S> => ({
  opponents: false,
  init: (_, __, model, data) => withStatistics(model, data),
  choices: () => choices,
})

/** ProtoNet has no head, so its loss can only move a backbone. */
const training: Training<Tempered> = {
  ...fitting(),
  defaults: () => ({ relativeTemperature: 0.2 }),
  loss: (ops, { settings }, { features }, episode) => {
    const logits = distanceLogits(ops, spaceOf(ops, features, episode), temperatureOf(settings, 1))
    return { loss: knownCrossEntropy(ops, logits, episode) }
  },
}

/** ProtoNet (Snell, Swersky and Zemel 2017), scored by the squared distance to the nearest class mean. */
export const protonet = defineMethod(TEMPERATURE_SETTINGS, {
  name: 'protonet',
  transductive: false,
  check: E.right,
  bind: (ops, _, table) => (episode) => byDistance(ops, spaceOf(ops, table.features, episode)),
  training,
})

/** ProtoNet, scored by one minus the largest softmax probability. */
export const protonetProbability = defineMethod(TEMPERATURE_SETTINGS, {
  name: 'protonet-probability',
  transductive: false,
  check: E.right,
  bind: (ops, head, table) => (episode) => {
    const space = spaceOf(ops, table.features, episode)
    return byProbability(ops, distanceLogits(ops, space, temperatureOf(head.settings, 1)), space)
  },
  training: { ...training, choices: () => [RELATIVE_TEMPERATURES] },
})

/** ProtoNet's distance after subtracting the training classes' mean and applying LayerNorm to each feature. */
export const protonetNormalised: Method = {
  name: 'protonet-normalised',
  transductive: false,
  check: checkMean('protonet-normalised'),
  bind: (ops, { weights }, { features }) => {
    const rows = normalised(ops, features, weights[FEATURE_MEAN])
    return (episode) => byDistance(ops, spaceOf(ops, rows, episode))
  },
  training: fitting(),
}
