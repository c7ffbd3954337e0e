import type { Backend } from '../core/backend.js'
import { filterNamed, meanOf, median, range, type Named } from '../core/collections.js'
import { partitionQueries, type Episode } from '../core/episode.js'
import { FEATURE_MEAN, numberSetting, type Model, type Settings } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { sample, split, type Key } from '../core/random.js'
import { filled, oneHot, takeRows, tensor, type Tensor } from '../core/tensor.js'
import { itemsByClass } from '../data/catalogue.js'
import { meanFeature } from '../data/means.js'
import { prototypes } from '../equations/prototypes.js'
import { evidenceIn, mapEvidence } from './head.js'
import { alternatives, headParameters, type HeadParameters, type TrainingData } from '../core/method.js'
import { ADDITIONS, BACKGROUND, EVIDENCE_BIAS, LOG_SHARPNESS, practicalHead, prepared, WHITENING } from './practical.js'
import { initTransform, TRANSFORM_KEYS } from './transform-weights.js'

export const PRACTICAL_DEFAULTS: Settings = {
  ...ADDITIONS,
  ...{ optimiser: 'adam', rate: 1e-4, headRate: 1e-3, opponents: 'fresh', loss: 'evidential', lambda: 0.1 },
  ...{ centre: true, normalise: true, learnedEvidence: true, whitening: 0.5, backgroundRows: 512 },
  ...{ smoothing: 0.25, backgroundWeight: 0.5, crowdingWeight: 0.25, score: 'algorithm', epsilon: 500 },
  ...{ batchCentring: 1, densityWeight: 0.5, refinement: 1 },
  // With fixed roles, a choice can win merely by suiting the few classes that are always unknown.
  validationRoles: 'any',
}

const INITIAL_SHARPNESS = 10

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

const backgroundItems = (key: Key, { labels, classes }: TrainingData, rows: number): number[] => {
  const drawn = itemsByClass({ classes: range(classes).map(String), labels }).map((items, label) =>
    sample(split(key, label), items, Math.min(items.length, Math.ceil(rows / classes))),
  )
  return range(rows).map((row) => {
    const items = drawn[classOfRow(row, rows, classes)]
    return items[row % items.length]
  })
}

const withWeights = (model: Model, weights: Named<Tensor>): Model => ({
  ...model,
  weights: { ...model.weights, ...weights },
})

const FITTED = [WHITENING, BACKGROUND]

/** Fits the mean, the whitening and the background to the training features, in place of any that the model has. */
const fitPractical = (backend: Backend, key: Key, model: Model, data: TrainingData): Model => {
  const { settings } = model
  const fitted = (soFar: Model, features: Tensor, fit: <T>(ops: Ops<T>, rows: T) => T): Tensor =>
    backend.run((ops) => ops.read(fit(ops, prepared(ops, headParameters(ops, soFar), ops.constant(features)))))
  const centred = {
    ...model,
    settings: { ...settings, backgroundClasses: data.classes },
    weights: {
      ...filterNamed(model.weights, (name) => !FITTED.includes(name)),
      [FEATURE_MEAN]: meanFeature(data.features),
    },
  }
  const strength = numberSetting(settings, 'whitening', 0)
  const whitening = (): Tensor => fitted(centred, data.features, (ops, rows) => whiteningOf(ops, rows, data, strength))
  const whitened = strength > 0 ? withWeights(centred, { [WHITENING]: whitening() }) : centred
  const rows = Math.min(numberSetting(settings, 'backgroundRows', 0), data.labels.length)
  if (rows === 0 || settings.normalise === false) return whitened
  const drawn = takeRows(data.features, backgroundItems(split(key, 'background'), data, rows))
  return withWeights(whitened, { [BACKGROUND]: fitted(whitened, drawn, (_, x) => x) })
}

/** The transform starts as the identity. */
export const initPractical = (backend: Backend, key: Key, start: Model, data: TrainingData): Model => {
  const d = data.features.shape[1]
  const weights = {
    ...initTransform(key, 'practical', d),
    [TRANSFORM_KEYS.value]: filled([d, d], 0),
    [LOG_SHARPNESS]: filled([1], Math.log(INITIAL_SHARPNESS)),
    [EVIDENCE_BIAS]: filled([1], 0),
    ...start.weights,
  }
  return fitPractical(backend, key, { ...start, weights }, data)
}

/** Lower than any cosine by enough that a row with it plays no part. */
const HIDDEN = -10

/** An episode's evidence. Its own classes are left out of the background, as a new class would be. */
export const practicalEvidence = <T>(ops: Ops<T>, parameters: HeadParameters<T>, features: T, episode: Episode): T => {
  const { weights, settings } = parameters
  const rows = BACKGROUND in weights ? ops.shape(weights[BACKGROUND])[0] : 0
  const classes = numberSetting(settings, 'backgroundClasses', 1)
  const own = [...episode.knownClasses, ...episode.unknownClasses]
  const mask = range(rows).map((row) => (own.includes(classOfRow(row, rows, classes)) ? HIDDEN : 0))
  const head = practicalHead(ops, parameters, mask.includes(0) ? ops.constant(tensor([rows], mask)) : 0)
  return evidenceIn(ops, head, features, episode)
}

/** Shifts b so that a vacuity of ½ lies midway between the median known query and the median unknown one. */
export const withCentredEvidence = (
  backend: Backend,
  model: Model,
  features: Tensor,
  episodes: readonly Episode[],
): Model => {
  if (model.settings.learnedEvidence === false) return model
  const logOdds = mapEvidence(backend, model, features, episodes, (ops, e, _, { queryLabels }) => {
    const { data } = ops.read(ops.log(ops.mean(e, -1)))
    const { known, unknown } = partitionQueries(queryLabels)
    return meanOf([known, unknown].map((queries) => median(queries.map((query) => data[query]))))
  })
  return withWeights(model, { [EVIDENCE_BIAS]: filled([1], model.weights[EVIDENCE_BIAS].data[0] - meanOf(logOdds)) })
}

/** The test-time settings that are tried on the validation classes, one group after another. */
export const practicalChoices = ({ weights }: Model): Settings[][] => [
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
