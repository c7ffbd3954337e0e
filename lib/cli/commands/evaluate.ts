import { statSync } from 'node:fs'
import { basename, parse } from 'node:path'
import { InvalidArgumentError, type Command } from 'commander'
import type { Settings } from '../../core/model.js'
import { modelPath } from '../../node/model.js'
import type { Entrant } from '../../lab/evaluation/entrants.js'
import { evaluateMethods, sourceOf, type EvaluateOptions } from '../../lab/evaluation/evaluate.js'
import type { Imported } from '../../lab/evaluation/exchange.js'
import { isModulePath, methodFrom } from '../../lab/method-modules.js'
import { anyNumber, listOf } from '../arguments.js'
import { describeEvaluation } from '../evaluation-text.js'
import { modelFrom, withBackendOptions, withModelOptions, type ModelOptions } from '../options.js'
import { checkOutputs } from '../outputs.js'
import {
  assignment,
  splitDataFrom,
  withProtocolOptions,
  withSettingsOption,
  type SplitDataOptions,
} from '../lab-options.js'
import { printJson, withProgress } from '../terminal.js'

/** One item of `--method`: `[label=]method[@model]`. */
interface Request {
  readonly method: string
  readonly label?: string
  readonly model?: string
}

interface Options extends Omit<EvaluateOptions, 'model' | 'split'>, ModelOptions, SplitDataOptions {
  readonly method?: readonly Request[]
  readonly set: Settings
  readonly json?: boolean
}

const isScoresPath = (name: string): boolean => /\.json$/i.test(name)

const methodRequests = (text: string, before: readonly Request[] = []): Request[] => [
  ...before,
  ...listOf((item): Request => {
    const [, label, method, model] = /^(?:([^=@]+)=)?(.+?\.(?:[cm]?[jt]s|json)|[^=@]+)(?:@(.+))?$/.exec(item) ?? []
    if (method === undefined) throw new InvalidArgumentError('Expected a method, method@model or label=method@model.')
    if (isScoresPath(method) && model !== undefined) throw new InvalidArgumentError('A file of scores takes no model.')
    return { label: label ?? (model && `${basename(method)}@${basename(model)}`), method, model }
  })(text),
]

const sweepRequest = (text: string): Options['sweep'] => {
  const [name, values] = assignment(text)
  return { name, values: listOf(anyNumber)(values) }
}

/** A pretrained backbone that is named, and not a file, is known by the hash of its weights. */
const load = async (name: string, options: Options): Promise<Pick<Entrant, 'model' | 'source'>> => {
  const model = await modelFrom({ ...options, model: name })
  const named = !statSync(modelPath(name), { throwIfNoEntry: false })?.isFile() && model.origin
  return { model, source: { ...(named ? { sha256: named.sha256 } : await sourceOf(modelPath(name))), path: name } }
}

const run = async (path: string, options: Options): Promise<void> => {
  const { out, exportQueries, exportClasses, exportConfusion, method: requests } = options
  const names = [options.model, ...(requests?.map(({ model }) => model) ?? [])].filter((name) => name !== undefined)
  const files = requests?.map(({ method }) => method).filter((name) => isModulePath(name) || isScoresPath(name)) ?? []
  await checkOutputs([out, exportQueries, exportClasses, exportConfusion], [path, options.split, ...names, ...files])
  const loaded = new Map<string | undefined, Pick<Entrant, 'model' | 'source'>>()
  for (const name of new Set(names)) loaded.set(name, await load(name, options))
  const { model, source } = loaded.get(options.model) ?? {
    model: names.length > 0 ? undefined : await modelFrom(options),
  }
  const entrantOf = async ({ label, method, model }: Request): Promise<Entrant | Imported> =>
    isScoresPath(method)
      ? { label: label ?? parse(method).name, scores: method }
      : { label, method: await methodFrom(method), ...loaded.get(model) }
  const methods = requests && (await Promise.all(requests.map(entrantOf)))
  const [dataset, split] = await splitDataFrom(path, options)
  const sources = { data: path, split: options.split === undefined ? undefined : await sourceOf(options.split) }
  const job = { ...options, model, source, methods, split, sources, settings: options.set }
  const record = await withProgress('episodes', (watch) => evaluateMethods(dataset, { ...job, ...watch }))
  if (!options.json) return console.log(describeEvaluation(record))
  printJson({ ...record, results: record.results.map((result) => ({ ...result, breakdown: undefined })) })
}

export const register = (program: Command): void => {
  const command = program
    .command('evaluate')
    .description("measure methods by the paper's protocol, all on the same seeded episodes")
  withProtocolOptions(command)
    .option(
      '--method <methods>',
      'each as method, method@model or label=method@model, with commas; a method may be ./a-module.js, or scores.json for the episodes of `met episodes`',
      methodRequests,
    )
    .option('--sweep <name=values>', 'one result for each value of a setting, such as epsilon=10,100', sweepRequest)
    .option('--normalise', "centre the features on the split's training classes, and normalise them")
    .option('--json', 'print JSON')
    .option('--out <file>', 'write the JSON with all that `met report` draws')
    .option('--export-queries <file>', "write each query's nearest class and score as CSV")
    .option('--export-classes <file>', "write each class's results as CSV")
    .option('--export-confusion <file>', 'write the confusion matrix as CSV')
  withBackendOptions(withSettingsOption(withModelOptions(command))).action(run)
}
