// Where batches of pictures are embedded: on this thread, on workers, or on a device that workers feed.
import { freemem, totalmem } from 'node:os'
import { setImmediate } from 'node:timers/promises'
import { layerPacker } from '../../compute/wasm/transformer.js'
import type { Engine } from '../../core/backend.js'
import { filterNamed } from '../../core/collections.js'
import { isBackboneWeight } from '../../vision/backbones/backbone.js'
import { isTransformer, workOf, type Encoder } from '../../vision/backbones/embed.js'
import { mapLayers } from '../../vision/backbones/vision-transformer.js'
import { openPool } from '../pool.js'

import { embedBatch, readBatch, type Batch, type Embedded, type Seen } from './embed-batch.js'
import type { Task, WorkerSetup } from './embed-worker.js'

/** With two batches in flight for each thread, one is decoded while the other is computed. */
interface Runner {
  readonly inFlight: number
  readonly run: (task: Task) => Promise<Batch<Embedded>>
  readonly close?: () => Promise<void>
}

/** Pixels × weights that repay starting one worker: about 400 pictures of 32 × 32 through Conv-4. */
const WORK_FOR_A_WORKER = 5e10

/** A worker's activations, and the pictures that it is decoding. */
const BYTES_FOR_A_WORKER = 2 ** 28

/** macOS counts no memory as free that it has lent to its file cache. A container may be allowed less than is free. */
const freeBytes = (): number =>
  Math.min(
    process.platform === 'darwin' ? totalmem() / 2 : freemem(),
    (process.constrainedMemory() || Infinity) - process.memoryUsage.rss(),
  )

/** As many of the threads as there is memory for, after the workers' one copy of the weights. */
export const threadsThatFit = (threads: number, { model }: Pick<Encoder, 'model'>, free = freeBytes()): number => {
  const weights = Object.values(model.weights).reduce((bytes, { data }) => bytes + data.byteLength, 0)
  return Math.max(Math.min(threads, Math.floor((free - weights) / BYTES_FOR_A_WORKER)), 1)
}

const onThisThread = (engine: Engine, encoder: Encoder, maps: boolean): Runner => {
  let previous: Promise<unknown> = Promise.resolve()
  return {
    inFlight: 2,
    run: async (task) => {
      const seen = 'seen' in task ? task.seen : await readBatch(task.sources, encoder)
      // An engine gets one pass at a time, and between passes timers and signals get their turn.
      const pass = previous.then(() => setImmediate()).then(() => embedBatch(engine, encoder, seen, maps))
      previous = pass.catch(() => undefined)
      return pass
    },
  }
}

/** Just what worker threads need of an encoder. A transformer's weights are rounded here, once for all of them. */
const forWorkers = (encoder: Encoder, backend: string): Encoder => {
  const { model, backbone } = encoder
  const weights = isTransformer(backbone) ? {} : filterNamed(model.weights, isBackboneWeight)
  const isRounded = isTransformer(backbone) && backbone.precision === 'int16' && backend === 'wasm'
  return {
    ...encoder,
    model: { ...model, weights },
    backbone: isRounded ? mapLayers(backbone, layerPacker()) : backbone,
  }
}

const onWorkers = async (threads: number, workerData: WorkerSetup): Promise<Runner> => {
  const pool = await openPool<Task, Batch<Embedded>>('node/pictures/embed', { threads, workerData, tasksEach: 2 })
  // Results are taken in order, so more batches than can run are let in, lest a slow one leave the others idle.
  return { ...pool, inFlight: 4 * threads }
}

/** The engine queues the passes, so the next is ready when one ends. */
const onDevice = async (engine: Engine, encoder: Encoder, maps: boolean, threads: number): Promise<Runner> => {
  const { preprocessing, model } = encoder
  const workerData: WorkerSetup = { encoder: { preprocessing, model: { ...model, weights: {} } } }
  const pool = await openPool<Task, Batch<Seen>>('node/pictures/embed', { threads, workerData })
  return {
    ...pool,
    inFlight: threads + 2,
    run: async (task) => embedBatch(engine, encoder, 'seen' in task ? task.seen : await pool.run(task), maps),
  }
}

interface Job {
  readonly pictures: number
  readonly batches: number
  readonly threads: number
  readonly maps: boolean
}

export const runnerFor = async (
  engine: Engine,
  encoder: Encoder,
  { pictures, batches, threads, maps }: Job,
): Promise<Runner> => {
  if (engine.isDevice && batches > 1) return onDevice(engine, encoder, maps, Math.min(threads, batches))
  const workers = Math.min(threads, batches, Math.floor((pictures * workOf(encoder)) / WORK_FOR_A_WORKER))
  return workers > 1 && (engine.name === 'wasm' || engine.name === 'reference')
    ? onWorkers(workers, { backend: engine.name, maps, encoder: forWorkers(encoder, engine.name) })
    : onThisThread(engine, encoder, maps)
}
