import { filterNamed, mapNamed, type Named } from './collections.js'
import { fail } from './failure.js'
import { randomWeights } from './layers.js'
import type { Model } from './model.js'
import { split, type Key } from './random.js'
import { sameShape, sizeOf, type Shape } from './shape.js'
import { filled, type Tensor } from './tensor.js'

/** Each weight of a head: its shape, and how it starts, which is all at `value` or else from N(0, `gain` / fan-in). */
export type WeightLayout = Named<{ readonly shape: Shape; readonly value?: number; readonly gain?: number }>

/** Training keeps some twenty copies of a d × d matrix, which come to 1.3 GB at this width. */
const WIDEST_MATRIX = 4096

export const freshWeights = (key: Key, layout: WeightLayout): Named<Tensor> =>
  mapNamed(layout, ({ shape, value, gain = 1 }, name) => {
    if (shape.length > 1 && Math.min(shape[0], shape[1]) > WIDEST_MATRIX) {
      const limit = `this method trains on features at most ${WIDEST_MATRIX} wide, and these are ${shape[0]}`
      fail('TooLarge', `${limit}: pool or project them first`, { expected: WIDEST_MATRIX, found: shape[0] })
    }
    return value === undefined
      ? randomWeights(split(key, name), shape, Math.sqrt(gain / sizeOf(shape.slice(1))))
      : filled(shape, value)
  })

export const withWeights = (model: Model, weights: Named<Tensor>): Model => ({
  ...model,
  weights: { ...model.weights, ...weights },
})

/** The model with fresh weights for those of the layout that it lacks. */
export const withLayout = (key: Key, model: Model, layout: WeightLayout): Model =>
  withWeights(
    model,
    freshWeights(
      key,
      filterNamed(layout, (name) => !(name in model.weights)),
    ),
  )

/** The first weight of the layout that the model lacks, or has in another shape. */
export const misfitOf = ({ weights }: Model, layout: WeightLayout): string | undefined =>
  Object.keys(layout).find((name) => !(name in weights && sameShape(weights[name].shape, layout[name].shape)))
