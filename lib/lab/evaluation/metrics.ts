import { range } from '../../core/collections.js'

/** How many queries a threshold flags as unknown. Throughout, a higher score means unknown, and unknown is positive. */
export interface Flagged {
  readonly unknown: number
  readonly known: number
  /** The known queries among them whose nearest class is right. */
  readonly correct: number
}

/** What is flagged at each distinct threshold, from nothing to everything. Tied scores are flagged together. */
export type ThresholdSweep = readonly Flagged[]

/** Lowers a threshold through the scores. Throws unless there are known and unknown queries, and no score is NaN. */
export const sweepOf = (
  scores: ArrayLike<number>,
  unknown: readonly boolean[],
  correct?: readonly boolean[],
): ThresholdSweep => {
  if (scores.length !== unknown.length) throw new RangeError(`${scores.length} scores for ${unknown.length} queries`)
  if (!unknown.includes(true) || !unknown.includes(false)) throw new RangeError('known and unknown queries are needed')
  const order = range(scores.length)
  if (order.some((query) => Number.isNaN(scores[query]))) throw new RangeError('a score is NaN')
  order.sort((a, b) => scores[b] - scores[a])
  const count = { unknown: 0, known: 0, correct: 0 }
  const sweep = [{ ...count }]
  order.forEach((query, rank) => {
    if (unknown[query]) count.unknown += 1
    else count.known += 1
    if (!unknown[query] && correct?.[query]) count.correct += 1
    if (rank === order.length - 1 || scores[order[rank + 1]] !== scores[query]) sweep.push({ ...count })
  })
  return sweep
}

const everything = (sweep: ThresholdSweep): Flagged => sweep[sweep.length - 1]

const sumOverSteps = (sweep: ThresholdSweep, term: (before: Flagged, after: Flagged) => number): number =>
  sweep.reduce((total, after, step) => (step === 0 ? 0 : total + term(sweep[step - 1], after)), 0)

/** The share of (unknown, known) pairs in which the known query is `counted` and scores lower. A tie is half a pair. */
const orderedPairs = (sweep: ThresholdSweep, counted: 'known' | 'correct'): number =>
  sumOverSteps(sweep, (before, after) => ((after[counted] - before[counted]) * (before.unknown + after.unknown)) / 2) /
  (everything(sweep).known * everything(sweep).unknown)

/** Each measure of open-set detection, from 0 to 1. */
export const detection: Readonly<Record<'auroc' | 'aupr' | 'fpr95' | 'oscr', (sweep: ThresholdSweep) => number>> = {
  auroc: (sweep) => orderedPairs(sweep, 'known'),
  // Average precision, Σ (R_k − R_{k−1}) · P_k over the distinct scores.
  aupr: (sweep) =>
    sumOverSteps(sweep, (before, { unknown, known }) => ((unknown - before.unknown) * unknown) / (unknown + known)) /
    everything(sweep).unknown,
  fpr95: (sweep) => {
    const all = everything(sweep)
    return (sweep.find(({ unknown }) => 100 * unknown >= 95 * all.unknown) ?? all).known / all.known
  },
  // AUROC, crediting only the known queries whose nearest class is right.
  oscr: (sweep) => orderedPairs(sweep, 'correct'),
}

/** The area under the ROC curve: the chance that an unknown query scores above a known one, a tie counting half. */
export const auroc = (scores: ArrayLike<number>, unknown: readonly boolean[]): number =>
  detection.auroc(sweepOf(scores, unknown))

/** The true positive rate at false positive rates 0, 1 / steps, …, 1. Ties make straight stretches. */
export const rocCurve = (sweep: ThresholdSweep, steps: number): number[] => {
  const all = everything(sweep)
  let at = 0
  return range(steps + 1).map((step) => {
    const known = (step * all.known) / steps
    while (at + 1 < sweep.length && sweep[at + 1].known <= known) at += 1
    const [before, after] = [sweep[at], sweep[at + 1]]
    const rise = after ? ((after.unknown - before.unknown) * (known - before.known)) / (after.known - before.known) : 0
    return (before.unknown + rise) / all.unknown
  })
}
