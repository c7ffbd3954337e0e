import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import type { Measurement } from '../benchmarks/index.js'
import type { OperationName, Sizes } from '../benchmarks/operations.js'
import { refuse, type Outcome } from '../core/failure.js'
import type { BackendName } from './engine.js'

export interface BenchRequest {
  readonly operation: OperationName
  readonly backend: BackendName
  readonly sizes: Sizes
  readonly seconds: number
}

export interface BenchResult extends Measurement {
  readonly adapter?: string
  /** Bytes: the process's peak resident memory before the inputs were made and at the end, and a GPU's own peak. */
  readonly memory: { readonly idle: number; readonly peak: number; readonly device?: number }
}

/** Measures one operation on one backend in a fresh process. */
export const benchInProcess = (request: BenchRequest): Promise<Outcome<BenchResult>> =>
  promisify(execFile)(process.execPath, [
    fileURLToPath(new URL('bench-process.js', import.meta.url)),
    JSON.stringify(request),
  ]).then(
    ({ stdout }) => JSON.parse(stdout) as Outcome<BenchResult>,
    ({ signal, code }: { signal?: string; code?: number }) =>
      refuse(
        'BenchFailed',
        `${request.operation} on ${request.backend} ended with ${signal ?? `code ${code}`}: try smaller sizes`,
      ),
  )
