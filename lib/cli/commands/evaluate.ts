import { Option, type Command } from 'commander'
import type { Part } from '../../core/dataset.js'
import { fail, unwrap } from '../../core/failure.js'
import { classPool, withFreshOpponents } from '../../data/pool.js'
import { differencesOf, EVALUATION_FORMAT, nameOf, type EvaluationRecord } from '../../evaluation/record.js'
import { checkTrial, episodesOf, itemsUsed, type Trial } from '../../evaluation/trial.js'
import { classesCsv, confusionCsv, QUERY_COLUMNS, queryRows } from '../../formats/evaluation-csv.js'
import { checkLimit } from '../../core/limits.js'
import { prepareContenders } from '../../workflows/contenders.js'
import { datasetHash } from '../../node/dataset.js'
import { openEngine } from '../../node/engine.js'
import { evaluateAll, type EvaluateOptions } from '../../workflows/evaluate.js'
import { sha256, writeAtomically } from '../../node/files.js'
import { loadSplit } from '../../node/split.js'
import { formatCsv } from '../../formats/table.js'
import { count, listOf, wholeNumber } from '../arguments.js'
import { entriesFrom, methodRequests, sourceOf, sweepRequest, type EntryOptions } from '../entries.js'
import { describeEvaluation } from '../evaluation-text.js'
import { datasetFrom, withBackendOptions, withModelOptions, type BackendOptions } from '../options.js'
import { checkOutputs } from '../outputs.js'
import { withSettingsOption } from '../settings.js'
import { printJson, withProgress } from '../terminal.js'

interface Options extends EntryOptions, BackendOptions {
  readonly split?: string
  readonly part: Part
  readonly roles: 'fixed' | 'any'
  readonly shots: readonly number[]
  readonly episodes: number
  readonly seed: number
  readonly ways: number
  readonly unknownWays: number
  readonly queries: number
  readonly json?: boolean
  readonly out?: string
  readonly exportQueries?: string
  readonly exportClasses?: string
  readonly exportConfusion?: string
}

const MOST_EPISODES = 1_000_000
const MOST_EXPORTED_QUERIES = 3_000_000

const episodesHash = ({ catalogue: { classes, labels }, ...rest }: Trial): string =>
  sha256(JSON.stringify([classes, labels, rest]))

const run = async (path: string, options: Options): Promise<void> => {
  const { part, roles, episodes, seed, ways, unknownWays, queries, threads } = options
  const { out, exportQueries, exportClasses, exportConfusion } = options
  const allShots = [...new Set(options.shots)]
  checkLimit('--episodes', episodes, MOST_EPISODES)
  const models = [options.model, ...(options.method?.map(({ model }) => model) ?? [])]
  await checkOutputs([out, exportQueries, exportClasses, exportConfusion], [path, options.split, ...models])
  const entries = await entriesFrom(options)
  if (exportQueries !== undefined) {
    const rows = entries.length * allShots.length * episodes * (ways + unknownWays) * queries
    checkLimit('the number of rows for --export-queries', rows, MOST_EXPORTED_QUERIES)
  }
  const dataset = await datasetFrom(path)
  const split = options.split === undefined ? dataset.split : unwrap(await loadSplit(options.split))
  if (split === undefined && part !== 'test')
    fail('EmptyPart', `--part ${part} needs --split: without one, every class is a test class`)
  const catalogue = { classes: dataset.classes, labels: dataset.labels }
  const fixed = unwrap(classPool(catalogue, split, part))
  const pool = roles === 'fixed' ? fixed : withFreshOpponents(fixed)
  const trials = allShots.map((shots) =>
    unwrap(checkTrial({ catalogue, pool, protocol: { ways, shots, queries, unknownWays }, seed, episodes })),
  )

  const { engine, backend } = unwrap(await openEngine(options.backend))
  const items = itemsUsed(trials)
  const contenders = unwrap(
    await withProgress('embedding', (watch) =>
      prepareContenders(dataset, split, entries, items, { engine, threads, ...watch }),
    ),
  )
  const exported = trials.map(() => entries.map((): Uint8Array[] => []))
  const keepQueries: EvaluateOptions['onBlock'] = ({ trial, block }, outcomes) => {
    const drawn = episodesOf(trials[trial], block)
    entries.forEach(({ described }, at) =>
      exported[trial][at].push(Buffer.from(queryRows(dataset, nameOf(described), drawn, block[0], outcomes[at]))),
    )
  }
  const onBlock = exportQueries === undefined ? undefined : keepQueries
  const measured = unwrap(
    await withProgress('episodes', (watch) => evaluateAll(contenders, trials, { backend, threads, onBlock, ...watch })),
  )

  const results = trials.flatMap((trial, at) => {
    const shared = { shots: trial.protocol.shots, episodesSha256: episodesHash(trial) }
    return entries.map(({ described }, entry) => ({ ...described, ...shared, ...measured[at][entry] }))
  })
  const record: EvaluationRecord = {
    format: EVALUATION_FORMAT,
    positive: 'unknown',
    data: { path, kind: dataset.kind, sha256: await datasetHash(dataset, items) },
    split: options.split === undefined ? undefined : await sourceOf(options.split),
    ...{ part, roles, seed, episodes, ways, unknownWays, queries },
    backend: { backbone: dataset.kind === 'images' ? engine.name : undefined, heads: backend.name },
    results,
    differences: differencesOf(results),
  }
  const outputs = [
    [exportQueries, () => Buffer.concat([Buffer.from(formatCsv([QUERY_COLUMNS])), ...exported.flat(2)])],
    [exportClasses, () => classesCsv(results)],
    [exportConfusion, () => confusionCsv(results)],
    [out, () => `${JSON.stringify(record)}\n`],
  ] as const
  for (const [file, contents] of outputs) if (file !== undefined) unwrap(await writeAtomically(file, contents()))
  if (options.json) printJson({ ...record, results: results.map((result) => ({ ...result, breakdown: undefined })) })
  else console.log(describeEvaluation(record))
}

export const register = (program: Command): void => {
  const command = program
    .command('evaluate')
    .description("measure methods by the paper's protocol, all on the same seeded episodes")
    .argument('<data>', 'a folder of class folders, or a feature file')
    .option('--split <file>', "a CSV of each class's part and role (default: the data's own, or all are test classes)")
    .addOption(new Option('--part <part>', 'the classes to use').choices(['train', 'val', 'test']).default('test'))
    .addOption(
      new Option('--roles <roles>', "keep the split's closed and open roles, or let any class play either")
        .choices(['fixed', 'any'])
        .default('fixed'),
    )
    .option('--method <methods>', 'each as method, method@model or label=method@model, with commas', methodRequests)
    .option('--shots <counts>', 'examples of each known class', listOf(count), [1, 5])
    .option('--episodes <count>', 'episodes for each number of shots', count, 1000)
    .option('--seed <number>', 'chooses the episodes', wholeNumber, 0)
    .option('--ways <count>', 'known classes in an episode', count, 5)
    .option('--unknown-ways <count>', 'unknown classes in an episode', count, 5)
    .option('--queries <count>', 'queries of each class', count, 15)
    .option('--sweep <name=values>', 'one result for each value of a setting, such as epsilon=10,100', sweepRequest)
    .option('--json', 'print JSON')
    .option('--out <file>', 'write the JSON with all that `met report` draws')
    .option('--export-queries <file>', "write each query's nearest class and score as CSV")
    .option('--export-classes <file>', "write each class's results as CSV")
    .option('--export-confusion <file>', 'write the confusion matrix as CSV')
  withBackendOptions(withSettingsOption(withModelOptions(command))).action(run)
}
