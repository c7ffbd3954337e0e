// Two tables may hold the same named features in different orders. A model keeps the order that it first saw.
import type { Dataset, FeatureSet } from '../core/dataset.js'
import { fail } from '../core/failure.js'
import type { Model } from '../core/model.js'
import { tensor, type Tensor } from '../core/tensor.js'

/** Names are trimmed cells, and a table cannot hold this character. */
const SEPARATOR = '\0'

const namesOf = ({ settings }: Model): string[] =>
  typeof settings.columns === 'string' ? settings.columns.split(SEPARATOR) : []

/** Where each of the model's columns is among these, or −1. */
const orderOf = (model: Model, columns: readonly string[]): number[] => {
  const positions = new Map(columns.map((name, at) => [name, at]))
  return namesOf(model).map((name) => positions.get(name) ?? -1)
}

const isPermutation = (order: readonly number[], width: number): boolean =>
  order.length === width && new Set([-1, ...order]).size === width + 1

/** Refuses columns that their names and their positions would match differently. */
const checkPositions = (model: Model, { columns = [], names }: FeatureSet): void => {
  const known = namesOf(model)
  const moved = orderOf(model, columns).findIndex((at, was) => at >= 0 && columns[was] !== known[was])
  if (moved < 0 || known.length !== columns.length) return
  const file = names[0].replace(/\[\d+\]$/, '')
  fail(
    'WrongColumns',
    `${file}: the column ${JSON.stringify(known[moved])} has moved, and other columns have new names: give them all the names that they had`,
  )
}

/** The model, with the names of the data's columns unless it has the same already. */
export const withColumns = (model: Model, dataset: Dataset): Model => {
  if (dataset.kind !== 'features' || dataset.columns === undefined) return model
  if (isPermutation(orderOf(model, dataset.columns), dataset.columns.length)) return model
  checkPositions(model, dataset)
  return { ...model, settings: { ...model.settings, columns: dataset.columns.join(SEPARATOR) } }
}

/** The features in the model's order if both have the same names, and otherwise as they stand. */
export const inOrderOf = (model: Model, set: FeatureSet): Tensor => {
  const { features, columns = [] } = set
  const [order, width] = [orderOf(model, columns), features.shape[1]]
  if (!isPermutation(order, width)) checkPositions(model, set)
  if (!isPermutation(order, width) || order.every((from, to) => from === to)) return features
  return tensor(
    features.shape,
    features.data.map((_, at) => features.data[at - (at % width) + order[at % width]]),
  )
}
