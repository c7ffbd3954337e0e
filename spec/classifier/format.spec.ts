import { existsSync, readFileSync } from 'node:fs'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import * as met from '../../lib/entries/index.js'
import {
  calibrate,
  classifierFromBytes,
  classifierToBytes,
  classifyMany,
  enrol,
  tensor,
  unwrap,
} from '../../lib/entries/index.js'
import { CLASSIFIER_FORMAT } from '../../lib/classifier/file.js'
import { decodeSafetensors, encodeSafetensors } from '../../lib/models/safetensors.js'
import { assertRefused, cluster, clusters, headModel, pictureModel, stripes, TOY } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'

const fixtureUrl = (name) => new URL(`../fixtures/${name}`, import.meta.url)
const fixture = (name) => readFileSync(fixtureUrl(name))

test('awkward labels and their scores survive saving, and the class "unknown" is not a rejection', async () => {
  const labels = ['10', '2', '猫', 'constructor', 'unknown', '__proto__', '']
  const classifier = unwrap(await enrol(Object.fromEntries(clusters(labels, 4)), { model: headModel('authors') }))
  const loaded = unwrap(classifierFromBytes(classifierToBytes(classifier)))
  const queries = [...labels.flatMap((label) => cluster(label, 1)), ...cluster('stranger', 1, { spread: 50 })]
  const decisions = unwrap(await classifyMany(loaded, queries))
  assert.equal(decisions, unwrap(await classifyMany(classifier, queries)))
  assert.equal(loaded.classes, ['', '10', '2', '__proto__', 'constructor', 'unknown', '猫'])
  assert.equal(
    decisions.map(({ label }) => label),
    [...labels, null],
  )
})

test('a loaded classifier holds its model and calibration, and goes on as the saved one would', async () => {
  const model = { ...pictureModel(), preset: 'authors', settings: { epsilon: 7 } }
  const held = { known: clusters(['a', 'b', 'c'], 10, { draw: 1 }), unknown: cluster('x', 5) }
  const calibrated = unwrap(await calibrate(unwrap(await enrol(clusters(['a', 'b', 'c'], 3), { model })), held))
  const classifier = unwrap(await met.removeClass(calibrated, 'b'))
  const bytes = classifierToBytes(classifier)
  const loaded = unwrap(classifierFromBytes(bytes))
  bytes.fill(0)
  assert.equal({ ...loaded, model }, classifier)
  assert.equal([loaded.model.weights, loaded.model.settings.epsilon], [model.weights, 7])
  const grown = await Promise.all([loaded, classifier].map((each) => met.addExamples(each, { d: [stripes(9)] })))
  assert.equal(...grown.map(unwrap).map(classifierToBytes))
})

test('an empty classifier, and one with a counter-example, can be saved', async () => {
  const measured = unwrap(await calibrate(unwrap(await enrol(TOY)), { unknown: [[5, 5]] }))
  for (const classifier of [unwrap(await enrol({})), measured]) {
    assert.equal(unwrap(classifierFromBytes(classifierToBytes(classifier))), classifier)
  }
})

// A fixture is written once, by the release that introduces its format, and is never made again.
for (const version of range(CLASSIFIER_FORMAT - 1, 1)) {
  test(`files of format ${version} load and decide as they did`, async () => {
    assert.ok(existsSync(fixtureUrl(`classifier-${version}-features.met`)), 'each format needs its fixtures')
    const pets = unwrap(classifierFromBytes(fixture(`classifier-${version}-features.met`)))
    const [cat, stranger] = unwrap(
      await classifyMany(pets, [
        [0.95, 0.15],
        [0.95, 0.25],
      ]),
    )
    assert.equal([cat.label, stranger.label], ['cat', null])
    assertClose([cat.score, stranger.score, cat.threshold], [0.1, 0.2, 1.25 * Math.hypot(0.1, 0.1)], 1e-5)

    const then = JSON.parse(fixture(`classifier-${version}-pictures.json`))
    const classifier = unwrap(classifierFromBytes(fixture(`classifier-${version}-pictures.met`)))
    assert.equal([classifier.classes, classifier.threshold.value], [then.classes, then.threshold.value])
    const now = unwrap(
      await classifyMany(
        classifier,
        then.periods.map((period) => stripes(period)),
      ),
    )
    then.decisions.forEach(({ label, nearest, score, evidence }, at) => {
      // The release of format 1 gave a blank picture a label.
      assert.equal([now[at].label, now[at].nearest], [now[at].flaw === 'blank' ? null : label, nearest])
      assertClose(now[at].score, score, 1e-3)
      assertClose(now[at].evidence, evidence, 1e-4)
    })
  })
}

