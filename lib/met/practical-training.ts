import type { Backend } from '../core/backend.js'
import { filterNamed, meanOf, median, range } from '../core/collections.js'
import { partitionQueries, type Episode } from '../core/episode.js'
import { alternatives, defineTraining, headParameters, parsedHead, type TrainingData } from '../core/method.js'
import { FEATURE_MEAN, type Model, type Settings } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { sample, split, type Key } from '../core/random.js'
import { parseSettings } from '../core/settings.js'
import { filled, oneHot, takeRows, tensor, type Tensor } from '../core/tensor.js'
import { withLayout, withWeights } from '../core/weights.js'
import { membersOf } from '../data/catalogue.js'
import { meanFeature } from '../data/means.js'
import { paperLosses, trainingLoss } from '../equations/losses.js'
import { prototypes } from '../equations/prototypes.js'
import { evidenceIn, mapEpisodes } from './encoded.js'
import {
  BACKGROUND,
  EVIDENCE_BIAS,
  PRACTICAL_SETTINGS,
  practicalHead,
  practicalVariant,
  prepared,
  WHITENING,
  type PracticalParameters,
} from './practical.js'
import { lossesFor } from './published-training.js'

const DEFAULTS: Settings = {
  ...{ smoothing: 0.25, backgroundWeight: 0.5, crowdingWeight: 0.25, backgroundSharpness: 15 },
  ...{ temperature: 1, vacuityWeight: 1, setWeight: 0 },
  ...{ optimiser: 'adam', rate: 1e-4, headRate: 1e-3, opponents: 'fresh', loss: 'evidential', lambda: 0.1 },
  ...{ centre: true, normalise: true, learnedEvidence: true, whitening: 0.5, backgroundRows: 512 },
  ...{ score: 'algorithm', epsilon: 500, batchCentring: 1, densityWeight: 0.5, refinement: 1 },
  // With fixed roles, a choice can win merely by suiting the few classes that are always unknown.
  validationRoles: 'any',
}

const parametersOf = <T>(ops: Ops<T>, model: Model): PracticalParameters<T> =>
  parsedHead(PRACTICAL_SETTINGS, headParameters(ops, model))

/** The Newton–Schulz iteration gains a factor of 2.25 a step, so these reach eigenvalues a million apart. */
const ROOT_STEPS = 22

/** (I + strength · C / mean eigenvalue)^(−1/2) up to a factor, for C the covariance of rows about their class means. */
const whiteningOf = <T>(ops: Ops<T>, rows: T, { labels, classes }: TrainingData, strength: number): T => {
  const { add, constant, div, gather, matmul, maximum, mul, shape, sub, total } = ops
  const d = shape(rows)[1]
  const I = constant(oneHot(range(d), d))
  const offsets = sub(rows, gather(prototypes(ops, rows, labels, classes), labels))
  const scatter = matmul(offsets, offsets, { transposeA: true })
  const shareOfTrace = div(scatter, maximum(total(mul(scatter, I)), 1e-12))
  // No eigenvalue of this is above 1, as the iteration needs.
  const A = div(add(I, mul(shareOfTrace, strength * d)), 1 + strength * d)
  const [, inverseRoot] = range(ROOT_STEPS).reduce<readonly T[]>(
    ([Y, Z]) =>
      ops.scope(() => {
        const correction = div(sub(mul(I, 3), matmul(Z, Y)), 2)
        return [matmul(Y, correction), matmul(correction, Z)]
      }),
    [A, I],
  )
  return div(inverseRoot, Math.sqrt(1 + strength * d))
}

/** Background rows are dealt to the classes in order, so training can tell whose each is without storing that. */
const classOfRow = (row: number, rows: number, classes: number): number => Math.floor((row * classes) / rows)

const backgroundItems = (key: Key, data: TrainingData, rows: number): number[] => {
  const { classes } = data
  const drawn = membersOf(data).map((items, label) =>
    sample(split(key, label), items, Math.min(items.length, Math.ceil(rows / classes))),
  )
  return range(rows).map((row) => {
    const items = drawn[classOfRow(row, rows, classes)]
    return items[row % items.length]
  })
}

/** Fits the mean, the whitening and the background to the training features, in place of any that the model has. */
const init = (backend: Backend, key: Key, start: Model, data: TrainingData): Model => {
  const { whitening, backgroundRows, normalise } = parseSettings(PRACTICAL_SETTINGS, start.settings)
  const fitted = (soFar: Model, features: Tensor, fit: <T>(ops: Ops<T>, rows: T) => T): Tensor =>
    backend.run((ops) => ops.read(fit(ops, prepared(ops, parametersOf(ops, soFar), ops.constant(features)))))
  const { weights } = withLayout(key, start, practicalVariant.layout(data.features.shape[1], {}))
  const learned = filterNamed(weights, (name) => name !== WHITENING && name !== BACKGROUND)
  const centred = {
    ...start,
    settings: { ...start.settings, backgroundClasses: data.classes },
    weights: { ...learned, [FEATURE_MEAN]: meanFeature(data.features) },
  }
  const matrix = (): Tensor => fitted(centred, data.features, (ops, rows) => whiteningOf(ops, rows, data, whitening))
  const whitened = whitening > 0 ? withWeights(centred, { [WHITENING]: matrix() }) : centred
  const rows = Math.min(backgroundRows, data.labels.length)
  if (rows === 0 || !normalise) return whitened
  const drawn = takeRows(data.features, backgroundItems(split(key, 'background'), data, rows))
  return withWeights(whitened, { [BACKGROUND]: fitted(whitened, drawn, (_, x) => x) })
}

/** Lower than any cosine by enough that a row with it plays no part. */
const HIDDEN = -10

/** An episode's evidence. Its own classes are left out of the background, as a new class would be. */
export const practicalEvidence = <T>(
  ops: Ops<T>,
  parameters: PracticalParameters<T>,
  features: T,
  episode: Episode,
): T => {
  const { weights, settings } = parameters
  const rows = BACKGROUND in weights ? ops.shape(weights[BACKGROUND])[0] : 0
  const own = [...episode.knownClasses, ...episode.unknownClasses]
  const mask = range(rows).map((row) => (own.includes(classOfRow(row, rows, settings.backgroundClasses)) ? HIDDEN : 0))
  const head = practicalHead(ops, parameters, mask.includes(0) ? ops.constant(tensor([rows], mask)) : 0)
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
  [
    { setWeight: 0 },
    ...[0.5, 2].flatMap((setWeight) =>
      alternatives('epsilon', [1, 30, 1000]).map((choice) => ({ ...choice, setWeight })),
    ),
  ],
]

export const practicalTraining = defineTraining(PRACTICAL_SETTINGS, {
  ...{ opponents: true, defaults: () => DEFAULTS, init, refits: () => true, choices, calibrate },
  loss: (ops, head, { features }, episode) => {
    const e = practicalEvidence(ops, head, features, episode)
    return trainingLoss(ops, lossesFor(head.settings, paperLosses), e, episode.queryLabels, head.settings.lambda)
  },
})
