import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { conformalQuantile, samplesNeeded } from '../../lib/classifier/quantiles.js'
import { meanOf, range } from '../../lib/core/collections.js'
import {
  addExamples,
  calibrate,
  classify,
  classifyMany,
  enrol,
  removeClass,
  unwrap,
  withThreshold,
} from '../../lib/entries/index.js'
import { assertRefused, cluster, clusters, headModel, tagsOf, TOY } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'

/** Features of one number each. */
const points = (values) => values.map((x) => [x])
const LINE = { a: points([-0.5, 0.5]), b: points([9999.5, 10000.5]) }
const onLine = async (calibration) => calibrate(unwrap(await enrol(LINE)), calibration)

/** 100 held-out examples, at the distances 1 … 100 from their prototypes. */
const HELD_OUT = { a: points(range(50, 1)), b: points(range(50, 10051)) }

test('the conformal quantile is the ⌈(n + 1) · keep⌉-th score, and 95% needs 19', () => {
  assert.equal([0.5, 0.8, 0.9, 0.95, 0.99, 0.999, 0.01].map(samplesNeeded), [1, 4, 9, 19, 99, 999, 1])
  assert.equal(
    [19, 20, 39, 40, 100].map((n) => conformalQuantile(range(n, 1).reverse(), 0.95)),
    [19, 20, 38, 39, 96],
  )
  assert.is(conformalQuantile([-3, -10, -1, -2], 0.6), -2)
})

test('100 held-out examples give a guaranteed threshold, with the rate reached and the count', async () => {
  const { threshold, warnings } = unwrap(await onLine({ known: HELD_OUT }))
  assert.equal(threshold, { value: 96, source: 'held-out', guaranteed: true, samples: 100, knownKept: 0.96 })
  assert.equal(warnings, [])
})

test('unknown examples give the other error rate, and do not move the threshold', async () => {
  const calibrated = unwrap(await onLine({ known: HELD_OUT, unknown: points([-96, -97, 500, 5000]) }))
  const { value, unknownSamples, unknownAccepted } = calibrated.threshold
  assert.equal([value, unknownSamples, unknownAccepted], [96, 4, 0.25])
  const stricter = unwrap(await calibrate(calibrated, { keep: 0.8 })).threshold
  assert.equal([stricter.value, stricter.knownKept, stricter.unknownAccepted], [81, 0.81, 0])
})

for (const model of [undefined, headModel('authors')]) {
  test(`over many calibrations the share kept is the promised 18 of 20 [${model?.preset ?? 'no head'}]`, async () => {
    const classifier = unwrap(await enrol(clusters(['a'], 3), { model, keep: 0.9 }))
    const kept = []
    for (const draw of range(200, 1)) {
      const rows = cluster('a', 69, { draw })
      const calibrated = unwrap(await calibrate(classifier, { known: { a: rows.slice(0, 19) } }))
      kept.push(...unwrap(await classifyMany(calibrated, rows.slice(19))).map(({ label }) => Number(label !== null)))
    }
    // The standard error is 0.0055, and the neighbouring ranks would give 0.85 and 0.95.
    assertClose(meanOf(kept), 0.9, 0.02, { floor: 1 })
  })
}

test('with 19 examples or more, each is scored against a prototype without it, less the bias of that', async () => {
  // Ten classes of -2, -1, 0, 1, 2 about their centres. Left out, x lies 5/4 · |x| from the mean of the others, and is
  // drawn in by √((1 + 1/5) / (1 + 1/4)). So ten scores are 0, twenty are one step and twenty are two.
  const step = 1.25 * Math.sqrt(24 / 25)
  const examples = range(10).map((n) => [`${n}`, points(range(5, 100 * n - 2))])
  const { threshold, warnings, farLimit } = unwrap(await enrol(examples))
  assertClose([threshold.value, farLimit], [2 * step, 4 * step], 1e-4)
  assert.equal([threshold.source, threshold.guaranteed, threshold.samples, warnings], ['leave-one-out', false, 50, []])
  // The rank for 60% is 0.6 · 51 = 30.6, which lies 0.6 of the way from the last one step to the first two.
  assertClose(unwrap(await enrol(examples, { keep: 0.6 })).threshold.value, 1.6 * step, 1e-4)
})

