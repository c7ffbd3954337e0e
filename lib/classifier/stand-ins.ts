// Queries for a classifier that was given none: its own shots and classes, left out in turn, and points made from them.
import { largest, range } from '../core/collections.js'
import { keyOf, normals, sample } from '../core/random.js'
import type { Floats } from '../core/tensor.js'
import { dot, rowsOf } from './rows.js'
import { nearestOthers, spreadOver, without, type Shot, type Support } from './shots.js'
import type { Scorer, Task } from './task.js'

/** A shot that stands in for a query, and the place of its class. */
export interface StandIn {
  readonly n: number
  readonly shot: Shot
}

/** Stand-ins that are left out together, and the classes that remain to score them against. */
export interface Fold {
  readonly standIns: readonly StandIn[]
  readonly rest: readonly Support[]
}

/** The score is fitted again for each fold, so there are at most this many. */
const MOST_FOLDS = 10

/** The first sets of stand-ins that make up `limit`, the last of them cut to a fixed random sample. */
const upTo = (limit: number, sets: readonly (readonly StandIn[])[]): (readonly StandIn[])[] => {
  let room = limit
  return sets
    .map((set) => {
      const taken = set.length > room ? sample(keyOf(0), set, room) : set
      room -= taken.length
      return taken
    })
    .filter((set) => set.length > 0)
}

/** Known queries: each fold leaves out one shot of each class that has another, or a tenth of a large class. */
export const shotFolds = (classes: readonly Support[], limit: number): Fold[] => {
  const count = Math.min(MOST_FOLDS, largest(classes.map(({ shots }) => shots.length)))
  const sets = range(count).map((fold) =>
    classes.flatMap(({ n, shots }) =>
      shots.filter((_, at) => shots.length > 1 && at % count === fold).map((shot) => ({ n, shot })),
    ),
  )
  return upTo(limit, sets).map((standIns) => ({
    standIns,
    rest: without(
      classes,
      standIns.map(({ shot }) => shot),
    ),
  }))
}

/** Strangers: each fold leaves out one class, or a tenth of many. The shots are shared among up to 100 classes. */
export const classFolds = (classes: readonly Support[], limit: number): Fold[] => {
  const count = classes.length > 1 ? Math.min(MOST_FOLDS, classes.length) : 0
  const each = Math.ceil(limit / Math.min(classes.length, 100))
  const sets = range(count).map((fold) =>
    classes
      .filter((_, at) => at % count === fold)
      .flatMap(({ n, shots }) =>
        spreadOver(shots.length, Math.min(shots.length, each)).map((at) => ({ n, shot: shots[at] })),
      ),
  )
  return upTo(limit, sets).map((standIns) => {
    const strangers = new Set(standIns.map(({ n }) => n))
    return { standIns, rest: classes.filter(({ n }) => !strangers.has(n)) }
  })
}

const PROBES = 64

/**
 * Points that each lie `share` of the distance to its nearest neighbour away from a prototype, in a fixed random
 * direction that leads away from that neighbour.
 */
export const spacingProbes = (scorer: Scorer, { raw }: Task, share: number): Floats[] => {
  const [prototypes, chosen] = [rowsOf(raw), spreadOver(raw.shape[0], PROBES)]
  return nearestOthers(scorer, prototypes, chosen).map((neighbour, at) => {
    const prototype = prototypes[chosen[at]]
    const away = Float64Array.from(prototype, (x, k) => x - neighbour[k])
    const direction = normals(keyOf(at), prototype.length)
    const step = (dot(direction, away) < 0 ? -share : share) * Math.sqrt(dot(away, away) / dot(direction, direction))
    return direction.map((x, k) => prototype[k] + step * x)
  })
}
