// Two tables may hold the same named features in different orders. A model keeps the order that it first saw.
import { fileOf, type Dataset, type FeatureSet } from '../core/dataset.js'
import { fail } from '../core/failure.js'
import type { Model } from '../core/model.js'
import { tensor, type Tensor } from '../core/tensor.js'
import { listed } from '../core/wording.js'

/** pandas heads a bare matrix 0, 1, 2… and R heads it V1, V2, V3…, which name nothing but positions. */
const areNames = (columns: readonly string[] = []): boolean =>
  columns.some((name, at) => name !== String(at) && name !== `v${at + 1}`)

/** Where each of the model's columns is in the set, unless they go by position. Refuses a table of other names. */
const orderIn = ({ columns: known = [] }: Model, set: FeatureSet): number[] | undefined => {
  const { columns = [] } = set
  if (known.length !== columns.length || known.every((name, at) => name === columns[at])) return undefined
  const positions = new Map(columns.map((name, at) => [name, at]))
  const [order, missing] = [
    known.map((name) => positions.get(name) ?? -1),
    known.filter((name) => !positions.has(name)),
  ]
  if (missing.length === 0 && positions.size === known.length) return order
  if (missing.length === known.length && !(areNames(known) && areNames(columns))) return undefined
  const fault = `its features are ${listed(columns)}, but those seen before are ${listed(known)}`
  return fail('WrongColumns', `${fileOf(set)}: ${fault}: rename them, or give them in that order with no header`)
}

/** The model, with the names of the data's columns and with their maker, unless it has its own. */
export const withColumns = (model: Model, dataset: Dataset): Model => {
  if (dataset.kind !== 'features') return model
  const { columns, madeBy } = dataset
  const takesNames = orderIn(model, dataset) === undefined && columns !== undefined && !areNames(model.columns)
  return { ...model, ...(takesNames && { columns }), ...(!model.madeBy && madeBy && { madeBy }) }
}

/** The features in the model's order. */
export const inOrderOf = (model: Model, set: FeatureSet): Tensor => {
  const { shape, data } = set.features
  const [order, width] = [orderIn(model, set), shape[1]]
  if (order === undefined) return set.features
  return tensor(
    shape,
    data.map((_, at) => data[at - (at % width) + order[at % width]]),
  )
}
