import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { attempt } from '../../lib/core/failure.js'
import { writeSamples } from '../../examples/glyphs/samples.js'
import {
  classifierFromBytes,
  classifierToBytes,
  classify,
  enrol,
  modelToBytes,
  unwrap,
  wasm,
} from '../../lib/entries/index.js'
import {
  classifyFiles,
  embedDataset,
  enrolFiles,
  loadClassifier,
  loadModel,
  openDataset,
  saveClassifier,
} from '../../lib/entries/node.js'
import { decodePreprocessor } from '../../lib/models/pretrained.js'
import { decodeSafetensors, encodeSafetensors } from '../../lib/models/safetensors.js'
import { assertRefused, stripes } from '../support/classifiers.js'
import { scratch } from '../support/command.js'
import { inPage } from '../support/hub-page.js'
import { withChromium } from '../support/browser.js'
import { COMMIT, mockHub, NARROW, WEIGHTS, WEIGHTS_HASH } from '../support/hub.js'

const hub = await mockHub()
const useCache = (folder) =>
  Object.assign(process.env, {
    HF_ENDPOINT: hub.url,
    HF_HUB_CACHE: folder,
    HF_HUB_OFFLINE: '',
    HF_HUB_DISABLE_IMPLICIT_TOKEN: '1',
  })
useCache(scratch())

const model = unwrap(await loadModel('hf:owner/narrow', { size: 42 }))
const classifier = unwrap(await enrol({ thin: [stripes(5), stripes(6)], wide: [stripes(40), stripes(44)] }, { model }))
const bytes = classifierToBytes(classifier)
const query = stripes(9, 40, 32)
const decision = unwrap(await classify(classifier, query))
const assertDecidesAlike = async (opened) => assert.equal(unwrap(await classify(unwrap(opened), query)), decision)

const written = (contents) => {
  const path = join(scratch(), 'c.met')
  writeFileSync(path, contents)
  return path
}

test('another size keeps the share of the picture that the crop takes', () => {
  assert.equal([model.preprocessing.size, model.preprocessing.resize], [42, 48])
})

test("a preprocessor's older spellings and other scales are read, and a step that we lack is refused", () => {
  const decode = (steps) => attempt(() => decodePreprocessor(new TextEncoder().encode(JSON.stringify(steps))))
  const steps = { size: 8, crop_size: 7, resample: 2, image_mean: [127.5], image_std: [51], do_rescale: false }
  assert.equal(unwrap(decode(steps)), {
    size: 7,
    resize: 8,
    mean: [0.5],
    std: [0.2],
    filter: 'bilinear',
    framing: 'whole',
  })
  assert.is(unwrap(decode({ ...steps, size: { height: 4, width: 9 }, do_center_crop: false })).size, 6)
  assertRefused(decode({ ...steps, do_resize: false }), { _tag: 'BadModel' }, /do_resize/)
})

test('a file names its backbone, and opens with that model from anywhere, and with no other', async () => {
  assert.ok(bytes.length < WEIGHTS.length / 10)
  assertRefused(classifierFromBytes(bytes), { _tag: 'NoModel' }, /owner\/narrow.*`model`/)
  await assertDecidesAlike(classifierFromBytes(bytes, { model: unwrap(await loadModel(NARROW)) }))
  const other = unwrap(await loadModel(`${NARROW}-registers`))
  assertRefused(classifierFromBytes(bytes, { model: other }), { _tag: 'WrongModel' })
})

test('loadClassifier fetches what the file names, and mends a damaged copy when it is online', async () => {
  const cache = scratch()
  useCache(cache)
  await assertDecidesAlike(await loadClassifier(written(bytes)))
  const kept = join(cache, 'models--owner--narrow/snapshots', COMMIT, 'model.safetensors')
  writeFileSync(kept, WEIGHTS.with(-1, 1))
  assertRefused(await loadClassifier(written(bytes), { offline: true }), { _tag: 'Damaged' }, /go online once/)
  await assertDecidesAlike(await loadClassifier(written(bytes)))
  assert.ok(readFileSync(kept).equals(WEIGHTS))
})

test('a standalone file, one on a folder and one on a saved model need nothing else', async () => {
  const path = written('')
  unwrap(await saveClassifier(path, classifier, { standalone: true }))
  await assertDecidesAlike(classifierFromBytes(readFileSync(path)))
  const local = unwrap(await loadModel(NARROW, { size: 42 }))
  for (const source of [local, unwrap(await loadModel(written(modelToBytes(local))))]) {
    await assertDecidesAlike(classifierFromBytes(classifierToBytes({ ...classifier, model: source })))
  }
})

