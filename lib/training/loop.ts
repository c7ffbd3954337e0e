import type { Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import type { Tensor } from '../core/tensor.js'
import { meanTerms, type Gradients } from './gradients.js'
import { clipped, sumOfSquares, type Optimised, type Optimiser } from './optimisers.js'
import type { ValidationScore } from './validation.js'

export type StageName = 'pretraining' | 'episodes'

/** One line of the log: an epoch's mean loss terms, and its validation figures in percent. */
export interface EpochRecord extends ValidationScore {
  readonly stage: StageName
  readonly epoch: number
  readonly terms: Named<number>
}

/** All that a stage needs to go on. Every random choice follows from the seed and the step, so none is stored. */
export interface Progress extends Optimised {
  readonly best: Named<Tensor>
  readonly history: readonly EpochRecord[]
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
  readonly validate: (weights: Named<Tensor>) => Promise<ValidationScore>
}

export interface StageWatch {
  readonly onStep?: (stage: StageName, done: number, total: number) => void
  readonly onEpoch: (progress: Progress) => Promise<void>
  readonly signal?: AbortSignal
}

const diverged = ({ name, stepsPerEpoch }: TrainingStage, step: number, term: string): never => {
  const where = `step ${step + 1} (epoch ${Math.floor(step / stepsPerEpoch) + 1} of ${name})`
  return fail('Diverged', `training stopped at ${where}: ${term} is not finite. Try a lower rate, or set clip`)
}

const firstNotFinite = (tensors: Named<Tensor>): string | undefined =>
  Object.keys(tensors).find((name) => !Number.isFinite(sumOfSquares(tensors[name])))

/** One pure step: checks what was measured, then moves the weights. */
export const advance = (
  stage: TrainingStage,
  before: Optimised,
  { terms, gradients, replaced }: Gradients,
): Optimised => {
  const step = before.state.steps
  // The total is tried last, as a part says more about the cause.
  const term = [...Object.keys(terms).filter((name) => name !== 'loss'), 'loss'].find(
    (name) => !Number.isFinite(terms[name]),
  )
  if (term !== undefined) diverged(stage, step, `the term ${term}`)
  const gradient = firstNotFinite(gradients)
  if (gradient !== undefined) diverged(stage, step, `the gradient of ${gradient}`)
  const limited = stage.clip > 0 ? clipped(gradients, stage.clip) : gradients
  const { weights, state } = stage.optimiser.step(before, limited, (name) => stage.rate(step, name))
  return { weights: { ...weights, ...replaced }, state }
}

/** Runs the epochs that are left, validating after each and keeping the best weights. */
export const runStage = async (
  stage: TrainingStage,
  from: Progress,
  { onStep, onEpoch, signal }: StageWatch,
  pause: () => Promise<void>,
): Promise<Progress> => {
  const { name, epochs, stepsPerEpoch } = stage
  let progress = from
  for (let epoch = from.history.length + 1; epoch <= epochs; epoch++) {
    let current: Optimised = progress
    const terms: Named<number>[] = []
    while (current.state.steps < epoch * stepsPerEpoch) {
      await pause()
      signal?.throwIfAborted()
      const measured = await stage.measure(current.weights, current.state.steps)
      current = advance(stage, current, measured)
      terms.push(measured.terms)
      onStep?.(name, current.state.steps, epochs * stepsPerEpoch)
    }
    const weight = firstNotFinite(current.weights)
    if (weight !== undefined) diverged(stage, current.state.steps - 1, `the weight ${weight}`)
    const score = await stage.validate(current.weights)
    if (Number.isNaN(score.merit)) diverged(stage, current.state.steps - 1, 'a validation score')
    const improved = progress.history.every(({ merit }) => score.merit > merit)
    const history = [...progress.history, { stage: name, epoch, terms: meanTerms(terms), ...score }]
    progress = { ...current, best: improved ? current.weights : progress.best, history }
    await onEpoch(progress)
  }
  return progress
}
