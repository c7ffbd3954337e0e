// The paper's other parts, each added to the shipped network, to see what they would earn.
import { meanOf, range } from '../../lib/core/collections.js'
import { linear } from '../../lib/core/layers.js'
import { stack } from '../../lib/core/rows.js'
import { paperTransform, transformed } from '../../lib/equations/transform.js'
import { SHORTLIST } from '../../lib/met/evidence/likenesses.js'
import { hiddenOf } from '../../lib/met/evidence/network.js'
import { HIDDEN, SHIPPED, stacked, type Design } from './training.js'

/** Eq. (6) among the hidden rows of each query's shortlist. A list of under four classes is repeated. */
const attention: Design = {
  more: { query: [HIDDEN, HIDDEN], key: [HIDDEN, HIDDEN], value: [HIDDEN, HIDDEN], gain: [HIDDEN] },
  hidden: (ops, weights, batch) => {
    const { add, gather, mul, reshape } = ops
    const [padded, own]: number[][] = [[], []]
    for (const { length } of batch.flatMap(({ cosines }) => cosines)) {
      const [first, at] = [own.length, padded.length]
      padded.push(...range(SHORTLIST).map((place) => first + (place % length)))
      own.push(...range(length, at))
    }
    const hidden = SHIPPED.hidden(ops, weights, batch)
    const sets = reshape(gather(hidden, padded), [padded.length / SHORTLIST, SHORTLIST, HIDDEN])
    const attended = reshape(transformed(ops, paperTransform(ops, weights), sets), [padded.length, HIDDEN])
    return add(hidden, mul(gather(attended, own), weights.gain))
  },
}

/** One query's term of Eq. (13), with Eq. (7)'s evidence from the cosines of its shortlist. */
const ratioOf = (cosines: readonly number[]): number => {
  const e = cosines.map((cosine) => 1 / Math.sqrt(Math.max(2 - 2 * cosine, 1e-6)))
  return e.length > 1 ? Math.max(...e) / (meanOf(e.map((own) => (own - meanOf(e)) ** 2)) + 1e-6) : 1
}

/** More inputs, from the log of each query's term and of their mean over the episode, which is Eq. (13). */
const withRatios = (choose: (own: number, evr: number) => number[]): Design => ({
  more: { evr: [HIDDEN, choose(1, 1).length] },
  hidden: (ops, weights, batch) => {
    const rows = batch.flatMap(({ cosines }) => {
      const ratios = cosines.map(ratioOf)
      return cosines.flatMap((list, j) => list.map(() => choose(ratios[j], meanOf(ratios)).map((x) => Math.log(x) / 5)))
    })
    const more = linear(ops, ops.constant(stack(rows)), weights.evr)
    const bias = ops.add(more, weights['first.bias'])
    return hiddenOf(ops, { ...weights, 'first.bias': bias }, stacked(ops, batch, 'inputs'))
  },
})

export const DESIGNS = {
  shipped: SHIPPED,
  'with Eq. 6': attention,
  "with the query's own EVR": withRatios((own) => [own]),
  "with the episode's too": withRatios((own, evr) => [own, evr]),
}
