import { squaredDistancesOn } from '../../compute/pairs.js'
import { directionOf } from '../../core/rows.js'
import type { Tensor } from '../../core/tensor.js'
import { unit } from '../../met/prototype-scores.js'
import { byNearest, meansOf, type Scorer, type Scores } from './scorer.js'

/** 1 − the cosine with the nearest class's mean direction, which is half the squared distance between unit vectors. */
export const cosine: Scorer = {
  fit: async ({ runtime }, support, watch) => {
    const directions = (x: Tensor): Tensor => runtime.backend.run((ops) => ops.read(unit(ops, ops.constant(x))))
    const P = directions(await meansOf(support, watch, directionOf))
    const score = async (queries: Tensor): Promise<Scores> =>
      byNearest(runtime, await squaredDistancesOn(runtime, directions(queries), P), (ops, least) => ops.div(least, 2))
    return { name: 'cosine', score }
  },
}
