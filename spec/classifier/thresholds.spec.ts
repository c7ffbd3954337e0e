import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { conformalQuantile, samplesNeeded } from '../../lib/classifier/threshold.js'
import { meanOf, range } from '../../lib/core/collections.js'
import {
  addExamples,
  calibrate,
  classify,
  classifyMany,
  enrol,
  explain,
  removeClass,
  unwrap,
  withThreshold,
} from '../../lib/entries/index.js'
import { assertRefused, cluster, clusters, headModel, shareLabelled, tagsOf, TOY } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'

/** Features of one number each. */
const points = (values) => values.map((x) => [x])
const metric = 'euclidean'
const LINE = { a: points([-0.5, 0.5]), b: points([9999.5, 10000.5]) }
const onLine = async (calibration) => calibrate(unwrap(await enrol(LINE, { metric })), calibration)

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
  const { threshold, rates, warnings } = unwrap(await onLine({ known: HELD_OUT }))
  assert.equal(threshold, { value: 96, source: 'held-out', guaranteed: true, samples: 100 })
  assert.equal([rates.kept, warnings], [0.96, []])
})

for (const model of [undefined, headModel('authors')]) {
  test(`over many calibrations the share kept is the promised 18 of 20 [${model?.preset ?? 'evidential'}]`, async () => {
    const classifier = unwrap(await enrol(clusters(['a'], 3), { model, keep: 0.9 }))
    const kept = []
    for (const draw of range(200, 1)) {
      const rows = cluster('a', 69, { draw })
      const calibrated = unwrap(await calibrate(classifier, { known: { a: rows.slice(0, 19) } }))
      kept.push(await shareLabelled(calibrated, rows.slice(19)))
    }
    // The standard error is 0.0055, and the neighbouring ranks would give 0.85 and 0.95.
    assertClose(meanOf(kept), 0.9, 0.02, { floor: 1 })
  })
}

test('with 19 examples or more, each is scored against a prototype without it, less the bias of that', async () => {
  // Ten classes of -2, -1, 0, 1, 2 about their centres. Left out, x lies 5/4 · |x| from the mean of the others, and is
  // drawn in by √((1 + 1/5) / (1 + 1/4)). So ten scores are 0, twenty are one step and twenty are two. The k-th of the 50
  // stands for the share k / 51.
  const step = 1.25 * Math.sqrt(24 / 25)
  const examples = range(10).map((n) => [`${n}`, points(range(5, 100 * n - 2))])
  const { threshold, warnings } = unwrap(await enrol(examples, { metric }))
  assertClose(threshold.value, 2 * step, 1e-4)
  assert.equal([threshold.source, threshold.guaranteed, threshold.samples, warnings], ['leave-one-out', false, 50, []])
  const valueAt = async (keep) => unwrap(await enrol(examples, { metric, keep })).threshold.value
  assertClose([await valueAt(30 / 51), await valueAt(31 / 51)], [step, 2 * step], 1e-4)
})

for (const options of [{ model: headModel('authors') }, {}, { metric: 'cosine' }, { metric: 'adaptive' }]) {
  test(`a left-out score is that of really enrolling the rest [${options.metric ?? options.model?.preset}]`, async () => {
    const [rows, others] = [cluster('a', 4), clusters(['b'], 1)]
    const classifier = unwrap(await enrol([['a', rows], ...others], options))
    const scores = []
    for (const [at, row] of rows.entries()) {
      const kept = rows.toSpliced(at, 1)
      const mean = row.map((_, k) => meanOf(kept.map((other) => other[k])))
      const drawnIn = row.map((x, k) => mean[k] + Math.sqrt(15 / 16) * (x - mean[k]))
      const rest = unwrap(await enrol([['a', kept], ...others], options))
      scores.push(
        unwrap(await classify({ ...rest, examples: [...rest.examples], tuning: classifier.tuning }, drawnIn)).score,
      )
    }
    assertClose(
      classifier.known.scores,
      scores.toSorted((a, b) => a - b),
      1e-4,
    )
  })
}

