import { differentiate, type Objective } from '../../compute/autodiff/index.js'
import type { Backend, Kernels } from '../../core/backend.js'
import { filterNamed, mapNamed, meanOf, type Named } from '../../core/collections.js'
import { FEATURE_MEAN } from '../../core/model.js'
import type { Tensor } from '../../core/tensor.js'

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
export const isStatistic = (name: string): boolean => name === FEATURE_MEAN || /\.(running|fitted)_\w+$/.test(name)

/** Differentiates an objective of these weights. A result that is named like a weight replaces it. */
export const differentiated = <T>(base: Kernels<T>, weights: Named<T>, objective: Objective): Unread<T> => {
  const { values, gradients } = differentiate(base, objective, weights, isStatistic)
  return {
    terms: filterNamed(values, (name) => !(name in weights)),
    gradients,
    replaced: filterNamed(values, (name) => name in weights),
  }
}

const readAll = <T>({ read }: Kernels<T>, { terms, gradients, replaced }: Unread<T>): Gradients => ({
  terms: mapNamed(terms, (term) => read(term).data[0]),
  gradients: mapNamed(gradients, read),
  replaced: mapNamed(replaced, read),
})

export const measure = (backend: Backend, weights: Named<Tensor>, objective: Objective): Gradients =>
  backend.run((base) => readAll(base, differentiated(base, mapNamed(weights, base.constant), objective)))

export const meanTerms = (parts: readonly Named<number>[]): Named<number> =>
  mapNamed(parts[0], (_, name) => meanOf(parts.map((terms) => terms[name])))

/** The shards of a batch as one, summed in their own order, so that threads cannot change the result. */
export const averagedOn = <T>({ add, div }: Kernels<T>, shards: readonly Unread<T>[]): Unread<T> => {
  const sum = (values: readonly T[]): T => values.reduce((a, b) => add(a, b))
  const mean = (part: keyof Gradients): Named<T> =>
    mapNamed(shards[0][part], (_, name) => div(sum(shards.map((shard) => shard[part][name])), shards.length))
  return shards.length === 1
    ? shards[0]
    : { terms: mean('terms'), gradients: mean('gradients'), replaced: mean('replaced') }
}

/** The same for shards that have been read. */
export const averaged = (backend: Backend, shards: readonly Gradients[]): Gradients =>
  backend.run((ops) => {
    const placed = shards.map(({ gradients, replaced }) => ({
      terms: {},
      gradients: mapNamed(gradients, ops.constant),
      replaced: mapNamed(replaced, ops.constant),
    }))
    return { ...readAll(ops, averagedOn(ops, placed)), terms: meanTerms(shards.map(({ terms }) => terms)) }
  })
