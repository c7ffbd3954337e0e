import { workerData } from 'piscina'
import type { Encoder } from '../../vision/backbones/embed.js'
import type { Backend } from '../../core/backend.js'
import { attemptAsync, type Outcome } from '../../core/failure.js'
import { embedBatch, type Embedding } from './embed-batch.js'
import { readPixels } from './image-set.js'
import type { Source } from './sources.js'

/** What each worker is given once. */
export interface WorkerSetup {
  readonly backend: 'wasm' | 'reference'
  readonly encoder: Encoder
  readonly maps: boolean
}

/** A batch: pictures for the worker to decode, or their prepared bytes. */
export type PictureBatch = readonly Source[] | Uint8Array

const { backend: name, encoder, maps } = workerData as WorkerSetup

const backend: Backend =
  name === 'wasm'
    ? (await import('../../compute/wasm/index.js')).wasm
    : (await import('../../compute/reference/index.js')).reference

/** A refusal goes back as a value, because an exception would lose its class on the way. */
export default (batch: PictureBatch): Promise<Outcome<Embedding>> =>
  attemptAsync(async () => {
    const prepared = batch instanceof Uint8Array ? { pixels: batch } : await readPixels(batch, encoder)
    return embedBatch(backend, encoder, prepared, maps)
  })
