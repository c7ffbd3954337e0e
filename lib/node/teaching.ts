// Files as examples. An example is known by its content, and named by its path.
import { basename, dirname, isAbsolute, normalize, resolve, sep } from 'node:path'
import { calibrateWith, type Calibration } from '../classifier/calibrate.js'
import type { Classifier, Edited, Example } from '../classifier/classifier.js'
import { enrol, newcomersOf, type EnrolOptions } from '../classifier/enrol.js'
import { groupedBy, listLabels, twinAmong, withIds, type Newcomer } from '../classifier/examples.js'
import { refit } from '../classifier/fit.js'
import type { Input } from '../classifier/inputs.js'
import { nearestAmong } from '../classifier/neighbours.js'
import { fileOf, type Dataset } from '../core/dataset.js'
import { within } from '../core/messages.js'
import type { Watch } from '../core/progress.js'
import { lengthOf } from '../core/rows.js'
import { stage } from '../core/work.js'
import { withColumns } from '../data/columns.js'
import { withNuisances } from '../models/nuisances.js'
import { framedLike } from '../models/provenance.js'
import { expectedBy, openedQueries, type FileOptions, type Queries } from './classifier.js'
import { openDataset } from './data/dataset.js'
import { itemsOfSet } from './file-items.js'

/** Labelled data: a path to a folder of class folders or to a feature file, or a data set that is already open. */
export type Data = string | Dataset

/** A set under its own labels, or all under one. */
export interface Part {
  readonly dataset: Dataset
  readonly label?: string | null
}

const opened = async <I>(classifier: Classifier<I>, data: Data, options: FileOptions): Promise<Dataset> =>
  typeof data === 'string' ? openDataset(data, { ...expectedBy(classifier), ...options }) : data

const allAs = async <I>(
  label: string | null,
  of: Classifier<I>,
  data: Queries,
  options: FileOptions,
): Promise<Part[]> =>
  (await openedQueries(data, { ...expectedBy(of), ...options })).map((dataset) => ({ dataset, label }))

/** The feature file that a set was read from, or the deepest folder that holds all its pictures. */
const placeOf = (dataset: Dataset): string => {
  if (dataset.kind === 'features') return fileOf(dataset)
  let [place] = dataset.names
  for (const name of dataset.names) {
    while (name !== place && !name.startsWith(place + sep) && place !== dirname(place)) place = dirname(place)
  }
  return place
}

/** Classifiers are shared, so a path that leads out of the working folder is kept from the data's own name on. */
const idOf = (name: string, place: string): string =>
  isAbsolute(name) || normalize(name).split(sep)[0] === '..'
    ? resolve(name)
        .slice(resolve(place).length - basename(resolve(place)).length)
        .replace(/^[\\/]/, '')
    : name

/** A picture's features differ by less than this share of their length from one machine or backend to another. */
const SAME_PICTURE = 0.01

/** With the enrolled example that has the same content, if there is one. */
type Arrival = Newcomer & { readonly twin?: Example }

/** Progress is in percent, of which reading and embedding take this much. */
const READING_PERCENT = 80

const arrivalsOf = async <I>(to: Classifier<I>, parts: readonly Part[], options: FileOptions): Promise<Arrival[]> => {
  const [{ examples, runtime }, { signal }] = [to, options]
  const [twinOf, nearestTo] = [twinAmong(examples), nearestAmong({ metric: 'euclidean', runtime }, examples)]
  const byId = new Map(examples.map((example) => [example.id, example]))
  const arrivals: Arrival[][] = []
  for (const [at, { dataset, label }] of parts.entries()) {
    const watch = stage(stage(options, 0, READING_PERCENT), 100 * at, 100 * (at + 1), 100 * parts.length)
    const place = placeOf(dataset)
    let item = -1
    // The items come in order, but for any that could not be read.
    const classOf = (name: string): string =>
      dataset.classes[dataset.labels[(item = dataset.names.indexOf(name, item + 1))]]
    for await (const items of itemsOfSet(to, dataset, { ...options, ...watch })) {
      const labelled = items.map((one) => ({
        ...one,
        id: idOf(one.field, place),
        label: label === undefined ? classOf(one.field) : label,
      }))
      const newcomers = await newcomersOf(to, labelled, { signal })
      const rows = dataset.kind === 'images' ? newcomers.map(({ features }) => features) : []
      const nearby = (await nearestTo(rows, 1, { signal })).map(([near], k) =>
        near?.distance < SAME_PICTURE * lengthOf(rows[k]) ? byId.get(near.id) : undefined,
      )
      arrivals.push(newcomers.map((one, k) => ({ ...one, twin: twinOf(one) ?? nearby.at(k) })))
    }
  }
  return arrivals.flat()
}

