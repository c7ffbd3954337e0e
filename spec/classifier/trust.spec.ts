// What "unknown" promises under the default options, where examples are few, unequal or tidy.
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { meanFigures, poolsOf } from '../../bench/enrolment.js'
import { meanOf, range } from '../../lib/core/collections.js'
import { NO_MODEL } from '../../lib/core/model.js'
import * as met from '../../lib/entries/index.js'
import { calibrate, classify, classifyMany, enrol, listExamples, unwrap, withId } from '../../lib/entries/index.js'
import { classifyFiles, enrolFiles } from '../../lib/entries/node.js'
import { cluster, clusters, shareLabelled, tagsOf, TOY } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'
import { realPath, withRealData } from '../support/real-data.js'

const WIDE = { width: 48, spread: 0.6 }
const LABELS = [...'abcde']
const fresh = (labels, count, options = WIDE) =>
  labels.flatMap((label) => cluster(label, count, { ...options, draw: 1 }))

const pools = {}
const poolOf = (set) =>
  (pools[set] ??= poolsOf(realPath(`data/${set}-features.npz`), realPath(`data/${set}-split.csv`), {
    part: 'test',
    model: NO_MODEL,
    alike: true,
  }))

/** Asserts that some figures, as means over seeded tasks of a set's test classes, are at least their floors. */
const assertFigures = async (set, [ways, shots, draws], name, floors) => {
  const figures = await meanFigures(await poolOf(set), { ways, shots, draws }, name, {})
  for (const [figure, floor] of Object.entries(floors)) assert.ok(figures[figure] >= floor, JSON.stringify(figures))
  return figures
}

withRealData(test)('one sentence of one intent keeps most of its others, and rejects most strangers', () =>
  assertFigures('clinc150', [1, 1, 60], 'clean', { right: 60, rejected: 70 }),
)

withRealData(test)('a second example does not switch "unknown" off', () =>
  assertFigures('clinc150', [5, 2, 30], 'clean', { right: 75, rejected: 75 }),
)

test('a counter-example and its likes become unknown, until it is removed', async () => {
  const [shift] = cluster('twin', 1, { ...WIDE, spread: 0 })
  const twins = fresh(['a'], 23, { ...WIDE, spread: 0.4 }).map((row) => row.map((x, k) => x + 0.4 * shift[k]))
  const plain = unwrap(await enrol(clusters(LABELS, 5, WIDE), { keep: 0.99 }))
  const unknown = twins.slice(0, 3).map((row, at) => withId(`twin ${at}`, row))
  const taught = unwrap(await calibrate(plain, { unknown }))
  const ids = listExamples(taught).flatMap(({ id, label }) => (label === null ? id : []))
  assert.equal(ids.toSorted(), ['twin 0', 'twin 1', 'twin 2'])
  assert.ok((await shareLabelled(plain, twins)) > 0.5)
  assert.is(await shareLabelled(taught, twins.slice(0, 3)), 0)
  assert.ok((await shareLabelled(taught, twins.slice(3))) <= 0.3)
  assert.ok((await shareLabelled(taught, fresh(LABELS, 20))) >= (await shareLabelled(plain, fresh(LABELS, 20))) - 0.08)
  assert.equal(unwrap(await met.removeExample(taught, ids)), plain)
  assert.equal(unwrap(await met.addExamples(plain, [[null, unknown]])), taught)
})

test('a counter-example is still told the class that it is nearest to', async () => {
  const unknown = LABELS.map((label) => fresh([label], 1)[0])
  const taught = unwrap(await calibrate(unwrap(await enrol(clusters(LABELS, 5, WIDE))), { unknown }))
  const answers = unwrap(await classifyMany(taught, unknown)).map(({ label, nearest }) => [label, nearest])
  assert.equal(
    answers,
    LABELS.map((label) => [null, label]),
  )
})

test('under the other scores, what lies nearer to a counter-example than to every example is unknown', async () => {
  const at = (...degrees) => degrees.map((x) => [Math.cos((x * Math.PI) / 180), Math.sin((x * Math.PI) / 180)])
  for (const metric of ['adaptive', 'cosine', 'euclidean']) {
    const plain = unwrap(met.withThreshold(unwrap(await enrol({ a: at(0, 20), b: at(180, 200) }, { metric })), 10))
    const decisions = unwrap(await classifyMany(unwrap(await calibrate(plain, { unknown: at(30) })), at(24, 26, 35)))
    assert.is(await shareLabelled(plain, at(24, 26, 35)), 1)
    assert.equal(
      decisions.map(({ rejection }) => rejection),
      [null, 'counter-example', 'counter-example'],
    )
  }
})

