import { Option, type Command } from 'commander'
import * as v from 'valibot'
import { BACKBONE_NAMES } from '../../vision/backbones/backbone.js'
import { filterNamed, withoutAbsent } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { FRAMINGS, type Preprocessing, type Settings } from '../../core/model.js'
import type { Warning } from '../../core/progress.js'
import { LIMITS } from '../../core/limits.js'
import { readAs } from '../../node/files.js'
import { trainToFile } from '../../lab/training/train-model.js'
import { conformJson } from '../../core/schema.js'
import { textOf } from '../../data/tables/table.js'
import { isModulePath, methodFrom } from '../../lab/method-modules.js'
import type { EpochRecord } from '../../lab/training/loop.js'
import { isTrainingSetting } from '../../lab/training/settings.js'
import { presetFor, type Recipe } from '../../lab/training/recipe.js'
import { anyNumber, count, listOf, positiveNumber, wholeNumber } from '../arguments.js'
import { splitDataFrom, withTrainingOptions, type TrainingOptions } from '../lab-options.js'
import { modelFrom, type ModelOptions } from '../options.js'
import { checkOutputs } from '../outputs.js'
import { withProgress } from '../terminal.js'

interface Options extends TrainingOptions, Pick<ModelOptions, 'imageSize' | 'mean' | 'std'> {
  readonly init?: string
  readonly settings?: string
  readonly epochs?: number
  readonly framing?: Preprocessing['framing']
  readonly log?: string
}

const SettingsSchema = v.record(v.string(), v.union([v.number(), v.string(), v.boolean()]))

const readSettings = (path: string): Promise<Settings> =>
  readAs(path, (bytes) => conformJson('BadSetting', 'the settings', SettingsSchema, textOf(bytes)), LIMITS.textBytes)

const recipeFrom = async (options: Options): Promise<Recipe> => {
  const { imageSize: size, mean, std, framing, epochs, preset } = options
  const preprocessing = withoutAbsent({ size, mean, std, framing })
  const init =
    options.init === undefined ? undefined : await modelFrom({ model: options.init, imageSize: size, mean, std })
  const method = options.method === 'none' ? undefined : await methodFrom(options.method)
  const file = options.settings === undefined ? {} : await readSettings(options.settings)
  const bothStages: Settings =
    epochs !== undefined && (init === undefined || method === undefined) ? { pretrainEpochs: epochs } : {}
  const flags = filterNamed({ ...options }, isTrainingSetting) as Settings
  return { method, preset, init, preprocessing, settings: { ...bothStages, ...file, ...flags, ...options.set } }
}

const describe = ({ stage, epoch, terms, accuracy, auroc }: EpochRecord): string => {
  const loss = epoch === 0 ? 'the start' : `loss ${terms.loss.toPrecision(4)}`
  return `${stage} ${epoch}: ${loss}, validation accuracy ${accuracy.toFixed(1)}, AUROC ${auroc.toFixed(1)}`
}

const run = async (data: string, options: Options): Promise<void> => {
  const module = isModulePath(options.method) ? options.method : undefined
  await checkOutputs([options.out, options.log], [data, options.split, options.init, options.settings, module])
  const recipe = await recipeFrom(options)
  if (options.preset !== undefined && presetFor(recipe) === undefined)
    fail('BadSetting', `--preset is a reading of MET, so it does not go with --method ${options.method}`)
  const [dataset, split] = await splitDataFrom(data, options)
  const heard: Warning[] = []
  const { method = 'a backbone', preset } = await withProgress('training', ({ say, ...watch }) => {
    const onWarning = (warning: Warning): void => void (heard.push(warning), watch.onWarning(warning))
    return trainToFile(dataset, recipe, {
      ...options,
      ...watch,
      onWarning,
      split,
      onEpoch: (record) => say(describe(record)),
    })
  })
  const made = `${method}${preset ? ` (${preset})` : ''} into ${options.out}`
  const faults = heard.filter(({ _tag }) => _tag === 'NoGain').map(({ message }) => message)
  console.log(faults.length === 0 ? `Trained ${made}` : `Saved ${made}, but ${faults.join('; and ')}`)
}

export const register = (program: Command): void => {
  const command = program
    .command('train')
    .description('train a backbone and a head from pictures, or a head from features')
    .argument('<data>', 'a folder of class folders, or an .npz or CSV of features')
    .requiredOption('--out <file>', 'the model to write; the same command again goes on from its last epoch')
    .option('--method <method>', 'met, a baseline, ./a-module.js, or none to pre-train a backbone only', 'met')
    .addOption(new Option('--backbone <backbone>', 'for a new backbone (default: conv4)').choices(BACKBONE_NAMES))
    .option('--init <model>', 'a model to start from, in place of pre-training')
    .option('--epochs <count>', 'epochs of episodes, and of pre-training unless that is given too', wholeNumber)
    .option('--pretrain-epochs <count>', 'passes over the pictures as an ordinary classifier', wholeNumber)
    .option('--episodes <count>', 'episodes in an epoch', count)
    .option('--ways <count>', 'known classes in an episode', count)
    .option('--unknown-ways <count>', 'opponent classes in an episode', count)
    .option('--shots <count>', 'examples of a known class', count)
    .option('--queries <count>', 'queries of each class', count)
    .option('--seed <number>', 'decides every random choice', wholeNumber)
    .option('--image-size <pixels>', 'the side that pictures are resized to', count)
    .option('--mean <values>', 'subtracted from pixel / 255; one value makes a grey backbone', listOf(anyNumber))
    .option('--std <values>', 'then divided by, one value for each channel', listOf(positiveNumber))
    .addOption(
      new Option('--framing <framing>', 'ink finds the strokes of a drawing (default: centre)').choices(FRAMINGS),
    )
    .option('--settings <file>', 'a JSON object of settings, which flags and --set override')
    .option('--log <file>', 'a JSON line for each epoch (default: <out>.log.jsonl)')
    .option('--half', 'store filters and matrices as float16, at half the size')
  withTrainingOptions(command).action(run)
}
