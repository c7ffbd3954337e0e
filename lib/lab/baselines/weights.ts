import * as E from 'fp-ts/lib/Either.js'
import type { Named } from '../../core/collections.js'
import { NORM_EPSILON } from '../../core/composites.js'
import type { Episode } from '../../core/episode.js'
import { refuse, type Outcome } from '../../core/failure.js'
import { linear } from '../../core/layers.js'
import { FEATURE_MEAN, type Model } from '../../core/model.js'
import type { Activation, Ops } from '../../core/ops.js'
import { misfitOf, type WeightLayout } from '../../core/weights.js'

export const untrained = (method: string): Outcome<never> =>
  refuse('Untrained', `the model has no trained parts for ${method}: train it with that method`, { method })

/** The model, if it has each weight of the layout in that shape. */
export const checkLayout = (method: string, model: Model, layout: WeightLayout): Outcome<Model> => {
  const misfit = misfitOf(model, layout)
  if (misfit === undefined) return E.right(model)
  if (!Object.keys(layout).every((name) => name in model.weights)) return untrained(method)
  const [found, needed] = [model.weights[misfit].shape.join(', '), layout[misfit].shape.join(', ')]
  return refuse('WrongWidth', `${misfit} has shape [${found}], but ${method} needs [${needed}] for these features`)
}

export const meanLayout = (d: number): WeightLayout => ({ [FEATURE_MEAN]: { shape: [d], value: 0 } })

const MEAN_REMEDY = 'give a split that has some, or a trained model'

/** The check of a method that needs only the mean feature of the training classes. */
export const checkMean =
  (method: string) =>
  (model: Model, width: number): Outcome<Model> =>
    FEATURE_MEAN in model.weights
      ? checkLayout(method, model, meanLayout(width))
      : refuse('Untrained', `${method} needs the mean feature of the training classes: ${MEAN_REMEDY}`, {
          method,
          field: 'mean',
        })

export const denseLayout = (name: string, inputs: number, outputs: number, gain = 2): WeightLayout => ({
  [`${name}.weight`]: { shape: [outputs, inputs], gain },
  [`${name}.bias`]: { shape: [outputs], value: 0 },
})

export const dense = <T>(ops: Ops<T>, weights: Named<T>, name: string, x: T): T =>
  ops.add(linear(ops, x, weights[`${name}.weight`]), weights[`${name}.bias`])

export const filterLayout = (name: string, inputs: number, outputs: number, side: number): WeightLayout => ({
  [name]: { shape: [outputs, inputs, side, side], gain: 2 },
})

export const normLayout = (name: string, channels: number): WeightLayout => ({
  [`${name}.weight`]: { shape: [channels], value: 1 },
  [`${name}.bias`]: { shape: [channels], value: 0 },
  [`${name}.running_mean`]: { shape: [channels], value: 0 },
  [`${name}.running_var`]: { shape: [channels], value: 1 },
})

/** The batch norm of this name, and the activation after it. */
export type Norm<T> = (name: string, maps: T, activation: Activation<T>) => T

/** An episode's logits, [Q, N]. */
export type Logits<T> = (episode: Episode) => T

export const RELU = { slope: 0, pool: false } as const

/** Batch norm at test: by the running statistics, so that no query affects another. */
export const runningNorm =
  <T>({ add, div, leakyRelu, maxPool, mul, sqrt, sub }: Ops<T>, weights: Named<T>): Norm<T> =>
  (name, maps, { residual, slope, pool }) => {
    const scale = div(weights[`${name}.weight`], sqrt(add(weights[`${name}.running_var`], NORM_EPSILON)))
    const normal = add(mul(maps, scale), sub(weights[`${name}.bias`], mul(weights[`${name}.running_mean`], scale)))
    const activated = leakyRelu(residual === undefined ? normal : add(normal, residual), slope)
    return pool ? maxPool(activated) : activated
  }

/** Runs `compute` with batch norm in training. Its results come back with the running statistics after this batch. */
export const withBatchNorm = <T, R extends Named<T>>(
  { add, batchNorm, detach, mul }: Ops<T>,
  weights: Named<T>,
  compute: (norm: Norm<T>) => R,
): R => {
  const moved = new Map<string, T>()
  const move = (name: string, batch: T): unknown =>
    moved.set(name, add(mul(detach(weights[name]), 0.9), mul(detach(batch), 0.1)))
  const results = compute((name, maps, activation) => {
    const affine = { scale: weights[`${name}.weight`], shift: weights[`${name}.bias`] }
    const { output, mean, variance } = batchNorm(maps, affine, activation)
    move(`${name}.running_mean`, mean)
    move(`${name}.running_var`, variance)
    return output
  })
  return { ...results, ...Object.fromEntries(moved) }
}

/** The maps of a table. Whoever runs a method that `readsMaps` must give them. */
export const mapsOf = <T>({ maps }: { readonly maps?: T }): T => {
  if (maps === undefined) throw new RangeError('this model reads feature maps, and the table has none')
  return maps
}
