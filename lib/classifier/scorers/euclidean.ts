import type { Ops } from '../../core/ops.js'
import { evidence } from '../../equations/evidence.js'
import { distanceFrom } from '../../equations/floors.js'
import { readScores, type Scorer, type Scores } from './scorer.js'

const byDistance = <T>(ops: Ops<T>, squaredDistances: T): Scores<T> => ({
  evidence: evidence(ops, squaredDistances),
  score: distanceFrom(ops, ops.min(squaredDistances, -1)),
  nearest: ops.argmin(squaredDistances),
})

/** The distance to the nearest prototype. */
export const euclidean: Scorer = {
  fit: ({ runtime: { backend } }) =>
    Promise.resolve({
      name: 'distance',
      score: (_, squares) => backend.run((ops) => readScores(ops, byDistance(ops, ops.constant(squares)))),
    }),
}
