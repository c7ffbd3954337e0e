// Shortlists the classes for each query, and measures it against them and the counter-examples.
import { mapNamed, meanOf, range } from '../../core/collections.js'
import { linear } from '../../core/layers.js'
import type { Ops } from '../../core/ops.js'
import { greatestOf, stack } from '../../core/rows.js'
import { rowOf, takeRows, type Tensor } from '../../core/tensor.js'
import { gapsOf, logGap, type FittedEvidence } from './fit.js'
import { inputsOf } from './inputs.js'
import { placed } from './placing.js'
import { adaptedCosines, type Whitening } from './whitening.js'

/** The network weighs this many classes for a query, so its cost does not grow with their count. */
export const SHORTLIST = 4

/** So many of the counter-examples nearest to a query bear on it. */
export const NEAREST_OPPONENTS = 3

export interface Likenesses {
  /** The adapted cosines, [Q, N]. */
  readonly cosines: Tensor
  /** For each query, the C classes with the largest of those. */
  readonly shortlists: readonly (readonly number[])[]
  /** A row for each query and each class on its shortlist, [Q · C, inputs]. */
  readonly inputs: Tensor
  /** For those rows, the log of the mean gap to the class over that to the nearest 1, 2 and 3 counter-examples. */
  readonly threats: Tensor
}

/** How queries [Q, d] lie among the classes. No query's numbers depend on another query. */
export const likenessesOf = <T>(ops: Ops<T>, fitted: FittedEvidence, features: Tensor): Likenesses => {
  const { constant, read, resident } = ops
  const queries = placed(fitted.placing, features)
  const [q, all] = [constant(queries), range(queries.shape[0])]
  const cosines = read(adaptedCosines(ops, mapNamed(fitted.whitening, resident) as Whitening<T>, q))
  const overall = read(linear(ops, q, constant(fitted.middle))).data
  const toOpponents = fitted.opponents && read(linear(ops, q, resident(fitted.opponents)))
  const opponents = all.map((j) => {
    const row = toOpponents ? rowOf(toOpponents, j) : []
    const gaps = greatestOf(row, NEAREST_OPPONENTS).map((m) => 1 - row[m])
    return range(NEAREST_OPPONENTS, 1).map((count) => (count > gaps.length ? 30 : logGap(meanOf(gaps.slice(0, count)))))
  })
  const shortlists = all.map((j) => greatestOf(rowOf(cosines, j), SHORTLIST))

  // Each class meets the queries that listed it in one product.
  const askers = new Map(shortlists.flat().map((n): [number, number[]] => [n, []]))
  shortlists.forEach((list, j) => list.forEach((n) => askers.get(n)?.push(j)))
  const C = shortlists[0].length
  const [inputs, threats]: number[][][] = [[], []]
  for (const [n, asking] of askers) {
    gapsOf(ops, takeRows(queries, asking), fitted.classes[n].examples).forEach((examples, at) => {
      const [j, mean] = [asking[at], meanOf(fitted.classes[n].shots.map((k) => examples[k]))]
      const gapTo = (c: number): number => 1 - cosines.data[j * cosines.shape[1] + c]
      const rivals = shortlists[j].filter((c) => c !== n).map(gapTo)
      const row = j * C + shortlists[j].indexOf(n)
      inputs[row] = inputsOf(fitted, n, { examples, mean, adapted: gapTo(n), rivals, overall: 1 - overall[j] })
      threats[row] = opponents[j].map((theirs) => logGap(mean) - theirs)
    })
  }

  return { cosines, shortlists, inputs: stack(inputs), threats: stack(threats) }
}
