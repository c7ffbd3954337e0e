import { dirname, sep } from 'node:path'
import type { Classifier, Decision, Runtime } from '../classifier/classifier.js'
import { classifyItems } from '../classifier/classify.js'
import { addExamples, calibrate, enrol, type EnrolOptions } from '../classifier/enrol.js'
import { featuresOf, stack, widthOf } from '../classifier/features.js'
import { rowsOf } from '../classifier/groups.js'
import type { Input } from '../classifier/inputs.js'
import { inChunks, stage, stopIfAborted } from '../classifier/work.js'
import { range } from '../core/collections.js'
import { fileOf, type DataOptions, type Dataset, type Expected } from '../core/dataset.js'
import { attemptAsync, fail, unwrap, type Outcome } from '../core/failure.js'
import { within } from '../core/messages.js'
import type { Watch } from '../core/progress.js'
import type { Floats, Tensor } from '../core/tensor.js'
import { itemsByClass } from '../data/catalogue.js'
import { columnsOf, withColumns } from '../data/columns.js'
import { classifierToBytes, type OpenOptions, type SaveOptions } from '../formats/classifier.js'
import { openWith } from '../hub/fetch-model.js'
import type { HubOptions } from '../hub/requests.js'
import { openDataset, openQueries } from './dataset.js'
import { embedDataset } from './embed.js'
import { readBytes, writeAtomically } from './files.js'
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
export const saveClassifier = <I>(
  path: string,
  classifier: Classifier<I>,
  options?: SaveOptions,
): Promise<Outcome<void>> => writeAtomically(path, classifierToBytes(classifier, options))

/**
 * Reads a classifier's file, and fetches any backbone from the hub that it names, unless that is given as `model`.
 * Give your own `backbone` again if it had one.
 */
export const loadClassifier = <I = Input>(
  path: string,
  options: OpenOptions<I> & HubOptions = {},
): Promise<Outcome<Classifier<I>>> =>
  attemptAsync(async () =>
    unwrap(within(path, await openWith(diskCache, unwrap(await readBytes(path)), withEnvironment(options)))),
  )

/** What a classifier knows of its features, which settles how a doubtful table is read. */
export const expectedBy = <I>(classifier: Classifier<I>): Expected => ({
  columns: columnsOf(classifier.model),
  width: widthOf(classifier),
})

/** Progress is in percent, of which reading and embedding take this much. */
const READING_PERCENT = 80

/** The features of every item of some data sets, in order. */
const featuresIn = async <I>(
  classifier: Classifier<I>,
  datasets: readonly Dataset[],
  { threads, ...watch }: FileOptions,
): Promise<Floats[]> => {
  const {
    model,
    runtime: { backend, engine = backend, backbone },
  } = classifier
  const parts: Floats[][] = []
  for (const [at, dataset] of datasets.entries()) {
    const part = stage(stage(watch, 0, READING_PERCENT), 100 * at, 100 * (at + 1), 100 * datasets.length)
    if (backbone !== undefined && dataset.kind === 'images') {
      parts.push(
        await featuresOf(
          classifier,
          dataset.names.map((path) => ({ input: path, field: path })),
          part,
        ),
      )
      continue
    }
    const embedding = await embedDataset(dataset, range(dataset.names.length), model, {
      engine,
      threads,
      ...part,
    }).finally(() => stopIfAborted(watch))
    if (embedding._tag === 'Left' && embedding.left._tag === 'NoBackbone') {
      const remedy = 'enrol with a model that has one, such as dinov2-small'
      fail('NoBackbone', `${dataset.names[0]} is a picture, which needs a backbone: ${remedy}`)
    }
    parts.push(rowsOf(unwrap(embedding).features))
  }
  return parts.flat()
}

/** A matrix is taken as features, where a list of rows would go through the caller's own backbone again. */
const matrixOf = (rows: readonly Floats[]): Tensor => stack(rows, rows.at(0)?.length ?? 0)

const byLabel = (dataset: Dataset, rows: readonly Floats[]): [string, Tensor][] =>
  itemsByClass(dataset).map((items, n) => [dataset.classes[n], matrixOf(items.map((item) => rows[item]))])

/** Labelled data: a path to a folder of class folders or to a feature file, or a data set that is already open. */
export type Data = string | Dataset

const opened = async (data: Data, options: DataOptions & Expected): Promise<Dataset> =>
  typeof data === 'string' ? unwrap(await openDataset(data, options)) : data

