// A burst of frames is one look at a class, however many examples it holds. Each such look is called a shot.
import { median, range } from '../core/collections.js'
import { FEATURE_MEAN } from '../core/model.js'
import type { Floats, Tensor } from '../core/tensor.js'
import type { Group } from './classifier.js'
import { totalOf } from './groups.js'
import { meanRow, rowsOf, squaredDistance, stack } from './rows.js'
import type { Scorer } from './task.js'

/** Examples of one class that are copies, or nearly so, of the first of them. */
export interface Shot {
  readonly rows: readonly Floats[]
  readonly ids: readonly string[]
}

/** A class, or what is left of it when some shots are left out. */
export interface Support {
  /** Its place among the classifier's classes. */
  readonly n: number
  readonly shots: readonly Shot[]
  /** The features of the whole class, and those of its rows that are not among `shots`. */
  readonly features: Tensor
  readonly leftOut: readonly Floats[]
}

export const rowsIn = (shots: readonly Shot[]): Floats[] => shots.flatMap(({ rows }) => rows)

/** The classes without some of their shots. Each must keep one. */
export const without = (classes: readonly Support[], gone: readonly Shot[]): Support[] => {
  const isGone = new Set(gone)
  return classes.map(({ shots, leftOut, ...support }) => ({
    ...support,
    shots: shots.filter((shot) => !isGone.has(shot)),
    leftOut: [...leftOut, ...rowsIn(shots.filter((shot) => isGone.has(shot)))],
  }))
}

/** Whether most classes are a single burst. Any class that is not is then likely to be one burst that fell in two. */
export const areSingleBursts = (classes: readonly Support[]): boolean =>
  classes.filter(({ shots }) => shots.length === 1 && shots[0].rows.length > 1).length > classes.length / 2

/** From this width on, different examples all lie about equally far apart, so two that lie close are copies. */
export const WIDE = 32

/** Near-copies lie within this share of the usual distance between examples. */
const COPY_SHARE = { wide: 0.3, narrow: 0.02 }

/** The nearest other row to each chosen one. A lone row's is the model's mean feature, or else the origin. */
export const nearestOthers = (
  { model, runtime }: Scorer,
  rows: readonly Floats[],
  chosen: readonly number[],
): Floats[] => {
  const [N, d] = [rows.length, rows[0].length]
  const mean = model.weights[FEATURE_MEAN]?.data
  if (N === 1) return chosen.map(() => (mean?.length === d ? mean : new Float32Array(d)))
  const themselves = new Float32Array(chosen.length * N)
  chosen.forEach((n, at) => (themselves[at * N + n] = Infinity))
  const nearest = runtime.backend.run(({ add, argmin, constant, squaredDistances }) => {
    const squares = squaredDistances(constant(stack(chosen.map((n) => rows[n]))), constant(stack(rows)))
    return argmin(add(squares, constant({ shape: [chosen.length, N], data: themselves })))
  })
  return nearest.map((n) => rows[n])
}

/** `count` of N places, evenly spread. */
export const spreadOver = (N: number, count: number): number[] => range(count).map((at) => Math.floor((at * N) / count))

const CLASSES_MEASURED = 32

/** The squared distance within which examples are near-copies. */
const copyLimit = (scorer: Scorer): number => {
  const classes = scorer.examples.map(({ features }) => rowsOf(features))
  const means = classes.map(meanRow)
  const scatter = classes.reduce(
    (total, rows, n) => rows.reduce((sum, row) => sum + squaredDistance(row, means[n]), total),
    0,
  )
  const within = (2 * scatter) / Math.max(totalOf(scorer.examples) - classes.length, 1)
  if (means[0].length < WIDE) return COPY_SHARE.narrow ** 2 * within
  // When each class is one burst, only the distance between classes shows how far apart examples usually lie.
  const chosen = spreadOver(means.length, Math.min(means.length, CLASSES_MEASURED))
  const between = median(
    nearestOthers(scorer, means, chosen).map((other, at) => squaredDistance(means[chosen[at]], other)),
  )
  return COPY_SHARE.wide ** 2 * Math.max(within, between)
}

/** An example is compared with this many of the latest shots. With more in a class, a missed copy matters little. */
const SHOTS_COMPARED = 64

const shotsOf = ({ features, ids = [] }: Group, limit: number): Shot[] => {
  const shots: { rows: Floats[]; ids: string[] }[] = []
  rowsOf(features).forEach((row, at) => {
    const original = shots.slice(-SHOTS_COMPARED).findLast(({ rows }) => squaredDistance(rows[0], row, limit) <= limit)
    if (original === undefined) shots.push({ rows: [row], ids: [ids[at]] })
    else {
      original.rows.push(row)
      original.ids.push(ids[at])
    }
  })
  return shots
}

/** Each of a classifier's classes, with its examples gathered into shots. */
export const supportOf = (scorer: Scorer): Support[] => {
  const limit = copyLimit(scorer)
  return scorer.examples.map((group, n) => ({ n, shots: shotsOf(group, limit), features: group.features, leftOut: [] }))
}
