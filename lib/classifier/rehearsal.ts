// Scores known queries and strangers, to set and measure a threshold. None takes part in what it is scored against.
import { largest, median, quantilesOf } from '../core/collections.js'
import type { Watch } from '../core/progress.js'
import { keyOf, normals } from '../core/random.js'
import { directionOf, meanRow, spreadOver } from '../core/rows.js'
import { inChunks, stage } from '../core/work.js'
import type { Enrolment, Example, ScoreSample, Tuning } from './classifier.js'
import { twinAmong } from './examples.js'
import { classFolds, opponentFolds, shareWithSpares, shotFolds, type Fold } from './folds.js'
import { oddShots } from './odd.js'
import type { Quantiles } from './samples.js'
import { rowsIn, type Setup, type Shot, type Support } from './scorers/scorer.js'
import { judgeOf, scorerOf, vetoOf, type Judge, type Measure } from './scoring.js'
import { squaredSpacing, supportOf } from './shots.js'
import { DEFAULT_KEEP, samplesNeeded } from './threshold.js'

/** An example's measure. Its score is infinite if it is unknown at any threshold. */
export type Trial = Example & Measure

export interface Trials {
  readonly source: ScoreSample['source']
  readonly trials: readonly Trial[]
}

/** The `guess` stands in for known scores where there are few, if the score has no record of its own. */
type Guess = { readonly guess: Quantiles; readonly reach: number }

export interface Rehearsal extends Guess {
  readonly support: Support
  readonly odd: ReadonlyMap<Shot, number>
  readonly tuning: Tuning
  readonly judge: Judge
  /** The held-out examples if there are enough, and otherwise the enrolled ones, left out in turn. */
  readonly known: Trials
  /** The counter-examples if there are enough, and otherwise the classes, left out in turn. */
  readonly strangers: Trials
  /** Whether `known` speaks for most classes. */
  readonly isBroad: boolean
  /** Whether the score was trained on `known`, which then measures nothing. */
  readonly isSeen: boolean
}

const tried = async (judge: Judge, examples: readonly Example[], watch: Watch): Promise<Trial[]> =>
  (await judge.measure(rowsIn([examples]), watch)).map((found, at) => ({ ...examples[at], ...found }))

const leftOut = async (setup: Setup, folds: readonly Fold[], watch: Watch): Promise<Trial[]> => {
  const play = async ({ standIns, rest }: Fold): Promise<Trial[]> =>
    tried(await judgeOf(setup, rest, watch), standIns, { signal: watch.signal })
  return (await inChunks(folds.length, 1, watch, (at) => play(folds[at]))).flat()
}

/** With one example a class, known queries are taken to reach this share of the way to the usual next class. */
const SPACING = { share: 0.9, usual: 0.8 }

/**
 * Known scores, guessed as a multiple of the way from a perfect match to the largest left-out example's, or to the next
 * class's. A lone example's next class lies in a random direction. Any sign or scale of score will do.
 */
const guessed = async (enrolment: Enrolment<never>, played: Omit<Rehearsal, keyof Guess>): Promise<Guess> => {
  const { support, judge, known, strangers, isBroad } = played
  const means = spreadOver(support.classes, 8).map((shots) => meanRow(rowsIn(shots)))
  const [step, away] = [Math.sqrt(squaredSpacing(enrolment, means)), directionOf(normals(keyOf(0), means[0].length))]
  const [next, ...perfect] = await judge.measure([means[0].map((x, k) => x + step * away[k]), ...means], {})
  const others = support.classes.length > 1 && strangers.source !== 'held-out' ? strangers.trials : [next]
  const margin = 1 + 1 / known.trials.length
  const [marks, rank, factor] = isBroad ? [known.trials, 1, margin] : [others, SPACING.usual, SPACING.share]
  const [best, mark] = [median(perfect.map(({ score }) => score)), quantilesOf(marks.map(({ score }) => score))(rank)]
  return {
    guess: (share) => best + (mark - best) * factor * (share / (1 - share) / samplesNeeded(DEFAULT_KEEP)) ** 0.05,
    reach: factor * largest(marks.map(({ distance }) => distance)),
  }
}

/**
 * A few classes show less of how near a stranger can come than all others would. So the nearer half of their scores is
 * stretched downwards, the more the fewer they are, by a rule that was fitted on validation classes. Where
 * scores are log odds, only those that would be given a label are.
 */
const widened = (setup: Setup, all: readonly Trial[], N: number): Trials => {
  const middle = Math.min(median(all.map(({ score }) => score)), scorerOf(setup).likeliest ?? Infinity)
  const excess = Math.min(14 / (N - 1) ** 2, 2.5)
  const trials = all.map((trial) => ({ ...trial, score: trial.score - excess * Math.max(middle - trial.score, 0) }))
  return { source: 'leave-one-out', trials }
}

/** Fewer counter-examples than this measure nothing, unless they are enough for the share that is to be rejected. */
const FEWEST_STRANGERS = 9

export const rehearse = async (enrolment: Enrolment<never>, watch: Watch): Promise<Rehearsal> => {
  const { examples, heldOut, aims } = enrolment
  const support = await supportOf(enrolment, watch)
  const odd = await oddShots(support, watch)
  const [folds, untuned] = [shotFolds(support, odd), { ...enrolment, tuning: {} }]
  const evidence = async (): Promise<Measure['evidence'][]> =>
    (await leftOut(untuned, folds, stage(watch, 0, 20))).map((trial) => trial.evidence)
  const tuning = (await scorerOf(enrolment).tune?.(untuned, support, evidence)) ?? {}
  const setup = { ...enrolment, tuning }
  const judge = await judgeOf(setup, support, watch)

  const isEnrolled = twinAmong(heldOut.length > 0 ? examples : [])
  const held = heldOut.filter((example) => !isEnrolled(example))
  const known: Trials =
    held.length >= samplesNeeded(aims.keep ?? DEFAULT_KEEP)
      ? { source: 'held-out', trials: await tried(judge, held, stage(watch, 20, 60)) }
      : { source: 'leave-one-out', trials: await leftOut(setup, folds, stage(watch, 20, 60)) }
  const needed = aims.reject === undefined ? FEWEST_STRANGERS : samplesNeeded(aims.reject)
  const isGiven = support.opponents.flat().length >= needed
  const trials = await leftOut(setup, isGiven ? opponentFolds(support) : classFolds(support), stage(watch, 60, 100))
  const strangers: Trials = { source: isGiven ? 'held-out' : 'leave-one-out', trials }
  const isBroad = known.source === 'held-out' || shareWithSpares(support) >= 1 / 2
  const isSeen = known.source !== 'held-out' && scorerOf(setup).hasSeen?.(setup, support) === true
  const played = { support, odd, tuning, judge, known, strangers, isBroad, isSeen }
  const { guess, reach } = await guessed(enrolment, played)
  const vetoed = ({ source, trials }: Trials): Trials => ({
    source,
    trials: trials.map((trial) => (vetoOf({ ...enrolment, reach }, trial) ? { ...trial, score: Infinity } : trial)),
  })

  const nearer = isGiven || aims.reject === undefined ? strangers : widened(setup, trials, support.classes.length)
  return { ...played, known: vetoed(known), strangers: vetoed(nearer), guess, reach }
}
