import { mapNamed, type Named } from '../../core/collections.js'
import type { Ops } from '../../core/ops.js'
import { filled, tensor, type Tensor } from '../../core/tensor.js'

/** What an optimiser remembers: its steps so far, and running averages under `<kind>/<weight's name>`. */
export interface OptimiserState {
  readonly steps: number
  readonly averages: Named<Tensor>
}

export interface Optimised {
  readonly weights: Named<Tensor>
  readonly state: OptimiserState
}

/** A pure optimiser. `step` moves the weights that have a gradient, each at its own rate, and keeps the rest. */
export interface Optimiser {
  readonly init: () => OptimiserState
  readonly step: (before: Optimised, gradients: Named<Tensor>, rateOf: (name: string) => number) => Optimised
}

/** An optimiser that also gives its step as a formula, for weights that stay on a device. */
export interface PortableOptimiser extends Optimiser {
  /** One weight and its averages after a step, from those before it and the gradient g. */
  readonly formula: <T>(ops: Ops<T>, before: readonly T[], g: T, rate: number, step: number) => readonly T[]
  /** The names of the averages that it keeps for each weight. */
  readonly kinds: readonly string[]
}

/** Updates fresh copies of one weight and its averages in place. */
type Update = (
  w: Float32Array,
  g: ArrayLike<number>,
  averages: readonly Float32Array[],
  rate: number,
  step: number,
) => void

const optimiserOf = (
  kinds: readonly string[],
  update: Update,
  formula: PortableOptimiser['formula'],
): PortableOptimiser => ({
  formula,
  kinds,
  init: () => ({ steps: 0, averages: {} }),
  step: ({ weights, state }, gradients, rateOf) => {
    const [moved, averages, steps] = [{ ...weights }, { ...state.averages }, state.steps + 1]
    for (const [name, { shape, data }] of Object.entries(gradients)) {
      const w = new Float32Array(weights[name].data)
      const copies = kinds.map((kind) => new Float32Array((averages[`${kind}/${name}`] ?? filled(shape, 0)).data))
      update(w, data, copies, rateOf(name), steps)
      moved[name] = tensor(shape, w)
      kinds.forEach((kind, at) => (averages[`${kind}/${name}`] = tensor(shape, copies[at])))
    }
    return { weights: moved, state: { steps, averages } }
  },
})

/** SGD with Nesterov momentum and weight decay, as PyTorch defines them. A momentum of 0 is plain SGD. */
export const sgd = (momentum: number, weightDecay: number): PortableOptimiser =>
  optimiserOf(
    ['velocity'],
    (w, g, [velocity], rate) => {
      for (let at = 0; at < w.length; at++) {
        const slope = g[at] + weightDecay * w[at]
        velocity[at] = momentum * velocity[at] + slope
        w[at] -= rate * (slope + momentum * velocity[at])
      }
    },
    ({ add, mul, sub }, [w, before], g, rate) => {
      const slope = add(g, mul(w, weightDecay))
      const velocity = add(mul(before, momentum), slope)
      return [sub(w, mul(add(slope, mul(velocity, momentum)), rate)), velocity]
    },
  )

const [FIRST_DECAY, SECOND_DECAY, ADAM_EPSILON] = [0.9, 0.999, 1e-8]

/** Adam (Kingma and Ba 2015), with weight decay added to the gradient. */
export const adam = (weightDecay: number): PortableOptimiser =>
  optimiserOf(
    ['first', 'second'],
    (w, g, [first, second], rate, step) => {
      const [firstBias, secondBias] = [1 - FIRST_DECAY ** step, 1 - SECOND_DECAY ** step]
      for (let at = 0; at < w.length; at++) {
        const slope = g[at] + weightDecay * w[at]
        first[at] = FIRST_DECAY * first[at] + (1 - FIRST_DECAY) * slope
        second[at] = SECOND_DECAY * second[at] + (1 - SECOND_DECAY) * slope * slope
        w[at] -= (rate * (first[at] / firstBias)) / (Math.sqrt(second[at] / secondBias) + ADAM_EPSILON)
      }
    },
    ({ add, div, mul, sqrt, square, sub }, [w, ...before], g, rate, step) => {
      const slope = add(g, mul(w, weightDecay))
      const first = add(mul(before[0], FIRST_DECAY), mul(slope, 1 - FIRST_DECAY))
      const second = add(mul(before[1], SECOND_DECAY), mul(square(slope), 1 - SECOND_DECAY))
      const spread = add(sqrt(div(second, 1 - SECOND_DECAY ** step)), ADAM_EPSILON)
      return [sub(w, div(mul(first, rate / (1 - FIRST_DECAY ** step)), spread)), first, second]
    },
  )

export const sumOfSquares = ({ data }: Tensor): number => {
  let total = 0
  for (let at = 0; at < data.length; at++) total += data[at] * data[at]
  return total
}

/** The joint norm, from each gradient's sum of squares. Added in the order of the names, which a checkpoint keeps. */
export const normOf = (squares: Named<number>): number =>
  Math.sqrt(
    Object.keys(squares)
      .sort()
      .reduce((total, name) => total + squares[name], 0),
  )

/** Gradients scaled down, all by one factor, to a joint norm of at most `limit`. Others may have a part in `norm`. */
export const clipped = (
  gradients: Named<Tensor>,
  limit: number,
  norm = normOf(mapNamed(gradients, sumOfSquares)),
): Named<Tensor> => {
  if (norm <= limit) return gradients
  return mapNamed(gradients, ({ shape, data }) =>
    tensor(
      shape,
      data.map((slope) => (slope * limit) / norm),
    ),
  )
}

/** The share of the rate left in an epoch (from 0), when it is multiplied by `factor` after each `every` epochs. */
export const stepDecay = (every: number, factor: number, epoch: number): number => factor ** Math.floor(epoch / every)

const WARM_UP = 0.05

/** The share of the rate at `progress` from 0 to 1: a short linear rise, then half a cosine down to 0. */
export const warmCosine = (progress: number): number =>
  progress < WARM_UP ? progress / WARM_UP : (1 + Math.cos((Math.PI * (progress - WARM_UP)) / (1 - WARM_UP))) / 2