test('an example that is given as unknown becomes a counter-example', async () => {
  const muddled = unwrap(await enrol({ ...TOY, cat: [...TOY.cat, withId('ed', [0.5, 0.5])] }))
  const taught = unwrap(await calibrate(muddled, { unknown: [[0.5, 0.5]] }))
  assert.equal(taught, unwrap(await met.moveExample(muddled, 'ed', null)))
  assert.is(unwrap(await classify(taught, [0.5, 0.5])).label, null)
})

withRealData(test)(
  "three counter-examples make 70% of their class's others unknown, at a cost of 8 points",
  async () => {
    for (const set of ['groceries', 'clinc150']) {
      const { right } = await assertFigures(set, [5, 5, 20], 'clean', {})
      await assertFigures(set, [5, 5, 20], 'counter', { firstRejected: 70, right: right - 8 })
    }
  },
)

for (const [sizes, metric] of [
  [[...range(9).fill(5), 200], 'evidential'],
  [[...range(9).fill(3), 400], 'evidential'],
  [[...range(9).fill(3), 400], 'adaptive'],
  [[2, 500], 'evidential'],
]) {
  test(`each class counts equally in keep and in the rate [${sizes[0]} beside ${sizes.at(-1)}, ${metric}]`, async () => {
    const [kept, reported] = [[], []]
    for (const task of range(4)) {
      const labels = sizes.map((_, n) => `${task} ${n}`)
      const examples = labels.map((label, n) => [label, cluster(label, sizes[n], WIDE)])
      const classifier = unwrap(await enrol(examples, { metric, keep: 0.95 }))
      kept.push(await shareLabelled(classifier, fresh(labels.slice(0, -1), 30)))
      reported.push(classifier.rates.kept)
    }
    assert.ok(meanOf(kept) >= Math.max(0.9, meanOf(reported) - 0.05), `${kept} kept, and ${reported} reported`)
  })
}

withRealData(test)('with keep 0.95, real classes of 3 beside one of 400 keep 90%', async () => {
  const options = { part: 'test', model: NO_MODEL }
  const [pool] = await poolsOf(realPath('data/cifar100-features.npz'), realPath('data/cifar100-split.csv'), options)
  const kept = []
  for (const task of range(5)) {
    const [large, ...small] = range(10).map((n) => pool[(3 * task + n) % pool.length].items)
    const examples = [large.slice(0, 400), ...small.map((items) => items.slice(3 * task, 3 * task + 3))]
    const classifier = unwrap(await enrol(Object.entries(examples), { keep: 0.95 }))
    kept.push(
      await shareLabelled(
        classifier,
        small.flatMap((items) => items.slice(100, 130)),
      ),
    )
  }
  assert.ok(meanOf(kept) >= 0.9, `${kept}`)
})

test('a large class cannot speak for classes of one example', async () => {
  const { rates } = unwrap(await enrol([...clusters(LABELS, 1, WIDE), ...clusters(['large'], 50, WIDE)]))
  assert.is(rates.kept, undefined)
})

test('tidy examples let no more strangers in than sloppy ones', async () => {
  const strangers = fresh(range(100).map(String), 1)
  for (const count of [3, 20]) {
    const admitted = async (spread) =>
      shareLabelled(unwrap(await enrol(clusters(LABELS, count, { ...WIDE, spread }))), strangers)
    assert.ok((await admitted(0.1)) <= (await admitted(0.5)))
  }
})

withRealData(test)('tight classes of real files give no stranger a label', async () => {
  const at = (name) => realPath(`faults/files/vectors/${name}`)
  const decisions = unwrap(await classifyFiles(unwrap(await enrolFiles(at('tight.npz'))), at('strangers.npy')))
  assert.equal([decisions.length, decisions.filter(({ label }) => label !== null).length], [500, 0])
})

