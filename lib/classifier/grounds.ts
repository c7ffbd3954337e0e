// What a rehearsal says of the scores to come. Where it has few, the score's usual ones make up the rest.
import type { Enrolment, ScoreSample } from './classifier.js'
import { shareWithSpares } from './folds.js'
import type { Rehearsal, Trials } from './rehearsal.js'
import { quantilesFrom, sampleOf, type Quantiles } from './samples.js'
import { scorerOf } from './scoring.js'
import { DEFAULT_KEEP, samplesNeeded, type Estimate, type Grounds } from './threshold.js'

/** From this many scores on, a sample speaks for itself. */
const ENOUGH = samplesNeeded(DEFAULT_KEEP)

/** Items of one class are much alike as strangers, so a class is worth at most this many scores. */
const WORTH_OF_A_CLASS = 2

/** Fewer classes or counter-examples than this say nothing of strangers at large. */
const FEWEST_CLASSES = 3

const classesIn = ({ trials }: Trials): number => new Set(trials.map(({ label }) => label)).size

export const canMeasure = (strangers: Trials): boolean =>
  (strangers.source === 'held-out' ? strangers.trials.length : classesIn(strangers)) >= FEWEST_CLASSES

export const strangerSample = (strangers: Trials): ScoreSample => {
  const sample = sampleOf(strangers)
  const most = strangers.source === 'held-out' ? Infinity : WORTH_OF_A_CLASS * classesIn(strangers)
  return { ...sample, count: Math.min(sample.count, most) }
}

const blended = (own: ScoreSample, worth: number, usual: Quantiles): Quantiles => {
  const [at, weight] = [quantilesFrom(own), Math.min(worth / ENOUGH, 1)]
  return own.scores.length === 0 ? usual : (share) => weight * at(share) + (1 - weight) * usual(share)
}

const knownEstimate = ({ known, support, odd, guess, isSeen }: Rehearsal, usual?: Quantiles): Estimate => {
  const oddIds = new Set([...odd.keys()].map(([{ id }]) => id))
  const sample = sampleOf({ ...known, trials: known.trials.filter(({ id }) => !oddIds.has(id)) })
  if (known.source === 'held-out')
    return { source: 'held-out', at: blended(sample, ENOUGH, guess), exchangeable: known.trials.map((t) => t.score) }
  // A class of one shot has no say in the sample, and examples that trained the head would flatter it.
  const worth = isSeen && usual ? 0 : sample.count * shareWithSpares(support)
  const source = usual && worth < ENOUGH ? 'model' : worth > 0 ? 'leave-one-out' : 'spacing'
  return { source, at: blended(sample, worth, usual ?? guess) }
}

const strangerEstimate = ({ strangers }: Rehearsal, usual?: Quantiles): Grounds['strangers'] => {
  const [{ source, trials }, sample] = [strangers, strangerSample(strangers)]
  const isFar = sample.scores.length === 0
  const own = { source, at: isFar ? () => Infinity : quantilesFrom(sample), few: isFar || !canMeasure(strangers) }
  if (source === 'held-out') return { ...own, exchangeable: trials.map(({ score }) => score) }
  if (usual === undefined) return trials.length > 0 ? own : undefined
  // That the classes are unlike each other does not show that strangers will be unlike them.
  return { source: own.few ? 'model' : source, at: (share) => Math.min(own.at(share), usual(share)) }
}

export const groundsOf = (enrolment: Enrolment<never>, rehearsal: Rehearsal): Grounds => {
  const { usual, likeliest } = scorerOf(enrolment)
  const { known, strangers } = usual?.({ ...enrolment, tuning: rehearsal.tuning }, rehearsal.support) ?? {}
  return { known: knownEstimate(rehearsal, known), strangers: strangerEstimate(rehearsal, strangers), likeliest }
}