/** Unlabelled data: paths to pictures, folders of them and feature files, or data sets that are already open. */
export type Queries = readonly string[] | readonly Dataset[]

const arePaths = (queries: Queries): queries is readonly string[] => queries.every((path) => typeof path === 'string')

const openedQueries = async (queries: Queries, options: DataOptions & Expected): Promise<readonly Dataset[]> =>
  arePaths(queries) ? unwrap(await openQueries(queries, options)) : queries

/** The feature file that a set was read from, or the deepest folder that holds all its pictures. */
const placeOf = (dataset: Dataset): string => {
  if (dataset.kind === 'features') return fileOf(dataset)
  const { names } = dataset
  let place = names[0]
  for (const name of names) {
    while (name !== place && !name.startsWith(place + sep) && place !== dirname(place)) place = dirname(place)
  }
  return place
}

/** The classifier's refusals speak of classes and rows, so the files' names go before them. */
const about = <A>(datasets: readonly Dataset[], outcome: Outcome<A>): A =>
  unwrap(outcome._tag === 'Left' && datasets.length > 0 ? within(datasets.map(placeOf).join(', '), outcome) : outcome)

/** `enrol` on files. Pictures need a `model`, or a `backbone` of your own, which is given their paths. */
export const enrolFiles = <I extends Input | string = Input>(
  data: Data,
  options: EnrolOptions<I> & FileOptions = {},
): Promise<Outcome<Classifier<I>>> =>
  attemptAsync(async () => {
    const checked = unwrap(await enrol<I>({}, { ...options, onProgress: undefined }))
    const dataset = await opened(data, { ...expectedBy(checked), ...options })
    const empty = { ...checked, model: withColumns(checked.model, dataset) }
    const examples = byLabel(dataset, await featuresIn(empty, [dataset], options))
    return about([dataset], await addExamples(empty, examples, stage(options, READING_PERCENT, 100)))
  })

/** `calibrate` on files: labelled held-out data, and pictures, folders or feature files of no enrolled class. */
export const calibrateFiles = <I extends Input | string = Input>(
  classifier: Classifier<I>,
  { known, unknown, keep }: { readonly known?: Data; readonly unknown?: Queries; readonly keep?: number },
  options: FileOptions = {},
): Promise<Outcome<Classifier<I>>> =>
  attemptAsync(async () => {
    const reading = { ...expectedBy(classifier), ...options }
    const labelled = known === undefined ? undefined : await opened(known, reading)
    const strangers = await openedQueries(unknown ?? [], reading)
    const datasets = labelled ? [labelled, ...strangers] : strangers
    const rows = await featuresIn(classifier, datasets, options)
    const calibration = {
      known: labelled && byLabel(labelled, rows),
      unknown: unknown && matrixOf(rows.slice(labelled?.names.length ?? 0)),
      keep,
    }
    return about(datasets, await calibrate(classifier, calibration, stage(options, READING_PERCENT, 100)))
  })

/** How many decisions are made between calls of `keep`. */
const DECISIONS_AT_ONCE = 1024

/** What `keep` makes of each file's decision. Only that is held, which matters with many classes and many queries. */
export const mapDecisions = <I, A>(
  classifier: Classifier<I>,
  queries: Queries,
  options: FileOptions,
  keep: (decision: FileDecision) => A,
): Promise<Outcome<readonly A[]>> =>
  attemptAsync(async () => {
    const datasets = await openedQueries(queries, { ...expectedBy(classifier), ...options })
    const names = datasets.flatMap((dataset) => dataset.names)
    const rows = await featuresIn(classifier, datasets, options)
    const items = rows.map((input, at) => ({ input, field: names[at], isFeatures: true }))
    const watch = stage(options, READING_PERCENT, 100)
    const kept = await inChunks(items.length, DECISIONS_AT_ONCE, { signal: options.signal }, async (from, to) => {
      const part = stage(watch, from, to, items.length)
      const decisions = await classifyItems(classifier, items.slice(from, to), part)
      return decisions.map((decision, at) => keep({ input: names[from + at], ...decision }))
    })
    return kept.flat()
  })

/** `classifyMany` on picture files, folders of them and feature files, in the order given. */
export const classifyFiles = <I extends Input | string = Input>(
  classifier: Classifier<I>,
  paths: string | readonly string[],
  options: FileOptions = {},
): Promise<Outcome<readonly FileDecision[]>> =>
  mapDecisions(classifier, [paths].flat(), options, (decision) => decision)
