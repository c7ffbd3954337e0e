import { dirname, sep } from 'node:path'
import type { Classifier, Decision, Runtime } from '../classifier/classifier.js'
import { classifyItems } from '../classifier/classify.js'
import { addExamples, calibrate, enrol, type EnrolOptions } from '../classifier/enrol.js'
import { rowsOf } from '../classifier/groups.js'
import type { Input } from '../classifier/inputs.js'
import { inChunks, stage, stopIfAborted } from '../classifier/work.js'
import { range } from '../core/collections.js'
import { fileOf, type Dataset } from '../core/dataset.js'
import { attemptAsync, fail, unwrap, type Outcome } from '../core/failure.js'
import type { Watch } from '../core/progress.js'
import type { Floats } from '../core/tensor.js'
import { itemsByClass } from '../data/catalogue.js'
import { withColumns } from '../data/columns.js'
import { within } from '../core/messages.js'
import { classifierFromBytes, classifierToBytes } from '../formats/classifier.js'
import { openDataset, openQueries } from './dataset.js'
import { embedDataset } from './embed.js'
import { readAs, writeAtomically } from './files.js'

export interface FileOptions extends Watch {
  /** The most worker threads that embed pictures; one for each core unless given. */
  readonly threads?: number
}

/** A decision, with the file (and the row, as in `queries.csv[3]`) that it is about. */
export interface FileDecision extends Decision {
  readonly input: string
}

/** Writes a classifier. The path holds the old file or the new one, never a part. */
export const saveClassifier = (path: string, classifier: Classifier<never>): Promise<Outcome<void>> =>
  writeAtomically(path, classifierToBytes(classifier))

/** Reads a classifier's file. Give your own `backbone` again if it had one. */
export const loadClassifier = <I = Input>(
  path: string,
  runtime?: Partial<Runtime<I>>,
): Promise<Outcome<Classifier<I>>> => readAs(path, (bytes) => classifierFromBytes(bytes, runtime))

/** Progress is in percent, of which reading and embedding take this much. */
const READING_PERCENT = 80

/** The features of every item of some data sets, in order. */
const featuresIn = async (
  { model, runtime: { backend, engine = backend } }: Classifier,
  datasets: readonly Dataset[],
  { threads, ...watch }: FileOptions,
): Promise<Floats[]> => {
  const parts: Floats[][] = []
  for (const [at, dataset] of datasets.entries()) {
    const part = stage(stage(watch, 0, READING_PERCENT), 100 * at, 100 * (at + 1), 100 * datasets.length)
    const embedding = await embedDataset(dataset, range(dataset.names.length), model, {
      engine,
      threads,
      ...part,
    }).finally(() => stopIfAborted(watch))
    if (embedding._tag === 'Left' && embedding.left._tag === 'NoBackbone') {
      const remedy = 'enrol with a model that has one, such as --model photos or --model characters'
      fail('NoBackbone', `${dataset.names[0]} is a picture, which needs a backbone: ${remedy}`)
    }
    parts.push(rowsOf(unwrap(embedding).features))
  }
  return parts.flat()
}

const byLabel = (dataset: Dataset, rows: readonly Floats[]): [string, Floats[]][] =>
  itemsByClass(dataset).map((items, n) => [dataset.classes[n], items.map((item) => rows[item])])

/** Labelled data: a path to a folder of class folders or to a feature file, or a data set that is already open. */
export type Data = string | Dataset

const opened = async (data: Data): Promise<Dataset> =>
  typeof data === 'string' ? unwrap(await openDataset(data)) : data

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

/** `enrol` on files. Pictures need a `model`. */
export const enrolFiles = (
  data: Data,
  options: Omit<EnrolOptions, 'backbone'> & FileOptions = {},
): Promise<Outcome<Classifier>> =>
  attemptAsync(async () => {
    const checked = unwrap(await enrol({}, { ...options, onProgress: undefined }))
    const dataset = await opened(data)
    const empty = { ...checked, model: withColumns(checked.model, dataset) }
    const examples = byLabel(dataset, await featuresIn(empty, [dataset], options))
    return about([dataset], await addExamples(empty, examples, stage(options, READING_PERCENT, 100)))
  })

/** `calibrate` on files: labelled held-out data, and pictures, folders or feature files of no enrolled class. */
export const calibrateFiles = (
  classifier: Classifier,
  { known, unknown, keep }: { readonly known?: Data; readonly unknown?: readonly string[]; readonly keep?: number },
  options: FileOptions = {},
): Promise<Outcome<Classifier>> =>
  attemptAsync(async () => {
    const labelled = known === undefined ? undefined : await opened(known)
    const strangers = unwrap(await openQueries(unknown ?? []))
    const datasets = labelled ? [labelled, ...strangers] : strangers
    const rows = await featuresIn(classifier, datasets, options)
    const calibration = {
      known: labelled && byLabel(labelled, rows),
      unknown: unknown && rows.slice(labelled?.names.length ?? 0),
      keep,
    }
    return about(datasets, await calibrate(classifier, calibration, stage(options, READING_PERCENT, 100)))
  })

/** How many decisions are made between calls of `keep`. */
const DECISIONS_AT_ONCE = 1024

/** What `keep` makes of each file's decision. Only that is held, which matters with many classes and many queries. */
export const mapDecisions = <A>(
  classifier: Classifier,
  paths: readonly string[],
  options: FileOptions,
  keep: (decision: FileDecision) => A,
): Promise<Outcome<readonly A[]>> =>
  attemptAsync(async () => {
    const datasets = unwrap(await openQueries(paths))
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
export const classifyFiles = (
  classifier: Classifier,
  paths: string | readonly string[],
  options: FileOptions = {},
): Promise<Outcome<readonly FileDecision[]>> =>
  mapDecisions(classifier, [paths].flat(), options, (decision) => decision)