for (const folder of ['classifiers-2']) {
  const { queries, answers } = JSON.parse(fixture(`${folder}/answers.json`))
  for (const [name, { examples, unknown, rates, guaranteed, ...then }] of Object.entries(answers)) {
    test(`${folder}/${name}.met opens whole and answers as it did, also when saved again`, async () => {
      const opened = unwrap(classifierFromBytes(fixture(`${folder}/${name}.met`)))
      for (const classifier of [opened, unwrap(classifierFromBytes(classifierToBytes(opened)))]) {
        const countOf = (isLabelled) =>
          met.listExamples(classifier).filter(({ label }) => isLabelled === (label !== null)).length
        assert.equal([countOf(true), countOf(false), classifier.threshold.guaranteed], [examples, unknown, guaranteed])
        assert.equal([classifier.rates.kept, classifier.rates.rejected], [rates.kept, rates.rejected])
        const decisions = unwrap(await classifyMany(classifier, queries))
        for (const [field, expected] of Object.entries(then)) {
          const now = decisions.map((decision) => decision[field])
          if (typeof expected[0] === 'number') assertClose(now, expected, 1e-4, { label: field })
          else assert.equal(now, expected, field)
        }
      }
    })
  }
}

test('the metric evidential makes an old classifier the one that enrolling now gives', async () => {
  const old = unwrap(classifierFromBytes(fixture('classifiers-2/adaptive.met')))
  const examples = met.listExamples(old).map(({ id, label, features }) => [label, [met.withId(id, features)]])
  const upgraded = unwrap(await calibrate(old, { metric: 'evidential' }))
  assert.equal(classifierToBytes(upgraded), classifierToBytes(unwrap(await enrol(examples))))
})

test('a backbone that was given a name opens its classifier, and no other does', async () => {
  const backbone = (rows) => rows
  const bytes = classifierToBytes(unwrap(await enrol(TOY, { backbone, backboneName: 'mini' })))
  assert.equal(classifierToBytes(unwrap(classifierFromBytes(bytes, { backbone, backboneName: 'mini' }))), bytes)
  const refusal = { _tag: 'WrongModel', field: 'backboneName' }
  assertRefused(classifierFromBytes(bytes, { backbone, backboneName: 'e5' }), refusal, /"mini".*"e5"/)
  assertRefused(classifierFromBytes(bytes, { backbone }), refusal, /"mini"/)
  // Features need no backbone, and the name lasts through an edit that is made without one.
  assert.equal(classifierToBytes(unwrap(await calibrate(unwrap(classifierFromBytes(bytes)), {}))), bytes)
})

const edited = ({ tensors = {}, metadata = {}, description = {} }) => {
  const file = decodeSafetensors(fixture('classifier-1-features.met'))
  const classifier = JSON.stringify({ ...JSON.parse(file.metadata.classifier), ...description })
  return encodeSafetensors({
    tensors: { ...file.tensors, ...tensors },
    metadata: { ...file.metadata, classifier, ...metadata },
  })
}

test('a file that is newer, damaged or not a classifier is refused with the cause', () => {
  const examples = (shape, value) => ({
    'classifier.examples': tensor(shape, new Float32Array(shape[0] * shape[1]).fill(value)),
  })
  const twice = [0, 1].map(() => ({ label: 'cat', count: 2 }))
  for (const [bytes, _tag, message] of [
    [edited({ metadata: { classifier_format: '99' } }), 'NewerFormat', /format 99.*update/],
    [met.modelToBytes(pictureModel()), 'BadClassifier', /no classifier: make one with `met enrol`/],
    [edited({ metadata: { classifier: '{' } }), 'BadClassifier', /not JSON/],
    [edited({ description: { ratio: null } }), 'BadClassifier', /"ratio"/],
    [edited({ description: { classes: twice } }), 'BadClassifier', /distinct labels/],
    [edited({ description: { heldOutClasses: twice.slice(1) } }), 'BadClassifier', /held_out" is missing/],
    [edited({ tensors: examples([3, 2], 1) }), 'BadClassifier', /3 rows, but its classes 4/],
    [edited({ tensors: examples([4, 2], NaN) }), 'BadClassifier', /NaN in row 0/],
    [edited({ tensors: headModel('paper').weights }), 'WrongWidth', /2 wide/],
  ]) {
    assertRefused(classifierFromBytes(bytes), { _tag }, message)
  }
})

test('every truncation is refused, and no changed byte throws', async () => {
  const bytes = fixture('classifier-1-features.met')
  for (const at of bytes.keys()) {
    assert.is(classifierFromBytes(bytes.subarray(0, at))._tag, 'Left')
    const loaded = classifierFromBytes(bytes.map((byte, other) => (other === at ? byte ^ 1 : byte)))
    if (loaded._tag === 'Right') assert.is(unwrap(await classifyMany(loaded.right, [[1, 0]])).length, 1)
  }
})

test.run()
