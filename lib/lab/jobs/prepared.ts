import { wasm } from '../../compute/wasm/index.js'
import type { Dataset, Split } from '../../core/dataset.js'
import { normalised } from '../../data/normalised.js'
import { namedAs } from '../../data/layouts/split-folders.js'

export interface Preparation {
  readonly split?: Split
  /** Centres the features on the split's training classes, and normalises them. A model needs what it was tuned with. */
  readonly normalise?: boolean
}

/** The data with the names that the split gives its classes, and normalised if that is asked. */
export const prepared = (given: Dataset, { split, normalise }: Preparation): Dataset => {
  const dataset = namedAs(given, split)
  return normalise ? normalised(wasm, dataset, split) : dataset
}
