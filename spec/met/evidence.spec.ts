import { readFileSync } from 'node:fs'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { wasm } from '../../lib/compute/wasm/index.js'
import { mapNamed, meanOf, range } from '../../lib/core/collections.js'
import { keyOf, normals, split } from '../../lib/core/random.js'
import { tensor, toRows } from '../../lib/core/tensor.js'
import { classifyMany, enrol, unwrap } from '../../lib/entries/index.js'
import { loadModel } from '../../lib/entries/node.js'
import { evidenceWeightsFor, fitAtOnce, logEvidence } from '../../lib/met/evidence/index.js'
import { evidential } from '../../lib/met/evidence/method.js'
import { backends } from '../support/backends.js'
import { assertClose } from '../support/close.js'

const vectors = JSON.parse(readFileSync(new URL('../vectors/evidence.json', import.meta.url), 'utf8'))
const asTensor = (x) => tensor(Array.isArray(x[0]) ? [x.length, x[0].length] : [x.length], x.flat())

const logsOf = ({ classes, opponents = [], queries, weights = evidenceWeightsFor() }, { run } = wasm) => {
  const lesson = { classes: classes.map(asTensor), opponents: opponents[0] && asTensor(opponents), weights }
  const fitted = fitAtOnce(run, lesson)
  return toRows(run((ops) => ops.read(logEvidence(ops, fitted, asTensor(queries)))))
}

/** By Eq. (2), a belief is above the vacuity when its evidence is above N. Unknown is −1. */
const answersOf = (task) =>
  logsOf(task).map((logs) => (Math.max(...logs) > Math.log(logs.length) ? logs.indexOf(Math.max(...logs)) : -1))

const around = (name, count, { width = 64, spread = 0.6, draw = 0 } = {}) => {
  const centre = Array.from(normals(split(keyOf(1), name), width))
  const offsets = (k) => normals(split(keyOf(2), name, draw, k), width)
  return range(count).map((k) => Array.from(offsets(k), (z, j) => centre[j] + spread * z))
}
const strangers = (count, options) => range(count).flatMap((n) => around(`stranger ${n}`, 1, options))
const shareOf = (answers, wanted) => meanOf(answers.map((answer) => Number(answer === wanted)))

for (const { name, backend } of backends) {
  for (const { profile, ...task } of vectors.cases) {
    test(`the evidence is NumPy's for ${task.name} [${name}]`, () => {
      const weights = mapNamed({ ...vectors.weights, ...(profile && { profile }) }, asTensor)
      // Features are placed in float32 on every backend.
      assertClose(logsOf({ ...task, weights }, backend), task.logEvidence, 1e-4)
    })
  }
}

test('one example is enough to keep its likes and to reject strangers', () => {
  const classes = [around('a', 1)]
  assert.ok(shareOf(answersOf({ classes, queries: around('a', 50, { draw: 1 }) }), 0) >= 0.9)
  assert.ok(shareOf(answersOf({ classes, queries: strangers(50) }), -1) >= 0.9)
})

test("neither the order of the examples nor a query's company counts", () => {
  const [classes, queries] = [['a', 'b', 'c'].map((name) => around(name, 40)), around('b', 3, { draw: 1 })]
  const together = logsOf({ classes, queries })
  assert.equal(logsOf({ classes: classes.map((own) => own.toReversed()), queries }), together)
  assertClose(logsOf({ classes, queries: queries.slice(2) }), together[2], 1e-5)
})

test('a counter-example is unknown itself, and one more never adds evidence', () => {
  const [classes, queries] = [[around('a', 3), around('b', 3)], around('a', 6, { draw: 1 })]
  assert.equal(answersOf({ classes, queries }), [0, 0, 0, 0, 0, 0])
  assert.equal(answersOf({ classes, queries, opponents: queries }), [-1, -1, -1, -1, -1, -1])
  const logs = range(7).map((count) => logsOf({ classes, queries, opponents: queries.slice(0, count) }).flat())
  for (const count of range(6)) assert.ok(logs[count + 1].every((log, at) => log <= logs[count][at] + 1e-4))
})

test('each example of a large class is known, the unusual ones too', () => {
  const unusual = strangers(6)
  const classes = [[...around('a', 200), ...unusual], around('b', 5)]
  assert.equal(answersOf({ classes, queries: unusual }), [0, 0, 0, 0, 0, 0])
})

