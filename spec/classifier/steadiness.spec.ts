import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { meanOf, range } from '../../lib/core/collections.js'
import * as met from '../../lib/entries/index.js'
import { calibrate, classify, enrol, fitHead, unwrap, withId } from '../../lib/entries/index.js'
import { classifyFiles, enrolFiles, loadModel } from '../../lib/entries/node.js'
import { cluster, clusters, pictureModel, shareLabelled, stripes, tagsOf } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'
import { realPath, withRealData } from '../support/real-data.js'

const WIDE = { width: 48, spread: 0.6 }
const LABELS = ['a', 'b', 'c', 'd', 'e']
const warningOf = ({ warnings }, tag) => warnings.find(({ _tag }) => _tag === tag)

/** Seven frames of each shot, each number off by about 0.02. */
const bursts = (examples) =>
  examples.map(([label, shots]) => [
    label,
    shots.flatMap((shot, at) =>
      cluster(`${label}${at}`, 7, { width: shot.length }).map((z) =>
        shot.map((x, k) => x + 0.02 * Math.sin(99 * z[k])),
      ),
    ),
  ])

for (const metric of ['euclidean', 'cosine', 'adaptive']) {
  test(`bursts give the threshold of the same shots without copies [${metric}]`, async () => {
    for (const shots of [1, 5]) {
      const examples = clusters(LABELS, shots, WIDE)
      const [plain, burst] = [
        unwrap(await enrol(examples, { metric })),
        unwrap(await enrol(bursts(examples), { metric })),
      ]
      assert.equal([burst.threshold.source, burst.threshold.samples], [plain.threshold.source, plain.threshold.samples])
      assertClose(burst.threshold.value / plain.threshold.value, 1, 0.02)
      assert.equal(burst.warnings, [])
    }
  })

  test(`a wrong example is named, and leaves strangers unknown [${metric}]`, async () => {
    const clean = unwrap(await enrol(clusters(LABELS, 5, WIDE), { metric }))
    const spoilt = unwrap(await met.addExamples(clean, { c: [withId('wrong', cluster('x', 1, WIDE)[0])] }))
    const { ids, labels, message } = warningOf(spoilt, 'OddExample')
    assert.equal([ids, labels, clean.warnings], [['wrong'], ['c'], []])
    assert.match(message, /unlike the rest of "c".*"wrong"/)
    assertClose(spoilt.threshold.value / clean.threshold.value, 1, 0.1)
    assert.is(
      await shareLabelled(
        spoilt,
        range(20).flatMap((n) => cluster(`stranger ${n}`, 1, WIDE)),
      ),
      0,
    )
  })

  test(`over many tasks, asking for 90% keeps about 90%, and about that is reported [${metric}]`, async () => {
    const [kept, reported] = [[], []]
    for (const task of range(60)) {
      const labels = LABELS.map((label) => label + task)
      const classifier = unwrap(await enrol(clusters(labels, 4, WIDE), { metric, keep: 0.9 }))
      kept.push(
        await shareLabelled(
          classifier,
          labels.flatMap((label) => cluster(label, 10, { ...WIDE, draw: 1 })),
        ),
      )
      reported.push(classifier.rates.kept)
    }
    // The standard error is 0.01.
    assertClose([meanOf(kept), meanOf(reported)], [0.9, 0.9], 0.03, { floor: 1 })
  })
}

test('tight classes of narrow features are not taken for bursts', async () => {
  const classifier = unwrap(await enrol(clusters(LABELS, 5, { spread: 0.01 }), { keep: 0.95 }))
  assert.equal([classifier.threshold.source, classifier.threshold.samples], ['leave-one-out', 25])
})

test('two names for one thing are named as confused, and no others are', async () => {
  const twin = ['also a', cluster('a', 8, { ...WIDE, draw: 1 })]
  const { warnings } = unwrap(await enrol([...clusters(LABELS, 8, WIDE), twin]))
  assert.equal(
    warnings.map(({ _tag, labels }) => [_tag, labels]),
    [['ConfusedClasses', ['a', 'also a']]],
  )
})

test('a head that has seen the examples reports no rate for them, until there are held-out ones', async () => {
  const [examples, others] = [clusters(LABELS, 5, WIDE), clusters([...'vwxyz'], 5, WIDE)]
  const seen = unwrap(await enrol(examples, { model: unwrap(await fitHead([...examples, ...others])) }))
  assert.equal([tagsOf(seen)[0], seen.rates.kept], ['SeenInTraining', undefined])
  const held = unwrap(await calibrate(seen, { known: clusters(LABELS, 4, { ...WIDE, draw: 1 }) }))
  assert.equal([warningOf(held, 'SeenInTraining'), held.rates.kept], [undefined, 1])
  assert.not.ok(warningOf(unwrap(await enrol(examples, { model: unwrap(await fitHead(others)) })), 'SeenInTraining'))
})

test("examples that trained a head leave the threshold to the head's validation classes", async () => {
  const examples = clusters(LABELS, 6, WIDE)
  const validation = [{ shots: 5, evr: 1, scores: range(101) }]
  const { threshold } = unwrap(await enrol(examples, { model: { ...unwrap(await fitHead(examples)), validation } }))
  assert.equal([threshold.source, threshold.value], ['model', 95])
})

for (const metric of [undefined, 'evidential'])
  test(`blank and noise frames are unknown at any threshold, and are no examples [${metric ?? 'a head'}]`, async () => {
    const examples = { a: [stripes(5), stripes(6)], b: [stripes(40)] }
    const enrolled = unwrap(await enrol(examples, { model: pictureModel(), metric }))
    const loose = { ...unwrap(met.withThreshold(enrolled, 1e30)), reach: 1e30 }
    const frame = (data) => ({ width: 64, height: 64, channels: 1, data })
    const noise = frame(Uint8Array.from(cluster('noise', 1, { width: 4096 })[0], (z) => 128 + 25 * z))
    for (const [picture, flaw] of [
      [frame(new Uint8Array(4096)), 'blank'],
      [noise, 'noise'],
    ]) {
      const decision = unwrap(await classify(loose, picture))
      assert.equal(
        [decision.label, decision.rejection, decision.flaw, tagsOf(decision)],
        [null, 'far', flaw, ['BlankPicture']],
      )
      const { _tag, field } = (await met.addExamples(enrolled, { a: [stripes(7), picture] })).left
      assert.equal([_tag, field], ['BlankPicture', 'examples["a"][1]'])
      assert.is(met.listExamples(unwrap(await calibrate(enrolled, { unknown: [picture, stripes(20)] }))).length, 4)
      if (metric) assert.is(decision.confidence, 1)
    }
    assert.is.not(unwrap(await classify(loose, stripes(20))).label, null)
  })

withRealData(test)("a camera's bursts name as many queries as their single shots do", async () => {
  const model = unwrap(await loadModel('photos'))
  const folder = (name) => realPath(`faults/pictures/camera-burst/${name}`)
  const rightFrom = async (name) => {
    const decisions = unwrap(await classifyFiles(unwrap(await enrolFiles(folder(name), { model })), folder('queries')))
    return decisions.filter(({ input, label }) => input.includes(label)).length
  }
  const [one, burst] = [await rightFrom('one'), await rightFrom('burst')]
  assert.ok(one >= 8 && burst >= one - 1, `${one} and ${burst} of 12`)
})

test.run()
