import { meanOf, withoutAbsent } from '../core/collections.js'
import { stopIfAborted, type Watch } from '../core/progress.js'
import type { Classifier, Enrolment, Threshold } from './classifier.js'
import { classesOf, groupedBy, inOrder, withIds } from './examples.js'
import { canMeasure, groundsOf, strangerSample } from './grounds.js'
import { rehearse, type Trials } from './rehearsal.js'
import { ratesAt, sampleOf } from './samples.js'
import { judgeOf, type Judge } from './scoring.js'
import { supportOf } from './shots.js'
import { conformalQuantile, DEFAULT_KEEP, thresholdFor } from './threshold.js'
import { aimWarnings, exampleWarnings, heldOutDoubts } from './warnings.js'

type Fit = Omit<Classifier, keyof Enrolment | 'classes'>

const UNFITTED: Threshold = { value: 0, source: 'none', guaranteed: false, samples: 0 }

const judges = new WeakMap<Classifier['examples'], Judge>()

/** The fitted score of a classifier with at least one class. A loaded one has it made at its first query. */
export const judgeFor = async (classifier: Classifier<never>, watch: Watch): Promise<Judge> => {
  const { examples, opponents } = classifier
  // A promise is not kept, since it would carry one caller's abort to the next.
  if (!judges.has(examples)) {
    const support = await supportOf(classifier, watch)
    judges.set(examples, await judgeOf(classifier, opponents > 0 ? support : { ...support, opponents: [] }, watch))
  }
  return judges.get(examples) as Judge
}

export const manualThreshold = (value: number): Threshold => ({ ...UNFITTED, value, source: 'manual' })

/** For each class, the conformal quantile of the held-out examples that lie nearest to it. It is infinite if they are few. */
const ownThresholds = (classes: readonly string[], { source, trials }: Trials, keep = DEFAULT_KEEP): number[] => {
  const nearestTo = groupedBy(source === 'held-out' ? trials : [], ({ nearest }) => nearest)
  return classes.map((_, n) => conformalQuantile(nearestTo.get(n)?.map(({ score }) => score) ?? [], keep))
}

const fitClasses = async (enrolment: Enrolment<never>, watch: Watch, manual?: number): Promise<Fit> => {
  const [{ aims, examples }, classes] = [enrolment, classesOf(enrolment.examples)]
  const rehearsal = await rehearse(enrolment, watch)
  const { support, tuning, judge, known, strangers, isBroad, isSeen, reach } = rehearsal
  judges.set(examples, judge)

  const { isMet, ...choice } = thresholdFor(aims, groundsOf(enrolment, rehearsal))
  const own = aims.perClass && manual === undefined ? ownThresholds(classes, known, aims.keep) : undefined
  const perClass = own?.map((value) => (value < Infinity ? value : choice.value))
  const [shared, doubts] = [classes.filter((_, n) => own?.[n] === Infinity), heldOutDoubts(enrolment, known)]
  const restsOnKnown = aims.keep !== undefined || aims.reject === undefined
  const guaranteed = choice.guaranteed && shared.length === 0 && !(restsOnKnown && doubts.length > 0)
  const fitted = withoutAbsent({ ...choice, guaranteed, samples: known.trials.length, perClass })
  const threshold = manual === undefined ? fitted : manualThreshold(manual)

  const accuracy = meanOf(known.trials.map(({ label, nearest }) => Number(classes[nearest] === label)))
  const samplesOf = (view: (trials: Trials) => Trials): Pick<Fit, 'known' | 'strangers'> => ({
    ...(isBroad && !isSeen && { known: { ...sampleOf(view(known)), accuracy } }),
    ...(canMeasure(strangers) && { strangers: strangerSample(view(strangers)) }),
  })
  const overThreshold = ({ source, trials }: Trials): Trials => ({
    source,
    trials: trials.map((trial) => ({ ...trial, score: trial.score - (perClass?.[trial.nearest] ?? threshold.value) })),
  })
  const [samples, rates] = [samplesOf((trials) => trials), ratesAt(samplesOf(overThreshold), 0)]
  const aboutAims = manual === undefined ? [...doubts, ...aimWarnings(aims, rehearsal, { isMet, shared, rates })] : []
  const warnings = [...aboutAims, ...exampleWarnings(enrolment, rehearsal)]
  return { threshold, rates, ...samples, warnings, tuning, opponents: support.opponents.flat().length, reach }
}

/** The classifier of an enrolment. It depends on that and on any `manual` threshold, not on the calls that led to it. */
export const fit = async <I>(from: Enrolment<I>, watch: Watch, manual?: number): Promise<Classifier<I>> => {
  stopIfAborted(watch)
  const [{ model, metric, aims, runtime }, examples] = [from, inOrder(from.examples)]
  const classes = classesOf(examples)
  const labels = new Set<string | null>(classes)
  const heldOut = withIds(from.heldOut.flatMap(({ label, features }) => (labels.has(label) ? { label, features } : [])))
  const enrolment = withoutAbsent({ model, metric, aims, examples, heldOut, runtime })
  const threshold = manual === undefined ? UNFITTED : manualThreshold(manual)
  const empty: Fit = { threshold, rates: {}, warnings: [], tuning: {}, opponents: 0, reach: 0 }
  const fitted = classes.length === 0 ? empty : await fitClasses(enrolment, watch, manual)
  for (const warning of fitted.warnings) watch.onWarning?.(warning)
  watch.onProgress?.(100, 100)
  return { ...enrolment, ...fitted, classes }
}

/** A changed classifier. A threshold that was set by hand stays. */
export const refit = <I>(before: Classifier<I>, change: Partial<Enrolment<I>>, watch: Watch): Promise<Classifier<I>> =>
  fit({ ...before, ...change }, watch, before.threshold.source === 'manual' ? before.threshold.value : undefined)
