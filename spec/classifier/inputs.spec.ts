import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import * as met from '../../lib/entries/index.js'
import {
  addExamples,
  classify,
  classifyMany,
  enrol,
  featuresFor,
  MetError,
  removeClass,
  unwrap,
} from '../../lib/entries/index.js'
import { assertRefused, cluster, clusters, headModel, pictureModel, stripes, TOY } from '../support/classifiers.js'

const pets = unwrap(await enrol(TOY))

test('a bad stored vector is refused at entry, with its field and both sizes', async () => {
  const field = 'examples["dog"][1]'
  for (const [vector, _tag, found, message] of [
    [JSON.parse('{"0":1}'), 'BadVector', 0, /is an object, not a vector of 2 numbers/],
    [[], 'BadVector', 0, /has 0 numbers, but 2 are needed/],
    [[1, null], 'BadVector', 2, /has null at position 1/],
    [[1, NaN], 'BadVector', 2, /has NaN at position 1/],
    [Float64Array.of(Infinity, 1), 'BadVector', 2, /has Infinity at position 0/],
    [[1, '2'], 'BadVector', 2, /has a string at position 1/],
    [[1, 1e30], 'BadVector', 2, /within ±1e\+15/],
    [{ data: [1], shape: [2] }, 'BadVector', 2, /has undefined at position 1/],
    ['dog.png', 'BadVector', 0, /is a string/],
    [[1, 2, 3], 'WrongWidth', 3, /has 3 numbers, but 2 are needed/],
  ]) {
    assertRefused(await enrol({ cat: TOY.cat, dog: [[0, 1], vector] }), { _tag, field, expected: 2, found }, message)
  }
  assertRefused(await enrol({ cat: [[]] }), { _tag: 'BadVector', field: 'examples["cat"][0]', found: 0 }, /at least 1/)
})

test('a query or a later example of the wrong width is refused', async () => {
  const sizes = { _tag: 'WrongWidth', expected: 2, found: 3 }
  assertRefused(await classify(pets, [1, 2, 3]), { ...sizes, field: 'query' })
  assertRefused(
    await classifyMany(pets, [
      [1, 2],
      [1, 2, 3],
    ]),
    { ...sizes, field: 'queries[1]' },
  )
  assertRefused(await addExamples(pets, { emu: [[1, 2, 3]] }), { ...sizes, field: 'examples["emu"][0]' })
  assertRefused(await enrol(TOY, { model: headModel('paper') }), { _tag: 'WrongWidth', expected: 8, found: 2 })
})

test('misshapen arguments are refused as values, not thrown', async () => {
  for (const examples of [
    null,
    'cat',
    [
      [1, 0],
      [0, 1],
    ],
  ])
    assertRefused(await enrol(examples), { _tag: 'BadExamples' })
  assertRefused(await enrol({ cat: [] }), { _tag: 'TooFewExamples', field: 'examples["cat"]', expected: 1, found: 0 })
  assertRefused(await enrol({ cat: [1, 0] }), { _tag: 'BadVector' }, /is 1, not a vector/)
  assertRefused(await classifyMany(pets, Float32Array.of(1, 0)), { _tag: 'BadBatch' })
  for (const keep of [0, 1, 95, NaN, '0.9']) assertRefused(await enrol(TOY, { keep }), { _tag: 'BadKeep' })
  assertRefused(await enrol(TOY, { model: 'characters' }), { _tag: 'BadModel' })
  assertRefused(await enrol(TOY, { backend: 'wasm' }), { _tag: 'BadBackend' })
  assertRefused(await removeClass(pets, 'emu'), { _tag: 'NoSuchClass' }, /"emu"/)
  assert.equal(unwrap(await classifyMany(pets, [])), [])
})