for (const metric of ['evidential', 'adaptive', 'euclidean']) {
  test(`keep moves the threshold at any count of examples [${metric}]`, async () => {
    for (const examples of [clusters(['a'], 1, WIDE), clusters(LABELS, 1, WIDE), clusters(LABELS, 3, WIDE)]) {
      const values = []
      for (const keep of [0.95, 0.99, 0.999])
        values.push(unwrap(await enrol(examples, { metric, keep })).threshold.value)
      assert.ok(values[0] < values[1] && values[1] < values[2], `${values}`)
    }
  })

  test(`two unlike classes claim no rate for strangers, and reject does not loosen the threshold [${metric}]`, async () => {
    const plain = unwrap(await enrol(clusters(['milk', 'banana'], 5, WIDE), { metric }))
    const strict = unwrap(await calibrate(plain, { reject: 0.9 }))
    assert.equal([plain.rates.rejected, strict.rates.rejected], [undefined, undefined])
    assert.ok(strict.threshold.value <= plain.threshold.value)
  })
}

test('reject and balanced move the threshold from the first example', async () => {
  const valueFor = async (aims) => unwrap(await enrol(clusters(['a'], 1, WIDE), aims)).threshold.value
  const [strictest, strict, balanced] = await Promise.all(
    [{ reject: 0.99 }, { reject: 0.9 }, { balanced: true }].map(valueFor),
  )
  assert.ok(strictest < strict && strict < balanced && balanced < (await valueFor({ keep: 0.99 })))
})

withRealData(test)('vacuity is low for an enrolled sentence, and high for gibberish', async () => {
  const [pool] = await poolOf('clinc150')
  const router = unwrap(await enrol(range(5).map((n) => [`${n}`, pool[n].items.slice(0, 5)])))
  const [noise] = cluster('gibberish', 1, { width: 384 })
  const queries = [pool[0].items[0], noise.map((x) => x / Math.hypot(...noise))]
  const [enrolled, gibberish] = unwrap(await classifyMany(router, queries)).map(({ vacuity }) => vacuity)
  assert.ok(enrolled < 0.1 && gibberish > 0.9, `${enrolled} and ${gibberish}`)
})

test('the answer is the most probable one, confidence is its probability, and a close rival is named', async () => {
  const classifier = unwrap(await enrol(clusters(LABELS, 3, WIDE)))
  const [a, b, x] = fresh(['a', 'b', 'x'], 1)
  const between = [b, x].flatMap((far) => range(101).map((step) => a.map((y, k) => y + (step / 100) * (far[k] - y))))
  const decisions = unwrap(await classifyMany(classifier, between))
  for (const { label, confidence, runnerUp, belief, vacuity, ...rest } of decisions) {
    const chances = [...belief, vacuity].map((chance, n) => ({ label: LABELS[n] ?? null, confidence: chance }))
    const [first, second] = chances.sort((p, q) => q.confidence - p.confidence)
    assertClose(meanOf(chances.map((one) => one.confidence)), 1 / 6, 1e-5)
    assert.equal([{ label, confidence }, runnerUp], [first, 3 * second.confidence >= confidence ? second : undefined])
    assert.not.ok('ratio' in rest || 'evr' in rest)
  }
  assert.ok(decisions.some(({ runnerUp }) => runnerUp))
})

test('a score that is no probability has a confidence only where both kinds of query were measured', async () => {
  const confidences = async (examples) => {
    const classifier = unwrap(await enrol(examples, { metric: 'cosine' }))
    return unwrap(await classifyMany(classifier, fresh(['a', 'x'], 1))).map(({ confidence }) => confidence)
  }
  assert.equal(await confidences(clusters(['a'], 1, WIDE)), [null, null])
  assert.ok((await confidences(clusters(LABELS, 5, WIDE))).every((confidence) => confidence > 0.9 && confidence < 1))
})

test("the README's example is warned of nothing", async () => {
  const pets = unwrap(await enrol(TOY))
  const decisions = unwrap(
    await classifyMany(pets, [
      [0.95, 0.05],
      [-50, -50],
    ]),
  )
  assert.equal([pets, ...decisions].flatMap(tagsOf), [])
})

withRealData(test)('clean groceries are seldom called odd, and a wrong example costs little rejection', async () => {
  const { rejected, anyIsOdd } = await assertFigures('groceries', [5, 5, 30], 'clean', {})
  assert.ok(anyIsOdd <= 10, `${anyIsOdd}% of tasks`)
  await assertFigures('groceries', [5, 5, 30], 'wrong', { rejected: rejected - 10 })
})

withRealData(test)('bursts decide much as their single shots do', async () => {
  const { right, rejected } = await assertFigures('clinc150', [5, 3, 15], 'clean', {})
  await assertFigures('clinc150', [5, 3, 15], 'bursts', { right: right - 3, rejected: rejected - 3 })
})

test.run()
