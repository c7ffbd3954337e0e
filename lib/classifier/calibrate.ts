import { fail } from '../core/failure.js'
import type { Watch } from '../core/progress.js'
import { fittingStage } from '../core/work.js'
import type { Aims, Classifier, Metric } from './classifier.js'
import { checkEnrolled } from './edit.js'
import { newcomersOf, withFreeIds } from './enrol.js'
import { labelledItems, relabelled, twinAmong, withIds, type Examples, type Newcomer } from './examples.js'
import { fit, manualThreshold, refit } from './fit.js'
import { itemsOf, type Batch, type Identified, type Input } from './inputs.js'
import { aimsOf, checkMetric } from './options.js'
import { ratesAt } from './samples.js'
import { DEFAULT_KEEP, samplesNeeded } from './threshold.js'
import { AIM_TAGS } from './warnings.js'

/** What is left out stays as it was, but any of the aims replaces them all. */
export interface Calibration<Known = Examples, Unknown = Batch<Input>> extends Aims {
  readonly metric?: Metric
  /** Drops the aims, so that `evidential` gives the most probable answer. */
  readonly likeliest?: boolean
  /** Examples of the enrolled classes that were not enrolled, drawn as the real queries will be. They replace any others. */
  readonly known?: Known
  /** Counter-examples, which are added to any others. */
  readonly unknown?: Unknown
}

/** @internal */
export const calibrateWith = async <I>(
  classifier: Classifier<I>,
  { known, unknown, likeliest, ...settings }: Calibration<readonly Newcomer[], readonly Newcomer[]>,
  watch: Watch,
): Promise<Classifier<I>> => {
  const { keep, reject, balanced, perClass } = settings
  const isAimed = Boolean(likeliest || balanced) || (keep ?? reject) !== undefined
  const keepsPerClass = keep !== undefined && reject === undefined
  const before = isAimed ? { perClass: keepsPerClass && classifier.aims.perClass } : classifier.aims
  const aims = aimsOf({ ...before, ...(isAimed && settings), perClass: perClass ?? before.perClass })
  const metric = settings.metric === undefined ? classifier.metric : checkMetric(settings.metric)
  if (classifier.classes.length === 0) fail('NoSuchClass', 'the classifier has no classes to calibrate')
  checkEnrolled(classifier, known?.map(({ label }) => label) ?? [], 'known')

  const [heldOut, isEnrolled] = [known ? withIds(known) : classifier.heldOut, twinAmong(classifier.examples)]
  const [expected, found] = [samplesNeeded(aims.keep ?? DEFAULT_KEEP), heldOut.filter((one) => !isEnrolled(one)).length]
  if (found < expected && (known !== undefined || (keep !== undefined && found > 0))) {
    const message = `${expected} held-out examples are needed that are not enrolled, but there are ${found}`
    fail('TooFewExamples', message, { field: 'known', expected, found })
  }
  // An example that is given as unknown becomes a counter-example.
  const twins = new Set(unknown?.map(isEnrolled))
  const kept = relabelled(classifier.examples, (one) => twins.has(one), null)
  const added = withIds(unknown?.filter((one) => !isEnrolled(one)) ?? [], kept)
  const change = { metric, aims, heldOut, examples: [...kept, ...added] }
  const asksForFit = isAimed || perClass || metric !== classifier.metric || !(known ?? unknown ?? settings.metric)
  return asksForFit ? fit({ ...classifier, ...change }, watch) : refit(classifier, change, watch)
}

export const calibrate = async <I>(
  classifier: Classifier<I>,
  { known, unknown, ...settings }: Calibration<Examples<NoInfer<I>>, Batch<NoInfer<I> | Identified<NoInfer<I>>>>,
  watch: Watch = {},
): Promise<Classifier<I>> => {
  const held = known === undefined ? [] : labelledItems(known, 'known').map((item) => ({ ...item, id: undefined }))
  const strangers = unknown === undefined ? [] : itemsOf(unknown, 'unknown').map((item) => ({ ...item, label: null }))
  const all = await newcomersOf(classifier, [...held, ...withFreeIds(classifier, strangers)], watch)
  const parts = { known: known && all.slice(0, held.length), unknown: unknown && all.slice(held.length) }
  return calibrateWith(classifier, { ...settings, ...parts }, fittingStage(watch))
}

export const withThreshold = <I>(classifier: Classifier<I>, value: number): Classifier<I> => {
  if (!Number.isFinite(value))
    fail('BadThreshold', `the threshold is ${value}, not a finite number`, { field: 'value' })
  const warnings = classifier.warnings.filter(({ _tag }) => !AIM_TAGS.includes(_tag))
  return { ...classifier, threshold: manualThreshold(value), rates: ratesAt(classifier, value), warnings }
}
