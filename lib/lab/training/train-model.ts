// The trainer with threads and files.
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { availableParallelism } from 'node:os'
import { setImmediate } from 'node:timers/promises'
import type { Annotations, Dataset, Split } from '../../core/dataset.js'
import { fail, failureOf } from '../../core/failure.js'
import type { Model } from '../../core/model.js'
import type { Watch } from '../../core/progress.js'
import { namedAs } from '../../data/layouts/split-folders.js'
import { modelToBytes } from '../../models/model-file.js'
import { encodeSafetensors } from '../../models/safetensors.js'
import { datasetHash } from '../../node/data/dataset.js'
import { sharedEngine, trainingSession, type BackendName } from '../../node/engine.js'
import { checkWritable, readAs, sha256, writeAtomically } from '../../node/files.js'
import { framedLike } from '../../models/provenance.js'
import { embedDataset } from '../../node/pictures/embed.js'
import { openPool, type Pool } from '../../node/pool.js'
import { seenBy } from '../seen.js'
import { checkpointFromBytes, checkpointToBytes, type Checkpoint } from './checkpoint.js'
import type { Gradients } from './gradients.js'
import type { EpochRecord, StageWatch } from './loop.js'
import { checkRecipe, presetFor, settingsFor, type Recipe } from './recipe.js'
import type { Workbench } from './run.js'
import { measureShard, type Shard } from './shard.js'
import { train, type Trained, type TrainingWatch } from './train.js'

export interface TrainModelOptions extends StageWatch {
  /** The data's own, unless given. */
  readonly split?: Split
  /** Centres frozen features on the training classes, and normalises them. The model then does so wherever it is used. */
  readonly normalise?: boolean
  readonly backend?: BackendName
  readonly threads?: number
  readonly onEmbedding?: Watch['onProgress']
}

export interface TrainOptions extends TrainModelOptions {
  /** The model file. `<out>.checkpoint` lies beside it until the run has ended. */
  readonly out: string
  /** The JSON Lines log; `<out>.log.jsonl` unless given. */
  readonly log?: string
  /** Stores filters and matrices as float16. */
  readonly half?: boolean
}

/** `train`, with the embedding and the shards of pre-training shared out over worker threads. */
export const trainOnThreads = async (
  given: Dataset & Annotations,
  recipe: Recipe,
  options: TrainModelOptions & TrainingWatch,
  resumed?: Checkpoint,
): Promise<Trained> => {
  const { split = given.split, threads = availableParallelism(), signal, onEmbedding: onProgress } = options
  const dataset = namedAs(given, split)
  const { engine, backend } = await sharedEngine(options.backend)
  let pool: Pool<Shard, Gradients> | undefined
  const workbench: Workbench = {
    backend,
    session: await trainingSession(options.backend),
    pause: setImmediate,
    embed: (items, model, maps) =>
      embedDataset(dataset, items, model, { engine, threads, maps, keepPixels: true, signal, onProgress }),
    measureShards: async (shards) => {
      const workers = Math.min(threads, shards.length)
      if (workers === 1 || backend.name !== 'wasm') return shards.map((shard) => measureShard(backend, shard))
      const { run } = (pool ??= await openPool('lab/training/shard', { threads: workers }))
      return Promise.all(shards.map(run))
    },
  }
  const settings = { ...recipe.settings, ...(options.normalise && { normalisedFeatures: true }) }
  const init = recipe.init && { ...framedLike(recipe.init, dataset), seen: seenBy(recipe.init) }
  return train(dataset, split, { ...recipe, init, settings }, workbench, options, resumed).finally(() => pool?.close())
}

export const trainModel = async (dataset: Dataset, recipe: Recipe, options: TrainModelOptions = {}): Promise<Model> => {
  checkRecipe(dataset, recipe, options)
  return (await trainOnThreads(dataset, recipe, options)).model
}

const lineOf = ({ stage, epoch, terms, accuracy, auroc, collapsed }: EpochRecord): string =>
  `${JSON.stringify({ stage, epoch, ...terms, accuracy, auroc, collapsed })}\n`

export const logOf = (history: readonly EpochRecord[]): string => history.map(lineOf).join('')

const runName = async (dataset: Dataset, recipe: Recipe, options: TrainOptions): Promise<string> => {
  const { split, normalise = false } = options
  const { method, init, preprocessing } = recipe
  const start = init && [sha256(encodeSafetensors({ tensors: init.weights, metadata: {} })), init.preprocessing]
  const settings = Object.entries(settingsFor(recipe)).sort()
  const data = [await datasetHash(dataset), split, normalise, preprocessing]
  return sha256(JSON.stringify([data, start, method?.name, presetFor(recipe), settings]))
}

const resume = async (path: string, run: string, { onWarning }: TrainOptions): Promise<Checkpoint> => {
  if (!existsSync(path)) return {}
  // Starting afresh would overwrite what may be hours of another run's work.
  const found = await readAs(path, (bytes) => checkpointFromBytes(bytes, run)).catch((error: unknown) => {
    const { _tag, message } = failureOf(error)
    return fail(_tag, `${message}. Delete it to start afresh, or choose another output`, { path })
  })
  const epochs = Object.values(found).flatMap(({ history }) => history).length
  onWarning?.({ _tag: 'Resumed', message: `going on from ${path}, after ${epochs} epochs` })
  return found
}

export const trainToFile = async (dataset: Dataset, recipe: Recipe, options: TrainOptions): Promise<Model> => {
  const { out, log = `${out}.log.jsonl` } = options
  const [checkpointPath, bestPath] = [`${out}.checkpoint`, `${out}.best`]
  checkRecipe(dataset, recipe, options)
  for (const path of [out, log]) await checkWritable(path)
  const run = await runName(dataset, recipe, options)
  let latest = await resume(checkpointPath, run, options)
  const onCheckpoint: TrainingWatch['onCheckpoint'] = async (checkpoint, history) => {
    latest = checkpoint
    await writeAtomically(checkpointPath, checkpointToBytes(checkpoint, run))
    await writeAtomically(log, logOf(history))
  }
  /** A run that diverges is finished as if it had been meant to end at its checkpoint. */
  const salvage = async (error: unknown): Promise<never> => {
    const { _tag, message } = failureOf(error)
    if (_tag !== 'Diverged' || Object.keys(latest).length === 0) throw error
    const [pretrainEpochs, epochs] = [latest.pretraining, latest.episodes].map((stage) => stage?.history.length ?? 0)
    const shortened = { ...recipe, settings: { ...recipe.settings, pretrainEpochs, epochs } }
    const { model } = await trainOnThreads(dataset, shortened, { ...options, onEpoch: undefined }, latest)
    await writeAtomically(bestPath, modelToBytes(model, options))
    return fail(_tag, `${message}. The best epoch so far is kept in ${checkpointPath}, and as a model in ${bestPath}`)
  }
  const { model, history } = await trainOnThreads(dataset, recipe, { ...options, onCheckpoint }, latest).catch(salvage)
  await writeAtomically(log, logOf(history))
  await writeAtomically(out, modelToBytes(model, options))
  await rm(checkpointPath, { force: true })
  return model
}
