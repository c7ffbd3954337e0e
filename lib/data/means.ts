import { range } from '../core/collections.js'
import { rowOf, tensor, type Tensor } from '../core/tensor.js'

/** The mean feature of each list of rows, [lists, d]. */
export const classMeans = (features: Tensor, rowsByClass: readonly (readonly number[])[]): Tensor => {
  const width = features.shape[1]
  const means = new Float64Array(rowsByClass.length * width)
  rowsByClass.forEach((rows, label) => {
    for (const row of rows) rowOf(features, row).forEach((x, at) => (means[label * width + at] += x / rows.length))
  })
  return tensor([rowsByClass.length, width], means)
}

/** The mean row, [d]. */
export const meanFeature = (features: Tensor): Tensor =>
  tensor([features.shape[1]], Float32Array.from(classMeans(features, [range(features.shape[0])]).data))
