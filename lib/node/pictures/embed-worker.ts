import { workerData } from 'piscina'
import { attemptAsync, type Outcome } from '../../core/failure.js'
import type { Encoder } from '../../vision/backbones/embed.js'
import { embedBatch, readBatch, type Batch, type Embedded, type Seen } from './embed-batch.js'
import type { Source } from './sources.js'

/** What each worker is given once. With no backend it only decodes and resizes, for a device. */
export interface WorkerSetup {
  readonly backend?: 'wasm' | 'reference'
  readonly encoder: Pick<Encoder, 'model' | 'preprocessing'>
  readonly maps?: boolean
}

/** Pictures that are still to be read, or that have been. */
export type Task = { readonly sources: readonly Source[] } | { readonly seen: Batch<Seen> }

const { backend: name, encoder, maps = false } = workerData as WorkerSetup & { readonly encoder: Encoder }

const backend =
  name === 'wasm'
    ? (await import('../../compute/wasm/index.js')).wasm
    : name && (await import('../../compute/reference/index.js')).reference

/** A refusal goes back as a value, because an exception would lose its class on the way. */
export default (task: Task): Promise<Outcome<Batch<Embedded | Seen>>> =>
  attemptAsync(async () => {
    const seen = 'seen' in task ? task.seen : await readBatch(task.sources, encoder)
    return backend ? embedBatch(backend, encoder, seen, maps) : seen
  })
