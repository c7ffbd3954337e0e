import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { meanOf, range } from '../../lib/core/collections.js'
import * as met from '../../lib/entries/index.js'
import { calibrate, classifyMany, enrol, ratesAt, unwrap, withThreshold } from '../../lib/entries/index.js'
import { assertRefused, cluster, clusters, shareLabelled, tagsOf, TOY } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'

const metric = 'euclidean'
const point = (coordinates) => Object.assign(new Array(103).fill(0), coordinates)
const nearA = (distances) => distances.map((x) => point({ 0: x }))
const nearB = (distances) => distances.map((x) => point({ 0: x, 1: 10_000 }))
const examples = { a: [point({ 2: -0.5 }), point({ 2: 0.5 })], b: nearB([0]) }
const two = unwrap(await enrol(examples, { metric }))
const labelsOf = async (classifier, queries) =>
  unwrap(await classifyMany(classifier, queries)).map(({ label }) => label)

/** Each has an axis of its own, so that none is nearer to another query than the examples are. */
const strangersAt = (distances) => distances.map((x, at) => point({ [3 + at]: x }))

/** Known examples at the distances 1 … 100 from their prototypes, and strangers at 81 … 180. */
const known = { a: nearA(range(50, 1)), b: nearB(range(50, 51)) }
const unknown = strangersAt(range(100, 81))
const calibrated = async (aims) => unwrap(await calibrate(two, { known, unknown, ...aims }))

test('with 100 counter-examples, reject 0.9 turns away the 10th nearest and all beyond it', async () => {
  const classifier = await calibrated({ reject: 0.9 })
  assert.equal(await labelsOf(classifier, nearA([89.99, 90])), ['a', null])
  assertClose([classifier.rates.kept, classifier.rates.rejected], [0.89, 0.91], 1e-9)
  assert.equal([classifier.aims, classifier.threshold.guaranteed, classifier.warnings], [{ reject: 0.9 }, true, []])
})

for (const metric of ['euclidean', 'evidential']) {
  test(`counter-examples that have taught still reject the promised share of fresh strangers [${metric}]`, async () => {
    // The strangers are the class itself, so only the threshold can keep them out.
    const classifier = unwrap(await enrol(clusters(['a'], 30, { width: 40 }), { metric }))
    const [admitted, reported] = [[], []]
    for (const draw of range(40, 1)) {
      const rows = cluster('a', 69, { width: 40, draw })
      const taught = unwrap(await calibrate(classifier, { unknown: rows.slice(0, 19), reject: 0.9 }))
      assert.ok(taught.threshold.guaranteed)
      admitted.push(await shareLabelled(taught, rows.slice(19)))
      reported.push(1 - taught.rates.rejected)
    }
    // The standard error is 0.012. Measured on what they had taught, all 19 would seem rejected at any threshold.
    assert.ok(meanOf(admitted) <= 0.1 + 0.024, `${meanOf(admitted)} got in`)
    assert.ok(meanOf(reported) > 0.02, `${meanOf(reported)} were said to`)
    assert.ok((await shareLabelled(classifier, cluster('a', 50, { width: 40, draw: 1 }))) > 0.8)
  })
}

test('balanced makes the errors equal, and lies in a gap between the two', async () => {
  const { threshold, rates } = await calibrated({ balanced: true })
  assertClose([threshold.value, rates.kept, rates.rejected], [90.5, 0.9, 0.9], 1e-4)
  const { value } = (await calibrated({ balanced: true, unknown: strangersAt(range(10, 140)) })).threshold
  assert.ok(value > 100 && value < 140, `${value}`)
})

test('counter-examples that are easily rejected do not loosen the threshold', async () => {
  const { threshold, rates } = await calibrated({ reject: 0.9, unknown: strangersAt(range(10, 140)) })
  assert.equal([threshold.value, threshold.guaranteed, rates.rejected], [96, true, 1])
})

test('keep and reject together give the threshold for keep if both can be had, and otherwise say so', async () => {
  const both = await calibrated({ keep: 0.8, reject: 0.9 })
  assertClose(both.threshold.value, 81, 1e-6)
  assert.equal([both.threshold.guaranteed, both.warnings], [true, []])
  const torn = await calibrated({ keep: 0.95, reject: 0.9 })
  assertClose(torn.threshold.value, 90, 1e-6)
  assert.equal([torn.threshold.guaranteed, tagsOf(torn)], [false, ['AimNotMet']])
})

test('without counter-examples each class plays the stranger, and the rate is called an estimate', async () => {
  // Eleven classes of one point, with gaps of 1 … 10, so their nearest others lie at 1, 1, 2 … 10 and the median is 5.
  // Scores under it move away from it by 14 / 10² of their distance. A quarter of the twelve gaps lie under the third.
  // Two scores are accepted, which count as 2½ gaps.
  const points = range(11).map((n) => [`${n}`, [[(n * (n + 1)) / 2]]])
  const { threshold, strangers, rates } = unwrap(await enrol(points, { metric, reject: 0.75 }))
  assertClose(strangers.scores, [0.44, 0.44, 1.58, 2.72, 3.86, 5, 6, 7, 8, 9, 10], 1e-6)
  assertClose([threshold.value, rates.rejected], [1.58, 1 - 2.5 / 12], 1e-6)
  assert.equal([threshold.source, strangers.source, threshold.guaranteed], ['leave-one-out', 'leave-one-out', false])
})

