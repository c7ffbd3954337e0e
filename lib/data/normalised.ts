import type { Backend } from '../core/backend.js'
import { range } from '../core/collections.js'
import type { Dataset, FeatureSet, Split } from '../core/dataset.js'
import { fail } from '../core/failure.js'
import { takeRows, tensor } from '../core/tensor.js'
import { itemsByClass } from './catalogue.js'
import { meanFeature } from './means.js'
import { classPool, poolClasses } from './pool.js'

const ROWS_AT_ONCE = 4096

/**
 * The features less the training classes' mean, through LayerNorm. A frozen backbone's features are otherwise at
 * whatever length it left them, while a transform's prototypes are at LayerNorm's.
 */
export const normalised = (backend: Backend, dataset: Dataset, split: Split | undefined): FeatureSet => {
  if (dataset.kind !== 'features')
    return fail('BadOptions', 'only features can be normalised: embed the pictures first')
  if (split === undefined)
    return fail('EmptyPart', 'normalising needs the training classes of a split', { field: 'split' })
  const byClass = itemsByClass(dataset)
  const training = poolClasses(classPool(dataset, split, 'train')).flatMap((label) => byClass[label])
  const mean = meanFeature(takeRows(dataset.features, training))
  const [items, d] = dataset.features.shape
  const data = new Float32Array(items * d)
  for (let from = 0; from < items; from += ROWS_AT_ONCE) {
    const rows = takeRows(dataset.features, range(Math.min(ROWS_AT_ONCE, items - from), from))
    const done = backend.run(({ constant, layerNorm, read, sub }) =>
      read(layerNorm(sub(constant(rows), constant(mean)))),
    )
    data.set(done.data, from * d)
  }
  return { ...dataset, features: tensor([items, d], data) }
}
