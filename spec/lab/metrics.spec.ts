import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { auroc, detection, rocCurve, sweepOf } from '../../lib/lab/evaluation/metrics.js'
import { estimate, pairedDifference, summarise } from '../../lib/lab/evaluation/summary.js'
import { assertClose } from '../support/close.js'

const [averagePrecision, fpr95, oscr] = ['aupr', 'fpr95', 'oscr'].map(
  (name) =>
    (...queries) =>
      detection[name](sweepOf(...queries)),
)

const sides = (known, unknown) => [
  [...known, ...unknown],
  [...known.map(() => false), ...unknown.map(() => true)],
]

test("AUROC, average precision and FPR95 match scikit-learn's, ties included", () => {
  const cases = JSON.parse(readFileSync(new URL('../vectors/metrics.json', import.meta.url), 'utf8'))
  assert.is(cases.length, 4)
  for (const { scores, unknown, ...expected } of cases) {
    for (const [name, metric] of Object.entries({ auroc, averagePrecision, fpr95 })) {
      assertClose(metric(scores, unknown), expected[name], 1e-12, { label: name, floor: 1 })
    }
  }
})

test('a case with a three-way tie and one misclassified query, counted by hand', () => {
  const [scores, unknown] = sides([0.1, 0.4, 0.4, 0.7], [0.4, 0.6, 0.9])
  assert.is(auroc(scores, unknown), (2 + 3 + 4) / 12)
  assertClose(averagePrecision(scores, unknown), (1 + 2 / 3 + 3 / 6) / 3, 1e-12)
  assert.is(fpr95(scores, unknown), 3 / 4)
  assert.is(oscr(scores, unknown, [true, false, true, true, true, true, true]), (1.5 + 2 + 3) / 12)
  assertClose(rocCurve(sweepOf(scores, unknown), 4), [1 / 3, 2 / 3, 5 / 6, 1, 1], 1e-12)
})

test('unknown is the positive side', () => {
  const known = Array.from({ length: 20 }, (_, at) => at + 1)
  assert.is(auroc(...sides(known, [10.5, 30, 31, 32])), 0.875)
  assert.is(fpr95(...sides(known, [10.5, 30, 31, 32])), 0.5)
})

test('large scores are ranked as they are, not squashed first', () => {
  assert.is(auroc(...sides([40, 41], [42, 43])), 1)
  assert.is(auroc(...sides([1, 2], [2, 3])), 0.875)
  assert.is(auroc(...sides([1, Infinity, Infinity], [Infinity])), 2 / 3)
})

test('AUROC is the share of ordered pairs', () => {
  const scores = fc.array(fc.integer({ min: -4, max: 4 }), { minLength: 1, maxLength: 20 })
  fc.assert(
    fc.property(scores, scores, (known, unknown) => {
      const pairs = known.flatMap((k) => unknown.map((u) => (Math.sign(u - k) + 1) / 2))
      assertClose(auroc(...sides(known, unknown)), pairs.reduce((a, b) => a + b) / pairs.length, 1e-12, { floor: 1 })
    }),
  )
})

test('a NaN, one side alone or unequal lengths are errors, not figures', () => {
  assert.throws(() => auroc([1, NaN], [false, true]), /NaN/)
  assert.throws(() => auroc([1, 2], [true, true]), /known and unknown/)
  assert.throws(() => auroc([1, 2, 3], [true, false]), /3 scores for 2/)
})

test('metrics are taken for each episode and then averaged, in percent', () => {
  const episode = { queryLabels: [0, 1, -1, -1] }
  // Pooled, the second episode's known queries would outscore the first one's unknown queries.
  const { accuracy, auroc } = summarise(
    [episode, episode],
    [
      { nearest: [0, 1, 0, 0], scores: [1, 2, 3, 4] },
      { nearest: [0, 0, 0, 0], scores: [11, 12, 13, 14] },
    ],
  )
  assert.equal(auroc, { mean: 100, interval: 0 })
  assertClose([accuracy.mean, accuracy.interval], [75, (1.96 * 25) / Math.SQRT2], 1e-12)
})

test('pairing cancels what two methods share', () => {
  assertClose(estimate([10, 30, 50, 70]).interval, (1.96 * Math.sqrt(500)) / 2, 1e-12)
  assert.equal(pairedDifference([12, 32, 52, 72], [10, 30, 50, 70]), { mean: 2, interval: 0 })
})

test.run()