const fitting = (watch: Watch): Watch => stage(watch, READING_PERCENT, 100)

/** A folder whose enrolled files are all in one class of another name was renamed, and its new files follow them. */
const followingRenames = ({ classes }: Classifier<never>, arrivals: readonly Arrival[]): Arrival[] =>
  [...groupedBy(arrivals, ({ label }) => label)].flatMap(([label, own]) => {
    const [now, ...others] = new Set(own.flatMap(({ twin }) => (twin ? [twin.label] : [])))
    const isRenamed = typeof now === 'string' && others.length === 0 && !classes.includes(label as string)
    const isMostlyEnrolled = 2 * own.filter(({ twin }) => twin).length >= own.length
    return isRenamed && isMostlyEnrolled ? own.map((one) => ({ ...one, label: now })) : own
  })

/** Adds what is not enrolled. What is enrolled stays where it is, unless the parts are each given one label. */
export const addParts = async <I>(
  classifier: Classifier<I>,
  parts: readonly Part[],
  options: FileOptions,
): Edited<I> => {
  const first = classifier.examples.length === 0 && parts.at(0)?.dataset
  const model = first && withNuisances(withColumns(framedLike(classifier.model, first), first))
  const before = model ? { ...classifier, model } : classifier
  const [read, moves] = [await arrivalsOf(before, parts, options), parts.some(({ label }) => label !== undefined)]
  const arrivals = moves ? read : followingRenames(before, read)
  const elsewhere = new Map(
    arrivals.flatMap(({ twin, label }) => (twin && twin.label !== label ? [[twin, label]] : [])),
  )
  if (!moves && elsewhere.size > 0) {
    const ids = [...elsewhere.keys()].map(({ id }) => id)
    const message = `what is enrolled already under another label stays there: move ${listLabels(ids)} to change that`
    options.onWarning?.({ _tag: 'LeftOut', message, ids })
    elsewhere.clear()
  }
  const fresh = arrivals.filter(({ twin }) => twin === undefined)
  const added = withIds(fresh, before.examples)
  if (added.length + elsewhere.size === 0) return classifier
  const kept = before.examples.map((one) => (elsewhere.has(one) ? { ...one, label: elsewhere.get(one) ?? null } : one))
  return refit(before, { examples: [...kept, ...added] }, fitting(options))
}

/** Gives pictures their labels, null for a counter-example, in one refit. With nothing to change it gives `classifier`. */
export const teachFiles = async <I>(
  classifier: Classifier<I>,
  lessons: readonly { readonly path: string; readonly label: string | null }[],
  options: FileOptions = {},
): Promise<Classifier<I>> => {
  const parts: Part[] = []
  for (const [label, own] of groupedBy(lessons, (lesson) => lesson.label)) {
    const paths = own.map(({ path }) => path)
    parts.push(...(await allAs(label, classifier, paths, options)))
  }
  return addParts(classifier, parts, options)
}

export const addFiles = async <I extends Input | string = Input>(
  classifier: Classifier<I>,
  data: Data,
  options: FileOptions = {},
): Promise<Classifier<I>> => addParts(classifier, [{ dataset: await opened(classifier, data, options) }], options)

export const enrolFiles = async <I extends Input | string = Input>(
  data: Data,
  options: EnrolOptions<I> & FileOptions = {},
): Promise<Classifier<I>> => addFiles(await enrol<I>({}, { ...options, onProgress: undefined }), data, options)

export const calibrateFiles = async <I extends Input | string = Input>(
  classifier: Classifier<I>,
  { known, unknown, ...settings }: Calibration<Data, Queries>,
  options: FileOptions = {},
): Promise<Classifier<I>> => {
  const held = known === undefined ? [] : [{ dataset: await opened(classifier, known, options) }]
  const strangers = await allAs(null, classifier, unknown ?? [], options)
  const arrivals = await arrivalsOf(classifier, [...held, ...strangers], options)
  const same = arrivals.map(({ twin, ...one }) => ({ ...one, features: twin?.features ?? one.features }))
  const parts = {
    known: known === undefined ? undefined : same.filter(({ label }) => label !== null),
    unknown: unknown && same.filter(({ label }) => label === null),
  }
  const work = (): Edited<I> => calibrateWith(classifier, { ...settings, ...parts }, fitting(options))
  return held.length > 0 ? within(placeOf(held[0].dataset), work) : work()
}