for (const options of [{ model: headModel('authors') }, { metric: 'cosine' }, { metric: 'adaptive' }]) {
  test(`a left-out score is that of really enrolling the rest [${options.metric ?? 'a head'}]`, async () => {
    const [rows, others] = [cluster('a', 4), clusters(['b', 'c'], 1)]
    const classifier = unwrap(await enrol([['a', rows], ...others], { ...options, keep: 0.8 }))
    const scores = []
    for (const [at, row] of rows.entries()) {
      const kept = rows.toSpliced(at, 1)
      const mean = row.map((_, k) => meanOf(kept.map((other) => other[k])))
      const drawnIn = row.map((x, k) => mean[k] + Math.sqrt(15 / 16) * (x - mean[k]))
      const rest = unwrap(await enrol([['a', kept], ...others], options))
      scores.push(unwrap(await classify({ ...rest, ratio: classifier.ratio }, drawnIn)).score)
    }
    assertClose(
      classifier.known.scores,
      scores.toSorted((a, b) => a - b),
      1e-4,
    )
    assert.equal(tagsOf(classifier), ['SingleExample'])
  })
}

test('the EVR is Eq. (13) over the left-out examples, and r is ε over it', async () => {
  // Each example is 2 from the other of its class and a million from the other class, so its evidence is [1/2, 0],
  // and max / variance = (1/2) / (1/4)² = 8.
  const { evr, ratio } = unwrap(
    await enrol({
      a: [
        [0, 1],
        [0, -1],
      ],
      b: [
        [1e6, 1],
        [1e6, -1],
      ],
    }),
  )
  assertClose([evr, ratio], [8, 500 / 8], 1e-4)
})

test('a few examples fall back on a margin of 1 + 1/n over the largest leave-one-out distance', async () => {
  const pets = unwrap(await enrol(TOY))
  assert.equal([pets.threshold.source, pets.threshold.samples, tagsOf(pets)], ['margin', 4, ['FallbackThreshold']])
  assertClose(pets.threshold.value, 1.25 * Math.hypot(0.1, 0.1), 1e-5)
})

test('exact copies are left out together, so they cannot shrink the threshold', async () => {
  const copies = (rows) => range(10).flatMap(() => rows)
  const { threshold } = unwrap(await enrol({ cat: copies(TOY.cat), dog: copies(TOY.dog) }))
  assert.is(threshold.samples, 4)
  assertClose(threshold.value, 1.25 * Math.hypot(0.1, 0.1), 1e-5)
})

test('one example a class falls back on 0.9 of the distance between prototypes, and says so', async () => {
  const pets = unwrap(await enrol({ cat: [[1, 0]], dog: [[0, 1]] }))
  assert.equal([pets.threshold.source, pets.threshold.guaranteed, pets.threshold.samples], ['spacing', false, 0])
  assertClose(pets.threshold.value, 0.9 * Math.SQRT2, 1e-6)
  assert.equal([pets.evr, pets.ratio], [undefined, 1])
  assert.match(pets.warnings[0].message, /95% needs 19 .* distance between prototypes/)
  assertClose(unwrap(await enrol({ cat: [[3, 4]] })).threshold.value, 0.9 * 5, 1e-6)
})

test("a model's record for that number of shots comes before the other fallbacks, whatever its scores' sign", async () => {
  const validation = [1, 2, 10].map((shots) => ({ shots, evr: 50 * shots, scores: range(101, -200 * shots) }))
  const model = { ...headModel('paper'), validation }
  const fitted = async (shots, keep) => unwrap(await enrol(clusters(['a', 'b'], shots), { model, keep }))
  const one = await fitted(1)
  assert.equal([one.threshold.source, one.threshold.value, one.evr, one.ratio], ['model', -105, 50, 10])
  const two = await fitted(2, 0.905)
  assertClose([two.threshold.value, two.ratio], [-400 + 90.5, 5], 1e-9)
  assert.equal([(await fitted(3)).threshold.source, (await fitted(10)).threshold.source], ['margin', 'leave-one-out'])
})

