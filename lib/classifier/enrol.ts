import * as E from 'fp-ts/lib/Either.js'
import { wasm } from '../backends/wasm/index.js'
import { attemptAsync, fail, refuse, type Outcome } from '../core/failure.js'
import { NO_MODEL, type Model } from '../core/model.js'
import type { Watch } from '../core/progress.js'
import { tensor } from '../core/tensor.js'
import type { Classifier, Enrolment, Runtime } from './classifier.js'
import { featuresOf, stack } from './features.js'
import { fit } from './fit.js'
import { countOf, labelledItems, listLabels, withRows, type Examples } from './groups.js'
import { itemsOf, type Batch, type Input } from './inputs.js'
import { samplesNeeded } from './quantiles.js'
import { stage } from './work.js'

/** The share of known queries to keep unless another is asked for. */
export const DEFAULT_KEEP = 0.95

export interface EnrolOptions<I = Input> extends Partial<Runtime<I>>, Watch {
  /** A backbone, a trained head or both. Feature vectors need none. */
  readonly model?: Model
  /** The share of known queries that the threshold is meant to keep, between 0 and 1. The default is 0.95. */
  readonly keep?: number
}

export const runtimeOf = <I>({ backend = wasm, engine, backbone }: Partial<Runtime<I>>): Runtime<I> =>
  typeof backend?.run === 'function'
    ? { backend, engine, backbone }
    : fail('BadBackend', 'backend is not a backend: pass the object, such as the export wasm', { field: 'backend' })

const checkKeep = (keep: number): number =>
  typeof keep === 'number' && keep > 0 && keep < 1
    ? keep
    : fail('BadKeep', `keep is ${keep}, but must be a share between 0 and 1, such as 0.95`, { field: 'keep' })

const checkModel = (model: Model): Model =>
  typeof model?.weights === 'object'
    ? model
    : fail('BadModel', 'model is not a model: pass the unwrapped result of loadModel or modelFromBytes', {
        field: 'model',
      })

/** Progress is in percent, of which embedding takes this much. */
const EMBEDDING_PERCENT = 60

const withExamples = async <I>(
  enrolment: Enrolment<I>,
  examples: Examples<I>,
  watch: Watch,
): Promise<Classifier<I>> => {
  const items = labelledItems(examples, 'examples')
  const rows = await featuresOf(enrolment, items, stage(watch, 0, EMBEDDING_PERCENT))
  return fit(
    { ...enrolment, examples: withRows(enrolment.examples, items, rows) },
    stage(watch, EMBEDDING_PERCENT, 100),
  )
}

/**
 * Builds a classifier from a few examples of each class, and fits its threshold to them.
 * @param examples - Inputs by label. `{}` gives an empty classifier to add to later.
 * @example
 * const pets = unwrap(await enrol({ cat: [[1, 0], [0.9, 0.1]], dog: [[0, 1], [0.1, 0.9]] }))
 */
export const enrol = <I = Input>(
  examples: Examples<NoInfer<I>>,
  options: EnrolOptions<I> = {},
): Promise<Outcome<Classifier<I>>> =>
  attemptAsync(() => {
    const { model = NO_MODEL, keep = DEFAULT_KEEP } = options
    const empty = { model: checkModel(model), keep: checkKeep(keep), examples: [], runtime: runtimeOf(options) }
    return withExamples(empty, examples, options)
  })

/** A classifier with more examples, of old classes or new. It is the one that enrolling them all at once would give. */
export const addExamples = <I>(
  classifier: Classifier<I>,
  examples: Examples<NoInfer<I>>,
  watch: Watch = {},
): Promise<Outcome<Classifier<I>>> => attemptAsync(() => withExamples(classifier, examples, watch))

const checkEnrolled = ({ classes }: Classifier<never>, labels: readonly string[], field: string): void => {
  const enrolled = new Set(classes)
  const strangers = [...new Set(labels)].filter((label) => !enrolled.has(label))
  if (strangers.length > 0) fail('NoSuchClass', `the classifier has no class ${listLabels(strangers)}`, { field })
}

