// Queries for a classifier that was given none: its own shots, classes and counter-examples, left out in turn.
import { largest, meanOf, range } from '../core/collections.js'
import { meanRow, spreadOver } from '../core/rows.js'
import type { Example } from './classifier.js'
import type { Shot, Support } from './scorers/scorer.js'

/** Examples that stand in for queries, and the support that remains to score them against. */
export interface Fold {
  readonly standIns: readonly Example[]
  readonly rest: Support
}

/** The score is fitted again for each fold, so there are at most this many. */
const MOST_FOLDS = 10

const MOST_CLASSES = 100

/** The shots that may stand in, class by class: 1,000 in all, or one of each of 200 classes where many make each dear. */
const candidatesOf = (classes: Support['classes']): (readonly Shot[])[] => {
  const each = classes.length > MOST_CLASSES ? 1 : Math.ceil(1000 / classes.length)
  return spreadOver(classes, 2 * MOST_CLASSES).map((shots) => spreadOver(shots, each))
}

const dealt = <A>(items: readonly A[], count: number, fold: number): A[] => items.filter((_, at) => at % count === fold)

const firstOf = (shots: readonly Shot[]): Example[] => shots.map(([first]) => first)

/** The share of the classes that have a shot to leave out. */
export const shareWithSpares = ({ classes }: Support): number => meanOf(classes.map(({ length }) => Number(length > 1)))

/**
 * A query lies √(1 + 1/K) spreads from the mean of K shots, so a stand-in, which meets the mean of fewer, is drawn in by
 * the ratio. Two shots give the same distance twice; there the excess makes up for a sample that is half its size.
 */
const drawnIn = (shots: readonly Shot[], gone: ReadonlySet<Shot>, rest: readonly Shot[]): Example[] => {
  const [standIns, K] = [firstOf(shots.filter((shot) => gone.has(shot))), shots.length]
  if (rest.length < 2 || standIns.length === 0) return standIns
  const [mean, factor] = [meanRow(firstOf(rest).map((e) => e.features)), Math.sqrt((1 + 1 / K) / (1 + 1 / rest.length))]
  return standIns.map((one) => ({ ...one, features: mean.map((m, k) => m + factor * (one.features[k] - m)) }))
}

/** Known queries: each fold leaves out one shot of each class that has another, or a tenth of a large class. */
export const shotFolds = ({ classes, opponents }: Support, odd: ReadonlyMap<Shot, number>): Fold[] => {
  const candidates = candidatesOf(classes.filter((shots) => shots.length > 1))
  const count = Math.min(MOST_FOLDS, largest(candidates.map((shots) => shots.length)))
  return range(count).map((fold) => {
    const gone = new Set(candidates.flatMap((shots) => dealt(shots, count, fold)))
    const rest = classes.map((shots) => shots.filter((shot) => !gone.has(shot) && !odd.has(shot)))
    const standIns = classes.flatMap((shots, n) => drawnIn(shots, gone, rest[n]))
    return { standIns, rest: { classes: rest, opponents } }
  })
}

/** Strangers: each fold leaves out one class, or a tenth of many. */
export const classFolds = ({ classes, opponents }: Support): Fold[] => {
  const candidates = classes.length > 1 ? spreadOver(candidatesOf(classes), MOST_CLASSES) : []
  const count = Math.min(candidates.length, Math.ceil((MOST_FOLDS * candidates.length) / classes.length))
  return range(count).map((fold) => {
    const standIns = firstOf(dealt(candidates, count, fold).flat())
    const gone = new Set(standIns.map(({ label }) => label))
    return { standIns, rest: { classes: classes.filter(([[{ label }]]) => !gone.has(label)), opponents } }
  })
}

/** Strangers: each fold leaves out a tenth of the counter-examples, so that none is measured on what it has taught. */
export const opponentFolds = ({ classes, opponents }: Support): Fold[] => {
  const count = Math.min(MOST_FOLDS, opponents.length)
  return range(count).map((fold) => ({
    standIns: dealt(opponents, count, fold).flat(),
    rest: { classes, opponents: opponents.filter((_, at) => at % count !== fold) },
  }))
}
