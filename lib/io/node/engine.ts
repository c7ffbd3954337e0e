import * as E from 'fp-ts/lib/Either.js'
import { wasm } from '../../backends/wasm/index.js'
import type { Backend, Engine } from '../../core/backend.js'
import { refuse, type Result } from '../../core/failure.js'

export const BACKEND_NAMES = ['reference', 'wasm', 'gpu', 'auto'] as const
export type BackendName = (typeof BACKEND_NAMES)[number]

/** What computes: `engine` runs backbones and `backend` runs heads. Their names say what really runs. */
export interface Engines {
  readonly engine: Engine
  readonly backend: Backend
}

/** Loads only the backend that is asked for. */
export const openEngine = async (name: BackendName): Promise<Result<Engines>> => {
  if (name === 'gpu') return refuse('NoGpu', 'this build has no GPU backend')
  const backend = name === 'reference' ? (await import('../../backends/reference/index.js')).reference : wasm
  return E.right({ engine: backend, backend })
}
