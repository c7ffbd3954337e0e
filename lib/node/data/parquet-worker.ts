import { parentPort, workerData } from 'node:worker_threads'
import { attemptAsync } from '../../core/failure.js'
import { decodeParquet } from '../../data/tables/feature-parquet.js'

parentPort?.postMessage(await attemptAsync(() => decodeParquet(...(workerData as Parameters<typeof decodeParquet>))))
