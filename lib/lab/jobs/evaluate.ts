import type { Dataset } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import type { Watch } from '../../core/progress.js'
import { differencesOf, EVALUATION_FORMAT, nameOf } from '../evaluation/record.js'
import type { Described, EvaluationRecord, EvaluationResult, Source } from '../evaluation/record.js'
import { createTally, type Measured } from '../evaluation/tally.js'
import { episodesOf, itemsUsed, type Trial } from '../evaluation/trial.js'
import { classesCsv, confusionCsv, QUERY_COLUMNS, queryRows } from '../evaluation/csv.js'
import { formatCsv } from '../../data/tables/table.js'
import { datasetHash } from '../../node/data/dataset.js'
import { sharedEngine, type BackendName } from '../../node/engine.js'
import { readBytes, sha256, writeAtomically } from '../../node/files.js'
import { prepareContenders } from './contenders.js'
import { entriesOf, isImported, type Entry, type Lineup } from './entrants.js'
import { importScores, type Imported } from './exchange.js'
import { prepared, type Preparation } from './prepared.js'
import { checkExport, protocolOf, trialsOf, type ProtocolOptions } from './protocol.js'
import { hasLargeEpisodes, runTrials, type TrialOptions } from './trials.js'

export interface EvaluateOptions extends Lineup, ProtocolOptions, Preparation {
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

export const sourceOf = async (path: string): Promise<Source> => ({
  path,
  sha256: sha256(await readBytes(path)),
})

const episodesHash = ({ catalogue: { classes, labels }, ...rest }: Trial): string =>
  sha256(JSON.stringify([classes, labels, rest]))

/** One entry on each trial, with its rows of the exported queries. */
interface Findings {
  readonly described: Described
  readonly measured: readonly Measured[]
  readonly rows: readonly Uint8Array[][]
}

const findImported = async (
  dataset: Dataset,
  trials: readonly Trial[],
  entry: Imported,
  keepRows: boolean,
): Promise<Findings> => {
  const { source, transductive, outcomes } = await importScores(entry, trials)
  return {
    described: { method: 'imported', label: entry.label, transductive, imported: source, settings: {} },
    measured: trials.map((trial, at) => {
      const { add, measured } = createTally(trial)
      outcomes[at].forEach(add)
      return measured()
    }),
    rows: trials.map((trial, at) =>
      keepRows
        ? [Buffer.from(queryRows(dataset, entry.label, episodesOf(trial, [0, trial.episodes]), 0, outcomes[at]))]
        : [],
    ),
  }
}

/** Many programs give a confidence, which runs the other way. */
const warnIfReversed = (results: readonly EvaluationResult[], { onWarning }: Watch): void => {
  const reversed = results.filter(({ imported, auroc }) => imported && auroc.mean + auroc.interval < 50)
  for (const label of new Set(reversed.map((result) => result.label)))
    onWarning?.({
      _tag: 'ReversedScore',
      message: `${label} is worse than chance: a higher score must mean unknown, so negate a confidence`,
    })
}

const checkPreparation = ({ model, described }: Entry, { normalise = false }: Preparation): void => {
  const { normalisedFeatures = false } = model.training ?? {}
  if (normalisedFeatures !== normalise && (normalisedFeatures || model.method !== undefined)) {
    const how = normalisedFeatures ? 'with' : 'without'
    fail(
      'WrongModel',
      `${described.model?.path ?? 'the model'} was trained ${how} normalised features: do the same here`,
      { field: 'normalise' },
    )
  }
}

/** Measures methods by the paper's protocol, all on the same seeded episodes. */
export const evaluateMethods = async (given: Dataset, options: EvaluateOptions = {}): Promise<EvaluationRecord> => {
  const { split, sources, exportQueries, threads, signal, onEmbedding: onProgress } = options
  const { part, roles, seed, episodes, ways, unknownWays, queries } = protocolOf(options)
  const [entries, dataset] = [entriesOf(options), prepared(given, options)]
  const trials = trialsOf(dataset, options)
  for (const entry of entries) if (!isImported(entry)) checkPreparation(entry, options)
  const keepRows = exportQueries !== undefined
  if (keepRows) checkExport(trials, entries.length)

  // Scores that do not fit are refused before any method runs.
  const found = new Map<Entry | Imported, Findings>()
  for (const entry of entries.filter(isImported)) found.set(entry, await findImported(dataset, trials, entry, keepRows))

  const { engine, backend } = await sharedEngine(options.backend)
  const [own, items] = [entries.flatMap((entry) => (isImported(entry) ? [] : [entry])), itemsUsed(trials)]
  const contenders = await prepareContenders(dataset, split, own, items, { engine, threads, signal, onProgress })
  const rows = own.map(() => trials.map((): Uint8Array[] => []))
  const keepQueries: TrialOptions['onBlock'] = ({ trial, block }, outcomes) => {
    const drawn = episodesOf(trials[trial], block)
    own.forEach(({ described }, at) =>
      rows[at][trial].push(Buffer.from(queryRows(dataset, nameOf(described), drawn, block[0], outcomes[at]))),
    )
  }
  const onBlock = keepRows ? keepQueries : undefined
  // Only when asked, since a device's help costs the evaluation its worker threads.
  const assist = options.backend === 'gpu' && hasLargeEpisodes(contenders, trials) ? engine.assist : undefined
  const measured = await runTrials(contenders, trials, { ...options, backend, assist, onBlock })
  const heads = assist ? `${backend.name} with ${engine.name}` : backend.name
  own.forEach((entry, at) =>
    found.set(entry, { described: entry.described, measured: measured.map((all) => all[at]), rows: rows[at] }),
  )

  const findings = entries.flatMap((entry) => found.get(entry) ?? [])
  const results = trials.flatMap((trial, at) => {
    const shared = { shots: trial.protocol.shots, episodesSha256: episodesHash(trial) }
    return findings.map(({ described, measured }) => ({ ...described, ...shared, ...measured[at] }))
  })
  warnIfReversed(results, options)
  const exported = trials.flatMap((_, at) => findings.flatMap(({ rows }) => rows[at]))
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
    [exportQueries, () => Buffer.concat([Buffer.from(formatCsv([QUERY_COLUMNS])), ...exported])],
    [options.exportClasses, () => classesCsv(results)],
    [options.exportConfusion, () => confusionCsv(results)],
    [options.out, () => `${JSON.stringify(record)}\n`],
  ] as const
  for (const [file, contents] of outputs) if (file !== undefined) await writeAtomically(file, contents())
  return record
}
