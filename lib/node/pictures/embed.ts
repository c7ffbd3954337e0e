import { availableParallelism } from 'node:os'
import { setImmediate } from 'node:timers/promises'
import { pMapIterable } from 'p-map'
import { encoderOf, workOf, type Encoder } from '../../vision/backbones/embed.js'
import { placementOf } from '../../vision/backbones/placement.js'
import type { Engine } from '../../core/backend.js'
import { chunksOf } from '../../core/collections.js'
import type { Dataset, ImageSet } from '../../core/dataset.js'
import { attemptAsync, fail, unwrap, type Outcome } from '../../core/failure.js'
import type { Model } from '../../core/model.js'
import type { Watch } from '../../core/progress.js'
import { checkIndices, sizeOf } from '../../core/shape.js'
import { takeRows, tensor, type Tensor } from '../../core/tensor.js'
import { inOrderOf } from '../../data/columns.js'
import { checkLimit, LIMITS } from '../../core/limits.js'
import { checkProvenance } from '../../models/provenance.js'
import type { Flaw } from '../../vision/pictures/flaws.js'
import { refuseBadPictures } from './bad-pictures.js'
import { embedBatch, type Embedding } from './embed-batch.js'
import type { PictureBatch, WorkerSetup } from './embed-worker.js'
import { readPixels, sourcesOf, type Prepared } from './image-set.js'
import type { Source } from './sources.js'
import { forWorkers } from '../shared-encoder.js'
import { openPool } from '../pool.js'

export type { Embedding }

export interface EmbedOptions extends Watch {
  readonly engine: Engine
  /** The most worker threads to use; one for each core unless given. The result does not depend on it. */
  readonly threads?: number
  readonly maps?: boolean
  /** Pictures in one pass of the backbone; the encoder's own choice unless given. */
  readonly batchSize?: number
  /** Reads through the set's cache, for pictures that will be embedded again. One pass needs no cache. */
  readonly cached?: boolean
}

/** Pixels × weights that repay starting one worker: about 400 pictures of 32 × 32 through Conv-4. */
const WORK_FOR_A_WORKER = 5e10

/** Where batches are embedded. With two in flight for each thread, one is decoded while the other is computed. */
interface Runner {
  readonly inFlight: number
  readonly run: (batch: PictureBatch) => Promise<Embedding>
  readonly close?: () => Promise<void>
}

const onThisThread = (engine: Engine, encoder: Encoder, maps: boolean): Runner => {
  let previous: Promise<unknown> = Promise.resolve()
  return {
    inFlight: 2,
    run: async (batch) => {
      const prepared = batch instanceof Uint8Array ? { pixels: batch } : await readPixels(batch, encoder)
      // An engine gets one pass at a time, and between passes timers and signals get their turn.
      const pass = previous.then(() => setImmediate()).then(() => embedBatch(engine, encoder, prepared, maps))
      previous = pass.catch(() => undefined)
      return pass
    },
  }
}

const onWorkers = async (threads: number, workerData: WorkerSetup): Promise<Runner> => {
  const pool = await openPool<PictureBatch, Embedding>('node/pictures/embed', { threads, workerData, tasksEach: 2 })
  // Results are taken in order, so more batches than can run are let in, lest a slow one leave the others idle.
  return { ...pool, inFlight: 4 * threads }
}

/** Workers decode and resize. The engine queues the passes, so the next is ready when one ends. */
const onDevice = async (engine: Engine, encoder: Encoder, maps: boolean, threads: number): Promise<Runner> => {
  const workerData = { preprocessing: encoder.preprocessing, model: { ...encoder.model, weights: {} } }
  const pool = await openPool<readonly Source[], Prepared>('node/pictures/decode', { threads, workerData })
  return {
    ...pool,
    inFlight: threads + 2,
    run: async (batch) =>
      embedBatch(engine, encoder, batch instanceof Uint8Array ? { pixels: batch } : await pool.run(batch), maps),
  }
}