test("a rate comes with Wilson's 90% range", async () => {
  // (96 + z²/2 ± z √(96 · 4/100 + z²/4)) / (100 + z²), with z = 1.645.
  assertClose((await calibrated({})).rates.keptRange, [0.91385, 0.98192], 1e-4)
})

test('what cannot be had is said', async () => {
  const tagsFor = async (given, options) => tagsOf(unwrap(await enrol(given, { metric, ...options })))
  assert.equal(await tagsFor(clusters(['a'], 20), { reject: 0.9 }), ['AimNotMet'])
  assert.equal(await tagsFor(clusters(['a', 'b'], 1), { balanced: true }), ['AimNotMet'])
  const five = unwrap(await enrol(clusters([...'abcde'], 5)))
  const few = unwrap(await calibrate(five, { unknown: cluster('x', 8), reject: 0.9 }))
  assert.equal([few.threshold.guaranteed, tagsOf(few)[0]], [false, 'TooFewUnknown'])
  assert.equal(tagsOf(await calibrated({ reject: 0.9, unknown: strangersAt(range(100, 21)) })), ['FewKept'])
})

test('each class can have a threshold of its own, which is saved', async () => {
  // Of 50 scores, the one for 90% is the 46th.
  const own = await calibrated({ keep: 0.9, perClass: true })
  assert.equal([own.threshold.perClass, own.threshold.guaranteed, own.rates.kept], [[46, 96], true, 0.92])
  const loaded = unwrap(met.classifierFromBytes(met.classifierToBytes(own)))
  assert.equal(await labelsOf(loaded, [...nearA([46, 47]), ...nearB([96, 97])]), ['a', null, 'b', null])
  const short = await calibrated({ keep: 0.9, perClass: true, known: { ...known, b: known.b.slice(0, 8) } })
  assert.equal([short.threshold.perClass, short.threshold.guaranteed], [[46, 54], false])
  assert.equal(tagsOf(short), ['SharedThreshold'])
})

test('both rates follow a threshold that is set by hand', async () => {
  const classifier = await calibrated({})
  const both = ({ kept, rejected }) => [kept, rejected]
  assert.equal(both(ratesAt(classifier, 50)), [0.5, 1])
  assert.equal(both(unwrap(withThreshold(classifier, 130)).rates), [1, 0.5])
})

test('aims last through edits, until others replace them', async () => {
  const edited = unwrap(await met.addExamples(await calibrated({ reject: 0.9 }), { a: nearA([0]) }))
  assertClose(edited.threshold.value, 90, 1e-6)
  const keeping = unwrap(await calibrate(edited, { keep: 0.8 }))
  assert.equal([keeping.aims, keeping.threshold.value], [{ keep: 0.8 }, 81])
  const likeliest = unwrap(await calibrate(keeping, { metric: 'evidential', likeliest: true }))
  assert.equal([likeliest.aims, likeliest.threshold.source, likeliest.threshold.value], [{}, 'likeliest', 0])
})

test('every aim gives a threshold that can be saved, under every score and with any examples', async () => {
  const [[one], near] = [cluster('a', 1), cluster('x', 12)]
  const lessons = [
    [['a', [one]]],
    [
      ['a', [one, one]],
      ['same', [one]],
      [null, [one]],
    ],
    [...clusters([...'abc'], 1), [null, near]],
    [...clusters([...'abc'], 3), [null, near.map((row) => row.map((x) => 1000 * x))]],
    [...clusters(['a', 'b'], 3), [null, cluster('a', 40, { draw: 1 })]],
    [[null, near]],
  ]
  const aims = [{}, { keep: 1 - 1e-9 }, { reject: 1e-9 }, { reject: 0.9, keep: 0.5 }, { balanced: true }]
  for (const metric of ['evidential', 'adaptive', 'cosine', 'euclidean']) {
    for (const [lesson, aim] of lessons.flatMap((own) => aims.map((one) => [own, one]))) {
      const saved = met.classifierToBytes(unwrap(await enrol(lesson, { metric, ...aim })))
      const [{ confidence }] = unwrap(await classifyMany(unwrap(met.classifierFromBytes(saved)), [one]))
      assert.ok(confidence === null || (confidence >= 0 && confidence <= 1), `${metric} ${JSON.stringify(aim)}`)
    }
  }
})

test('aims that make no sense are refused', async () => {
  for (const [options, field] of [
    [{ reject: 90 }, 'reject'],
    [{ balanced: 'yes' }, 'balanced'],
    [{ balanced: true, keep: 0.9 }, 'balanced'],
    [{ metric: 'cosin' }, 'metric'],
  ]) {
    assertRefused(await enrol(TOY, options), { _tag: 'BadOptions', field })
  }
  assertRefused(await calibrate(two, { perClass: true, reject: 0.9 }), { _tag: 'BadOptions', field: 'perClass' })
})

test.run()
