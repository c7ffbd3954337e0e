import * as E from 'fp-ts/lib/Either.js'
import { isBackboneWeight } from '../../vision/backbones/backbone.js'
import { encoderOf } from '../../vision/backbones/embed.js'
import { filterNamed } from '../../core/collections.js'
import type { Dataset, Split } from '../../core/dataset.js'
import { fail, unwrap } from '../../core/failure.js'
import { FEATURE_MEAN, type Model } from '../../core/model.js'
import type { Tensor } from '../../core/tensor.js'
import { classPool } from '../../data/pool.js'
import { itemsOfPool, type Contender } from '../evaluation/trial.js'
import { meanFeature } from '../../data/means.js'
import { fingerprintOf } from '../../models/provenance.js'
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
  if (E.isLeft(checked) && checked.left._tag === 'MissingMean' && split?.some(({ part }) => part === 'train'))
    return true
  unwrap(checked)
  if (dataset.kind === 'features' && method.readsMaps?.(model)) {
    const remedy = 'give it pictures, or train it on these features'
    fail('NeedsMaps', `this ${method.name} model reads feature maps: ${remedy}`, { method: method.name })
  }
  return false
}

/** The same for two models exactly when they give the same features. A fingerprint alone would miss rounded weights. */
const backboneKey = (dataset: Dataset, model: Model): string => {
  const metadata = { reading: JSON.stringify([fingerprintOf(model), model.transformer, model.columns]) }
  const tensors = dataset.kind === 'images' ? filterNamed(model.weights, isBackboneWeight) : {}
  return sha256(encodeSafetensors({ tensors, metadata }))
}

/** Checks every entry before any work, and then embeds `items` once for each distinct backbone. Keeps the order. */
export const prepareContenders = async (
  dataset: Dataset,
  split: Split | undefined,
  entries: readonly Pairing[],
  items: readonly number[],
  options: Omit<EmbedOptions, 'maps'>,
): Promise<Contender[]> => {
  const planned = entries.map((entry, at) => ({
    ...entry,
    at,
    lacksMean: needsMean(dataset, split, entry),
    key: backboneKey(dataset, entry.model),
  }))
  const trainingItems = planned.some(({ lacksMean }) => lacksMean)
    ? itemsOfPool(dataset, classPool(dataset, split, 'train'))
    : []
  const contenders: Contender[] = []
  for (const key of new Set(planned.map((entry) => entry.key))) {
    const sharing = planned.filter((entry) => entry.key === key)
    const [{ model: backbone }] = sharing
    const maps = sharing.some(({ method, model }) => method.readsMaps?.(model))
    const table = await embedDataset(dataset, items, backbone, { ...options, maps })
    const mean: Tensor | undefined = sharing.some(({ lacksMean }) => lacksMean)
      ? meanFeature((await embedDataset(dataset, trainingItems, backbone, options)).features)
      : undefined
    for (const { method, model, at, lacksMean } of sharing) {
      const head = filterNamed(model.weights, (name) => !isBackboneWeight(name))
      const weights = lacksMean && mean ? { ...head, [FEATURE_MEAN]: mean } : head
      contenders[at] = { method, model: { ...model, weights }, table, items }
    }
  }
  return contenders
}
