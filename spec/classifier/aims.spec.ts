import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { meanOf, range } from '../../lib/core/collections.js'
import * as met from '../../lib/entries/index.js'
import { calibrate, classifyMany, enrol, ratesAt, unwrap, withThreshold } from '../../lib/entries/index.js'
import { assertRefused, cluster, clusters, tagsOf, TOY } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'

const points = (values) => values.map((x) => [x])
const line = unwrap(await enrol({ a: points([-0.5, 0.5]), b: points([9999.5, 10000.5]) }))
const labelsOf = async (classifier, values) =>
  unwrap(await classifyMany(classifier, points(values))).map(({ label }) => label)

/** Known examples at the distances 1 … 100 from their prototypes, and strangers at 81 … 180. */
const known = { a: points(range(50, 1)), b: points(range(50, 10051)) }
const unknown = points(range(100, 81))
const calibrated = async (aims) => unwrap(await calibrate(line, { known, unknown, ...aims }))

test('with 100 unknown examples, reject 0.9 turns away the 10th nearest and all beyond it', async () => {
  const classifier = await calibrated({ reject: 0.9 })
  assert.equal(await labelsOf(classifier, [89.99, 90]), ['a', null])
  assertClose([classifier.rates.kept, classifier.rates.rejected], [0.89, 0.91], 1e-9)
  assert.equal([classifier.aim, classifier.threshold.guaranteed, classifier.warnings], ['reject', true, []])
})

test('over many calibrations the share rejected is the promised 18 of 20', async () => {
  const classifier = unwrap(await enrol(clusters(['a'], 3), { reject: 0.9 }))
  const rejected = []
  for (const draw of range(200, 1)) {
    const rows = cluster('a', 69, { draw, spread: 0.25 })
    const decisions = unwrap(
      await classifyMany(unwrap(await calibrate(classifier, { unknown: rows.slice(0, 19) })), rows.slice(19)),
    )
    rejected.push(...decisions.map(({ label }) => Number(label === null)))
  }
  // The standard error is 0.0055, and the neighbouring ranks would give 0.85 and 0.95.
  assertClose(meanOf(rejected), 0.9, 0.02, { floor: 1 })
})

test('balanced makes the errors equal, and takes the middle of a gap', async () => {
  const { threshold, rates } = await calibrated({ balanced: true })
  assertClose([threshold.value, rates.kept, rates.rejected], [90.5, 0.9, 0.9], 1e-4)
  assertClose((await calibrated({ balanced: true, unknown: points(range(10, 140)) })).threshold.value, 120, 1e-6)
})

test('keep and reject together take the middle if both can be had, and otherwise say so', async () => {
  const both = await calibrated({ keep: 0.8, reject: 0.9 })
  assertClose(both.threshold.value, (81 + 90) / 2, 1e-6)
  assert.equal([both.threshold.guaranteed, both.warnings], [true, []])
  const torn = await calibrated({ keep: 0.95, reject: 0.9 })
  assertClose(torn.threshold.value, 90, 1e-6)
  assert.equal([torn.threshold.guaranteed, tagsOf(torn)], [false, ['AimNotMet']])
})

test('without unknown examples each class plays the stranger, and the rate is called an estimate', async () => {
  // Eleven classes of one point, with gaps of 1 … 10, so their nearest others lie at 1, 1, 2 … 10 and the median is 5.
  // Scores under it move away from it by 14 / 10² of their distance.
  const examples = range(11).map((n) => [`${n}`, [[(n * (n + 1)) / 2]]])
  const { threshold, strangers } = unwrap(await enrol(examples, { reject: 0.75 }))
  assertClose(strangers.scores, [0.44, 0.44, 1.58, 2.72, 3.86, 5, 6, 7, 8, 9, 10], 1e-6)
  assertClose(threshold.value, 1.58, 1e-6)
  assert.equal([threshold.source, strangers.source, threshold.guaranteed], ['leave-one-out', 'leave-one-out', false])
})

test('what cannot be had is said', async () => {
  const tagsFor = async (examples, options) => tagsOf(unwrap(await enrol(examples, options)))
  assert.equal(await tagsFor({ a: points(range(20)) }, { reject: 0.9 }), ['AimNotMet'])
  assert.equal(await tagsFor(clusters(['a', 'b'], 1), { balanced: true }), ['AimNotMet', 'FallbackThreshold'])
  assert.ok((await tagsFor(clusters([...'abcde'], 5), { reject: 0.99 })).includes('AimNotMet'))
  const few = unwrap(
    await calibrate(unwrap(await enrol(clusters([...'abcde'], 5))), { unknown: cluster('x', 8), reject: 0.9 }),
  )
  assert.equal([few.threshold.guaranteed, tagsOf(few)[0]], [false, 'TooFewUnknown'])
  assert.equal(tagsOf(await calibrated({ reject: 0.9, unknown: points(range(100, 21)) })), ['FewKept'])
})

test('each class can have a threshold of its own, which is saved', async () => {
  // Of 50 scores, the one for 90% is the 46th.
  const own = await calibrated({ keep: 0.9, perClass: true })
  assert.equal([own.threshold.perClass, own.threshold.guaranteed, own.rates.kept], [[46, 96], true, 0.92])
  const loaded = unwrap(met.classifierFromBytes(met.classifierToBytes(own)))
  assert.equal(await labelsOf(loaded, [46, 47, 10096, 10097]), ['a', null, 'b', null])
  const short = await calibrated({ keep: 0.9, perClass: true, known: { ...known, b: known.b.slice(0, 8) } })
  assert.equal(
    [short.threshold.perClass, short.threshold.guaranteed, tagsOf(short).at(-1)],
    [[46, 54], false, 'SharedThreshold'],
  )
})

test('both rates follow a threshold that is set by hand', async () => {
  const classifier = await calibrated({})
  assert.equal(ratesAt(classifier, 50), { kept: 0.5, rejected: 1 })
  assert.equal(unwrap(withThreshold(classifier, 130)).rates, { kept: 1, rejected: 0.5 })
})

test('aims last through edits, until others replace them', async () => {
  const edited = unwrap(await met.addExamples(await calibrated({ reject: 0.9 }), { a: [[0]] }))
  assertClose(edited.threshold.value, 90, 1e-6)
  const keeping = unwrap(await calibrate(edited, { keep: 0.8 }))
  assert.equal([keeping.aim, keeping.reject, keeping.threshold.value], [undefined, undefined, 81])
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
  assertRefused(await calibrate(line, { perClass: true, reject: 0.9 }), { _tag: 'BadOptions', field: 'perClass' })
})

test.run()