test('the EVR is Eq. (13) over the left-out examples, and r is ε over it', async () => {
  const [model, examples] = [headModel('paper'), clusters(['a', 'b'], 2)]
  const ratios = []
  for (const at of range(2)) {
    const ordered = examples.map(([label, rows]) => [label, rows.toSorted((x, y) => x[0] - y[0])])
    const rest = unwrap(
      await enrol(
        ordered.map(([label, rows]) => [label, rows.toSpliced(at, 1)]),
        { model },
      ),
    )
    const decisions = unwrap(
      await classifyMany(
        rest,
        ordered.map(([, rows]) => rows[at]),
      ),
    )
    ratios.push(...decisions.map(({ evidence: [a, b] }) => Math.max(a, b) / ((a - b) / 2) ** 2))
  }
  const { evr, ratio } = unwrap(await explain(unwrap(await enrol(examples, { model })), examples[0][1][0]))
  assertClose([evr, ratio], [meanOf(ratios), 500 / meanOf(ratios)], 1e-4)
})

test('a few examples are helped out by a margin of 1 + 1/n over the largest left-out distance', async () => {
  // All four lie √0.02 from their partners. They count for 4/19, and the margin of 5/4 for the rest.
  const { threshold, warnings } = unwrap(await enrol(TOY, { metric }))
  assert.equal([threshold.source, threshold.samples, warnings], ['leave-one-out', 4, []])
  assertClose(threshold.value, (4 / 19 + (15 / 19) * 1.25) * Math.sqrt(0.02), 1e-5)
})

test('exact copies are left out together, so they cannot shrink the threshold', async () => {
  const copies = (rows) => range(10).flatMap(() => rows)
  const { threshold } = unwrap(await enrol({ cat: copies(TOY.cat), dog: copies(TOY.dog) }, { metric }))
  assert.is(threshold.samples, 4)
  assertClose(threshold.value, unwrap(await enrol(TOY, { metric })).threshold.value, 1e-5)
})

test('one example a class falls back on 0.9 of the distance between prototypes, and says so', async () => {
  const pets = unwrap(await enrol({ cat: [[1, 0]], dog: [[0, 1]] }, { metric }))
  assert.equal([pets.threshold.source, pets.threshold.guaranteed, pets.threshold.samples], ['spacing', false, 0])
  assertClose(pets.threshold.value, 0.9 * Math.SQRT2, 1e-6)
  assertClose(unwrap(await enrol({ cat: [[3, 4]] }, { metric })).threshold.value, 0.9 * 5, 1e-6)
})

test("a model's record helps out where examples are few, whatever its scores' sign", async () => {
  const validation = [1, 2, 10].map((shots) => ({ shots, evr: 50 * shots, scores: range(101, -200 * shots) }))
  const model = { ...headModel('paper'), validation }
  const fitted = async (shots, keep) => unwrap(await enrol(clusters(['a', 'b'], shots), { model, keep }))
  const ratioOf = async (classifier) => unwrap(await classify(classifier, cluster('a', 1)[0])).ratio
  const [one, two, three] = [await fitted(1), await fitted(2, 0.905), await fitted(3)]
  assert.equal([one.threshold.source, one.threshold.value, await ratioOf(one)], ['model', -105, 500 / 50])
  // Four scores of its own count for 4/19. Their largest stands for the share 4/5, so that for 0.905 is no smaller.
  assert.ok(two.threshold.value >= (15 / 19) * (-400 + 90.5) + (4 / 19) * two.known.scores[3])
  assert.equal([two.threshold.source, await ratioOf(two), await ratioOf(three)], ['model', 5, 5])
  assert.is((await fitted(10)).threshold.source, 'leave-one-out')
})