test('a forgotten await or unwrap is named', async () => {
  assert.throws(() => unwrap(enrol(TOY)), /unwrap\(await/)
  assert.match(await classify(await enrol(TOY), [1, 0]).catch(({ message }) => message), /expected a classifier/)
})

test('a file is read from an ArrayBuffer, as fetch gives it', () => {
  assert.equal(unwrap(met.classifierFromBytes(met.classifierToBytes(pets).slice().buffer)).classes, ['cat', 'dog'])
})

test('unwrap throws a MetError that holds the failure', async () => {
  const refused = await classify(pets, [1])
  assert.throws(
    () => unwrap(refused),
    (error) => error instanceof MetError && error.failure === refused.left,
  )
})

test('an object, a Map, pairs, typed arrays and tensors all give the same classifier', async () => {
  for (const examples of [
    new Map(Object.entries(TOY)),
    [
      ['dog', [TOY.dog[1]]],
      ['cat', TOY.cat],
      ['dog', [TOY.dog[0]]],
    ],
    { cat: TOY.cat.map((row) => Float32Array.from(row)), dog: met.tensor([2, 2], TOY.dog.flat()) },
  ]) {
    assert.equal(met.classifierToBytes(unwrap(await enrol(examples))), met.classifierToBytes(pets))
  }
})

test('pictures are embedded by the model, and stand for the same as their features', async () => {
  const examples = { thin: [5, 6].map((period) => stripes(period)), wide: [40, 44].map((period) => stripes(period)) }
  const classifier = unwrap(await enrol(examples, { model: pictureModel() }))
  const features = unwrap(await featuresFor(classifier, [stripes(42)]))
  assert.equal(features.shape, [1, 8])
  const [fromPicture, fromFeatures] = unwrap(await classifyMany(classifier, [stripes(42), features.data]))
  assert.equal(fromPicture, fromFeatures)
  assertRefused(await classify(classifier, { ...stripes(5), height: 99 }), {
    _tag: 'BadPicture',
    expected: 118800,
    found: 120000,
  })
  assertRefused(await classify(classifier, { ...stripes(5), width: 0 }), { _tag: 'BadPicture' })
  assertRefused(
    await classify(classifier, { width: 1, height: 1, data: new Float32Array(4) }),
    { _tag: 'BadPicture' },
    /bytes/,
  )
  assertRefused(await classify(pets, stripes(5)), { _tag: 'NoBackbone' })
})

const letterCounts = async (words) =>
  words.map((word) => [...'abcdefgh'].map((letter) => word.split(letter).length - 1))

test('any function can be the backbone, with or without a head, and is given again on loading', async () => {
  const words = { ab: ['abab', 'aabb', 'abb', 'aab'], gh: ['ghgh', 'ggh', 'hhg'] }
  for (const model of [undefined, headModel('paper')]) {
    const classifier = unwrap(await enrol(words, { backbone: letterCounts, model }))
    const loaded = unwrap(met.classifierFromBytes(met.classifierToBytes(classifier), { backbone: letterCounts }))
    const decisions = unwrap(await classifyMany(loaded, ['baba', 'hghg', 'dddeee']))
    assert.equal(
      decisions.map(({ label }) => label),
      ['ab', 'gh', null],
    )
  }
})

test("a backbone's faults are refusals that name the input", async () => {
  const cause = new Error('out of tokens')
  const using = (backbone) => enrol({ a: ['x', 'y'] }, { backbone })
  assertRefused(await using(() => Promise.reject(cause)), { _tag: 'BackboneFailed', cause }, /out of tokens/)
  assertRefused(await using(() => [[1]]), { _tag: 'BackboneFailed', expected: 2, found: 1 })
  assertRefused(await using(() => [[1], [NaN]]), { _tag: 'BadVector', field: 'the embedding of examples["a"][1]' })
})

test('progress rises to its total', async () => {
  const seen = []
  const onProgress = (done, total) => seen.push(done / total)
  const backbone = (numbers) => numbers.map((x) => [x, x % 7])
  const classifier = unwrap(await enrol({ a: range(100), b: range(100, 500) }, { backbone, onProgress }))
  for (const run of [seen.splice(0), await classifyMany(classifier, range(100), { onProgress }).then(() => seen)]) {
    assert.ok(new Set(run).size > 4)
    assert.equal(
      run,
      run.toSorted((a, b) => a - b),
    )
    assert.is(run.at(-1), 1)
  }
})

test('a signal stops a call before it starts, and from a timer while it runs', async () => {
  assertRefused(await enrol({}, { signal: AbortSignal.abort('no') }), { _tag: 'Aborted', cause: 'no' })
  const classifier = unwrap(await enrol(clusters(range(200).map(String), 1), { model: headModel('paper') }))
  const queries = cluster('a', 20_000)
  const controller = new AbortController()
  let reached = 0
  setTimeout(() => controller.abort())
  const watch = { signal: controller.signal, onProgress: (done) => (reached = done) }
  assertRefused(await classifyMany(classifier, queries, watch), { _tag: 'Aborted' })
  assert.ok(reached < 100)
})

test("ONNX Runtime's { dims, data } is a batch, from a backbone or given directly", async () => {
  const dense = (rows) => ({ dims: [rows.length, 2], data: Float32Array.from(rows.flat()) })
  const { examples } = unwrap(await enrol(TOY))
  assert.equal(unwrap(await enrol(TOY, { backbone: dense })).examples, examples)
  assert.equal(unwrap(await enrol({ cat: dense(TOY.cat), dog: dense(TOY.dog) })).examples, examples)
})

test('a tensor of shape [1, d] is one query or example, and one of [2, d] is not', async () => {
  const expected = unwrap(await classify(pets, [1, 0]))
  for (const query of [met.tensor([1, 2], [1, 0]), { dims: [1, 2], data: Float32Array.of(1, 0) }]) {
    assert.equal(unwrap(await classify(pets, query)), expected)
    assert.equal(unwrap(await enrol({ ...TOY, cat: [query, TOY.cat[1]] })), pets)
  }
  assertRefused(await classify(pets, met.tensor([2, 2], [1, 0, 0, 1])), { _tag: 'BadVector' }, /shape \[2, 2\]/)
})

test.run()
