import ndarray from 'ndarray'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import { keyOf, shuffled } from '../../lib/core/random.js'
import * as met from '../../lib/entries/index.js'
import {
  addExamples,
  classify,
  classifyMany,
  enrol,
  explain,
  removeClass,
  tensor,
  unwrap,
} from '../../lib/entries/index.js'
import { TRANSFORM_KEYS } from '../../lib/met/transform-weights.js'
import { backends } from '../support/backends.js'
import { vector, VECTOR_NAMES } from '../support/cases.js'
import { cluster, clusters, headModel, tagsOf, TOY } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'

const SCORES = {
  evidential: {},
  euclidean: { metric: 'euclidean' },
  paper: { model: headModel('paper') },
  authors: { model: headModel('authors') },
}

for (const { name, backend } of backends) {
  test(`the toy set knows its cat and rejects two strangers [${name}]`, async () => {
    const pets = unwrap(await enrol(TOY, { backend }))
    // prettier-ignore
    const decisions = unwrap(await classifyMany(pets, [[0.95, 0.05], [-50, -50], [50, -50]]))
    assert.equal(
      decisions.map(({ label }) => label),
      ['cat', null, null],
    )
    const { nearest, scoreName, distance } = decisions[2]
    assert.equal([nearest, scoreName], ['cat', 'evidential'])
    assertClose(distance, Math.hypot(50 - 0.95, 50 + 0.05), 1e-6)
  })

  test(`evidence [8, 0, 0] is vacuity 3/11, belief 8/11 and probability 9/11, in separate fields [${name}]`, async () => {
    // Evidence is 1 / distance, so this query has 8 for a and 1e-9 for the others.
    const classifier = unwrap(await enrol({ a: [[0]], b: [[1e9]], c: [[-1e9]] }, { metric: 'euclidean', backend }))
    const { evidence, belief, probability, vacuity } = unwrap(await classify(classifier, [1 / 8]))
    assertClose(evidence, [8, 0, 0], 1e-6)
    assertClose(belief, [8 / 11, 0, 0], 1e-6)
    assertClose(probability, [9 / 11, 1 / 11, 1 / 11], 1e-6)
    assertClose(vacuity, 3 / 11, 1e-6)
  })

  test(`with an episode's own r, a classifier gives PyTorch's Algorithm 2 scores [${name}]`, async () => {
    for (const { preset, epsilon, weights, support, supportLabels, queries, expected } of VECTOR_NAMES.map(vector)) {
      const named = Object.entries(weights).map(([key, rows]) => [
        TRANSFORM_KEYS[key],
        tensor(Array.isArray(rows[0]) ? [rows.length, rows[0].length] : [rows.length], rows.flat()),
      ])
      const model = { weights: Object.fromEntries(named), settings: { epsilon }, preset }
      const examples = support.map((row, at) => [`${supportLabels[at]}`, [row]])
      const enrolled = unwrap(await enrol(examples, { model, backend }))
      const classifier = { ...enrolled, examples: [...enrolled.examples], tuning: { ratio: epsilon / expected.evr } }
      const decisions = unwrap(await classifyMany(classifier, queries))
      assert.equal(
        decisions.map(({ nearest }) => Number(nearest)),
        expected.nearest,
      )
      const fields = { score: 'metScoreAlgorithm', evidence: 'evidence', belief: 'belief', vacuity: 'vacuity' }
      for (const [field, source] of Object.entries(fields)) {
        assertClose(
          decisions.map((decision) => decision[field]),
          expected[source],
          1e-4,
          { label: field },
        )
      }
    }
  })
}

for (const [name, options] of Object.entries(SCORES)) {
  test(`a query scores the same alone and among 99 distant ones [${name}]`, async () => {
    const classifier = unwrap(await enrol(clusters(['a', 'b', 'c'], 7), options))
    const [query] = cluster('a', 1, { draw: 1 })
    const crowd = cluster('far', 99, { spread: 100 }).toSpliced(37, 0, query)
    assert.equal(unwrap(await classifyMany(classifier, crowd))[37], unwrap(await classify(classifier, query)))
  })

  test(`examples added one by one, in any order, give the classifier of enrolling at once [${name}]`, async () => {
    const examples = clusters(['cat', 'dog', 'emu'], 7)
    const whole = unwrap(await enrol(examples, options))
    const singly = [...examples, ...clusters(['gnu'], 2)].flatMap(([label, rows]) => rows.map((row) => [label, [row]]))
    for (const seed of [0, 1]) {
      let live = unwrap(await enrol({}, options))
      for (const example of shuffled(keyOf(seed), singly)) live = unwrap(await addExamples(live, [example]))
      live = unwrap(await removeClass(live, 'gnu'))
      assert.equal(met.classifierToBytes(live), met.classifierToBytes(whole))
      const queries = cluster('dog', 3, { draw: 1 })
      assert.equal(await classifyMany(live, queries), await classifyMany(whole, queries))
    }
  })

  test(`a huge multiple of an example is unknown, however few the examples [${name}]`, async () => {
    for (const [labels, count] of [
      [['a'], 1],
      [['a', 'b', 'c'], 1],
      [['a', 'b', 'c'], 3],
      [['a', 'b', 'c'], 10],
    ]) {
      const classifier = unwrap(await enrol(clusters(labels, count), options))
      const huge = unwrap(
        await classify(
          classifier,
          cluster('a', 1)[0].map((x) => 1000 * x),
        ),
      )
      assert.is(huge.label, null)
      assert.equal(tagsOf(huge), ['ScaleMismatch'])
    }
  })

  test(`zeros, copies and a query equal to a prototype give finite numbers [${name}]`, async () => {
    const zeros = new Float32Array(8)
    const [one] = cluster('a', 1)
    for (const examples of [{ z: [zeros] }, { z: [zeros, zeros], a: [one, one] }, { z: [zeros], same: [zeros] }]) {
      const classifier = unwrap(await enrol(examples, options))
      for (const decision of unwrap(await classifyMany(classifier, [zeros, one]))) {
        const { score, threshold, ratio = 1, vacuity, evidence, belief, probability } = decision
        assert.ok([score, threshold, ratio, vacuity, ...evidence, ...belief, ...probability].every(Number.isFinite))
      }
      unwrap(met.classifierFromBytes(met.classifierToBytes(classifier)))
    }
  })
}

