import { mapNamed, type Named } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { NO_MODEL } from '../../core/model.js'
import type { Watch } from '../../core/progress.js'
import type { Tensor } from '../../core/tensor.js'
import { misfitOf } from '../../core/weights.js'
import { meanTerms } from './gradients.js'
import { stepsOnDevice } from './on-device.js'
import { FRESH_STATE, sumOfSquares, type Optimised } from './optimisers.js'
import type { Run } from './run.js'
import { diverged, firstNotFinite, stepsOnHost, type StageName, type TrainingStage } from './stage.js'
import type { ValidationScore } from './validation.js'

/** One line of the log: an epoch's mean loss terms, and its validation figures in percent. Epoch 0 is the start. */
export interface EpochRecord extends ValidationScore {
  readonly stage: StageName
  readonly epoch: number
  readonly terms: Named<number>
}

/** All that a stage needs to go on. Every random choice follows from the seed and the step, so none is stored. */
export interface Progress extends Optimised {
  /** The epochs from 1, and the weights of the best of them. */
  readonly history: readonly EpochRecord[]
  readonly best: Named<Tensor>
  /** Whether its file does not say which run began it. */
  readonly unnamed?: boolean
}

export interface StageWatch extends Omit<Watch, 'onProgress'> {
  readonly onStep?: (stage: StageName, done: number, total: number) => void
  readonly onEpoch?: (record: EpochRecord) => void
}

/** In points. Another processor's rounding moves a validation figure by far less. */
const SAME_FIGURE = 0.1

/** A run knows its own weights by their giving the validation figures that were recorded for them. */
const checkIsOwn = async (stage: TrainingStage, start: Named<Tensor>, progress: Progress): Promise<void> => {
  const { weights, state, history } = progress
  const fits = misfitOf({ ...NO_MODEL, weights }, start) === undefined
  const found = fits && state.steps === history.length * stage.stepsPerEpoch && (await stage.validate(weights))
  const { accuracy = NaN, auroc = NaN } = history.at(-1) ?? {}
  if (!found || !(Math.hypot(found.accuracy - accuracy, found.auroc - auroc) <= SAME_FIGURE))
    fail('BadOptions', 'the checkpoint is of a run with other data or settings. Delete it, or choose another output')
}

/** Runs the epochs that are left, validating after each. Gives the best epoch's weights, which may be the start's. */
export const runStage = async (
  { plan, workbench: { pause, session } }: Run,
  stage: TrainingStage,
  start: Named<Tensor>,
  { onStep, onEpoch, onWarning, signal }: StageWatch,
  save: (progress: Progress, first: EpochRecord) => Promise<void>,
  from: Progress = { weights: start, state: FRESH_STATE, best: start, history: [] },
): Promise<{ readonly weights: Named<Tensor>; readonly kept: EpochRecord; readonly history: EpochRecord[] }> => {
  const { name, epochs, stepsPerEpoch, onDevice } = stage
  const steps = session && onDevice ? stepsOnDevice(session, stage, onDevice) : stepsOnHost(stage)
  const recordOf = async (epoch: number, weights: Named<Tensor>, terms: Named<number>): Promise<EpochRecord> => {
    const weight = firstNotFinite(mapNamed(weights, sumOfSquares))
    if (weight !== undefined) diverged(stage, epoch * stepsPerEpoch - 1, `the weight ${weight}`)
    const score = await stage.validate(weights)
    if (Number.isNaN(score.merit)) diverged(stage, epoch * stepsPerEpoch - 1, 'a validation score')
    return { stage: name, epoch, terms, ...score }
  }

  if (from.unnamed) await checkIsOwn(stage, start, from)
  const first = await recordOf(0, start, {})
  onEpoch?.(first)
  let progress = from
  for (let epoch = from.history.length + 1; epoch <= epochs; epoch++) {
    const terms: Named<number>[] = []
    const current = await steps(progress, epoch * stepsPerEpoch, async (step, run) => {
      await pause()
      signal?.throwIfAborted()
      terms[step % stepsPerEpoch] = await run()
      onStep?.(name, step + 1, epochs * stepsPerEpoch)
    })
    const record = await recordOf(epoch, current.weights, meanTerms(terms))
    const best = progress.history.every(({ merit }) => record.merit > merit) ? current.weights : progress.best
    progress = { ...progress, ...current, best, history: [...progress.history, record] }
    await save(progress, first)
    onEpoch?.(record)
    const message = `epoch ${epoch} of ${name} collapsed: validation accuracy is ${record.accuracy.toFixed(1)}%, no better than chance`
    if (record.collapsed) onWarning?.({ _tag: 'Collapsed', message })
  }

  // The training classes cannot tell which epoch is best. They can tell if the last is no better than the start.
  const [rivals, weights] = plan.validatesOnTraining
    ? [progress.history.slice(-1), progress.weights]
    : [progress.history, progress.best]
  const kept = rivals.reduce((best, record) => (record.merit > best.merit ? record : best), first)
  const verdict = kept === first ? 'no epoch was better than the start, which is kept' : 'its best epoch is at chance'
  if (kept === first || kept.collapsed)
    onWarning?.({ _tag: 'NoGain', message: `the stage ${name} gained nothing: ${verdict}` })
  return { weights: kept === first ? start : weights, kept, history: [first, ...progress.history] }
}
