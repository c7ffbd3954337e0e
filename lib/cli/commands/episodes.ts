import type { Command } from 'commander'
import { exportEpisodes } from '../../lab/evaluation/exchange.js'
import type { ProtocolOptions } from '../../lab/evaluation/protocol.js'
import { splitDataFrom, withProtocolOptions, type SplitDataOptions } from '../lab-options.js'
import { modelFrom } from '../options.js'
import { checkOutputs } from '../outputs.js'

interface Options extends Omit<ProtocolOptions, 'split'>, SplitDataOptions {
  readonly model?: string
  readonly out: string
}

const run = async (path: string, options: Options): Promise<void> => {
  await checkOutputs([options.out], [path, options.split, options.model])
  const [dataset, split] = await splitDataFrom(path, options)
  const { episodes } = await exportEpisodes(dataset, { ...options, split, model: await modelFrom(options) })
  console.log(`Wrote ${episodes.length} episodes into ${options.out}`)
}

export const register = (program: Command): void => {
  const command = program
    .command('episodes')
    .description('write the episodes of `met evaluate` as JSON, for a method in another language to score')
    .requiredOption('--out <file>', 'the JSON file to write')
    .option('--model <model>', 'leave out the classes that this model has seen, as its evaluation will')
  withProtocolOptions(command).action(run)
}
