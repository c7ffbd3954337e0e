import type { Classifier, Decision } from '../classifier/classifier.js'
import { classifyItems, type ClassifyOptions } from '../classifier/classify.js'
import { embedItems, widthOf } from '../classifier/features.js'
import type { Input, Item } from '../classifier/inputs.js'
import { rowsOf } from '../classifier/rows.js'
import { inChunks, stage } from '../core/work.js'
import { range } from '../core/collections.js'
import { type DataOptions, type Dataset, type Expected } from '../core/dataset.js'
import { attemptAsync, fail, unwrap } from '../core/failure.js'
import { within } from '../core/messages.js'
import { stopIfAborted, type Watch } from '../core/progress.js'
import type { Floats } from '../core/tensor.js'
import { classifierToBytes, type OpenOptions, type SaveOptions } from '../classifier/file.js'
import { openWith } from '../classifier/fetch.js'
import type { HubOptions } from '../models/hub/requests.js'
import type { Flaw } from '../vision/pictures/flaws.js'
import { openQueries } from './data/dataset.js'
import { embedDataset } from './pictures/embed.js'
import { writeAtomically } from './files.js'
import { readChecked } from './data/heads.js'
import { diskCache, withEnvironment } from './hub-cache.js'

export interface FileOptions extends Watch, DataOptions {
  /** The most worker threads that embed pictures; one for each core unless given. */
  readonly threads?: number
}

/** A decision, with the file (and the row, as in `queries.csv[3]`) that it is about. */
export interface FileDecision extends Decision {
  readonly input: string
}

/** Writes a classifier. The path holds the old file or the new one, never a part. */
export const saveClassifier = async <I>(
  path: string,
  classifier: Classifier<I>,
  options?: SaveOptions,
): Promise<void> => writeAtomically(path, classifierToBytes(classifier, options))

/**
 * Reads a classifier's file, and fetches any backbone from the hub that it names, unless that is given as `model`.
 * Give your own `backbone` again if it had one.
 */
export const loadClassifier = async <I = Input>(
  path: string,
  options: OpenOptions<I> & HubOptions = {},
): Promise<Classifier<I>> =>
  within(path, async () => openWith(diskCache, await readChecked(path), withEnvironment(options)))

/** What a classifier knows of its features, which settles how a doubtful table is read. */
export const expectedBy = <I>(classifier: Classifier<I>): Expected => ({
  columns: classifier.model.columns,
  width: widthOf(classifier),
})

/** Progress is in percent, of which reading and embedding take this much. */
const READING_PERCENT = 80

const embeddingOf = async <I>(
  classifier: Classifier<I>,
  dataset: Dataset,
  { threads, ...watch }: FileOptions,
): Promise<{ readonly rows: readonly Floats[]; readonly flaws?: readonly (Flaw | undefined)[] }> => {
  const { names } = dataset
  const { backend, engine = backend, backbone } = classifier.runtime
  if (backbone !== undefined && dataset.kind === 'images') {
    const embedded = await embedItems(
      classifier,
      names.map((path) => ({ input: path, field: path })),
      watch,
    )
    return { rows: embedded.map(({ features }) => features) }
  }
  const embedding = await attemptAsync(() =>
    embedDataset(dataset, range(names.length), classifier.model, {
      engine,
      threads,
      ...watch,
    }),
  ).finally(() => stopIfAborted(watch))
  if (embedding._tag === 'Left' && embedding.left._tag === 'NoBackbone') {
    fail(
      'NoBackbone',
      `${names[0]} is a picture, which needs a backbone: enrol with a model that has one, such as dinov2-small`,
    )
  }
  const { features, ...rest } = unwrap(embedding)
  return { ...rest, rows: rowsOf(features) }
}

/** Every item of some data sets, in order, as features under its file's name. */
export const itemsIn = async <I>(
  classifier: Classifier<I>,
  datasets: readonly Dataset[],
  options: FileOptions,
): Promise<Item[]> => {
  const parts: Item[][] = []
  for (const [at, dataset] of datasets.entries()) {
    const part = stage(stage(options, 0, READING_PERCENT), 100 * at, 100 * (at + 1), 100 * datasets.length)
    const { rows, flaws } = await embeddingOf(classifier, dataset, { threads: options.threads, ...part })
    parts.push(
      rows.map((input, item) => ({ input, field: dataset.names[item], isFeatures: true, flaw: flaws?.[item] })),
    )
  }
  return parts.flat()
}

/** Unlabelled data: paths to pictures, folders of them and feature files, or data sets that are already open. */
export type Queries = readonly string[] | readonly Dataset[]

const arePaths = (queries: Queries): queries is readonly string[] => queries.every((path) => typeof path === 'string')

export const openedQueries = async (queries: Queries, options: DataOptions & Expected): Promise<readonly Dataset[]> =>
  arePaths(queries) ? await openQueries(queries, options) : queries

/** How many decisions are made between calls of `keep`. */
const DECISIONS_AT_ONCE = 1024

/** What `keep` makes of each file's decision. Only that is held, which matters with many classes and many queries. */
export const mapDecisions = async <I, A>(
  classifier: Classifier<I>,
  queries: Queries,
  options: FileOptions & ClassifyOptions,
  keep: (decision: FileDecision) => A,
): Promise<readonly A[]> => {
  const datasets = await openedQueries(queries, { ...expectedBy(classifier), ...options })
  const items = await itemsIn(classifier, datasets, options)
  const watch = stage(options, READING_PERCENT, 100)
  const kept = await inChunks(items.length, DECISIONS_AT_ONCE, { signal: options.signal }, async (from, to) => {
    const part = stage(watch, from, to, items.length)
    const decisions = await classifyItems(classifier, items.slice(from, to), { ...options, ...part })
    return decisions.map((decision, at) => keep({ input: items[from + at].field, ...decision }))
  })
  return kept.flat()
}

/** `classifyMany` on picture files, folders of them and feature files, in the order given. */
export const classifyFiles = async <I extends Input | string = Input>(
  classifier: Classifier<I>,
  paths: string | readonly string[],
  options: FileOptions & ClassifyOptions = {},
): Promise<readonly FileDecision[]> => mapDecisions(classifier, [paths].flat(), options, (decision) => decision)
