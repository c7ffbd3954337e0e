import { squaredDistancesOn } from '../../compute/pairs.js'
import type { Ops } from '../../core/ops.js'
import type { Tensor } from '../../core/tensor.js'
import { evidence } from '../../equations/evidence.js'
import { unit } from '../../met/prototype-scores.js'
import { directionOf } from '../rows.js'
import { meansOf, readScores, type Scorer, type Scores } from './scorer.js'

/** 1 − cos is half the squared distance between unit vectors. */
const byAngle = <T>(ops: Ops<T>, squaredDistances: T): Scores<T> => ({
  evidence: evidence(ops, squaredDistances),
  score: ops.div(ops.min(squaredDistances, -1), 2),
  nearest: ops.argmin(squaredDistances),
})

/** 1 − the cosine with the nearest class's mean direction. */
export const cosine: Scorer = {
  fit: async ({ runtime }, support, watch) => {
    const directions = (x: Tensor): Tensor => runtime.backend.run((ops) => ops.read(unit(ops, ops.constant(x))))
    const P = directions(await meansOf(support, watch, directionOf))
    return {
      name: 'cosine',
      score: async (queries) => {
        const squares = await squaredDistancesOn(runtime, directions(queries), P)
        return runtime.backend.run((ops) => readScores(ops, byAngle(ops, ops.constant(squares))))
      },
    }
  },
}
