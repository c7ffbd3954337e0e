import { mapNamed, type Named } from '../core/collections.js'
import { filled, tensor, type Tensor } from '../core/tensor.js'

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

/** Updates fresh copies of one weight and its averages in place. */
type Update = (
  w: Float32Array,
  g: ArrayLike<number>,
  averages: readonly Float32Array[],
  rate: number,
  step: number,
) => void

const optimiserOf = (kinds: readonly string[], update: Update): Optimiser => ({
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
export const sgd = (momentum: number, weightDecay: number): Optimiser =>
  optimiserOf(['velocity'], (w, g, [velocity], rate) => {
    for (let at = 0; at < w.length; at++) {
      const slope = g[at] + weightDecay * w[at]
      velocity[at] = momentum * velocity[at] + slope
      w[at] -= rate * (slope + momentum * velocity[at])
    }
  })

const [FIRST_DECAY, SECOND_DECAY, ADAM_EPSILON] = [0.9, 0.999, 1e-8]

/** Adam (Kingma and Ba 2015), with weight decay added to the gradient. */
export const adam = (weightDecay: number): Optimiser =>
  optimiserOf(['first', 'second'], (w, g, [first, second], rate, step) => {
    const [firstBias, secondBias] = [1 - FIRST_DECAY ** step, 1 - SECOND_DECAY ** step]
    for (let at = 0; at < w.length; at++) {
      const slope = g[at] + weightDecay * w[at]
      first[at] = FIRST_DECAY * first[at] + (1 - FIRST_DECAY) * slope
      second[at] = SECOND_DECAY * second[at] + (1 - SECOND_DECAY) * slope * slope
      w[at] -= (rate * (first[at] / firstBias)) / (Math.sqrt(second[at] / secondBias) + ADAM_EPSILON)
    }
  })

export const sumOfSquares = ({ data }: Tensor): number => {
  let total = 0
  for (let at = 0; at < data.length; at++) total += data[at] * data[at]
  return total
}

/** Gradients scaled down, all by one factor, to a joint norm of at most `limit`. */
export const clipped = (gradients: Named<Tensor>, limit: number): Named<Tensor> => {
  // Summed in the order of the names, which a checkpoint does not change.
  const names = Object.keys(gradients).sort()
  const norm = Math.sqrt(names.reduce((total, name) => total + sumOfSquares(gradients[name]), 0))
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
