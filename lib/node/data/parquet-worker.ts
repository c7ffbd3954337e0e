import { parentPort, workerData } from 'node:worker_threads'
import { decodeParquet } from '../../data/tables/feature-parquet.js'

parentPort?.postMessage(await decodeParquet(...(workerData as Parameters<typeof decodeParquet>)))
