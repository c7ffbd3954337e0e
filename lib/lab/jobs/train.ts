import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { availableParallelism } from 'node:os'
import { setImmediate } from 'node:timers/promises'
import * as E from 'fp-ts/lib/Either.js'
import { filterNamed } from '../../core/collections.js'
import type { Dataset, Split } from '../../core/dataset.js'
import { attemptAsync, fail, unwrap } from '../../core/failure.js'
import { PRESET_NAMES, type Model } from '../../core/model.js'
import type { Watch } from '../../core/progress.js'
import { checkSetting, choice, BACKBONE_SETTINGS } from '../../core/settings.js'
import { checkpointFromBytes, checkpointToBytes } from '../training/checkpoint.js'
import { modelToBytes, modelToFile } from '../../models/model-file.js'
import { CHECKSUM, encodeSafetensors } from '../../models/safetensors.js'
import { namedAs } from '../../data/layouts/split-folders.js'
import { datasetHash } from '../../node/data/dataset.js'
import { embedDataset } from '../../node/pictures/embed.js'
import { sharedEngine, type BackendName } from '../../node/engine.js'
import { checkWritable, readAs, sha256, writeAtomically } from '../../node/files.js'
import { openPool, type Pool } from '../../node/pool.js'
import type { Gradients } from '../training/gradients.js'
import type { EpochRecord } from '../training/loop.js'
import type { Workbench } from '../training/run.js'
import { TRAINER_SETTINGS } from '../training/settings.js'
import { measureShard, type Shard } from '../training/shard.js'
import type { StageName } from '../training/stage.js'
import { hasBackbone, presetFor, type Recipe } from '../training/start.js'
import { historyOf, settingsFor, train, type Checkpoint } from '../training/train.js'
import { builtInSettings, methods } from '../baselines/methods.js'

