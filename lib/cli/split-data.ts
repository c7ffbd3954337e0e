import type { Annotations, Dataset, Split } from '../core/dataset.js'
import { loadSplit } from '../node/data/split.js'
import { datasetFrom, type DataOptions } from './data-options.js'

/** A command's data, and the split that `--split` names or else the data's own. */
export const splitDataFrom = async (
  path: string,
  options: DataOptions & { readonly split?: string },
): Promise<readonly [Dataset & Annotations, Split | undefined]> => {
  const split = options.split === undefined ? undefined : await loadSplit(options.split)
  const dataset = await datasetFrom(path, options, split)
  return [dataset, split ?? dataset.split]
}