test("a stranger's file cannot name a path or a host", async () => {
  const { tensors, metadata } = decodeSafetensors(bytes)
  const made = hub.requests.length
  for (const place of [
    { repository: NARROW },
    { repository: '../..' },
    { repository: `${hub.url}/owner/narrow` },
    { repository: 'owner/narrow', revision: '../../other' },
    { repository: 'owner/narrow', revision: 'main', sha256: '../refs/main' },
    { path: NARROW, endpoint: hub.url },
  ]) {
    const origin = JSON.stringify({ sha256: WEIGHTS_HASH, ...place })
    const { left } = await loadClassifier(written(encodeSafetensors({ tensors, metadata: { ...metadata, origin } })))
    assert.is(left._tag, place.repository ? 'BadModel' : 'NoModel', origin)
  }
  assert.is(hub.requests.length, made)
})

const samples = scratch()
await writeSamples(samples)

test('worker threads give the features of one thread, at both precisions', async () => {
  const dataset = unwrap(await openDataset(join(samples, 'known')))
  const pictures = {
    ...dataset,
    pixels: async (items) => new Uint8Array(items.length * 3 * 56 * 56).map((_, at) => at * (items[0] + 1)),
  }
  for (const precision of ['int16', 'float32']) {
    const narrow = unwrap(await loadModel(NARROW, { precision }))
    // A weight that is never read, and makes the job look large enough for two workers.
    const ballast = { shape: [4e8], data: { length: 4e8 } }
    const heavy = { ...narrow, weights: { ...narrow.weights, 'encoder.ballast': ballast } }
    const embedded = (threads) =>
      embedDataset(pictures, [...dataset.labels.keys()], heavy, { engine: wasm, threads, batchSize: 4 })
    assert.equal(unwrap(await embedded(2)).features, unwrap(await embedded(1)).features)
  }
})

test('a backbone of your own is given paths by enrolFiles and classifyFiles, and may answer as ONNX Runtime does', async () => {
  const names = ['arrow', 'house', 'spiral', 'star', 'wave']
  const vectorOf = (path) => names.map((name) => (path.slice(samples.length).includes(name) ? 9 : path.length / 99))
  const backbone = (paths) => ({ dims: [paths.length, names.length], data: Float32Array.from(paths.flatMap(vectorOf)) })
  const path = written('')
  unwrap(await saveClassifier(path, unwrap(await enrolFiles(join(samples, 'known'), { backbone }))))
  const decisions = unwrap(
    await classifyFiles(unwrap(await loadClassifier(path, { backbone })), join(samples, 'known')),
  )
  assert.equal([...new Set(decisions.map(({ nearest }) => nearest))], names)
})

withChromium(test)('a page fetches what the file names, caches it, and decides as Node does', async () => {
  const before = hub.transfers.length
  const answers = await inPage(
    async ({ bytes, query, endpoint }) => {
      const { classify, fetchClassifier, loadModel, unwrap } = globalThis.met
      const picture = { ...query, data: Uint8Array.from(query.data) }
      const decide = async (options) =>
        unwrap(await classify(unwrap(await fetchClassifier(Uint8Array.from(bytes), options)), picture))
      const [online, offline] = [await decide({ endpoint }), await decide({ offline: true })]
      const { origin } = unwrap(await loadModel('hf:owner/narrow', { endpoint }))
      const again = await loadModel('hf:owner/narrow', { offline: true })
      return { online, offline, origin, again: again._tag, absent: (await loadModel('hf:a/b', { endpoint })).left._tag }
    },
    { bytes: [...bytes], query: { ...query, data: [...query.data] }, endpoint: hub.url },
  )
  assert.equal(answers.offline, answers.online)
  assert.equal(
    [answers.online.label, answers.origin.sha256, answers.again, answers.absent],
    [decision.label, WEIGHTS_HASH, 'Right', 'NotOnHub'],
  )
  assert.ok(Math.abs(answers.online.score - decision.score) < 1e-3 * Math.abs(decision.score))
  // The branch stands for the commit that the file names, so they are one download.
  assert.is(hub.transfers.length - before, 1)
})

test.run()
