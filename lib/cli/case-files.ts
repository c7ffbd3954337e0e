import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { Option } from 'commander'
import * as E from 'fp-ts/lib/Either.js'
import { flow } from 'fp-ts/lib/function.js'
import type { Backend } from '../core/backend.js'
import { attempt, unwrap, type Outcome } from '../core/failure.js'
import { failingAs } from '../core/messages.js'
import { LIMITS } from '../core/limits.js'
import { BACKEND_NAMES, openEngine, type BackendName } from '../node/engine.js'
import { readAs } from '../node/files.js'
import { warn } from './terminal.js'

export const caseBackendOption = (): Option =>
  new Option('--backend <name>', 'reference is float64; the others are float32')
    .choices(BACKEND_NAMES)
    .default('reference')

export const caseBackend = async (name: BackendName): Promise<Backend> => {
  const { backend } = unwrap(await openEngine(name))
  if (name === 'gpu') warn(`a GPU runs only backbones and large products, so these equations run on ${backend.name}`)
  return backend
}

const parseJson = (bytes: Uint8Array): Outcome<unknown> =>
  attempt(() => failingAs('MalformedCase', 'it is not JSON', (): unknown => JSON.parse(legacyHookDecode(bytes))))

/** What `use` makes of a case file. A refusal names the file. */
export const withCaseFile = async <A>(path: string, use: (input: unknown) => Outcome<A>): Promise<A> =>
  unwrap(await readAs(path, flow(parseJson, E.chain(use)), LIMITS.textBytes))
