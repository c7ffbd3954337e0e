import * as E from 'fp-ts/lib/Either.js'
import { isBackboneWeight } from '../../vision/backbones/backbone.js'
import { encoderOf } from '../../vision/backbones/embed.js'
import type { Backend } from '../../core/backend.js'
import { filterNamed } from '../../core/collections.js'
import type { Dataset, Split } from '../../core/dataset.js'
import { fail, unwrap } from '../../core/failure.js'
import { NORMALISATION } from '../../core/method.js'
import { FEATURE_MEAN, type Model } from '../../core/model.js'
import { withWeights } from '../../core/weights.js'
import { classPool } from '../../data/pool.js'
import { normalisedRows } from './predict.js'
import { itemsOfPool, type Contender } from './trial.js'
import { meanFeature } from '../../data/means.js'
import { fingerprintOf, framedLike } from '../../models/provenance.js'
import { encodeSafetensors } from '../../models/safetensors.js'
import { embedDataset, type EmbedOptions } from '../../node/pictures/embed.js'
import { sha256 } from '../../node/files.js'

type Pairing = Pick<Contender, 'method' | 'model'>

const widthOf = (dataset: Dataset, model: Model): number => {
  if (dataset.kind === 'features') return dataset.features.shape[1]
  if (Object.keys(model.weights).length > 0) return encoderOf(model).width
  return fail('NoBackbone', 'pictures need a model to turn them into features: give one')
}

/** Refuses an entry that cannot run. True if all it lacks is a mean feature, which the split's training classes give. */
const needsMean = (dataset: Dataset, split: Split | undefined, { method, model }: Pairing): boolean => {
  const checked = method.check(model, widthOf(dataset, model))
  if (E.isLeft(checked) && checked.left.field === 'mean' && split?.some(({ part }) => part === 'train')) return true
  unwrap(checked)
  if (dataset.kind === 'features' && method.readsMaps?.(model)) {
    const remedy = 'give it pictures, or train it on these features'
    fail('Untrained', `this ${method.name} model reads feature maps: ${remedy}`, { method: method.name })
  }
  return false
}

/** Whether the features are to be normalised with the split's mean, since the model carries none of its own. */
const needsNormalising = ({ weights, method, training }: Model, isAsked: boolean): boolean => {
  if (NORMALISATION in weights) return false
  if (isAsked && method !== undefined && !training?.normalisedFeatures)
    fail('WrongModel', 'the model was trained without normalised features: do the same here', { field: 'normalise' })
  return isAsked || training?.normalisedFeatures === true
}

/** The same for two models exactly when they give the same features. A fingerprint alone would miss rounded weights. */
const backboneKey = (dataset: Dataset, model: Model): string => {
  const metadata = { reading: JSON.stringify([fingerprintOf(model), model.transformer, model.columns]) }
  const tensors = dataset.kind === 'images' ? filterNamed(model.weights, isBackboneWeight) : {}
  return sha256(encodeSafetensors({ tensors, metadata }))
}

/** Checks every entry before any work, and then embeds `items` once for each distinct backbone. Keeps the order. */
export const prepareContenders = async (
  backend: Backend,
  dataset: Dataset,
  entries: readonly Pairing[],
  items: readonly number[],
  options: Omit<EmbedOptions, 'maps'> & { readonly split?: Split; readonly normalise?: boolean },
): Promise<Contender[]> => {
  const { split, normalise = false } = options
  const lacks = entries.map((entry) => [needsNormalising(entry.model, normalise), needsMean(dataset, split, entry)])
  const isMeasured = lacks.flat().includes(true)
  if (isMeasured && split === undefined) fail('TooLittleData', 'normalising needs the training classes of a split')
  const trainingItems = isMeasured ? itemsOfPool(dataset, classPool(dataset, split, 'train')) : []
  const keys = entries.map(({ model }) => backboneKey(dataset, model))
  const contenders: Contender[] = []
  for (const key of new Set(keys)) {
    const sharing = [...keys.keys()].filter((at) => keys[at] === key)
    const backbone = framedLike(entries[sharing[0]].model, dataset)
    const maps = sharing.some((at) => entries[at].method.readsMaps?.(entries[at].model))
    const table = await embedDataset(dataset, items, backbone, { ...options, maps })
    const wanted = sharing.some((at) => lacks[at].includes(true)) ? trainingItems : []
    const training = await embedDataset(dataset, wanted, backbone, options)
    for (const at of sharing) {
      const [{ method, model }, [lacksNormalisation, lacksMean]] = [entries[at], lacks[at]]
      const head = { ...model, weights: filterNamed(model.weights, (name) => !isBackboneWeight(name)) }
      const ready = lacksNormalisation ? withWeights(head, { [NORMALISATION]: meanFeature(training.features) }) : head
      const seen = lacksMean && normalisedRows(backend, training, ready.weights[NORMALISATION]).features
      const fitted = seen ? withWeights(ready, { [FEATURE_MEAN]: meanFeature(seen) }) : ready
      contenders[at] = { method, model: fitted, table, items }
    }
  }
  return contenders
}
