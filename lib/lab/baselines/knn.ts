import { whole } from '../../core/settings.js'
import { distanceFrom } from '../../equations/floors.js'
import { alternatives, defineMethod } from '../../core/method.js'
import { fitting } from './protonet.js'
import { argmax, cosines, meanOfLargest, spaceOf, unit } from '../../met/prototype-scores.js'
import { centred } from './statistics.js'
import { checkMean } from './weights.js'

const SETTINGS = { neighbours: whole(undefined, 1, 100) }

/**
 * The mean distance to the k nearest support items, whatever their class, on centred features of unit length.
 * k is the setting `neighbours`: by default 1 with fewer than three shots, and otherwise 3.
 */
export const knn = defineMethod(SETTINGS, {
  name: 'knn',
  transductive: false,
  check: checkMean('knn'),
  bind: (ops, head, { features }) => {
    const rows = unit(ops, centred(ops, head, features))
    return (episode) => {
      const k = head.settings.neighbours ?? (episode.support.length < 3 * episode.ways ? 1 : 3)
      const space = spaceOf(ops, rows, episode)
      const distances = distanceFrom(ops, ops.squaredDistances(space.queries, ops.gather(rows, episode.support)))
      const nearest = argmax(ops, cosines(ops, space.queries, space.prototypes))
      return { nearest, score: ops.neg(meanOfLargest(ops, ops.neg(distances), k)), space }
    }
  },
  training: fitting([{}, ...alternatives('neighbours', [1, 2, 3, 5])]),
})
