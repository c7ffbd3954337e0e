import { range } from '../core/collections.js'
import type { Trace, Vector } from './case.js'
import { shareFor, type Tolerance } from './compare.js'

type Values = Omit<Trace, 'gradients'>

const SCORES = ['snatcherScore', 'metScoreAlgorithm', 'metScoreTheorem'] as const

/**
 * Eq. (8) does not say which of two equally near classes wins, and rounding may tip either way.
 * So each tie is broken as the port broke it: by its `nearest`, or else by whichever class fits its scores.
 * @param valuesFor - The reference's values, given a class for each query.
 */
export const breakTies = (
  values: Values,
  port: Partial<Trace>,
  tolerance: Tolerance,
  valuesFor: (nearest: Vector) => Values,
): Values => {
  const relative = shareFor(tolerance, 'distances')
  const tied = values.distances.map((row, j) => {
    const c = values.nearest[j]
    return [c, ...range(row.length).filter((n) => n !== c && row[n] - row[c] <= relative * row[c])]
  })
  const most = tied.reduce((count, classes) => Math.max(count, classes.length), 0)
  if (most === 1) return values
  if (port.nearest) return valuesFor(port.nearest.map((c, j) => (tied[j].includes(c) ? c : tied[j][0])))

  // Once the EVR is known, no query's score depends on another's class, so one run tries a choice for every query.
  const trials = range(most).map((choice) => valuesFor(tied.map((classes) => classes[choice] ?? classes[0])))
  const misfit = (trial: Values, j: number): number =>
    SCORES.reduce((total, score) => total + Math.abs(trial[score][j] - (port[score] ?? trial[score])[j]), 0)
  const bestFor = (j: number): Values => trials.reduce((a, b) => (misfit(b, j) < misfit(a, j) ? b : a))
  return valuesFor(tied.map((_, j) => bestFor(j).nearest[j]))
}
