import { differentiate, type Objective } from '../autodiff/index.js'
import type { Backend } from '../core/backend.js'
import { filterNamed, mapNamed, meanOf, type Named } from '../core/collections.js'
import { FEATURE_MEAN } from '../core/model.js'
import { tensor, type Tensor } from '../core/tensor.js'

/** What one batch or episode says of the weights. */
export interface Gradients {
  /** `loss` and its parts. */
  readonly terms: Named<number>
  readonly gradients: Named<Tensor>
  /** Weights that are set, not stepped, such as running statistics. */
  readonly replaced: Named<Tensor>
}

/** Statistics of the data are measured, not learned. */
const isStatistic = (name: string): boolean => name === FEATURE_MEAN || /\.(running|fitted)_\w+$/.test(name)

/** Differentiates an objective of these weights. A result that is named like a weight replaces it. */
export const measure = (backend: Backend, weights: Named<Tensor>, objective: Objective): Gradients =>
  backend.run((base) => {
    const withStatistics: Objective = (ops, learned) =>
      objective(ops, { ...mapNamed(filterNamed(weights, isStatistic), ops.constant), ...learned })
    const learned = mapNamed(
      filterNamed(weights, (name) => !isStatistic(name)),
      base.constant,
    )
    const { values, gradients } = differentiate(base, withStatistics, learned)
    const results = mapNamed(values, base.read)
    return {
      terms: mapNamed(
        filterNamed(results, (name) => !(name in weights)),
        ({ data }) => data[0],
      ),
      gradients: mapNamed(gradients, base.read),
      replaced: filterNamed(results, (name) => name in weights),
    }
  })

const meanTensors = (parts: readonly Named<Tensor>[]): Named<Tensor> =>
  mapNamed(parts[0], ({ shape, data: { length } }, name) => {
    const mean = new Float32Array(length)
    for (const { data } of parts.map((part) => part[name])) {
      for (let at = 0; at < length; at++) mean[at] += data[at] / parts.length
    }
    return tensor(shape, mean)
  })

export const meanTerms = (parts: readonly Named<number>[]): Named<number> =>
  mapNamed(parts[0], (_, name) => meanOf(parts.map((terms) => terms[name])))

/** The shards of a batch as one, summed in their own order, so that threads cannot change the result. */
export const averaged = (shards: readonly Gradients[]): Gradients => ({
  terms: meanTerms(shards.map(({ terms }) => terms)),
  gradients: meanTensors(shards.map(({ gradients }) => gradients)),
  replaced: meanTensors(shards.map(({ replaced }) => replaced)),
})
