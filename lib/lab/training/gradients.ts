import { differentiate, type Objective } from '../../compute/autodiff/index.js'
import type { Backend, Kernels } from '../../core/backend.js'
import { filterNamed, mapNamed, meanOf, type Named } from '../../core/collections.js'
import { FEATURE_MEAN } from '../../core/model.js'
import { tensor, type Tensor } from '../../core/tensor.js'

/** What one batch or episode says of the weights. */
export interface Gradients {
  /** `loss` and its parts. */
  readonly terms: Named<number>
  readonly gradients: Named<Tensor>
  /** Weights that are set, not stepped, such as running statistics. */
  readonly replaced: Named<Tensor>
}

/** The same, before anything is read from the backend. */
export type Unread<T> = Readonly<Record<keyof Gradients, Named<T>>>

/** Statistics of the data are measured, not learned. */
const isStatistic = (name: string): boolean => name === FEATURE_MEAN || /\.(running|fitted)_\w+$/.test(name)

/** Differentiates an objective of these weights. A result that is named like a weight replaces it. */
export const differentiated = <T>(base: Kernels<T>, weights: Named<T>, objective: Objective): Unread<T> => {
  const { values, gradients } = differentiate(base, objective, weights, isStatistic)
  return {
    terms: filterNamed(values, (name) => !(name in weights)),
    gradients,
    replaced: filterNamed(values, (name) => name in weights),
  }
}

export const measure = (backend: Backend, weights: Named<Tensor>, objective: Objective): Gradients =>
  backend.run((base) => {
    const { terms, gradients, replaced } = differentiated(base, mapNamed(weights, base.constant), objective)
    return {
      terms: mapNamed(terms, (term) => base.read(term).data[0]),
      gradients: mapNamed(gradients, base.read),
      replaced: mapNamed(replaced, base.read),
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

/** `averaged`, for values that stay on their backend. */
export const averagedOn = <T>({ add, div }: Kernels<T>, shards: readonly Unread<T>[]): Unread<T> => {
  const mean = (part: keyof Gradients): Named<T> =>
    mapNamed(shards[0][part], (first, name) =>
      shards.length === 1
        ? first
        : div(
            shards.map((shard) => shard[part][name]).reduce((a, b) => add(a, b)),
            shards.length,
          ),
    )
  return { terms: mean('terms'), gradients: mean('gradients'), replaced: mean('replaced') }
}
