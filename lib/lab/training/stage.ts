import type { Kernels } from '../../core/backend.js'
import { mapNamed, type Named } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import type { Tensor } from '../../core/tensor.js'
import type { Gradients, Unread } from './gradients.js'
import { stepped, sumOfSquares, type Optimised, type Optimiser } from './optimisers.js'
import type { ValidationScore } from './validation.js'

export type StageName = 'pretraining' | 'episodes'

/** What a step has to work with when some weights are `held` on a device and the `rest` are not. */
export interface DeviceStep<T> {
  readonly ops: Kernels<T>
  readonly held: Named<T>
  readonly rest: Named<Tensor>
  /** Reads values in the middle of the step. What the values in `later` will need stays on the device. */
  readonly exchange: (now: Named<T>, later: readonly T[]) => Promise<Named<Tensor>>
}

export interface DeviceGradients<T> {
  readonly held: Unread<T>
  readonly rest?: Gradients
}

/** How a stage runs with the weights that it `holds` on a device. */
export interface DeviceStage {
  readonly holds: (weight: string) => boolean
  readonly measure: <T>(device: DeviceStep<T>, step: number) => Promise<DeviceGradients<T>>
}

export interface TrainingStage {
  readonly name: StageName
  readonly epochs: number
  readonly stepsPerEpoch: number
  readonly optimiser: Optimiser
  /** The largest gradient norm; 0 for no limit. */
  readonly clip: number
  readonly rate: (step: number, weight: string) => number
  readonly measure: (weights: Named<Tensor>, step: number) => Promise<Gradients>
  readonly onDevice?: DeviceStage
  readonly validate: (weights: Named<Tensor>) => Promise<ValidationScore>
}

export const diverged = ({ name, stepsPerEpoch }: TrainingStage, step: number, term: string): never => {
  const where = `step ${step + 1} (epoch ${Math.floor(step / stepsPerEpoch) + 1} of ${name})`
  return fail('Diverged', `training stopped at ${where}: ${term} is not finite. Try a lower rate, or set clip`)
}

export const firstNotFinite = (numbers: Named<number>): string | undefined =>
  Object.keys(numbers).find((name) => !Number.isFinite(numbers[name]))

/**
 * One pure step: checks what was measured, then moves the weights. It also gives the joint norm of the gradients.
 * @param elsewhere - The sum of squares of each gradient that is on a device.
 */
export const advance = (
  stage: TrainingStage,
  before: Optimised,
  { terms, gradients, replaced }: Gradients,
  elsewhere: Named<number> = {},
): { readonly after: Optimised; readonly norm: number } => {
  const step = before.state.steps
  // The total is tried last, as a part says more about the cause.
  const { loss, ...parts } = terms
  const term = firstNotFinite({ ...parts, loss })
  if (term !== undefined) diverged(stage, step, `the term ${term}`)
  const squares = { ...elsewhere, ...mapNamed(gradients, sumOfSquares) }
  const gradient = firstNotFinite(squares)
  if (gradient !== undefined) diverged(stage, step, `the gradient of ${gradient}`)
  // Added in the order of the names, which a checkpoint keeps.
  const names = Object.keys(squares).sort()
  const norm = Math.sqrt(names.reduce((total, name) => total + squares[name], 0))
  const scale = stage.clip > 0 && norm > stage.clip ? stage.clip / norm : 1
  const { weights, state } = stepped(stage.optimiser, before, gradients, (name) => stage.rate(step, name), scale)
  return { after: { weights: { ...weights, ...replaced }, state }, norm }
}

/** Runs the steps up to `until`. `around` is given each one, which it must run, and which gives its terms. */
export type Steps = (
  before: Optimised,
  until: number,
  around: (step: number, run: () => Promise<Named<number>>) => Promise<void>,
) => Promise<Optimised>

export const stepsOnHost =
  (stage: TrainingStage): Steps =>
  async (before, until, around) => {
    let current = before
    for (let step = before.state.steps; step < until; step++) {
      await around(step, async () => {
        const measured = await stage.measure(current.weights, step)
        current = advance(stage, current, measured).after
        return measured.terms
      })
    }
    return current
  }
