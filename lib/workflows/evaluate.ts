import { withoutAbsent } from '../core/collections.js'
import type { Dataset, Part, Split } from '../core/dataset.js'
import { fail, unwrap, type Outcome } from '../core/failure.js'
import { checkLimit } from '../core/limits.js'
import { abortable, type Watch } from '../core/progress.js'
import type { Protocol } from '../data/episodes.js'
import { classPool, withFreshOpponents } from '../data/pool.js'
import { differencesOf, EVALUATION_FORMAT, nameOf, type EvaluationRecord, type Source } from '../evaluation/record.js'
import { checkTrial, episodesOf, itemsUsed, type Trial } from '../evaluation/trial.js'
import { classesCsv, confusionCsv, QUERY_COLUMNS, queryRows } from '../formats/evaluation-csv.js'
import { formatCsv } from '../formats/table.js'
import { datasetHash } from '../node/dataset.js'
import { openEngine, type BackendName } from '../node/engine.js'
import { readBytes, sha256, writeAtomically } from '../node/files.js'
import { prepareContenders } from './contenders.js'
import { entriesOf, type Lineup } from './entrants.js'
import { hasLargeEpisodes, runTrials, type TrialOptions } from './trials.js'

/** What is left out is as in the paper: 1,000 episodes of 5 + 5 test classes with 15 queries each, at 1 and 5 shots. */
export interface EvaluateOptions extends Lineup, Partial<Omit<Protocol, 'shots'>> {
  /** Without one, every class is a test class. */
  readonly split?: Split
  readonly part?: Part
  /** `any` lets every class play known or unknown, whatever the split says. */
  readonly roles?: 'fixed' | 'any'
  readonly shots?: readonly number[]
  readonly episodes?: number
  readonly seed?: number
  readonly backend?: BackendName
  readonly threads?: number
  /** Where the data and the split came from, for the record. */
  readonly sources?: { readonly data?: string; readonly split?: Source }
  /** Files to write: the record as JSON, and each query, each class and the confusion matrix as CSV. */
  readonly out?: string
  readonly exportQueries?: string
  readonly exportClasses?: string
  readonly exportConfusion?: string
  readonly onEmbedding?: Watch['onProgress']
}

export const PAPER_PROTOCOL = { shots: [1, 5], episodes: 1000, ways: 5, unknownWays: 5, queries: 15 }

const MOST_EPISODES = 1_000_000
const MOST_EXPORTED_QUERIES = 3_000_000

export const sourceOf = async (path: string): Promise<Source> => ({
  path,
  sha256: sha256(unwrap(await readBytes(path))),
})

const episodesHash = ({ catalogue: { classes, labels }, ...rest }: Trial): string =>
  sha256(JSON.stringify([classes, labels, rest]))

/** Measures methods by the paper's protocol, all on the same seeded episodes. */
export const evaluateMethods = (dataset: Dataset, options: EvaluateOptions = {}): Promise<Outcome<EvaluationRecord>> =>
  abortable(options, async () => {
    const { split, part = 'test', roles = 'fixed', seed = 0, sources, exportQueries, threads, signal } = options
    const { shots, episodes, ways, unknownWays, queries } = { ...PAPER_PROTOCOL, ...withoutAbsent(options) }
    checkLimit('the number of episodes', episodes, MOST_EPISODES)
    const entries = entriesOf(options)
    if (split === undefined && part !== 'test')
      fail('EmptyPart', `there are no ${part} classes: without a split, every class is a test class`, {
        field: 'split',
      })
    const catalogue = { classes: dataset.classes, labels: dataset.labels }
    const fixed = unwrap(classPool(catalogue, split, part))
    const pool = roles === 'fixed' ? fixed : withFreshOpponents(fixed)
    const trials = [...new Set(shots)].map((K) =>
      unwrap(checkTrial({ catalogue, pool, protocol: { ways, shots: K, queries, unknownWays }, seed, episodes })),
    )
    const rows = entries.length * trials.length * episodes * (ways + unknownWays) * queries
    if (exportQueries !== undefined) checkLimit('the number of queries to export', rows, MOST_EXPORTED_QUERIES)

    const { engine, backend } = unwrap(await openEngine(options.backend ?? 'auto'))
    const items = itemsUsed(trials)
    const contenders = await prepareContenders(dataset, split, entries, items, {
      engine,
      threads,
      signal,
      onProgress: options.onEmbedding,
    })
    const exported = trials.map(() => entries.map((): Uint8Array[] => []))
    const keepQueries: TrialOptions['onBlock'] = ({ trial, block }, outcomes) => {
      const drawn = episodesOf(trials[trial], block)
      entries.forEach(({ described }, at) =>
        exported[trial][at].push(Buffer.from(queryRows(dataset, nameOf(described), drawn, block[0], outcomes[at]))),
      )
    }
    const onBlock = exportQueries === undefined ? undefined : keepQueries
    // Only when asked, since a device's help costs the evaluation its worker threads.
    const assist = options.backend === 'gpu' && hasLargeEpisodes(contenders, trials) ? engine.assist : undefined
    const measured = await runTrials(contenders, trials, { ...options, backend, assist, onBlock })
    const heads = assist ? `${backend.name} with ${engine.name}` : backend.name

    const results = trials.flatMap((trial, at) => {
      const shared = { shots: trial.protocol.shots, episodesSha256: episodesHash(trial) }
      return entries.map(({ described }, entry) => ({ ...described, ...shared, ...measured[at][entry] }))
    })
    const record: EvaluationRecord = {
      format: EVALUATION_FORMAT,
      positive: 'unknown',
      data: { path: sources?.data ?? '', kind: dataset.kind, sha256: await datasetHash(dataset, items) },
      ...{ split: sources?.split, part, roles, seed, episodes, ways, unknownWays, queries },
      backend: { backbone: dataset.kind === 'images' ? engine.name : undefined, heads },
      results,
      differences: differencesOf(results),
    }
    const outputs = [
      [exportQueries, () => Buffer.concat([Buffer.from(formatCsv([QUERY_COLUMNS])), ...exported.flat(2)])],
      [options.exportClasses, () => classesCsv(results)],
      [options.exportConfusion, () => confusionCsv(results)],
      [options.out, () => `${JSON.stringify(record)}\n`],
    ] as const
    for (const [file, contents] of outputs) if (file !== undefined) unwrap(await writeAtomically(file, contents()))
    return record
  })
