// Two tables may hold the same named features in different orders. A model keeps the order that it first saw.
import { fileOf, type Dataset, type FeatureSet } from '../core/dataset.js'
import { fail } from '../core/failure.js'
import type { Model } from '../core/model.js'
import { tensor, type Tensor } from '../core/tensor.js'

/**
 * Where each of the model's columns is in the set, if both have the same names. Refuses columns that their names and
 * their positions would match differently.
 */
const orderIn = (model: Model, set: FeatureSet): number[] | undefined => {
  const { columns = [] } = set
  const known = model.columns ?? []
  if (known.length === 0 || known.length !== columns.length) return undefined
  const positions = new Map(columns.map((name, at) => [name, at]))
  const order = known.map((name) => positions.get(name) ?? -1)
  if (new Set([-1, ...order]).size === known.length + 1) return order
  const moved = known.find((name, was) => positions.has(name) && columns[was] !== name)
  if (moved === undefined) return undefined
  const fault = `the column ${JSON.stringify(moved)} has moved, and other columns have new names`
  return fail('WrongColumns', `${fileOf(set)}: ${fault}: give them all the names that they had`)
}

/** The model, with the names of the data's columns unless it has the same already, and with their maker if it has none. */
export const withColumns = (model: Model, dataset: Dataset): Model => {
  if (dataset.kind !== 'features') return model
  const { columns, madeBy } = dataset
  const isRenamed = columns !== undefined && orderIn(model, dataset) === undefined
  return {
    ...model,
    ...(isRenamed && { columns }),
    ...(model.madeBy === undefined && madeBy !== undefined && { madeBy }),
  }
}

/** The features in the model's order if both have the same names, and otherwise as they stand. */
export const inOrderOf = (model: Model, set: FeatureSet): Tensor => {
  const { features } = set
  const [order, width] = [orderIn(model, set), features.shape[1]]
  if (order === undefined || order.every((from, to) => from === to)) return features
  return tensor(
    features.shape,
    features.data.map((_, at) => features.data[at - (at % width) + order[at % width]]),
  )
}
