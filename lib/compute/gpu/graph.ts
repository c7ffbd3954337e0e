import { sizeOf, type Shape } from '../../core/shape.js'
import type { Tensor } from '../../core/tensor.js'

/** Flat numbers that a pass will need on the device: uploaded, or made by a kernel from earlier steps. */
export type Step = {
  /** Steps run in the order in which they were made, which is the order that the formula's author chose. */
  readonly order: number
  readonly size: number
  /** Names a step that depends on weights alone, so that its numbers can stay on the device between passes. */
  readonly recipe?: string
} & (
  | { readonly tensor: Tensor }
  | {
      /** Emptied once the step's numbers are kept on the device, so that a long job does not hold all its history. */
      arguments: readonly (Step | number)[]
      readonly source: () => string
      /** Of a kernel that `put`s its numbers. Any other has one thread for each quad. */
      readonly threads?: number
    }
)

/** The GPU backend's value. Making one computes nothing. */
export interface Lazy {
  readonly shape: Shape
  readonly step: Step
  /** Of maps that are too large for one buffer. */
  readonly parts?: readonly Lazy[]
}

let made = 0

export const constant = (tensor: Tensor): Lazy => ({
  shape: tensor.shape,
  step: { order: made++, size: tensor.data.length, tensor },
})

const recipes = new WeakMap<Tensor, string>()

export const resident = (tensor: Tensor): Lazy => {
  const { shape, step } = constant(tensor)
  const recipe = recipes.get(tensor) ?? `#${step.order}`
  recipes.set(tensor, recipe)
  return { shape, step: { ...step, recipe } }
}

/** Long enough for a folded batch norm. A longer chain is a computation, not a preparation of weights. */
const LONGEST_RECIPE = 400

const recipeOf = (label: string, operands: readonly (Lazy | number)[]): string | undefined => {
  const parts = operands.map((x) => (typeof x === 'number' ? String(x) : x.step.recipe?.concat(`[${x.shape}]`)))
  const recipe = `${label}(${parts})`
  return parts.includes(undefined) || recipe.length > LONGEST_RECIPE ? undefined : recipe
}

/**
 * The value that a kernel makes. `body` sees the operands under their names, and returns four neighbouring numbers.
 * With a `label`, which must tell this kernel from all others on operands of these shapes, the value is kept between
 * passes whenever all its operands are.
 */
export const kernel = (
  shape: Shape,
  operands: Readonly<Record<string, Lazy | number>>,
  body: () => string,
  label?: string,
): Lazy => ({
  shape,
  step: {
    order: made++,
    size: sizeOf(shape),
    recipe: label && recipeOf(label, Object.values(operands)),
    arguments: Object.values(operands).map((x) => (typeof x === 'number' ? x : x.step)),
    source: () => `function (${Object.keys(operands).join(', ')}) {${body()}\n}`,
  },
})

/** Like `kernel`, for wide devices: each of `threads` threads writes what it likes, with `put(position, number)`. */
export const wideKernel = (threads: number, ...definition: Parameters<typeof kernel>): Lazy => {
  const { shape, step } = kernel(...definition)
  return { shape, step: { ...step, threads } }
}

export const inputsOf = (step: Step): Step[] =>
  'arguments' in step ? step.arguments.filter((x) => typeof x !== 'number') : []

/** The steps that `results` depend on, in order. What lies behind a step that is `ready` is left out. */
export const stepsFor = (results: readonly Step[], ready: (step: Step) => boolean): Step[] => {
  const needed = new Set(results)
  // A set's iterator also visits what is added meanwhile.
  for (const step of needed) if (!ready(step)) inputsOf(step).forEach((input) => needed.add(input))
  return [...needed].sort((a, b) => a.order - b.order)
}
