import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import * as E from 'fp-ts/lib/Either.js'
import type { Dataset, Split } from '../core/dataset.js'
import { attemptAsync, unwrap, type Outcome } from '../core/failure.js'
import type { Model } from '../core/model.js'
import type { Watch } from '../core/progress.js'
import type { EpochRecord } from '../training/loop.js'
import { presetFor, type Recipe } from '../training/start.js'
import { historyOf, settingsFor, train, type Checkpoint, type TrainingWatch } from '../training/train.js'
import { checkpointFromBytes, checkpointToBytes } from '../formats/checkpoint.js'
import { modelToBytes } from '../formats/model.js'
import { datasetHash } from '../node/dataset.js'
import { openEngine, type BackendName } from '../node/engine.js'
import { checkWritable, readAs, sha256, writeAtomically } from '../node/files.js'
import { withWorkbench } from './workbench.js'

export interface TrainOptions extends Omit<TrainingWatch, 'onCheckpoint'> {
  /** The model file. `<out>.checkpoint` lies beside it until the run has ended. */
  readonly out: string
  /** The JSON Lines log; `<out>.log.jsonl` unless given. */
  readonly log?: string
  readonly split?: Split
  /** Stores filters and matrices as float16. */
  readonly half?: boolean
  readonly backend?: BackendName
  readonly threads?: number
  readonly onEpoch?: (record: EpochRecord) => void
  readonly onEmbedding?: Watch['onProgress']
}

const logLine = ({ stage, epoch, terms, accuracy, auroc, collapsed }: EpochRecord): string =>
  `${JSON.stringify({ stage, epoch, ...terms, accuracy, auroc, collapsed })}\n`

const runName = async (dataset: Dataset, recipe: Recipe, split?: Split): Promise<string> => {
  const { method, init, preprocessing } = recipe
  const inputs = [await datasetHash(dataset), split, init && sha256(modelToBytes(init))]
  return sha256(JSON.stringify([...inputs, method?.name, presetFor(recipe), preprocessing, settingsFor(recipe)]))
}

const resume = async (path: string, run: string, { onWarning }: TrainOptions): Promise<Checkpoint> => {
  if (!existsSync(path)) return {}
  const found = await readAs(path, (bytes) => checkpointFromBytes(bytes, run))
  if (E.isRight(found)) {
    onWarning?.(`going on from ${path}, after ${historyOf(found.right).length} epochs`)
    return found.right
  }
  // Starting afresh would overwrite what may be hours of another run's work.
  return unwrap(
    E.left({ ...found.left, message: `${found.left.message}. Delete it to start afresh, or choose another output` }),
  )
}

/** Trains a model into a file, with a checkpoint after each epoch. The same call again goes on from the last one. */
export const trainToFile = (dataset: Dataset, recipe: Recipe, options: TrainOptions): Promise<Outcome<Model>> =>
  attemptAsync(async () => {
    const {
      out,
      log = `${out}.log.jsonl`,
      split,
      half,
      backend = 'auto',
      threads,
      signal,
      onEpoch,
      onEmbedding,
    } = options
    const checkpointPath = `${out}.checkpoint`
    for (const path of [out, log]) unwrap(await checkWritable(path))
    const run = await runName(dataset, recipe, split)
    const resumed = await resume(checkpointPath, run, options)
    const writeLog = async (checkpoint: Checkpoint): Promise<void> =>
      unwrap(await writeAtomically(log, historyOf(checkpoint).map(logLine).join('')))
    let latest = resumed
    const onCheckpoint = async (checkpoint: Checkpoint): Promise<void> => {
      latest = checkpoint
      unwrap(await writeAtomically(checkpointPath, checkpointToBytes(checkpoint, run)))
      await writeLog(checkpoint)
      for (const record of historyOf(checkpoint).slice(-1)) onEpoch?.(record)
    }
    const engines = { ...unwrap(await openEngine(backend)), threads, signal, onProgress: onEmbedding }
    const trained = await attemptAsync(() =>
      withWorkbench(dataset, engines, (workbench) =>
        train(dataset, split, recipe, workbench, { ...options, onCheckpoint }, resumed),
      ),
    )
    // A run that diverged would only diverge again, and its checkpoint would stand in the way of other settings.
    if (E.isLeft(trained) && trained.left._tag === 'Diverged') await rm(checkpointPath, { force: true })
    const model = unwrap(trained)
    await writeLog(latest)
    unwrap(await writeAtomically(out, modelToBytes(model, { half })))
    await rm(checkpointPath, { force: true })
    return model
  })
