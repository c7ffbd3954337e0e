import type { Backend } from '../core/backend.js'
import { largest, range } from '../core/collections.js'
import type { Episode } from '../core/episode.js'
import { alternatives, headParameters, type Training } from '../core/method.js'
import type { Model, PresetName, Settings } from '../core/model.js'
import type { Tensor } from '../core/tensor.js'
import { evidenceIn, mapEpisodes } from './encoded.js'
import { headOf } from './head.js'
import { practicalTraining } from './practical-training.js'
import { publishedTrainings } from './published-training.js'

const TRAININGS = { ...publishedTrainings, practical: practicalTraining }

// The EVR grows with the features' scale, so no one ε suits every backbone. The setting `epsilonRule` finds one.

/** 1, 3, 10, … 3,000,000. */
const EPSILONS = range(7).flatMap((power) => alternatives('epsilon', [10 ** power, 3 * 10 ** power]))

/** The paper's rule: an ε that no task's EVR is above, so that r ≥ 1 as Theorem 1 needs. */
const withEpsilonAboveEvr = (backend: Backend, model: Model, table: Tensor, episodes: readonly Episode[]): Model => {
  const evrs = mapEpisodes(backend, table, episodes, (ops, features, episode) => {
    const head = headOf(ops, headParameters(ops, model))
    return ops.read(head.evr(evidenceIn(ops, head, features, episode))).data[0]
  })
  return { ...model, settings: { ...model.settings, epsilon: largest(evrs) } }
}

const trainingOf = ({ preset = 'paper' }: { readonly preset?: PresetName }): Training => TRAININGS[preset]

/** The training of whichever preset a model has, which then chooses ε and any `further` settings. */
export const metTraining = (further: readonly (readonly Settings[])[]): Training => ({
  opponents: true,
  defaultPreset: 'practical',
  defaults: (preset = 'practical') => ({ ...TRAININGS[preset].defaults?.() }),
  init: (backend, key, model, data) => trainingOf(model).init(backend, key, model, data),
  refits: (model) => trainingOf(model).refits?.(model) === true,
  loss: (ops, head, ...episode) => (trainingOf(head) as Required<Training>).loss(ops, head, ...episode),
  choices: (model) => [
    ...(trainingOf(model).choices?.(model) ?? []),
    ...(model.settings.epsilonRule === 'validated' ? [EPSILONS] : []),
    ...further,
  ],
  calibrate: (backend, start, ...validation) => {
    const model = trainingOf(start).calibrate?.(backend, start, ...validation) ?? start
    return model.settings.epsilonRule === 'above-evr' ? withEpsilonAboveEvr(backend, model, ...validation) : model
  },
})
