import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import * as met from '../../lib/entries/index.js'
import { classify, classifyMany, enrol, fitHead, tensor, unwrap } from '../../lib/entries/index.js'
import { methodNamed } from '../../lib/entries/methods.js'
import { loadModel } from '../../lib/entries/node.js'
import { backends } from '../support/backends.js'
import { assertRefused, cluster, clusters, headModel, TOY } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'

// prettier-ignore
const EXAMPLES = { a: [[3, 1, 0, 1], [2, 2, 1, 0], [4, 0, 1, 1]], b: [[0, 3, 1, 2], [1, 4, 0, 0]], c: [[1, 0, 4, -1]] }
// prettier-ignore
const QUERIES = [[3, 2, 0, 1], [0, 1, 1, 3], [1, 1, 2, 0]]

/** From NumPy, by the formulas of docs/classifier.md with the 4 × 4 matrix inverted outright. */
const SCORES = [0.13315459, 0.48940089, 0.26323699]
const FIRST_EVIDENCE = [3.59080342, 1.15828636, 0.75739554]

for (const { name, backend } of backends) {
  test(`the adaptive score and its evidence are NumPy's [${name}]`, async () => {
    const decisions = unwrap(
      await classifyMany(unwrap(await enrol(EXAMPLES, { metric: 'adaptive', backend })), QUERIES),
    )
    assert.equal(
      decisions.map(({ nearest }) => nearest),
      ['a', 'b', 'c'],
    )
    assertClose(
      decisions.map(({ score }) => score),
      SCORES,
      1e-5,
    )
    assertClose(decisions[0].evidence, FIRST_EVIDENCE, 1e-5)
  })

  test(`the method adaptive gives the same scores [${name}]`, () => {
    const features = tensor([9, 4], [Object.values(EXAMPLES), QUERIES].flat(3))
    const episode = { ways: 3, support: range(6), supportLabels: [0, 0, 0, 1, 1, 2], queries: [6, 7, 8] }
    const { bind } = unwrap(methodNamed('adaptive'))
    const scores = backend.run((ops) =>
      ops.read(bind(ops, { weights: {}, settings: {} }, { features: ops.constant(features) })(episode).score),
    )
    assertClose(scores, SCORES, 1e-5)
  })

  test(`cosine is 1 − cos to the mean direction, whatever the lengths [${name}]`, async () => {
    // The directions (1, 0) and (0, 1) have their mean at 45°, and (3, 4) makes a cosine of 7 / (5√2) with it.
    // prettier-ignore
    const classifier = unwrap(await enrol({ a: [[9, 0], [0, 2]], b: [[-1, 0]] }, { metric: 'cosine', backend }))
    const { score, scoreName } = unwrap(await classify(classifier, [3, 4]))
    assertClose(score, 1 - 7 / (5 * Math.SQRT2), 1e-5)
    assert.is(scoreName, 'cosine')
  })
}

for (const metric of ['evidential', 'cosine', 'adaptive']) {
  test(`zeros, copies and a lone example give finite numbers, and can be saved [${metric}]`, async () => {
    const [zeros, [one]] = [new Float32Array(40), cluster('a', 1, { width: 40 })]
    for (const examples of [
      { z: [zeros] },
      { a: [one] },
      { z: [zeros, zeros], a: [one, one] },
      { a: [one], same: [one] },
    ]) {
      const classifier = unwrap(
        met.classifierFromBytes(met.classifierToBytes(unwrap(await enrol(examples, { metric })))),
      )
      for (const { score, vacuity, evidence } of unwrap(await classifyMany(classifier, [zeros, one]))) {
        assert.ok([score, vacuity, ...evidence].every(Number.isFinite))
      }
    }
  })

  test(`a lone class accepts its own and no stranger [${metric}]`, async () => {
    for (const count of [1, 3, 25]) {
      const classifier = unwrap(await enrol(clusters(['a'], count, { width: 40, spread: 0.4 }), { metric }))
      const queries = [cluster('a', 1, { width: 40, spread: 0.25, draw: 1 }), cluster('x', 1, { width: 40 })].flat()
      assert.equal(
        unwrap(await classifyMany(classifier, queries)).map(({ label }) => label),
        ['a', null],
        `${count}`,
      )
    }
  })
}

test('the metric is evidential for features, a pretrained backbone and drawings, and replaces a head if given', async () => {
  const pretrained = unwrap(await loadModel(fileURLToPath(new URL('../vectors/transformers/narrow', import.meta.url))))
  const metricOf = async (options) => unwrap(await enrol({}, options)).metric
  const [model, drawings] = [headModel('paper', 2), unwrap(await loadModel('drawings'))]
  for (const options of [{}, { model: pretrained }, { model: drawings }])
    assert.is(await metricOf(options), 'evidential')
  assert.is(await metricOf({ model }), undefined)
  const decide = async (options) => unwrap(await classify(unwrap(await enrol(TOY, options)), [1, 0.2]))
  assert.equal(await decide({ model, metric: 'euclidean' }), await decide({ metric: 'euclidean' }))
})

test('fitHead measures a practical head from vectors, and a whitening only from labelled ones', async () => {
  const labelled = clusters([...'wxyz'], 6)
  const rows = labelled.flatMap(([, own]) => own)
  const [plain, whitened] = [unwrap(await fitHead(rows)), unwrap(await fitHead(new Map(labelled)))]
  assert.equal(
    [plain, whitened].map(({ weights }) => 'practical.fitted_whitening' in weights),
    [false, true],
  )
  assertClose(
    plain.weights.feature_mean,
    range(8).map((k) => rows.reduce((sum, row) => sum + row[k], 0) / 24),
    1e-5,
  )
  const model = unwrap(met.modelFromBytes(met.modelToBytes(plain)))
  const classifier = unwrap(await enrol(clusters(['a', 'b'], 10), { model }))
  const decisions = unwrap(
    await classifyMany(
      classifier,
      ['b', 'x'].flatMap((label) => cluster(label, 1, { spread: 0 })),
    ),
  )
  assert.equal(
    decisions.map(({ label, scoreName }) => [label, scoreName]),
    [
      ['b', 'vacuity'],
      [null, 'vacuity'],
    ],
  )
  assertRefused(await fitHead(rows.slice(5)), { _tag: 'TooFewExamples', expected: 20, found: 19 })
  assertRefused(await fitHead(rows, { model }), { _tag: 'BadModel' }, /head already/)
})

test.run()