export interface TrainModelOptions extends Omit<Watch, 'onProgress'> {
  readonly onStep?: (stage: StageName, done: number, total: number) => void
  readonly split?: Split
  readonly backend?: BackendName
  readonly threads?: number
  readonly onEpoch?: (record: EpochRecord) => void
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

/** Refuses a setting that is wrong, and warns of one that will change nothing. The caller's own method may read any. */
export const checkRecipe = (dataset: Dataset, recipe: Recipe, { onWarning }: TrainModelOptions): void => {
  const { method, init, preset, settings } = recipe
  if (preset !== undefined) checkSetting({ preset: choice(undefined, PRESET_NAMES) }, 'preset', preset)
  const read = { ...TRAINER_SETTINGS, ...BACKBONE_SETTINGS, ...method?.settings?.(presetFor(recipe)) }
  const known = { ...builtInSettings(), ...read }
  const ready =
    dataset.kind === 'features'
      ? 'the data are features'
      : init && hasBackbone(init) && 'the initial model has a backbone'
  for (const [name, value] of Object.entries(settings)) {
    if (!Object.hasOwn(read, name) && method && !methods.includes(method)) continue
    checkSetting(known, name, value)
    if (!Object.hasOwn(read, name))
      onWarning?.({ _tag: 'Training', message: `${name} is stored in the model, but this training does not read it` })
    if (ready && ['backbone', 'widths'].includes(name))
      onWarning?.({ _tag: 'Training', message: `${name} is not used, since ${ready}` })
  }
}

/** `train`, with the embedding and the shards of pre-training shared out over worker threads. */
const trainOnThreads = async (
  given: Dataset,
  recipe: Recipe,
  options: TrainModelOptions,
  keep?: (checkpoint: Checkpoint) => Promise<void>,
  resumed?: Checkpoint,
): Promise<Model> => {
  const { split, threads = availableParallelism(), signal, onEpoch, onEmbedding: onProgress } = options
  const dataset = namedAs(given, split)
  const { engine, backend } = await sharedEngine(options.backend)
  let pool: Pool<Shard, Gradients> | undefined
  const workbench: Workbench = {
    backend,
    // Only when asked: a device rounds differently, and over many steps that gives another model.
    session: options.backend === 'gpu' ? engine.session : undefined,
    pause: setImmediate,
    embed: async (items, model, maps) =>
      embedDataset(dataset, items, model, { engine, threads, maps, cached: true, signal, onProgress }),
    measureShards: async (shards) => {
      const workers = Math.min(threads, shards.length)
      if (workers === 1 || backend.name !== 'wasm') return shards.map((shard) => measureShard(backend, shard))
      const { run } = (pool ??= await openPool('lab/jobs/train', { threads: workers }))
      return Promise.all(shards.map(run))
    },
  }
  const onCheckpoint = async (checkpoint: Checkpoint): Promise<void> => {
    await keep?.(checkpoint)
    for (const record of historyOf(checkpoint).slice(-1)) onEpoch?.(record)
  }
  return train(dataset, split, recipe, workbench, { ...options, onCheckpoint }, resumed).finally(() => pool?.close())
}

/** Trains a model in memory. */
export const trainModel = async (dataset: Dataset, recipe: Recipe, options: TrainModelOptions = {}): Promise<Model> => {
  checkRecipe(dataset, recipe, options)
  return trainOnThreads(dataset, recipe, options)
}

const logLine = ({ stage, epoch, terms, accuracy, auroc, collapsed }: EpochRecord): string =>
  `${JSON.stringify({ stage, epoch, ...terms, accuracy, auroc, collapsed })}\n`

/** A run keeps its name from one release to the next, so what later ones added to files and settings stays out of it. */
const runName = async (dataset: Dataset, recipe: Recipe, split?: Split): Promise<string> => {
  const { method, init, preprocessing } = recipe
  const file = init && modelToFile(init)
  const metadata = { ...filterNamed(file?.metadata ?? {}, (name) => name !== CHECKSUM), met_format: '1' }
  const inputs = [await datasetHash(dataset), split, file && sha256(encodeSafetensors({ ...file, metadata }))]
  const { thicken, ...settings } = settingsFor(recipe)
  return sha256(
    JSON.stringify([
      ...inputs,
      method?.name,
      presetFor(recipe),
      preprocessing,
      { ...settings, thicken: thicken || undefined },
    ]),
  )
}

const resume = async (path: string, run: string, { onWarning }: TrainOptions): Promise<Checkpoint> => {
  if (!existsSync(path)) return {}
  const found = await attemptAsync(() => readAs(path, (bytes) => checkpointFromBytes(bytes, run)))
  // Starting afresh would overwrite what may be hours of another run's work.
  if (E.isLeft(found))
    return fail(found.left._tag, `${found.left.message}. Delete it to start afresh, or choose another output`, { path })
  onWarning?.({ _tag: 'Training', message: `going on from ${path}, after ${historyOf(found.right).length} epochs` })
  return found.right
}

/**
 * Trains a model into a file, with a checkpoint after each epoch. The same call again goes on from the last one.
 * An abort rejects with the signal's reason.
 */
export const trainToFile = async (dataset: Dataset, recipe: Recipe, options: TrainOptions): Promise<Model> => {
  const { out, log = `${out}.log.jsonl`, split, half } = options
  const checkpointPath = `${out}.checkpoint`
  checkRecipe(dataset, recipe, options)
  for (const path of [out, log]) await checkWritable(path)
  const run = await runName(dataset, recipe, split)
  let latest = await resume(checkpointPath, run, options)
  const writeLog = async (): Promise<void> => writeAtomically(log, historyOf(latest).map(logLine).join(''))
  const keep = async (checkpoint: Checkpoint): Promise<void> => {
    latest = checkpoint
    await writeAtomically(checkpointPath, checkpointToBytes(checkpoint, run))
    await writeLog()
  }
  const trained = await attemptAsync(() => trainOnThreads(dataset, recipe, options, keep, latest))
  // A run that diverged would only diverge again, and its checkpoint would stand in the way of other settings.
  if (E.isLeft(trained) && trained.left._tag === 'Diverged') await rm(checkpointPath, { force: true })
  const model = unwrap(trained)
  await writeLog()
  await writeAtomically(out, modelToBytes(model, { half }))
  await rm(checkpointPath, { force: true })
  return model
}