test('the guard rejects a far query that LayerNorm hides from the score', async () => {
  // With no value weights, T is LayerNorm alone, which gives a multiple of a prototype the prototype's own score.
  const { weights, ...rest } = headModel('paper')
  const model = { ...rest, weights: { ...weights, [TRANSFORM_KEYS.value]: tensor([8, 8], new Float32Array(64)) } }
  const classifier = unwrap(await enrol(clusters(['a', 'b', 'c'], 10), { model }))
  const [centre] = cluster('a', 1, { spread: 0 })
  const decision = unwrap(
    await classify(
      classifier,
      centre.map((x) => 50 * x),
    ),
  )
  assert.ok(decision.score < decision.threshold)
  assert.equal([decision.label, decision.nearest, decision.rejection], [null, 'a', 'far'])
})

test('no classes reject everything, and one class accepts only what is near it', async () => {
  const empty = unwrap(await enrol({}))
  const { label, nearest, rejection, vacuity, evidence } = unwrap(await classify(empty, [1, 0]))
  assert.equal([label, nearest, rejection, vacuity, evidence], [null, null, 'empty', 1, []])
  const cats = unwrap(await addExamples(empty, { cat: TOY.cat }))
  // prettier-ignore
  assert.equal(unwrap(await classifyMany(cats, [[0.95, 0.05], [0, 1]])).map(({ label }) => label), ['cat', null])
  assert.equal(empty.classes, [])
  assert.is(unwrap(await classify(unwrap(await removeClass(cats, 'cat')), [1, 0, 0])).rejection, 'empty')
  assert.equal(cats.classes, ['cat'])
})

test('a transposed ndarray view is read rightly, and zeroing its buffer at once changes nothing', async () => {
  const buffer = Float64Array.of(7, 1, 0.9, 0, 0.1)
  const cats = ndarray(buffer, [2, 2], [2, 1], 1).transpose(1, 0)
  const pending = enrol({ cat: cats, dog: TOY.dog })
  buffer.fill(0)
  const pets = unwrap(await pending)
  assert.equal(met.classifierToBytes(pets), met.classifierToBytes(unwrap(await enrol(TOY))))
  const reversed = ndarray(Float32Array.of(0.05, 0.95)).step(-1)
  assert.is(unwrap(await classify(pets, reversed)).label, 'cat')
})

test('explain adds the attention, whose row and column of the nearest class Eq. (14) multiplies by r', async () => {
  const classifier = unwrap(await enrol(clusters(['a', 'b', 'c'], 7), SCORES.paper))
  const [query] = cluster('b', 1, { draw: 1 })
  const { attention, evr, ...decision } = unwrap(await explain(classifier, query))
  assert.equal(decision, unwrap(await classify(classifier, query)))
  assert.is(decision.nearest, 'b')
  assertClose(decision.ratio, 500 / evr, 1e-5)
  assertClose(
    attention.before.map(([a, b, c]) => a + b + c),
    [1, 1, 1],
    1e-6,
  )
  const scaled = attention.before.map((row, i) => row.map((x, j) => ((i === 1) !== (j === 1) ? x * decision.ratio : x)))
  assertClose(attention.after, scaled, 1e-6)
  assert.not.ok('attention' in unwrap(await explain(unwrap(await enrol(TOY)), [1, 0])))
})

test('a large class has its mean as its prototype', async () => {
  // Class b's rows are 0 … 199 along the first axis.
  const along = (x) => Object.assign(new Float32Array(64), [x])
  const classifier = unwrap(
    await enrol({ a: [along(-1000)], b: range(200).map(along), c: [along(1000)] }, SCORES.euclidean),
  )
  assertClose(unwrap(await classify(classifier, along(100))).evidence, [1 / 1100, 1 / 0.5, 1 / 900], 1e-4)
})

test.run()