test('a class added or removed after calibration ends the guarantee, with a warning that names it', async () => {
  const known = clusters(['a', 'b', 'c'], 10, { draw: 1 })
  const calibrated = unwrap(await calibrate(unwrap(await enrol(clusters(['a', 'b', 'c'], 3))), { known }))
  assert.equal([calibrated.threshold.guaranteed, calibrated.warnings], [true, []])
  const more = unwrap(await addExamples(calibrated, clusters(['a'], 1, { draw: 2 })))
  assert.equal([more.threshold.guaranteed, more.warnings], [true, []])
  const added = unwrap(await addExamples(calibrated, clusters(['new'], 3)))
  const removed = unwrap(await removeClass(calibrated, 'c'))
  for (const [changed, label, samples] of [
    [added, '"new"', 30],
    [removed, '"c"', 20],
  ]) {
    assert.equal(
      [changed.threshold.guaranteed, changed.threshold.samples, tagsOf(changed)],
      [false, samples, ['ClassMismatch']],
    )
    assert.match(changed.warnings[0].message, label)
  }
  const tooFew = unwrap(await removeClass(removed, 'b'))
  assert.equal(
    [tooFew.threshold.source, tagsOf(tooFew)],
    ['margin', ['ClassMismatch', 'TooFewHeldOut', 'FallbackThreshold']],
  )
})

test('held-out examples at another scale, or that were enrolled too, end the guarantee', async () => {
  const classifier = unwrap(await enrol(clusters(['a'], 5)))
  const scaled = cluster('a', 20, { draw: 1 }).map((row) => row.map((x) => 255 * x))
  for (const [rows, tag] of [
    [scaled, 'ScaleMismatch'],
    [cluster('a', 20), 'NotHeldOut'],
  ]) {
    const calibrated = unwrap(await calibrate(classifier, { known: { a: rows } }))
    assert.equal([calibrated.threshold.guaranteed, tagsOf(calibrated)], [false, [tag]])
  }
})

test('a query at another scale is warned of, and an ordinary stranger is not', async () => {
  const pets = unwrap(await enrol(TOY))
  const decisions = unwrap(
    await classifyMany(pets, [
      [255, 0],
      [0.01, 0],
      [-1, 0],
      [1, 0],
    ]),
  )
  assert.equal(decisions.map(tagsOf), [['ScaleMismatch'], ['ScaleMismatch'], [], []])
})

test('features too small for float32 to tell apart are warned of', async () => {
  assert.ok(tagsOf(unwrap(await enrol({ a: points([1e-10, 2e-10]), b: points([8e-10, 9e-10]) }))).includes('TinyScale'))
})

test('too few held-out examples, or a class that was not enrolled, are refused', async () => {
  assertRefused(await onLine({ known: { a: points(range(18)) } }), { _tag: 'TooFewExamples', expected: 19, found: 18 })
  assertRefused(await onLine({ known: { ...HELD_OUT, c: [[1]] } }), { _tag: 'NoSuchClass' }, /"c"/)
  const calibrated = unwrap(await onLine({ known: HELD_OUT }))
  assertRefused(await calibrate(calibrated, { keep: 0.999 }), { _tag: 'TooFewExamples', expected: 999, found: 100 })
})

test('a threshold set by hand decides, and carries no promise', async () => {
  const pets = unwrap(await enrol(TOY))
  const strict = unwrap(withThreshold(pets, 0.01))
  assert.equal(strict.threshold, { value: 0.01, source: 'manual', guaranteed: false, samples: 0 })
  assert.equal(
    [unwrap(await classify(pets, [1, 0])).label, unwrap(await classify(strict, [1, 0])).label],
    ['cat', null],
  )
  assertRefused(withThreshold(pets, NaN), { _tag: 'BadThreshold' })
})

test('unknown examples measure a threshold set by hand, and known ones replace it', async () => {
  const manual = unwrap(withThreshold(unwrap(await onLine({ known: HELD_OUT })), 10.5))
  const { value, source, knownKept, unknownAccepted } = unwrap(
    await calibrate(manual, { unknown: points([10, 11, 12, 13]) }),
  ).threshold
  assert.equal([value, source, knownKept, unknownAccepted], [10.5, 'manual', 0.1, 0.25])
  assert.is(unwrap(await calibrate(manual, { known: HELD_OUT })).threshold.source, 'held-out')
})

test.run()
