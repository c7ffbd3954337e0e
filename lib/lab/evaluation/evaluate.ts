import { dirname } from 'node:path'
import type { Annotations, Dataset } from '../../core/dataset.js'
import type { Watch } from '../../core/progress.js'
import { namedAs } from '../../data/layouts/split-folders.js'
import { formatCsv } from '../../data/tables/table.js'
import { datasetHash } from '../../node/data/dataset.js'
import { sharedEngine, type BackendName } from '../../node/engine.js'
import { readBytes, sha256, writeAtomically } from '../../node/files.js'
import { sharable, sharableNames, wayTo } from '../paths.js'
import { prepareContenders } from './contenders.js'
import { classesCsv, confusionCsv, QUERY_COLUMNS, queryRows } from './csv.js'
import { entriesOf, isImported, type Lineup } from './entrants.js'
import { importScores } from './exchange.js'
import { checkExport, protocolOf, trialsOf, type ProtocolOptions } from './protocol.js'
import { differencesOf, EVALUATION_FORMAT, nameOf } from './record.js'
import type { EvaluationRecord, EvaluationResult, Source } from './record.js'
import { createTally } from './tally.js'
import { itemsUsed, type Trial } from './trial.js'
import { runTrials } from './trials.js'

export interface EvaluateOptions extends Lineup, ProtocolOptions {
  /** Centres the features on the split's training classes, and normalises them. A model that was trained so always does. */
  readonly normalise?: boolean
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

export const sourceOf = async (path: string): Promise<Source> => ({ path, sha256: sha256(await readBytes(path)) })

const episodesHash = ({ catalogue: { classes, labels }, ...rest }: Trial): string =>
  sha256(JSON.stringify([classes, labels, rest]))

/** Many programs give a confidence, which runs the other way. */
const warnIfReversed = (results: readonly EvaluationResult[], { onWarning }: Watch): void => {
  const reversed = results.filter(({ imported, auroc }) => imported && auroc.mean + auroc.interval < 50)
  const fault = 'is worse than chance: a higher score must mean unknown, so negate a confidence'
  for (const label of new Set(reversed.map((result) => result.label)))
    onWarning?.({ _tag: 'ReversedScore', message: `${label} ${fault}` })
}

export const evaluateMethods = async (
  given: Dataset & Annotations,
  options: EvaluateOptions = {},
): Promise<EvaluationRecord> => {
  const { split = given.split, sources: { data = '', split: splitSource } = {}, out, exportQueries } = options
  const { part, roles, seed, episodes, ways, unknownWays, queries } = protocolOf(options)
  const [entries, dataset] = [entriesOf(options), namedAs(given, split)]
  const own = entries.flatMap((entry) => (isImported(entry) ? [] : [entry]))
  const models = own.map(({ model }) => model)
  const trials = trialsOf(dataset, { ...options, split }, models)
  if (exportQueries !== undefined) checkExport(trials, entries.length)
  // Scores that do not fit are refused before any method runs.
  const lineup = await Promise.all(
    entries.map(async (entry) => (isImported(entry) ? importScores(entry, trials) : entry)),
  )

  const { engine, backend } = await sharedEngine(options.backend)
  const items = itemsUsed(trials)
  const embedding = { ...options, split, engine, onProgress: options.onEmbedding }
  const contenders = await prepareContenders(backend, dataset, own, items, embedding)
  const catalogue = { ...dataset, names: exportQueries === undefined ? [] : sharableNames(dataset.names) }
  const cells = trials.map((trial) => lineup.map(() => ({ ...createTally(trial), rows: [] as Uint8Array[] })))
  await runTrials(backend, contenders, trials, options, ({ trial, block }, outcomes) =>
    lineup.forEach((entry, at) => {
      const found = 'outcomes' in entry ? entry.outcomes[trial].slice(...block) : outcomes[own.indexOf(entry)]
      const { add, rows } = cells[trial][at]
      found.forEach(add)
      if (exportQueries !== undefined)
        rows.push(Buffer.from(queryRows(catalogue, nameOf(entry.described), block[0], found)))
    }),
  )

  const placed = (source?: Source): Source | undefined =>
    source && { ...source, path: sharable(source.path, dirname(data)) }
  const results = trials.flatMap((trial, row) =>
    lineup.map(({ described }, at) => ({
      ...{ ...described, model: placed(described.model), imported: placed(described.imported) },
      ...{ shots: trial.protocol.shots, episodesSha256: episodesHash(trial) },
      ...cells[row][at].measured(),
    })),
  )
  warnIfReversed(results, options)
  const itemsHash = await datasetHash(dataset, items)
  const record: EvaluationRecord = {
    format: EVALUATION_FORMAT,
    positive: 'unknown',
    data: { path: data && wayTo(data, dirname(out ?? '')), kind: dataset.kind, sha256: itemsHash },
    ...{ split: placed(splitSource), part, roles, seed, episodes, ways, unknownWays, queries },
    backend: { backbone: dataset.kind === 'images' ? engine.name : undefined, heads: backend.name },
    results,
    differences: differencesOf(results),
  }
  const header = Buffer.from(formatCsv([QUERY_COLUMNS]))
  const outputs = [
    [exportQueries, () => Buffer.concat([header, ...cells.flat().flatMap(({ rows }) => rows)])],
    [options.exportClasses, () => classesCsv(results)],
    [options.exportConfusion, () => confusionCsv(results)],
    [out, () => `${JSON.stringify(record)}\n`],
  ] as const
  for (const [file, contents] of outputs) if (file !== undefined) await writeAtomically(file, contents())
  return record
}
