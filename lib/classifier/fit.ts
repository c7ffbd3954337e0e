import { largest, withoutAbsent } from '../core/collections.js'
import { stopIfAborted, type Watch } from '../core/progress.js'
import type { Classifier, Enrolment, Fit, ScoreSample, Threshold } from './classifier.js'
import { exampleWarnings, seenInTraining } from './diagnosis.js'
import { identified } from './groups.js'
import { rateOf, ratesAt } from './rates.js'
import { rehearse } from './rehearsal.js'
import type { Measure } from './task.js'
import { chooseThreshold, scoresOf, strangersOf, type Choice } from './thresholds.js'
import { brief, heldOutWarnings, percent, thresholdWarnings, when } from './warnings.js'

/** A query is far when it lies this many times farther from every prototype than any known example did. */
const FAR_FACTOR = 2

const FEWEST_OPPONENTS = 4

const NOTHING_FITTED: Fit = {
  threshold: { value: 0, source: 'none', guaranteed: false, samples: 0 },
  ratio: 1,
  reach: 0,
  farLimit: 0,
  warnings: [],
}

const sampleOf = (
  source: ScoreSample['source'],
  measures: readonly Measure[],
  farLimit: number,
): ScoreSample | undefined => {
  const scores = scoresOf(measures.filter(({ distance }) => distance <= farLimit)).sort((a, b) => a - b)
  return measures.length > 0 ? { source, scores, far: measures.length - scores.length } : undefined
}

const fitClasses = async (enrolment: Enrolment<never>, watch: Watch, manual?: number): Promise<Fit> => {
  const rehearsal = await rehearse(enrolment, watch)
  const { evr, ratio, record, probes, unknown, opponents } = rehearsal
  const choice: Choice =
    manual === undefined
      ? chooseThreshold(enrolment, rehearsal)
      : { value: manual, source: 'manual', guaranteed: false }
  const { value, source, perClass } = choice
  const reach = largest([...rehearsal.known, ...probes].map(({ distance }) => distance))
  const farLimit = FAR_FACTOR * reach
  const accepted = (measures: readonly Measure[]): number =>
    measures.filter(({ score, distance, nearest }) => score <= (perClass?.[nearest] ?? value) && distance <= farLimit)
      .length

  // No example can be left out of a head's training, so examples that it has seen measure nothing.
  const isHeldOut = rehearsal.source === 'held-out'
  const seen = isHeldOut ? [] : seenInTraining(enrolment)
  const measured = seen.length > 0 ? [] : [...rehearsal.known, ...rehearsal.outliers]
  const recorded = record && seen.length === 0 ? { source: 'model' as const, scores: record.scores, far: 0 } : undefined
  const known = sampleOf(isHeldOut ? 'held-out' : 'leave-one-out', measured, farLimit) ?? recorded
  // With a few lone examples the threshold is set by the very scores that would measure it.
  const isCircular = rehearsal.source === 'spacing' && opponents.length > 0 && opponents.length < FEWEST_OPPONENTS
  const standIns = isCircular ? [] : strangersOf(rehearsal)
  const strangers = sampleOf(opponents.length > 0 ? 'leave-one-out' : 'held-out', standIns, farLimit)
  // Thresholds for each class come only with held-out examples, whose measures know their nearest classes.
  const rates =
    perClass && isHeldOut && known
      ? {
          kept: rateOf(known, accepted(measured)),
          ...(strangers && { rejected: 1 - rateOf(strangers, accepted(strangersOf(rehearsal))) }),
        }
      : ratesAt({ known, strangers }, value)

  const doubts = heldOutWarnings(enrolment)
  const threshold: Threshold = {
    value,
    source,
    guaranteed: choice.guaranteed && (doubts.length === 0 || enrolment.aim === 'reject'),
    samples: measured.length,
    ...(measured.length > 0 && { knownKept: rates.kept }),
    ...(unknown.length > 0 && { unknownSamples: unknown.length, unknownAccepted: accepted(unknown) / unknown.length }),
    ...(perClass && { perClass }),
  }
  const { kept = 1 } = rates
  const warnings = [
    ...doubts,
    ...seen,
    ...(choice.warnings ?? []),
    ...when(
      enrolment.reject !== undefined && kept < 0.5,
      'FewKept',
      `rejecting so many strangers keeps only ${percent(kept)} of known queries`,
    ),
    ...thresholdWarnings(enrolment, rehearsal.classes, source, reach),
    ...exampleWarnings(enrolment, rehearsal),
  ]
  return withoutAbsent({
    threshold,
    rates,
    known,
    strangers,
    evr,
    ratio,
    reach,
    farLimit,
    rejectsBlank: true,
    warnings,
  })
}

/** The classifier of an enrolment. It depends on that and on any `manual` threshold, not on the calls that led to it. */
export const fit = async <I>(from: Enrolment<I>, watch: Watch, manual?: number): Promise<Classifier<I>> => {
  stopIfAborted(watch)
  const { model, metric, keep, reject, aim, perClass, heldOut, runtime } = from
  const examples = identified(from.examples)
  const enrolment = withoutAbsent({ model, metric, keep, reject, aim, perClass, examples, heldOut, runtime })
  const fitted = examples.length === 0 ? NOTHING_FITTED : await fitClasses(enrolment, watch, manual)
  watch.onProgress?.(100, 100)
  return { ...enrolment, ...fitted, classes: examples.map(({ label }) => label) }
}

/** A changed classifier, which says so if the change cost it a threshold that was set by hand. */
export const withResetWarning = <I>({ threshold }: Classifier<I>, after: Classifier<I>): Classifier<I> => {
  if (threshold.source !== 'manual' || after.threshold.source === 'manual') return after
  const message = `the threshold that was set by hand, ${brief(threshold.value)}, has been replaced by a fitted one`
  const _tag = 'ThresholdReset'
  return { ...after, warnings: [{ _tag, message }, ...after.warnings.filter((other) => other._tag !== _tag)] }
}

export const refit = async <I>(
  before: Classifier<I>,
  change: Partial<Enrolment<I>>,
  watch: Watch,
): Promise<Classifier<I>> => withResetWarning(before, await fit({ ...before, ...change }, watch))
