import { Option, type Command } from 'commander'
import { PAPER_PROTOCOL } from '../lab/jobs/protocol.js'
import { count, listOf, wholeNumber } from './arguments.js'

/** The data and the flags that decide which episodes are drawn. */
export const withProtocolOptions = (command: Command): Command =>
  command
    .argument('<data>', 'a folder of class folders, or a feature file')
    .option('--split <file>', "a CSV of each class's part and role (default: the data's own, or all are test classes)")
    .addOption(new Option('--part <part>', 'the classes to use').choices(['train', 'val', 'test']).default('test'))
    .addOption(
      new Option('--roles <roles>', "keep the split's closed and open roles, or let any class play either")
        .choices(['fixed', 'any'])
        .default('fixed'),
    )
    .option('--shots <counts>', 'examples of each known class', listOf(count), PAPER_PROTOCOL.shots)
    .option('--episodes <count>', 'episodes for each number of shots', count, PAPER_PROTOCOL.episodes)
    .option('--seed <number>', 'chooses the episodes', wholeNumber, 0)
    .option('--ways <count>', 'known classes in an episode', count, PAPER_PROTOCOL.ways)
    .option('--unknown-ways <count>', 'unknown classes in an episode', count, PAPER_PROTOCOL.unknownWays)
    .option('--queries <count>', 'queries of each class', count, PAPER_PROTOCOL.queries)
