import { partitionQueries, type Episode } from '../core/episode.js'
import { crossEntropy } from '../core/layers.js'
import { numberSetting, type PresetName, type Settings } from '../core/model.js'
import type { Named } from '../core/collections.js'
import type { Ops } from '../core/ops.js'
import { split, type Key } from '../core/random.js'
import { authorsLosses, paperLosses, trainingLoss, type Losses } from '../equations/losses.js'
import { authors, paper, PAPER_EPSILON } from '../equations/presets.js'
import { prototypes } from '../equations/prototypes.js'
import { transformSet, type SetTransform } from '../equations/transform.js'
import { featAuxiliaryLoss } from '../baselines/feat.js'
import { epsilonChoices, withEpsilonAboveEvr } from './epsilon.js'
import type { Training } from '../core/method.js'
import {
  initPractical,
  PRACTICAL_DEFAULTS,
  practicalChoices,
  practicalEvidence,
  withCentredEvidence,
} from './practical-training.js'
import { initTransform, transformWeights } from './transform-weights.js'

const FAITHFUL: Settings = {
  optimiser: 'sgd',
  epochs: 200,
  decayEvery: 20,
  select: 'accuracy',
  loss: 'evidential',
  lambda: 1,
  epsilon: PAPER_EPSILON,
  score: 'algorithm',
}

const DEFAULTS: Readonly<Record<PresetName, Settings>> = {
  paper: { ...FAITHFUL, rate: 0.002, momentum: 0, weightDecay: 0.005, decayFactor: 0.9 },
  authors: {
    ...FAITHFUL,
    rate: 2e-4,
    headRate: 2e-3,
    momentum: 0.9,
    weightDecay: 5e-4,
    decayFactor: 0.5,
    auxiliaryWeight: 0.1,
  },
  practical: PRACTICAL_DEFAULTS,
}

/** τ₂ of FEAT's auxiliary loss in the authors' code. */
const AUXILIARY_TEMPERATURE = 64

/** Eq. (10); or, with the setting `loss=cross-entropy`, the paper's first loss, with the evidence as the logits. */
const episodeLoss = <T>(
  ops: Ops<T>,
  losses: Losses,
  e: T,
  { queryLabels }: Episode,
  settings: Settings,
): Named<T> & { readonly loss: T } => {
  if (settings.loss !== 'cross-entropy')
    return trainingLoss(ops, losses, e, queryLabels, numberSetting(settings, 'lambda', 1))
  const { known, labels } = partitionQueries(queryLabels)
  return { loss: crossEntropy(ops, ops.gather(e, known), labels) }
}

/** Algorithm 1: what one episode contributes. The trainer takes the step. */
export const metTraining: Training = {
  opponents: true,
  defaults: (preset = 'practical') => DEFAULTS[preset],
  init: (backend, key, model, data) =>
    model.preset === 'practical'
      ? initPractical(backend, key, model, data)
      : {
          ...model,
          weights: { ...initTransform(key, model.preset ?? 'paper', data.features.shape[1]), ...model.weights },
        },
  refits: ({ preset }) => preset === 'practical',
  choices: (model) => [...(model.preset === 'practical' ? practicalChoices(model) : []), ...epsilonChoices(model)],
  calibrate: (backend, model, features, episodes) => {
    const centred = model.preset === 'practical' ? withCentredEvidence(backend, model, features, episodes) : model
    return withEpsilonAboveEvr(backend, centred, features, episodes)
  },
  loss: (ops, parameters, { features }, episode, key?: Key) => {
    const { weights, settings, preset: name } = parameters
    if (name === 'practical') {
      return episodeLoss(ops, paperLosses, practicalEvidence(ops, parameters, features, episode), episode, settings)
    }
    const [preset, losses] = name === 'authors' ? [authors, authorsLosses] : [paper, paperLosses]
    const transformWith = (noise: string): SetTransform<typeof features> =>
      preset.transform(ops, transformWeights(weights), key && split(key, noise))
    const transform = transformWith('prototypes')
    const P = prototypes(ops, ops.gather(features, episode.support), episode.supportLabels, episode.ways)
    const { transformed } = transformSet(ops, transform, transform.project(P))
    const e = preset.trainingEvidence(ops, ops.squaredDistances(ops.gather(features, episode.queries), transformed))
    const terms = episodeLoss(ops, losses, e, episode, settings)
    const weight = numberSetting(settings, 'auxiliaryWeight', 0)
    if (weight === 0) return terms
    const auxiliaryLoss = featAuxiliaryLoss(ops, transformWith('auxiliary'), features, episode, AUXILIARY_TEMPERATURE)
    return { ...terms, auxiliaryLoss, loss: ops.add(terms.loss, ops.mul(weight, auxiliaryLoss)) }
  },
}
