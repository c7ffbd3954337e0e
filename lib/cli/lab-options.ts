// The flags that the commands for experiments share.
import { InvalidArgumentError, Option, type Command } from 'commander'
import type { Annotations, Dataset, Split } from '../core/dataset.js'
import { PRESET_NAMES, type PresetName, type Settings } from '../core/model.js'
import { PAPER_PROTOCOL } from '../lab/evaluation/protocol.js'
import { loadSplit } from '../node/data/split.js'
import { count, listOf, wholeNumber } from './arguments.js'
import { datasetFrom, withDataOptions, type DataOptions } from './data-options.js'
import { withBackendOptions, type BackendOptions } from './options.js'

export type SplitDataOptions = DataOptions & { readonly split?: string }

/** A command's data, and the split that `--split` names. */
export const splitDataFrom = async (
  path: string,
  options: SplitDataOptions,
): Promise<readonly [Dataset & Annotations, Split?]> => {
  const split = options.split === undefined ? undefined : await loadSplit(options.split)
  return [await datasetFrom(path, options, split), split]
}

/** The two sides of `name=value`. */
export const assignment = (text: string): readonly [name: string, value: string] => {
  const [, name, value] = /^(\w+)=(.+)$/s.exec(text) ?? []
  if (name === undefined) throw new InvalidArgumentError('Expected name=value, such as epsilon=100.')
  return [name, value]
}

/** A value is a number or a truth value if it reads as one, and else text. */
const withSetting = (text: string, before: Settings): Settings => {
  const [name, value] = assignment(text)
  if (value === 'true' || value === 'false') return { ...before, [name]: value === 'true' }
  return { ...before, [name]: value.trim() !== '' && Number.isFinite(Number(value)) ? Number(value) : value }
}

export const withSettingsOption = (command: Command): Command =>
  command.option('--set <name=value>', 'a setting, such as epsilon=100; may be repeated', withSetting, {})

/** The data and the flags that decide which episodes are drawn. */
export const withProtocolOptions = (command: Command): Command =>
  withDataOptions(command)
    .argument('<data>', 'a folder of class folders, or a feature file')
    .option(
      '--split <file>',
      "each class's part and role (default: the data's own, or all that are new to the model test)",
    )
    .addOption(new Option('--part <part>', 'the classes to use').choices(['train', 'val', 'test']).default('test'))
    .addOption(
      new Option('--roles <roles>', "keep the split's closed and open roles, or let any class play either")
        .choices(['fixed', 'any'])
        .default('fixed'),
    )
    .option('--new-classes', "these are not the model's training classes, even where they have the same names")
    .option('--shots <counts>', 'examples of each known class', listOf(count), PAPER_PROTOCOL.shots)
    .option('--episodes <count>', 'episodes for each number of shots', count, PAPER_PROTOCOL.episodes)
    .option('--seed <number>', 'chooses the episodes', wholeNumber, 0)
    .option('--ways <count>', 'known classes in an episode', count, PAPER_PROTOCOL.ways)
    .option('--unknown-ways <count>', 'unknown classes in an episode', count, PAPER_PROTOCOL.unknownWays)
    .option('--queries <count>', 'queries of each class', count, PAPER_PROTOCOL.queries)

export interface TrainingOptions extends BackendOptions, SplitDataOptions {
  readonly out: string
  readonly method: string
  readonly preset?: PresetName
  readonly normalise?: boolean
  readonly set: Settings
}

export const withTrainingOptions = (command: Command): Command =>
  withBackendOptions(withSettingsOption(withDataOptions(command)))
    .option('--split <file>', 'which classes train and validate, and which are opponents')
    .addOption(new Option('--preset <preset>', 'the reading of MET (default: practical)').choices(PRESET_NAMES))
    .option('--normalise', 'centre and normalise frozen features; the model then does so wherever it is used')
