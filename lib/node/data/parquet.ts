import { once } from 'node:events'
import { createRequire } from 'node:module'
import { Worker } from 'node:worker_threads'
import { fail, unwrap, type Outcome } from '../../core/failure.js'
import type { FeatureOptions, FeatureRows } from '../../data/tables/feature-table.js'
import type { Column } from '../../data/tables/table.js'

/** On a thread that can be stopped, since a damaged count can make the library loop, or use up the heap. */
const onThread = async <A>(
  bytes: Uint8Array,
  options?: FeatureOptions,
  seconds = Math.ceil(10 + bytes.length / 200_000),
): Promise<A> => {
  const script = createRequire(import.meta.url).resolve('#workers/node/data/parquet')
  const worker = new Worker(script, { workerData: [bytes, options], execArgv: [] })
  try {
    const [outcome] = (await once(worker, 'message', { signal: AbortSignal.timeout(1000 * seconds) })) as Outcome<A>[]
    return unwrap(outcome)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code === 'ABORT_ERR') fail('BadData', `the Parquet file is not read within ${seconds} s, so it seems damaged`)
    if (code === 'ERR_WORKER_OUT_OF_MEMORY') fail('TooLarge', 'the Parquet file is damaged, or too large for memory')
    throw error
  } finally {
    await worker.terminate()
  }
}

export const readParquet = (
  bytes: Uint8Array,
  { labelled, labelColumn, ignoreColumns, columns }: FeatureOptions,
  seconds?: number,
): Promise<FeatureRows> => onThread(bytes, { labelled, labelColumn, ignoreColumns, columns }, seconds)

export const parquetColumns = (bytes: Uint8Array): Promise<Column[]> => onThread(bytes)
