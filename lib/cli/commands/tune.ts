import type { Command } from 'commander'
import { searchOf } from '../../lab/evaluation/search.js'
import { methodFrom } from '../../lab/method-modules.js'
import { logOf } from '../../lab/training/train-model.js'
import { tuneModel } from '../../lab/training/tune.js'
import { modelToBytes } from '../../models/model-file.js'
import { writeAtomically } from '../../node/files.js'
import { splitDataFrom, withTrainingOptions, type TrainingOptions } from '../lab-options.js'
import { checkOutputs } from '../outputs.js'
import { withProgress } from '../terminal.js'

const run = async (data: string, options: TrainingOptions): Promise<void> => {
  const { out, preset, set: settings } = options
  const log = `${out}.log.jsonl`
  await checkOutputs([out, log], [data, options.split])
  const method = await methodFrom(options.method)
  const [dataset, split] = await splitDataFrom(data, options)
  const { model, history } = await withProgress('tuning', (watch) =>
    tuneModel(dataset, { method, preset, settings }, { ...options, ...watch, split }),
  )
  await writeAtomically(log, logOf(history))
  await writeAtomically(out, modelToBytes(model))
  console.log(`Tuned ${method.name} into ${out}: ${searchOf(model)?.kept ?? 'it has nothing to learn'}`)
}

export const register = (program: Command): void => {
  const command = program
    .command('tune')
    .description('train a head on features with the search of optimisers that `met reproduce` gives every method')
    .argument('<data>', 'a feature file')
    .requiredOption('--out <file>', 'the model to write')
    .option('--method <method>', 'met, a baseline, or the path of a module', 'met')
  withTrainingOptions(command).action(run)
}
