import { fork } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import type { Measurement } from './measure.js'
import type { Sizes } from './operations.js'
import { refuse, unwrap, type Outcome } from '../core/failure.js'
import type { BackendName } from '../node/engine.js'

export interface BenchRequest {
  readonly operation: string
  /** A backend, the plain loops, or the path of a module with `Implementations` and the error that it is allowed. */
  readonly on: BackendName | 'plain' | { readonly module: string; readonly tolerance: number }
  readonly sizes: Sizes
  readonly seconds: number
}

export const labelOf = ({ on }: BenchRequest): string => (typeof on === 'string' ? on : on.module)

export interface BenchResult extends Measurement {
  readonly adapter?: string
  /** Bytes: the process's peak resident memory before the inputs were made and at the end, and a GPU's own peak. */
  readonly memory: { readonly idle: number; readonly peak: number; readonly device?: number }
  /** A module's greatest error against the reference, as a share of an output's largest value. */
  readonly error?: number
}

/** Whatever a user's module prints goes to standard error, so that it cannot spoil the results. */
const ask = <A>(what: string, request: BenchRequest | string): Promise<A> =>
  new Promise<Outcome<A>>((resolve, reject) => {
    const program = fileURLToPath(new URL('bench-process.js', import.meta.url))
    const ended = (how: string): void => resolve(refuse('BenchFailed', `${what} ended with ${how}`))
    fork(program, [JSON.stringify(request)], { stdio: ['ignore', 2, 2, 'ipc'] })
      .on('message', resolve)
      .on('error', reject)
      .on('close', (code, signal) => ended(signal ? `${signal}: try smaller sizes` : `code ${code}`))
  }).then(unwrap)

/** Measures one operation in a fresh process. */
export const benchInProcess = async (request: BenchRequest): Promise<BenchResult> =>
  ask(`${request.operation} on ${labelOf(request)}`, request)

/** The operations that a module implements. */
export const operationsIn = async (module: string): Promise<readonly string[]> => ask(module, module)
