// What `practical` measures of the training features. A classifier can do this much, so it imports no loss.
import type { Backend } from '../core/backend.js'
import { filterNamed, range } from '../core/collections.js'
import { headParameters, NORMALISATION, parsedHead, type TrainingData } from '../core/method.js'
import { FEATURE_MEAN, type Model } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { sample, split, type Key } from '../core/random.js'
import { parseSettings } from '../core/settings.js'
import { oneHot, takeRows, type Tensor } from '../core/tensor.js'
import { withLayout, withWeights } from '../core/weights.js'
import { itemsByClass } from '../data/catalogue.js'
import { meanFeature } from '../data/means.js'
import { prototypes } from '../equations/prototypes.js'
import { BACKGROUND, PRACTICAL_SETTINGS, practicalVariant, prepared, WHITENING } from './practical.js'
import type { PracticalParameters } from './practical.js'

export const parametersOf = <T>(ops: Ops<T>, model: Model): PracticalParameters<T> =>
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
export const classOfRow = (row: number, rows: number, classes: number): number => Math.floor((row * classes) / rows)

const backgroundItems = (key: Key, data: TrainingData, rows: number): number[] => {
  const { classes } = data
  const drawn = itemsByClass(data).map((items, label) =>
    sample(split(key, label), items, Math.min(items.length, Math.ceil(rows / classes))),
  )
  return range(rows).map((row) => {
    const items = drawn[classOfRow(row, rows, classes)]
    return items[row % items.length]
  })
}

/** Fits the mean, the whitening and the background to the training features, in place of any that the model has. */
export const fitPractical = (backend: Backend, key: Key, start: Model, data: TrainingData): Model => {
  const { whitening, backgroundRows, normalise } = parseSettings(PRACTICAL_SETTINGS, start.settings)
  const fitted = (soFar: Model, features: Tensor, fit: <T>(ops: Ops<T>, rows: T) => T): Tensor =>
    backend.run((ops) => ops.read(fit(ops, prepared(ops, parametersOf(ops, soFar), ops.constant(features)))))
  const { weights } = withLayout(key, start, practicalVariant.layout(data.features.shape[1], {}))
  const learned = filterNamed(weights, (name) => ![WHITENING, BACKGROUND, NORMALISATION].includes(name))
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
