import type { Backend } from '../core/backend.js'
import { meanOf, median, range } from '../core/collections.js'
import { partitionQueries, type Episode } from '../core/episode.js'
import { alternatives, defineTraining } from '../core/method.js'
import type { Model, Settings } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { filled, tensor, type Tensor } from '../core/tensor.js'
import { withWeights } from '../core/weights.js'
import { paperLosses, trainingLoss } from '../equations/losses.js'
import { evidenceIn, mapEpisodes } from './encoded.js'
import { classOfRow, fitPractical, parametersOf } from './practical-fitting.js'
import { BACKGROUND, EVIDENCE_BIAS, PRACTICAL_SETTINGS, practicalHead, type PracticalParameters } from './practical.js'
import { lossesFor } from './published-training.js'

const DEFAULTS: Settings = {
  ...{ optimiser: 'adam', rate: 1e-4, headRate: 1e-3, opponents: 'fresh' },
  ...{ batchCentring: 1, densityWeight: 0.5, refinement: 1 },
  // With fixed roles, a choice can win merely by suiting the few classes that are always unknown.
  validationRoles: 'any',
}

/** Lower than any cosine by enough that a row with it plays no part. */
const HIDDEN = -10

/** An episode's evidence. Its own classes are left out of the background, as a new class would be. */
export const practicalEvidence = <T>(ops: Ops<T>, given: PracticalParameters<T>, features: T, episode: Episode): T => {
  const { weights, settings } = given
  const rows = BACKGROUND in weights ? ops.shape(weights[BACKGROUND])[0] : 0
  const own = [...episode.knownClasses, ...episode.unknownClasses]
  const mask = range(rows).map((row) => (own.includes(classOfRow(row, rows, settings.backgroundClasses)) ? HIDDEN : 0))
  const head = practicalHead(ops, given, mask.includes(0) ? ops.constant(tensor([rows], mask)) : 0)
  return evidenceIn(ops, head, features, episode)
}

/** Shifts b so that a vacuity of ½ lies midway between the median known query and the median unknown one. */
const calibrate = (backend: Backend, model: Model, table: Tensor, episodes: readonly Episode[]): Model => {
  if (model.settings.learnedEvidence === false) return model
  const logOdds = mapEpisodes(backend, table, episodes, (ops, features, episode) => {
    const e = evidenceIn(ops, practicalHead(ops, parametersOf(ops, model)), features, episode)
    const { data } = ops.read(ops.log(ops.mean(e, -1)))
    const { known, unknown } = partitionQueries(episode.queryLabels)
    return meanOf([known, unknown].map((queries) => median(queries.map((query) => data[query]))))
  })
  return withWeights(model, { [EVIDENCE_BIAS]: filled([1], model.weights[EVIDENCE_BIAS].data[0] - meanOf(logOdds)) })
}

/** The test-time settings that are tried on the validation classes, one group after another. */
const choices = ({ weights }: Model): Settings[][] => [
  ...(BACKGROUND in weights
    ? [
        [0, 0.25, 0.5, 0.75, 1].map((weight) => ({ backgroundWeight: weight, crowdingWeight: weight / 2 })),
        alternatives('backgroundSharpness', [10, 15, 25]),
        alternatives('crowdingWeight', [0, 0.25, 0.5]),
        alternatives('smoothing', [0, 0.25, 0.5, 1]),
      ]
    : []),
  alternatives('temperature', [0.5, 1, 2]),
  [{ setWeight: 0 }, ...[0.5, 2].flatMap((setWeight) => [1, 30, 1000].map((epsilon) => ({ epsilon, setWeight })))],
]

export const practicalTraining = defineTraining(PRACTICAL_SETTINGS, {
  ...{ opponents: true, defaults: () => DEFAULTS, init: fitPractical, refits: () => true, choices, calibrate },
  loss: (ops, head, { features }, episode) => {
    const e = practicalEvidence(ops, head, features, episode)
    return trainingLoss(ops, lossesFor(head.settings, paperLosses), e, episode.queryLabels, head.settings.lambda)
  },
})
