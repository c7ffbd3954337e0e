// The EVR grows with the features' scale, so no one ε suits every backbone. The setting `epsilonRule` finds one.
import type { Backend } from '../core/backend.js'
import { largest, range } from '../core/collections.js'
import type { Episode } from '../core/episode.js'
import type { Model, Settings } from '../core/model.js'
import type { Tensor } from '../core/tensor.js'
import { mapEvidence } from './head.js'
import { alternatives } from '../core/method.js'

/** 1, 3, 10, … 3,000,000. */
const EPSILONS = range(7).flatMap((power) => [10 ** power, 3 * 10 ** power])

export const epsilonChoices = ({ settings }: Model): Settings[][] =>
  settings.epsilonRule === 'validated' ? [alternatives('epsilon', EPSILONS)] : []

/** The paper's rule: an ε that no task's EVR is above, so that r ≥ 1 as Theorem 1 needs. */
export const withEpsilonAboveEvr = (
  backend: Backend,
  model: Model,
  features: Tensor,
  episodes: readonly Episode[],
): Model => {
  if (model.settings.epsilonRule !== 'above-evr') return model
  const evrs = mapEvidence(backend, model, features, episodes, (ops, e, head) => ops.read(head.evr(e)).data[0])
  return { ...model, settings: { ...model.settings, epsilon: largest(evrs) } }
}
