import { statSync } from 'node:fs'
import { basename } from 'node:path'
import { InvalidArgumentError } from 'commander'
import { fail, unwrap } from '../core/failure.js'
import type { Model, Settings } from '../core/model.js'
import type { Described, Source } from '../evaluation/record.js'
import type { Entry } from '../workflows/contenders.js'
import { readBytes, sha256 } from '../node/files.js'
import { modelPath } from '../node/model.js'
import { methodNamed, methods } from '../workflows/methods.js'
import { checkMethodSettings, FITTING_SETTINGS, TEST_SETTINGS } from '../met/settings.js'
import { hasTransform, presetOf } from '../met/transform-weights.js'
import { anyNumber, listOf } from './arguments.js'
import { modelFrom, type ModelOptions } from './options.js'
import { assignment } from './settings.js'
import { warn } from './terminal.js'

/** One item of `--method`: `[label=]method[@model]`. */
export interface MethodRequest {
  readonly method: string
  readonly label?: string
  readonly model?: string
}

export const methodRequests = (text: string, before: readonly MethodRequest[] = []): MethodRequest[] => [
  ...before,
  ...listOf((item): MethodRequest => {
    const [, label, method, model] = /^(?:([^=@]+)=)?([^=@]+)(?:@(.+))?$/.exec(item) ?? []
    if (method === undefined) throw new InvalidArgumentError('Expected a method, method@model or label=method@model.')
    return { label, method, model }
  })(text),
]

export interface Sweep {
  readonly name: string
  readonly values: readonly number[]
}

export const sweepRequest = (text: string): Sweep => {
  const [name, values] = assignment(text)
  return { name, values: [...new Set(listOf(anyNumber)(values))] }
}

export interface EntryOptions extends ModelOptions {
  readonly method?: readonly MethodRequest[]
  readonly set: Settings
  readonly sweep?: Sweep
}

/** A mistyped setting would otherwise change nothing, and say nothing. */
const checkSettings = (models: readonly Model[], { method = [{ method: 'met' }], set, sweep }: EntryOptions): void => {
  const isIdle =
    method.some((request) => request.method === 'met') &&
    models.every(({ settings }) => (set.setWeight ?? settings.setWeight) === 0)
  const given = [...Object.entries(set), ...(sweep?.values.map((value) => [sweep.name, value] as const) ?? [])]
  for (const [name, value] of given) unwrap(checkMethodSettings({ [name]: value }))
  for (const name of new Set(given.map(([name]) => name))) {
    const known = [TEST_SETTINGS, ...models.map(({ settings }) => settings)]
    if (Object.hasOwn(FITTING_SETTINGS, name)) warn(`${name} is read only by \`met train\`, and changes nothing here`)
    else if (!known.some((settings) => Object.hasOwn(settings, name)))
      warn(`${name} is not a setting of the model, nor one of ${Object.keys(TEST_SETTINGS).join(', ')}`)
    else if (name === 'epsilon' && isIdle)
      warn("epsilon changes nothing in met's score while setWeight is 0: set that too, or use --method met-algorithm")
  }
}

/** The model's own method, then the paper's main comparison as far as the model can serve it. */
const defaultRequests = ({ method, weights }: Model): MethodRequest[] => {
  const own = methods.filter(({ name }) => name === method).map(({ name }) => name)
  const names = [...own, ...(hasTransform(weights) ? ['met', 'snatcher'] : []), 'protonet']
  return [...new Set(names)].map((name) => ({ method: name }))
}

export const sourceOf = async (path: string, file = path): Promise<Source> => ({
  path,
  sha256: sha256(unwrap(await readBytes(file))),
})

/** A pretrained backbone that is named, and not a file, is known by the hash of its weights. */
const modelSource = async (name: string, { origin }: Model): Promise<Source> =>
  origin && !statSync(modelPath(name), { throwIfNoEntry: false })?.isFile()
    ? { path: name, sha256: origin.sha256 }
    : sourceOf(name, modelPath(name))

/** What `--method`, `--model`, `--set` and `--sweep` ask to have measured. */
export const entriesFrom = async (options: EntryOptions): Promise<(Entry & { readonly described: Described })[]> => {
  const own = options.method?.flatMap(({ model }) => model ?? []) ?? []
  const shared = options.method?.every(({ model }) => model) && options.model === undefined ? [] : [options.model]
  const loaded = new Map<string | undefined, { model: Model; source?: Source }>()
  for (const path of new Set([...shared, ...own])) {
    const model = await modelFrom({ ...options, model: path })
    loaded.set(path, { model, source: path === undefined ? undefined : await modelSource(path, model) })
  }
  const loadedAs = (path = options.model): { model: Model; source?: Source } => loaded.get(path) as { model: Model }
  checkSettings(
    [...loaded.values()].map(({ model }) => model),
    options,
  )

  const requests = (options.method ?? defaultRequests(loadedAs().model)).map((request) => ({
    ...request,
    label: request.label ?? (request.model ? `${request.method}@${basename(request.model)}` : request.method),
  }))
  const twice = requests.find(({ label }, at) => requests.findIndex((other) => other.label === label) < at)
  if (twice) fail('RepeatedMethod', `${twice.label} is asked for twice: tell them apart as label=method@model`)

  const { sweep } = options
  const points = sweep ? sweep.values.map((value) => ({ name: sweep.name, value })) : [undefined]
  return requests.flatMap(({ label, ...request }) =>
    points.map((point) => {
      const method = unwrap(methodNamed(request.method))
      const { model: stored, source } = loadedAs(request.model)
      const settings = { ...stored.settings, ...options.set, ...(point && { [point.name]: point.value }) }
      const model = { ...stored, settings }
      const { name, transductive } = method
      const about = { transductive, adaptation: method.adaptation?.(model), model: source, preset: presetOf(model) }
      return { method, model, described: { method: name, label, sweep: point, ...about, settings } }
    }),
  )
}
