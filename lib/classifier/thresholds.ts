// From scores to a threshold, for each aim.
import type { Warning } from '../core/progress.js'
import { largest } from '../core/collections.js'
import type { Enrolment, Threshold } from './classifier.js'
import { listLabels } from './groups.js'
import { atRank, conformalQuantile, fenceOf, quantile, samplesNeeded } from './quantiles.js'
import { SPACING_SHARE, type Rehearsal } from './rehearsal.js'
import type { Measure } from './task.js'
import { percent, when } from './warnings.js'

/** A threshold before it is measured, with whatever kept it from being what was asked. */
export interface Choice extends Pick<Threshold, 'value' | 'source' | 'guaranteed' | 'perClass'> {
  readonly warnings?: readonly Warning[]
}

export const scoresOf = (measures: readonly Measure[]): number[] => measures.map(({ score }) => score)

const LARGEST_SCORE_FENCE = 4

/** An odd shot is as often a right example as a wrong one, so it counts as half a score above the threshold. */
const ODD_WEIGHT = 0.5

/**
 * The score that a share of known queries is expected to stay within. Interpolating the rank hits that share on average,
 * where rounding it up would pass it. The largest score is held to a fence, so that no one example decides.
 */
const leftOutQuantile = ({ known, outliers }: Rehearsal, share: number): number => {
  const scores = scoresOf(known)
  const cap = Math.max(fenceOf(scores, LARGEST_SCORE_FENCE), atRank(scores, scores.length - 1))
  return atRank(
    scores.map((score) => Math.min(score, cap)),
    share * (scores.length + 1 + ODD_WEIGHT * outliers.length),
  )
}

/** Near-twins make some spacings short, so the usual one is taken from this far up among them. */
const USUAL_SPACING = 0.8

const keepValue = ({ metric }: Enrolment<never>, rehearsal: Rehearsal, keep: number): number => {
  const { source, record, known, probes, opponents } = rehearsal
  if (source === 'held-out') return conformalQuantile(scoresOf(known), keep)
  if (source === 'leave-one-out') return leftOutQuantile(rehearsal, keep)
  if (record !== undefined) return quantile(record.scores, keep)
  if (source === 'margin') return largest(scoresOf([...known, ...probes]))
  // Points placed by distance say little of angles, so those metrics take the spacing from the classes' own scores.
  return (metric === 'cosine' || metric === 'adaptive') && opponents.length > 0
    ? SPACING_SHARE * quantile(scoresOf(opponents), USUAL_SPACING)
    : quantile(scoresOf(probes), USUAL_SPACING)
}

/** A conformal quantile for each class, of the held-out examples that lie nearest to it. */
const perClassChoice = ({ examples, keep }: Enrolment<never>, { known, source }: Rehearsal, shared: Choice): Choice => {
  const scores = examples.map((): number[] => [])
  if (source === 'held-out') for (const { nearest, score } of known) scores[nearest].push(score)
  const isShort = (n: number): boolean => scores[n].length < samplesNeeded(keep)
  const labels = examples.filter((_, n) => isShort(n)).map(({ label }) => label)
  const needs = `a threshold of its own needs ${samplesNeeded(keep)} held-out examples that lie nearest to a class`
  return {
    ...shared,
    guaranteed: labels.length === 0,
    perClass: scores.map((own, n) => (isShort(n) ? shared.value : conformalQuantile(own, keep))),
    warnings: when(labels.length > 0, 'SharedThreshold', `${needs}, so the shared one serves ${listLabels(labels)}`, {
      labels,
    }),
  }
}

/** The strangers that a threshold is set and measured by: the given ones if there are enough, else the classes' own. */
export const strangersOf = ({ unknown, opponents }: Rehearsal): readonly Measure[] =>
  opponents.length > 0 ? opponents : unknown

const strangerSource = ({ opponents }: Rehearsal): Choice['source'] =>
  opponents.length > 0 ? 'leave-one-out' : 'held-out'

