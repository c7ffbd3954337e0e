// Models in the hub's layout, as their authors really save them, and what was saved before pictures were seen whole.
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { filled } from '../../lib/core/tensor.js'
import { encodeNpz } from '../../lib/data/tables/features.js'
import { classifierFromBytes, enrol, featuresFor, toRows, unwrap, wasm } from '../../lib/entries/index.js'
import { classifyFiles, embedDataset, enrolFiles, loadModel, openDataset } from '../../lib/entries/node.js'
import { fingerprintOf, framedLike } from '../../lib/models/provenance.js'
import { decodeSafetensors, encodeSafetensors } from '../../lib/models/safetensors.js'
import { resizedSize } from '../../lib/vision/pictures/prepare.js'
import { assertRefused, stripes } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'
import { scratch } from '../support/command.js'
import { NARROW, NARROW_SIGLIP, setUp, WEIGHTS } from '../support/hub.js'

const featuresUnder = async (model, pictures = [stripes(5)]) =>
  toRows(unwrap(await featuresFor(unwrap(await enrol({}, { model: unwrap(model) })), pictures)))

/** The narrow DINOv2 with one of its files replaced. */
const narrowWith = (name, contents) => {
  const copy = scratch()
  cpSync(NARROW, copy, { recursive: true })
  writeFileSync(join(copy, name), contents)
  return loadModel(copy)
}
const withTensors = (change) => {
  const tensors = Object.fromEntries(Object.entries(decodeSafetensors(WEIGHTS).tensors).flatMap(change))
  return narrowWith('model.safetensors', encodeSafetensors({ tensors, metadata: {} }))
}

test('a model that is too large, or a SigLIP that cannot run, is refused before its weights are fetched', async () => {
  const large = { hidden_size: 1024, num_hidden_layers: 24, num_attention_heads: 16 }
  for (const [config, _tag, message] of [
    // 24 blocks of 12 · 1,024² weights.
    [{ model_type: 'dinov2', ...large }, 'TooLarge', /302 million weights, over the limit of 268/],
    [{ model_type: 'siglip', vision_config: { ...large, intermediate_size: 4096 } }, 'TooLarge', /315 million/],
    [{ model_type: 'siglip2' }, 'UnsupportedModel', /variable size/],
    [{ model_type: 'siglip_vision_model', vision_use_head: false }, 'UnsupportedModel', /no head/],
  ]) {
    const { transfers, close } = await setUp({ files: { 'config.json': JSON.stringify(config) } })
    assertRefused(await loadModel('hf:owner/narrow'), { _tag }, message)
    assert.equal(transfers, [])
    close()
  }
})

test('a size may be given as a height and a width', async () => {
  const steps = { size: { height: 42, width: 42 }, image_mean: [0.5, 0.5, 0.5], image_std: [0.5, 0.5, 0.5] }
  const model = await narrowWith('preprocessor_config.json', JSON.stringify(steps))
  const same = await loadModel(NARROW, { size: 42, mean: steps.image_mean, std: steps.image_std })
  assert.equal(await featuresUnder(model), await featuresUnder(same))
})

test('a model with `qkv_bias: false` is one whose biases there are zero', async () => {
  const isBias = (name) => /(query|key|value)\.bias$/.test(name)
  const without = await withTensors(([name, value]) => (isBias(name) ? [] : [[name, value]]))
  const zeroed = await withTensors(([name, value]) => [[name, isBias(name) ? filled(value.shape, 0) : value]])
  assert.equal(await featuresUnder(without), await featuresUnder(zeroed))
  assert.not.equal(await featuresUnder(without), await featuresUnder(await loadModel(NARROW)))
})

test("DINOv2's newer names, and those within a classification model, stand for the same weights", async () => {
  const newer = (name) =>
    name.replace(/attention\.(q|k|v)[a-z]+\./, '$1_proj.').replace('attention.output.dense', 'attention.o_proj')
  const model = await withTensors(([name, value]) => [[`dinov2.${newer(name)}`, value]])
  assert.is(newer('layer.0.attention.attention.key.bias'), 'layer.0.attention.k_proj.bias')
  assert.equal(await featuresUnder(model), await featuresUnder(await loadModel(NARROW)))
})

test("DINOv2 sees a picture at its own shape, in no more than a square's patches, and SigLIP as a square", () => {
  const own = { size: 224, framing: 'whole', patch: 14 }
  for (const [width, height, columns, rows] of [
    [500, 500, 16, 16],
    [4032, 3024, 18, 14],
    [1080, 1920, 12, 21],
    [9000, 1, 21, 12],
  ]) {
    assert.equal(resizedSize({ width, height }, own), [14 * columns, 14 * rows])
    assert.equal(resizedSize({ width, height }, { ...own, patch: undefined }), [224, 224])
  }
})

test('no default is blind to the edge of a picture', async () => {
  const [plain, marked] = [stripes(5), stripes(5)]
  for (let row = 0; row < 100; row++) marked.data.fill(255, 1200 * row, 1200 * row + 40)
  for (const [folder, overrides, isBlind] of [
    [NARROW, {}, false],
    [NARROW_SIGLIP, {}, false],
    [NARROW, { framing: 'centre' }, true],
  ]) {
    const [first, second] = await featuresUnder(await loadModel(folder, overrides), [plain, marked])
    assert.is(String(first) === String(second), isBlind)
  }
})

// Both were made by that release, with the narrow DINOv2, from stripes of periods 5, 6, 40 and 44.
const [CLASSIFIER, FEATURES] = ['met', 'npz'].map((kind) =>
  fileURLToPath(new URL(`../fixtures/releases/ee2f996/cropped.${kind}`, import.meta.url)),
)

test('a classifier or a feature file of cropped pictures goes on cropping, and mixing is refused', async () => {
  const [model, cropped] = [unwrap(await loadModel(NARROW)), unwrap(await openDataset(FEATURES))]
  const whole = join(scratch(), 'whole.npz')
  writeFileSync(whole, encodeNpz({ ...cropped, madeBy: fingerprintOf(model) }))
  const refusal = [{ _tag: 'WrongModel' }, /"dinov2 on whole pictures at 56 pixels/]
  for (const classifier of [
    classifierFromBytes(readFileSync(CLASSIFIER), { model }),
    await enrolFiles(FEATURES, { model }),
  ].map(unwrap)) {
    const found = unwrap(
      await featuresFor(
        classifier,
        [5, 6, 40, 44].map((period) => stripes(period)),
      ),
    )
    assertClose(found, cropped.features, 1e-3)
    assert.is(unwrap(await classifyFiles(classifier, FEATURES)).length, 4)
    assertRefused(await classifyFiles(classifier, whole), ...refusal)
  }
  assertRefused(await classifyFiles(unwrap(await enrolFiles(whole, { model })), FEATURES), ...refusal)
  const headed = { ...model, weights: { ...model.weights, feature_mean: filled([24], 0) } }
  assertRefused(await embedDataset(cropped, [0], framedLike(headed, cropped), { engine: wasm }), ...refusal)
})

test.run()
