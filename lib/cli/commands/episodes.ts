import type { Command } from 'commander'
import { exportEpisodes } from '../../lab/jobs/exchange.js'
import type { ProtocolOptions } from '../../lab/jobs/protocol.js'
import { withDataOptions, type DataOptions } from '../data-options.js'
import { checkOutputs } from '../outputs.js'
import { withProtocolOptions } from '../protocol-options.js'
import { splitDataFrom } from '../split-data.js'

interface Options extends Omit<ProtocolOptions, 'split'>, DataOptions {
  readonly split?: string
  readonly out: string
}

const run = async (path: string, options: Options): Promise<void> => {
  await checkOutputs([options.out], [path, options.split])
  const [dataset, split] = await splitDataFrom(path, options)
  const { episodes } = await exportEpisodes(dataset, { ...options, split })
  console.log(`Wrote ${episodes.length} episodes into ${options.out}`)
}

export const register = (program: Command): void => {
  const command = program
    .command('episodes')
    .description('write the episodes of `met evaluate` as JSON, for a method in another language to score')
    .requiredOption('--out <file>', 'the JSON file to write')
  withDataOptions(withProtocolOptions(command)).action(run)
}
