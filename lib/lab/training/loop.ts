import { mapNamed, type Named } from '../../core/collections.js'
import type { Tensor } from '../../core/tensor.js'
import { meanTerms } from './gradients.js'
import { stepsOnDevice } from './on-device.js'
import { sumOfSquares, type Optimised } from './optimisers.js'
import type { Workbench } from './run.js'
import { diverged, firstNotFinite, stepsOnHost, type StageName, type TrainingStage } from './stage.js'
import type { ValidationScore } from './validation.js'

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

export interface StageWatch {
  readonly onStep?: (stage: StageName, done: number, total: number) => void
  readonly onEpoch: (progress: Progress) => Promise<void>
  readonly signal?: AbortSignal
}

/** Runs the epochs that are left, validating after each and keeping the best weights. */
export const runStage = async (
  stage: TrainingStage,
  from: Progress,
  { onStep, onEpoch, signal }: StageWatch,
  { pause, session }: Pick<Workbench, 'pause' | 'session'>,
): Promise<Progress> => {
  const { name, epochs, stepsPerEpoch, onDevice } = stage
  const steps = session && onDevice ? stepsOnDevice(session, stage, onDevice) : stepsOnHost(stage)
  let progress = from
  for (let epoch = from.history.length + 1; epoch <= epochs; epoch++) {
    const terms: Named<number>[] = []
    const current = await steps(progress, epoch * stepsPerEpoch, async (step, run) => {
      await pause()
      signal?.throwIfAborted()
      terms[step % stepsPerEpoch] = await run()
      onStep?.(name, step + 1, epochs * stepsPerEpoch)
    })
    const weight = firstNotFinite(mapNamed(current.weights, sumOfSquares))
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
