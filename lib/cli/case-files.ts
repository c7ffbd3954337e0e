import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { Option } from 'commander'

import type { Backend } from '../core/backend.js'
import type { Named } from '../core/collections.js'
import { failingAs } from '../core/messages.js'
import { LIMITS } from '../core/limits.js'
import { BACKEND_NAMES, openEngine, type BackendName } from '../node/engine.js'
import { readAs } from '../node/files.js'
import { warn } from './terminal.js'

export const caseBackendOption = (): Option =>
  new Option('--backend <name>', 'reference is float64; the others are float32')
    .choices(BACKEND_NAMES)
    .default('reference')

export const backwardOption = (): Option =>
  new Option('--backward', "add each loss term's gradient and those of the intermediates, which place a wrong gradient")

export const caseBackend = async (name: BackendName): Promise<Backend> => {
  const { backend } = await openEngine(name)
  if (name === 'gpu') warn(`a GPU runs only backbones and large products, so these equations run on ${backend.name}`)
  return backend
}

/** Python's `json` writes NaN and Infinity as bare words. Strings are matched too, so that theirs are passed over. */
const parseAsPythonWrites = (text: string): unknown => {
  if (!/NaN|Infinity/.test(text)) return JSON.parse(text)
  const words: Named<string> = { NaN: '{"NaN":true}', Infinity: '1e999' }
  return JSON.parse(
    text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|NaN|Infinity/g, (token) => words[token] ?? token),
    (_, value: unknown) => ((value as Named<unknown> | null)?.NaN === true ? NaN : value),
  )
}

const parseJson = (bytes: Uint8Array): unknown =>
  failingAs('BadData', 'it is not JSON', () => parseAsPythonWrites(legacyHookDecode(bytes)))

/** What `use` makes of a case file. A refusal names the file. */
export const withCaseFile = async <A>(path: string, use: (input: unknown) => A): Promise<A> =>
  readAs(path, (bytes) => use(parseJson(bytes)), LIMITS.textBytes)
