import { wasm } from '../../compute/wasm/index.js'
import type { Named } from '../../core/collections.js'
import type { Ops } from '../../core/ops.js'
import { filled, type Tensor } from '../../core/tensor.js'

/** Weights, and what their optimiser remembers: its steps so far, and running averages under `<kind>/<weight's name>`. */
export interface Optimised {
  readonly weights: Named<Tensor>
  readonly state: { readonly steps: number; readonly averages: Named<Tensor> }
}

export const FRESH_STATE: Optimised['state'] = { steps: 0, averages: {} }

export interface Optimiser {
  /** The names of the averages that it keeps for each weight. */
  readonly kinds: readonly string[]
  /** One weight and its averages after a step, from those before it and the gradient g. */
  readonly formula: <T>(ops: Ops<T>, before: readonly T[], g: T, rate: number, step: number) => readonly T[]
}

/** SGD with Nesterov momentum and weight decay, as PyTorch defines them. A momentum of 0 is plain SGD. */
export const sgd = (momentum: number, weightDecay: number): Optimiser => ({
  kinds: ['velocity'],
  formula: ({ add, mul, sub }, [w, before], g, rate) => {
    const slope = add(g, mul(w, weightDecay))
    const velocity = add(mul(before, momentum), slope)
    return [sub(w, mul(add(slope, mul(velocity, momentum)), rate)), velocity]
  },
})

const [FIRST_DECAY, SECOND_DECAY, ADAM_EPSILON] = [0.9, 0.999, 1e-8]

/** Adam (Kingma and Ba 2015), with weight decay added to the gradient. */
export const adam = (weightDecay: number): Optimiser => ({
  kinds: ['first', 'second'],
  formula: ({ add, div, mul, sqrt, square, sub }, [w, ...before], g, rate, step) => {
    const slope = add(g, mul(w, weightDecay))
    const first = add(mul(before[0], FIRST_DECAY), mul(slope, 1 - FIRST_DECAY))
    const second = add(mul(before[1], SECOND_DECAY), mul(square(slope), 1 - SECOND_DECAY))
    const spread = add(sqrt(div(second, 1 - SECOND_DECAY ** step)), ADAM_EPSILON)
    return [sub(w, div(mul(first, rate / (1 - FIRST_DECAY ** step)), spread)), first, second]
  },
})

/** Moves the weights that have a gradient, each at its own rate, and keeps the rest. Gradients are multiplied by `scale`. */
export const stepped = (
  { kinds, formula }: Optimiser,
  { weights, state }: Optimised,
  gradients: Named<Tensor>,
  rateOf: (name: string) => number,
  scale = 1,
): Optimised => {
  const [moved, averages, steps] = [{ ...weights }, { ...state.averages }, state.steps + 1]
  for (const [name, gradient] of Object.entries(gradients)) {
    const names = kinds.map((kind) => `${kind}/${name}`)
    const before = [weights[name], ...names.map((average) => averages[average] ?? filled(gradient.shape, 0))]
    const [weight, ...after] = wasm.run((ops) =>
      formula(ops, before.map(ops.constant), ops.mul(ops.constant(gradient), scale), rateOf(name), steps).map(ops.read),
    )
    moved[name] = weight
    names.forEach((average, at) => (averages[average] = after[at]))
  }
  return { weights: moved, state: { steps, averages } }
}

export const sumOfSquares = ({ data }: Tensor): number => {
  let total = 0
  for (let at = 0; at < data.length; at++) total += data[at] * data[at]
  return total
}

/** The share of the rate left in an epoch (from 0), when it is multiplied by `factor` after each `every` epochs. */
export const stepDecay = (every: number, factor: number, epoch: number): number => factor ** Math.floor(epoch / every)

const WARM_UP = 0.05

/** The share of the rate at `progress` from 0 to 1: a short linear rise, then half a cosine down to 0. */
export const warmCosine = (progress: number): number =>
  progress < WARM_UP ? progress / WARM_UP : (1 + Math.cos((Math.PI * (progress - WARM_UP)) / (1 - WARM_UP))) / 2
