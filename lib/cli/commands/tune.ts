import { Option, type Command } from 'commander'
import { PRESET_NAMES, type PresetName, type Settings } from '../../core/model.js'
import { searchOf } from '../../lab/evaluation/search.js'
import { modelToBytes } from '../../models/model-file.js'
import { writeAtomically } from '../../node/files.js'
import { methodFrom } from '../../lab/jobs/method-modules.js'
import { tuneModel } from '../../lab/jobs/tune.js'
import { withDataOptions, type DataOptions } from '../data-options.js'
import { withBackendOptions, type BackendOptions } from '../options.js'
import { checkOutputs } from '../outputs.js'
import { withSettingsOption } from '../settings.js'
import { splitDataFrom } from '../split-data.js'
import { withProgress } from '../terminal.js'

interface Options extends BackendOptions, DataOptions {
  readonly out: string
  readonly split?: string
  readonly method: string
  readonly preset?: PresetName
  readonly normalise?: boolean
  readonly set: Settings
}

const run = async (data: string, options: Options): Promise<void> => {
  const { out, preset, set: settings } = options
  const log = `${out}.log.jsonl`
  await checkOutputs([out, log], [data, options.split])
  const method = await methodFrom(options.method)
  const [dataset, split] = await splitDataFrom(data, options)
  const { model, history } = await withProgress('tuning', (watch) =>
    tuneModel(dataset, { method, preset, settings }, { ...options, ...watch, split }),
  )
  const lines = history.map(({ terms, ...record }) => `${JSON.stringify({ ...record, ...terms })}\n`)
  await writeAtomically(log, lines.join(''))
  await writeAtomically(out, modelToBytes(model))
  console.log(`Tuned ${method.name} into ${out}: ${searchOf(model)?.kept ?? 'it has nothing to learn'}`)
}

export const register = (program: Command): void => {
  const command = program
    .command('tune')
    .description('train a head on features with the search of optimisers that `met reproduce` gives every method')
    .argument('<data>', 'a feature file')
    .requiredOption('--out <file>', 'the model to write')
    .option('--split <file>', 'which classes train and validate, and which are opponents')
    .option('--method <method>', 'met, a baseline, or the path of a module', 'met')
    .addOption(new Option('--preset <preset>', 'the reading of MET (default: practical)').choices(PRESET_NAMES))
    .option('--normalise', 'centre and normalise the features first; `met evaluate` then needs the same flag')
  withBackendOptions(withSettingsOption(withDataOptions(command))).action(run)
}
