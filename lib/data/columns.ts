// Two tables may hold the same named features in different orders. A model keeps the order that it first saw.
import type { Dataset, FeatureSet } from '../core/dataset.js'
import type { Model } from '../core/model.js'
import { tensor, type Tensor } from '../core/tensor.js'

/** Names are trimmed cells, and a table cannot hold this character. */
const SEPARATOR = '\0'

/** The model, with the names of the data's columns unless it has some already. */
export const withColumns = (model: Model, dataset: Dataset): Model =>
  dataset.kind === 'features' && dataset.columns
    ? { ...model, settings: { columns: dataset.columns.join(SEPARATOR), ...model.settings } }
    : model

/** The features in the model's order if both have the same names, and otherwise as they stand. */
export const inOrderOf = ({ settings }: Model, { features, columns = [] }: FeatureSet): Tensor => {
  const positions = new Map(columns.map((name, at) => [name, at]))
  const order = String(settings.columns ?? '')
    .split(SEPARATOR)
    .map((name) => positions.get(name) ?? -1)
  const width = features.shape[1]
  const sameNames = order.length === width && new Set([-1, ...order]).size === width + 1
  if (!sameNames || order.every((from, to) => from === to)) return features
  return tensor(
    features.shape,
    features.data.map((_, at) => features.data[at - (at % width) + order[at % width]]),
  )
}
