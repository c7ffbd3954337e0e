import { once } from 'node:events'
import { createRequire } from 'node:module'
import { Worker } from 'node:worker_threads'
import { fail, unwrap, type Outcome } from '../../core/failure.js'
import type { FeatureOptions, FeatureRows } from '../../data/tables/feature-rows.js'

/** Many times longer than a sound file takes. */
const secondsFor = ({ length }: Uint8Array): number => Math.ceil(10 + length / 200_000)

/** `decodeParquet` on a thread that can be stopped: a damaged count can make the library loop, or use up the heap. */
export const readParquet = async (
  bytes: Uint8Array,
  options: FeatureOptions,
  seconds: number = secondsFor(bytes),
): Promise<FeatureRows> => {
  const { labelled, labelColumn, ignoreColumns, columns } = options
  const workerData = [bytes, { labelled, labelColumn, ignoreColumns, columns }]
  const worker = new Worker(createRequire(import.meta.url).resolve('#workers/node/data/parquet'), {
    workerData,
    execArgv: [],
  })
  try {
    const [rows] = (await once(worker, 'message', { signal: AbortSignal.timeout(1000 * seconds) })) as [
      Outcome<FeatureRows>,
    ]
    return unwrap(rows)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code === 'ABORT_ERR')
      return fail('BadTable', `the Parquet file is not read within ${seconds} s, so it seems damaged`)
    if (code === 'ERR_WORKER_OUT_OF_MEMORY')
      return fail('TooLarge', 'the Parquet file is damaged, or too large for memory')
    throw error
  } finally {
    await worker.terminate()
  }
}
