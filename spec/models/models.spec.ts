import { readFileSync, statSync } from 'node:fs'
import fc from 'fast-check'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { mapNamed } from '../../lib/core/collections.js'
import { attempt, unwrap } from '../../lib/core/failure.js'
import { tensor } from '../../lib/core/tensor.js'
import { withStandardNames } from '../../lib/models/checkpoint-names.js'
import { modelFromBytes, modelFromFile, modelToBytes } from '../../lib/models/model-file.js'
import { loadModel, modelPath, shippedModels } from '../../lib/node/model.js'
import { decodePth } from '../../lib/models/pth.js'
import { decodeSafetensors, encodeSafetensors } from '../../lib/models/safetensors.js'
import { checkTrainedHead } from '../../lib/met/head.js'
import { assertRefused } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'
import { fixture, fixturePath } from '../support/files.js'
import { realPath, withRealData } from '../support/real-data.js'

const plain = (tensors) => mapNamed(tensors, ({ shape, data }) => [shape, [...data]])
const MATRIX = [
  [2, 3],
  [1, -2, 0.5, 96, 0, -0.25],
]
const TYPED = {
  ...{ float64: MATRIX, float32: MATRIX, float16: MATRIX, bfloat16: MATRIX },
  ...{ int64: [[2], [-3, 2 ** 40]], scalar: [[], [7]], empty: [[0, 3], []] },
}

test('safetensors of every type are read', () => {
  const { tensors, metadata } = decodeSafetensors(fixture('types.safetensors'))
  assert.equal([plain(tensors), metadata], [TYPED, { note: 'é' }])
})

for (const name of ['zip.pth', 'legacy.pth']) {
  test(`PyTorch's ${name} gives its tensors, views included`, () => {
    const views = {
      transposed: [
        [3, 2],
        [1, 96, -2, 0, 0.5, -0.25],
      ],
      column: [[2], [-2, 0]],
      parameter: MATRIX,
    }
    assert.equal(plain(decodePth(fixture(name)).tensors), { ...TYPED, ...views })
  })
}

test('a pickle that names anything but plain data is refused by that name', () => {
  assertRefused(
    attempt(() => decodePth(fixture('whole-module.pth'))),
    { _tag: 'BadData' },
    /torch\.nn\.modules\.linear\.Linear.*state_dict/,
  )
})

withRealData(test)('a public zip checkpoint has the tensors listed beside it', () => {
  const { tensors } = decodePth(readFileSync(realPath('models/pytorch/protonet-omniglot-zip.pth')))
  const listed = JSON.parse(readFileSync(realPath('models/pytorch/protonet-omniglot-zip.json'), 'utf8'))
  assert.equal(Object.keys(tensors), Object.keys(listed))
  for (const [name, { shape, first, last, sum }] of Object.entries(listed)) {
    const { data } = tensors[name]
    assert.equal([tensors[name].shape, data[0], data.at(-1)], [shape, first, last])
    assertClose(
      data.reduce((total, x) => total + x, 0),
      sum,
      1e-9,
      { floor: 1, label: name },
    )
  }
})

test("FEAT's other spellings of a name stand for the same weight", () => {
  const one = tensor([1], [1])
  for (const name of ['encoder.0.0.bias', 'encoder.module.encoder.0.0.bias', 'module.encoder.encoder.0.0.bias']) {
    const { weights } = modelFromFile(
      withStandardNames({ tensors: { [name]: one, 'a.num_batches_tracked': one }, metadata: {} }),
    )
    assert.equal(Object.keys(weights), ['encoder.encoder.0.0.bias'])
  }
})

test('a backbone is found with no prefix or under any, and two of them are refused', () => {
  const [filters, one] = [tensor([1, 1, 1, 1], [1]), tensor([1], [1])]
  const namesFrom = (tensors) => Object.keys(withStandardNames({ tensors, metadata: {} }).tensors)
  for (const prefix of ['', 'model.', 'model.encoder.', 'net.feature_extractor.', 'module.backbone.']) {
    const resnet = { [`${prefix}layer1.0.conv1.weight`]: filters, [`${prefix}bn1.bias`]: one, 'fc.bias': one }
    assert.equal(namesFrom(resnet), ['encoder.layer1.0.conv1.weight', 'encoder.bn1.bias', 'fc.bias'])
    const conv4 = { [`${prefix}0.0.weight`]: filters, 'model.slf_attn.fc.bias': one }
    assert.equal(namesFrom(conv4), ['encoder.encoder.0.0.weight', 'slf_attn.fc.bias'])
  }
  const twins = { 'student.0.0.weight': filters, 'teacher.0.0.weight': filters }
  assertRefused(
    attempt(() => withStandardNames({ tensors: twins, metadata: {} })),
    { _tag: 'BadModel' },
    /"student\." and "teacher\."/,
  )
})

test('a model of format 1 opens whole', async () => {
  const { weights, ...rest } = await loadModel(fixturePath('model-format-1.safetensors'))
  assert.equal(plain(weights), {
    feature_mean: [[2], [0.25, -8]],
    'slf_attn.w_qs.weight': [
      [2, 2],
      [1, -2, 0.5, 4],
    ],
  })
  assert.equal(rest, {
    preprocessing: { size: 28, mean: [0.5], std: [0.25] },
    method: 'met',
    preset: 'paper',
    settings: { epsilon: 500, score: 'theorem' },
    mirror: true,
    validation: [{ shots: 5, evr: 12.5, scores: [0.5, 1, 2] }],
    training: { epochs: 3, optimiser: 'adam' },
  })
})

test('a later format, a cut file, a huge header and a NaN are refused', () => {
  const file = fixture('model-format-1.safetensors')
  assertRefused(
    attempt(() => modelFromFile({ tensors: {}, metadata: { met_format: '4' } })),
    { _tag: 'NewerFormat' },
  )
  assertRefused(
    attempt(() => modelFromBytes(file.subarray(0, -1))),
    {},
    /cut short/,
  )
  assertRefused(
    attempt(() => modelFromBytes(file.with(4, 1))),
    { _tag: 'TooLarge' },
    /header/,
  )
  assert.throws(() => modelToBytes({ weights: { w: tensor([1], [NaN]) }, settings: {} }), /"w" holds NaN/)
})

test('tensors are read back exactly, or to 11 bits as float16', () => {
  const values = fc.float32Array({ min: -60_000, max: 60_000, noNaN: true })
  const property = fc.property(values, fc.string(), (data, note) => {
    const file = { tensors: { w: tensor([1, data.length], data) }, metadata: { note } }
    assert.equal(decodeSafetensors(encodeSafetensors(file)), file)
    const halved = decodeSafetensors(encodeSafetensors(file, { half: true })).tensors.w.data
    assert.ok(data.every((x, at) => Math.abs(halved[at] - x) <= Math.max(Math.abs(x) * 2 ** -11, 2 ** -25)))
  })
  fc.assert(property, { seed: 1 })
})

test('the shipped models are practical heads on a backbone, under 5 MB', async () => {
  assert.equal(shippedModels(), ['characters', 'drawings', 'photos'])
  for (const name of shippedModels()) {
    const model = await loadModel(name)
    assert.is(unwrap(checkTrainedHead(model, 256)).preset, 'practical')
    assert.ok(statSync(modelPath(name)).size < 5e6)
  }
})

test.run()