test('a class added after calibration ends the guarantee, with a warning that names it', async () => {
  const known = clusters(['a', 'b', 'c'], 10, { draw: 1 })
  const calibrated = unwrap(await calibrate(unwrap(await enrol(clusters(['a', 'b', 'c'], 3))), { known, keep: 0.95 }))
  assert.equal([calibrated.threshold.guaranteed, calibrated.warnings], [true, []])
  const more = unwrap(await addExamples(calibrated, clusters(['a'], 1, { draw: 2 })))
  assert.equal([more.threshold.guaranteed, more.warnings], [true, []])
  const added = unwrap(await addExamples(calibrated, clusters(['new'], 3)))
  assert.equal([added.threshold.guaranteed, added.threshold.samples, tagsOf(added)], [false, 30, ['ClassMismatch']])
  assert.equal(added.warnings[0].labels, ['new'])
  const removed = unwrap(await removeClass(calibrated, 'c'))
  assert.equal([removed.threshold.guaranteed, removed.threshold.samples, removed.warnings], [true, 20, []])
  const tooFew = unwrap(await removeClass(removed, 'b'))
  assert.equal([tooFew.threshold.guaranteed, tagsOf(tooFew)], [false, ['TooFewHeldOut']])
})

test('held-out examples at another scale end the guarantee', async () => {
  const classifier = unwrap(await enrol(clusters(['a'], 5), { keep: 0.95 }))
  const scaled = cluster('a', 20, { draw: 1 }).map((row) => row.map((x) => 255 * x))
  const calibrated = unwrap(await calibrate(classifier, { known: { a: scaled } }))
  assert.equal([calibrated.threshold.guaranteed, tagsOf(calibrated)], [false, ['ScaleMismatch']])
})

test('a held-out example that is also enrolled is left out', async () => {
  const held = async (known) => unwrap(await onLine({ known })).threshold
  assert.equal(await held({ a: [...HELD_OUT.a, ...LINE.a], b: [...HELD_OUT.b, ...LINE.b] }), await held(HELD_OUT))
  assertRefused(await onLine({ known: { a: [...points(range(18, 1)), ...LINE.a] } }), { expected: 19, found: 18 })
  const later = unwrap(await addExamples(unwrap(await onLine({ known: HELD_OUT })), { a: [[1]] }))
  assert.equal([later.threshold.samples, later.threshold.guaranteed], [99, true])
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

test('tiny features are told apart by default, and are warned of where float32 cannot', async () => {
  const tiny = unwrap(await enrol({ a: points([1e-10, 2e-10]), b: points([8e-10, 9e-10]) }))
  const decisions = unwrap(await classifyMany(tiny, points([1.5e-10, 8.5e-10, 1e-8])))
  assert.equal([tiny.warnings, decisions.map(({ label }) => label)], [[], ['a', 'b', null]])
  assert.ok(
    tagsOf(unwrap(await enrol({ a: points([1e-10, 2e-10]), b: points([8e-10, 9e-10]) }, { metric }))).includes(
      'TinyScale',
    ),
  )
})

test('too few held-out examples, or a class that was not enrolled, are refused', async () => {
  assertRefused(await onLine({ known: { a: points(range(18)) } }), { _tag: 'TooFewExamples', expected: 19, found: 18 })
  assertRefused(await onLine({ known: { ...HELD_OUT, c: [[1]] } }), { _tag: 'NoSuchClass' }, /"c"/)
  const calibrated = unwrap(await onLine({ known: HELD_OUT }))
  assertRefused(await calibrate(calibrated, { keep: 0.999 }), { _tag: 'TooFewExamples', expected: 999, found: 100 })
})

test('a threshold set by hand decides, and carries no promise', async () => {
  const pets = unwrap(await enrol(TOY, { metric }))
  const strict = unwrap(withThreshold(pets, 0.01))
  assert.equal(strict.threshold, { value: 0.01, source: 'manual', guaranteed: false, samples: 0 })
  assert.equal(
    [unwrap(await classify(pets, [1, 0])).label, unwrap(await classify(strict, [1, 0])).label],
    ['cat', null],
  )
  assertRefused(withThreshold(pets, NaN), { _tag: 'BadThreshold' })
})

test.run()