const runnerFor = async (
  encoder: Encoder,
  pictures: number,
  batches: number,
  options: EmbedOptions,
): Promise<Runner> => {
  const { engine, threads = availableParallelism(), maps = false } = options
  if (engine.isDevice && batches > 1) return onDevice(engine, encoder, maps, Math.min(threads, batches))
  const work = pictures * workOf(encoder)
  const workers = Math.min(threads, batches, Math.floor(work / WORK_FOR_A_WORKER))
  return workers > 1 && (engine.name === 'wasm' || engine.name === 'reference')
    ? onWorkers(workers, { backend: engine.name, maps, encoder: forWorkers(encoder, engine.name) })
    : onThisThread(engine, encoder, maps)
}

/** Copies a batch's rows into the whole result, which the first batch allocates. */
const placed = (
  whole: Tensor | undefined,
  rows: number,
  from: number,
  { shape: [, ...rest], data }: Tensor,
): Tensor => {
  const size = rows * sizeOf(rest)
  checkLimit('the number of elements of the embedding', size, 4 * LIMITS.elements)
  const all = (whole?.data ?? new (data instanceof Float64Array ? Float64Array : Float32Array)(size)) as Float32Array
  all.set(data, from * sizeOf(rest))
  return tensor([rows, ...rest], all)
}

const embedPictures = async (
  set: ImageSet,
  items: readonly number[],
  encoder: Encoder,
  options: EmbedOptions,
): Promise<Embedding> => {
  const placement = await placementOf(options.engine, encoder, items.length, options.threads ?? availableParallelism())
  const { batchSize = placement.batchSize, cached = false, onProgress, signal } = options
  const sources = cached ? undefined : sourcesOf(set)
  const batches = chunksOf(items, batchSize)
  const { inFlight, run, close } = await runnerFor(encoder, items.length, batches.length, { ...options, ...placement })
  const embedItems = async (batch: readonly number[]): Promise<Outcome<Embedding>> =>
    attemptAsync(async () =>
      run(sources ? batch.map((item) => sources[item]) : await set.pixels(batch, encoder.preprocessing)),
    )
  let [features, maps]: (Tensor | undefined)[] = []
  const flaws: (Flaw | undefined)[] = []
  let done = 0
  try {
    for await (const result of pMapIterable(batches, embedItems, { concurrency: inFlight, backpressure: inFlight })) {
      signal?.throwIfAborted()
      const part = unwrap(result)
      const stray = part.features.data.findIndex((value: number) => !Number.isFinite(value))
      if (stray >= 0) {
        const name = set.names[items[done + Math.floor(stray / encoder.width)]]
        fail('NotFinite', `${name}: the model gives this picture a feature of ${part.features.data[stray]}`)
      }
      features = placed(features, items.length, done, part.features)
      maps = part.maps && placed(maps, items.length, done, part.maps)
      flaws.push(...(part.flaws ?? []))
      done += part.features.shape[0]
      onProgress?.(done, items.length)
    }
  } finally {
    await close?.()
  }
  return {
    features: features ?? tensor([0, encoder.width], new Float32Array()),
    ...(maps && { maps }),
    ...(sources && { flaws }),
  }
}

/**
 * The features of some items, in order: a feature set's own rows, or any `ImageSet`'s pictures through the model's
 * backbone. Large jobs on a CPU engine go to worker threads. An abort rejects with the signal's reason.
 */
export const embedDataset = async (
  dataset: Dataset,
  items: readonly number[],
  model: Model,
  options: EmbedOptions,
): Promise<Embedding> => {
  options.signal?.throwIfAborted()
  checkIndices(items, dataset.labels.length)
  checkProvenance(model, dataset)
  if (dataset.kind === 'features') return { features: takeRows(inOrderOf(model, dataset), items) }
  if (Object.keys(model.weights).length === 0) {
    fail('NoBackbone', 'pictures need a model to turn them into features')
  }
  return embedPictures(dataset, items, encoderOf(model), options).catch((error: unknown) =>
    refuseBadPictures(sourcesOf(dataset) ?? [], error),
  )
}