/** A classifier without one class and its examples, held-out ones included. The threshold is fitted again. */
export const removeClass = <I>(
  classifier: Classifier<I>,
  label: string,
  watch: Watch = {},
): Promise<Outcome<Classifier<I>>> =>
  attemptAsync(() => {
    checkEnrolled(classifier, [label], 'label')
    const { examples, heldOut } = classifier
    const remaining = examples.filter((group) => group.label !== label)
    // The label stays, with no rows, to show that the calibration was made for other classes.
    const known = heldOut?.known.map((group) =>
      group.label === label ? { label, features: tensor([0, group.features.shape[1]], new Float32Array()) } : group,
    )
    const calibration = known && remaining.length > 0 ? { ...heldOut, known } : undefined
    return fit({ ...classifier, examples: remaining, heldOut: calibration }, watch)
  })

/** What to calibrate with. A part that is left out stays as it was. */
export interface Calibration<I = Input> {
  /** Examples of the enrolled classes that were not enrolled, drawn as the real queries will be. */
  readonly known?: Examples<I>
  /** Examples of no enrolled class. They do not move the threshold; they measure how many strangers it accepts. */
  readonly unknown?: Batch<I>
  readonly keep?: number
}

/**
 * Fits the threshold to held-out examples, by split-conformal prediction: a known query that is exchangeable with them
 * is then kept with probability at least `keep`. The classifier's `threshold` reports both error rates.
 */
export const calibrate = <I>(
  classifier: Classifier<I>,
  { known, unknown, keep = classifier.keep }: Calibration<NoInfer<I>>,
  watch: Watch = {},
): Promise<Outcome<Classifier<I>>> =>
  attemptAsync(async () => {
    const expected = samplesNeeded(checkKeep(keep))
    if (classifier.classes.length === 0) fail('NoSuchClass', 'the classifier has no classes to calibrate')
    const knownItems = known === undefined ? [] : labelledItems(known, 'known')
    const unknownItems = unknown === undefined ? [] : itemsOf(unknown, 'unknown')
    const labels = knownItems.map(({ label }) => label)
    checkEnrolled(classifier, labels, 'known')
    const before = classifier.heldOut?.known ?? []
    const found = known === undefined ? before.reduce((total, group) => total + countOf(group), 0) : labels.length
    if (found < expected && (known !== undefined || found > 0)) {
      const message = `to keep ${keep} of known queries, ${expected} held-out examples are needed, but there are ${found}`
      fail('TooFewExamples', message, { field: 'known', expected, found })
    }
    const rows = await featuresOf(classifier, [...knownItems, ...unknownItems], stage(watch, 0, EMBEDDING_PERCENT))
    const strangers = rows.slice(knownItems.length)
    const kept = unknown === undefined ? classifier.heldOut?.unknown : undefined
    const measured = strangers.length > 0 ? stack(strangers, strangers[0].length) : kept
    const groups = known === undefined ? before : withRows([], knownItems, rows)
    const heldOut =
      groups.length > 0 || measured ? { known: groups, ...(measured && { unknown: measured }) } : undefined
    const { source, value } = classifier.threshold
    const staysManual = source === 'manual' && unknown !== undefined && known === undefined && keep === classifier.keep
    return fit({ ...classifier, keep, heldOut }, stage(watch, EMBEDDING_PERCENT, 100), staysManual ? value : undefined)
  })

/** A classifier with a threshold of your own choosing, which lasts until its known examples or `keep` change. */
export const withThreshold = <I>(classifier: Classifier<I>, value: number): Outcome<Classifier<I>> =>
  Number.isFinite(value)
    ? E.right({
        ...classifier,
        threshold: { value, source: 'manual', guaranteed: false, samples: 0 },
        warnings: classifier.warnings.filter(({ _tag }) => _tag === 'TinyScale'),
      })
    : refuse('BadThreshold', `the threshold is ${value}, but must be a finite number`, { field: 'value' })
