import { distanceFrom } from '../../equations/floors.js'
import { byNearest, type Scorer } from './scorer.js'

/** The distance to the nearest prototype. */
export const euclidean: Scorer = {
  fit: async ({ runtime }) => ({ name: 'distance', score: (_, squares) => byNearest(runtime, squares, distanceFrom) }),
}