test('bursts of frames give the evidence of their shots', () => {
  const [classes, queries] = [['a', 'b'].map((name) => around(name, 3)), around('a', 5, { draw: 1 })]
  const frames = (shot, k) => around(`frames ${k}`, 7, { spread: 1 }).map((z) => shot.map((x, j) => x + 0.01 * z[j]))
  assertClose(
    logsOf({ classes: classes.map((own) => own.flatMap(frames)), queries }),
    logsOf({ classes, queries }).flat(),
    0.05,
  )
})

test("a table's classes are told apart whatever the units and offsets of its columns", () => {
  const [options, measured] = [{ width: 4, spread: 0.15 }, ([a, b, c, d]) => [1000 * a, b / 100, c + 500, d]]
  const classes = ['a', 'b', 'c'].map((name) => around(name, 10, options).map(measured))
  assert.ok(shareOf(answersOf({ classes, queries: around('b', 50, { ...options, draw: 1 }).map(measured) }), 1) >= 0.9)
  const [centre] = around('b', 1, { ...options, spread: 0 })
  const offInOneColumn = range(4).map((j) => measured(centre.map((x, at) => x + 5 * (at === j))))
  assert.equal(answersOf({ classes, queries: offInOneColumn }), [-1, -1, -1, -1])
})

test('zeros, constant columns, huge values and equal classes give finite evidence', () => {
  for (const width of [1, 3, 64]) {
    const [zero, one, huge] = [0, 1, 1e30].map((x) => Array(width).fill(x))
    for (const classes of [[[zero]], [[one], [one]], [[one, one], [zero]], [[huge], [one, zero]]])
      assert.ok(
        logsOf({ classes, queries: [zero, one, huge] })
          .flat()
          .every(Number.isFinite),
        JSON.stringify(classes),
      )
  }
})

test('a backbone has a profile by its fingerprint or its name, at its own width only', async () => {
  const hasProfile = async (width, options) => {
    const { tuning } = unwrap(await enrol({ a: around('a', 1, { width }) }, { metric: 'evidential', ...options }))
    return 'profile' in tuning.evidenceWeights
  }
  assert.ok(await hasProfile(256, { model: unwrap(await loadModel('drawings')) }))
  assert.not.ok(await hasProfile(256, { model: unwrap(await loadModel('characters')) }))
  assert.ok(await hasProfile(384, { backboneName: 'facebook/dinov2-small' }))
  assert.not.ok(await hasProfile(768, { backboneName: 'facebook/dinov2-base' }))
  assert.not.ok(await hasProfile(384, {}))
})

test('`drawings` is scored by the evidence, until its head is trained further', async () => {
  const [model, examples] = [unwrap(await loadModel('drawings')), { a: around('a', 1, { width: 256 }) }]
  const trained = { ...model, weights: { ...model.weights, 'practical.evidence_bias': tensor([1], [0.5]) } }
  assert.is(unwrap(await enrol(examples, { model })).metric, 'evidential')
  assert.is(unwrap(await enrol(examples, { model: trained })).metric, undefined)
})

test('a cosine of about 0.75 with one example is a match under MiniLM, and a stranger under E5', () => {
  const [example, other] = strangers(2, { width: 384 })
  const query = example.map((x, j) => 0.75 * x + 0.66 * other[j])
  const under = (name) => answersOf({ classes: [[example]], queries: [query], weights: evidenceWeightsFor(name, 384) })
  assert.equal(['all-MiniLM-L6-v2', 'e5-small-v2'].flatMap(under), [0, -1])
})

test("the method of `met evaluate` gives the classifier's scores", async () => {
  const [a, b, queries] = [around('a', 2), around('b', 2), [...around('b', 1, { draw: 1 }), ...strangers(1)]]
  const decisions = unwrap(await classifyMany(unwrap(await enrol({ a, b })), queries))
  wasm.run((ops) => {
    const predict = evidential.bind(
      ops,
      { weights: {}, settings: {} },
      { features: ops.constant(asTensor([...a, ...b, ...queries])) },
    )
    const { nearest, score } = predict({ support: [0, 1, 2, 3], supportLabels: [0, 0, 1, 1], ways: 2, queries: [4, 5] })
    assert.is(nearest[0], 1)
    assertClose(
      ops.read(score),
      decisions.map((decision) => decision.score),
      1e-4,
    )
  })
})

test.run()
