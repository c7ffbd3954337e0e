import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { referenceOps as ops } from '../../lib/compute/reference/index.js'
import { UNKNOWN } from '../../lib/core/episode.js'
import { tensor } from '../../lib/core/tensor.js'
import { featAuxiliaryLoss } from '../../lib/equations/contrastive.js'
import * as scores from '../../lib/met/prototype-scores.js'
import { assertClose } from '../support/close.js'

const { exp, log } = Math
const of = (shape, ...values) => ops.constant(tensor(shape, values))
const close = (x, expected) => assertClose(ops.read(x), expected, 1e-12)

test('lengths, cosines and the softmax are taken along the last axis', () => {
  const x = of([1, 2, 2], 3, 4, 0, 2)
  close(scores.norms(ops, x), [5, 2])
  close(scores.unit(ops, x), [0.6, 0.8, 0, 1])
  close(scores.cosines(ops, of([1, 2], 3, 4), of([2, 2], 2, 0, 4, 3)), [0.6, 0.96])
  close(scores.logSoftmax(ops, of([1, 2, 2], 0, log(3), 0, 0)), [1 / 4, 3 / 4, 1 / 2, 1 / 2].map(log))
})

test('softplus and the sigmoid do not overflow', () => {
  close(scores.softplus(ops, of([2], 0, 1000)), [log(2), 1000])
  close(scores.sigmoid(ops, of([3], -1000, log(3), 1000)), [0, 3 / 4, 1])
})

test('the mean of the k largest takes at least one, and at most all', () => {
  const meanOf = (k) => scores.meanOfLargest(ops, of([1, 4], 2, 8, -1, 5), k)
  for (const [k, mean] of [
    [0, 8],
    [2, 6.5],
    [3, 5],
    [9, 3.5],
  ])
    close(meanOf(k), [mean])
})

test('a query is scored by its least distance, or by the odds against its likeliest class', () => {
  const space = { queries: of([1, 2], 0, 0), prototypes: of([2, 2], 3, 4, 1, 1) }
  const [byDistance, byOdds] = [scores.byDistance(ops, space), scores.byProbability(ops, of([1, 3], 0, log(6), log(2)))]
  assert.equal([byDistance.nearest, byOdds.nearest], [[1], [1]])
  close(byDistance.score, [2])
  close(byOdds.score, [log(3 / 6)])
  close(scores.distanceLogits(ops, space, 2), [-12.5, -1])
})

test('losses tell known queries from unknown ones', () => {
  const queryLabels = [1, UNKNOWN, 0]
  close(scores.knownCrossEntropy(ops, of([3, 2], 0, log(3), 9, 0, 0, 0), { queryLabels }), [(log(4 / 3) + log(2)) / 2])
  const { known, unknown } = scores.meansBySide(ops, of([3], 1, 7, 4), { queryLabels })
  close(known, [2.5])
  close(unknown, [7])
  close(scores.meansBySide(ops, of([1], 3), { queryLabels: [0] }).unknown, [0])
})

test("FEAT's contrastive loss classifies each item among the classes' centres, and ignores opponents", () => {
  const unchanged = { project: (rows) => ({ rows, queries: rows, keys: rows }), mix: ({ rows }) => rows }
  const episode = { ways: 2, support: [0, 1], supportLabels: [0, 1], queries: [2, 3, 4], queryLabels: [0, 1, UNKNOWN] }
  // The centres are 1 and 5. Each item is 1 from its own, and 3 or 5 from the other.
  const loss = featAuxiliaryLoss(ops, () => unchanged, of([5, 1], 0, 4, 2, 6, 100), episode, 8)
  close(loss, [(log(1 + exp(-1)) + log(1 + exp(-3))) / 2])
})

test.run()