/** A score that equals the threshold is accepted, so one that must be rejected needs a threshold just under it. */
const justUnder = (score: number): number => score - Math.max(1e-9 * Math.abs(score), Number.MIN_VALUE)

const rejectChoice = (rehearsal: Rehearsal, reject: number): Choice => {
  const scores = scoresOf(strangersOf(rehearsal))
  const source = strangerSource(rehearsal)
  const [given, needed] = [rehearsal.unknown.length, samplesNeeded(reject)]
  const guaranteed = given >= needed
  const value = guaranteed
    ? -conformalQuantile(
        scores.map((score) => -score),
        reject,
      )
    : atRank(scores, (1 - reject) * (scores.length + 1))
  const needs = `rejecting ${percent(reject)} needs ${needed}`
  const warnings = [
    ...when(
      given > 0 && !guaranteed,
      'TooFewUnknown',
      `${needs} unknown examples for a guarantee, but there are ${given}`,
    ),
    ...when(
      scores.length < needed,
      'AimNotMet',
      `${needs} strangers' scores, but there are only ${scores.length} to go by`,
    ),
  ]
  return { value: justUnder(value), source, guaranteed, warnings }
}

/** The score at which as many known queries are lost as strangers get in, or the middle of a gap between the two. */
const balancedValue = (known: readonly number[], strangers: readonly number[]): number => {
  const ends = (error: number): [number, number] => [
    atRank(known, (1 - error) * (known.length + 1)),
    atRank(strangers, error * (strangers.length + 1)),
  ]
  let error = 0
  for (let step = 1 / 2; step > 1e-5; step /= 2) {
    const [loosest, strictest] = ends(error + step)
    if (loosest > strictest) error += step
  }
  const [loosest, strictest] = ends(error)
  return (loosest + strictest) / 2
}

/** The known scores that a threshold is measured by. Without any of its own, a classifier has the model's. */
export const knownScoresOf = ({ known, record }: Rehearsal): readonly number[] =>
  known.length > 0 ? scoresOf(known) : (record?.scores ?? [])

/** The threshold for what was asked. What cannot be had gives a warning, and the threshold for `keep`. */
export const chooseThreshold = (enrolment: Enrolment<never>, rehearsal: Rehearsal): Choice => {
  const { aim = 'keep', keep, reject } = enrolment
  const { source } = rehearsal
  const keeping: Choice = { value: keepValue(enrolment, rehearsal, keep), source, guaranteed: source === 'held-out' }
  if (aim === 'keep') return enrolment.perClass ? perClassChoice(enrolment, rehearsal, keeping) : keeping

  const [known, strangers] = [knownScoresOf(rehearsal), scoresOf(strangersOf(rehearsal))]
  const instead = (lack: string): Choice => ({
    ...keeping,
    guaranteed: false,
    warnings: when(true, 'AimNotMet', `${lack}, so the threshold is the one for keeping ${percent(keep)}`),
  })
  if (strangers.length === 0) return instead('with one class and no unknown examples nothing can play the stranger')
  if (reject === undefined) {
    if (known.length === 0) return instead('balancing the errors needs a class with two different examples')
    const from = source === 'held-out' ? source : rehearsal.known.length > 0 ? 'leave-one-out' : 'model'
    return { value: balancedValue(known, strangers), source: from, guaranteed: false }
  }

  const rejecting = rejectChoice(rehearsal, reject)
  if (aim === 'reject') return rejecting
  if (keeping.value <= rejecting.value) {
    return {
      ...rejecting,
      value: (keeping.value + rejecting.value) / 2,
      guaranteed: keeping.guaranteed && rejecting.guaranteed,
    }
  }
  const conflict = `no threshold both keeps ${percent(keep)} and rejects ${percent(reject)}, so this one is set for rejecting`
  return {
    ...rejecting,
    guaranteed: false,
    warnings: [...(rejecting.warnings ?? []), ...when(true, 'AimNotMet', conflict)],
  }
}
