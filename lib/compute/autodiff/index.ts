import type { Kernels } from '../../core/backend.js'
import { filterNamed, mapNamed, type Named } from '../../core/collections.js'
import type { Ops } from '../../core/ops.js'
import { filled } from '../../core/tensor.js'
import { withGradients } from '../wasm/gradients.js'
import { opsOn } from './rules.js'
import { createTape, type Node } from './tape.js'

/** A formula whose result `loss` is to be differentiated. Its other results come back beside it. */
export type Objective = <U>(ops: Ops<U>, parameters: Named<U>) => Named<U> & { readonly loss: U }

export interface Differentiated<T> {
  readonly values: Named<T>
  /** For each parameter, the gradient of the sum of `loss`; zeros if the loss does not depend on it. */
  readonly gradients: Named<T>
}

/**
 * Reverse-mode differentiation of any formula written over `Ops`, on any backend.
 * @param isFixed - Picks the parameters that the objective reads but that get no gradient.
 */
export const differentiate = <T>(
  base: Kernels<T>,
  objective: Objective,
  parameters: Named<T>,
  isFixed: (name: string) => boolean = () => false,
): Differentiated<T> => {
  const { constant, reshape, shape } = base
  const tape = createTape(base)
  const leaves = mapNamed(parameters, (value, name): Node<T> => ({ value, tracked: !isFixed(name) }))
  const results = objective(opsOn(withGradients(base), tape), leaves)
  // The backward pass frees the tape's values, so the caller gets handles of its own.
  const values = mapNamed(results, ({ value }) => reshape(value, shape(value)))
  tape.backward(results.loss, constant(filled(shape(results.loss.value), 1)))
  const learned = filterNamed(leaves, (name) => !isFixed(name))
  return {
    values,
    gradients: mapNamed(learned, ({ value, gradient }) => gradient ?? constant(filled(shape(value), 0))),
  }
}
