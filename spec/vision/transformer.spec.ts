import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { embed, encoderOf, trainableEncoderOf } from '../../lib/vision/backbones/embed.js'
import { applyBlock, embedTokens, mapLayers } from '../../lib/vision/backbones/vision-transformer.js'
import { reference } from '../../lib/compute/reference/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { layerPacker } from '../../lib/compute/wasm/transformer.js'
import { mapNamed } from '../../lib/core/collections.js'
import { attempt, attemptAsync } from '../../lib/core/failure.js'
import { sliceRows, tensor } from '../../lib/core/tensor.js'
import { decodeSafetensors } from '../../lib/models/safetensors.js'
import { loadModel } from '../../lib/node/model.js'
import { assertClose } from '../support/close.js'

const pathOf = (name) => fileURLToPath(new URL(`../vectors/transformers/${name}`, import.meta.url))
const channelsLast = (input) => reference.run((ops) => ops.read(ops.permute(ops.constant(input), [0, 2, 3, 1])))

const finalTokens = ({ norm, epsilon }, x) =>
  reference.run((ops) => ops.read(ops.affineNorm(ops.constant(x), mapNamed(norm, ops.constant), epsilon)))

// PyTorch resized the positions in float32. Rounding to 16 bits is worth about one part in 10,000 a product.
const PATHS = [
  { backend: reference, precision: 'float32', tolerance: 1e-5 },
  { backend: wasm, precision: 'float32', tolerance: 1e-5 },
  { backend: wasm, precision: 'int16', tolerance: 5e-4 },
]

for (const [name, states] of [
  ['narrow', 3],
  ['narrow-registers', 3],
  ['narrow-siglip', 1],
]) {
  const expected = decodeSafetensors(readFileSync(pathOf(`${name}-expected.safetensors`))).tensors
  const images = channelsLast(expected.input)
  const encoderAt = async (precision) => encoderOf(await loadModel(pathOf(name), { precision }))

  for (const { backend, precision, tolerance } of PATHS) {
    test(`${name} matches PyTorch layer by layer [${backend.name}, ${precision}]`, async () => {
      const encoder = await encoderAt(precision)
      const { backbone } = encoder
      const hidden = backend.run((ops) => {
        const states = [embedTokens(ops, backbone, ops.constant(images))]
        for (const block of backbone.blocks) states.push(applyBlock(ops, backbone, block, states.at(-1)))
        return states.map(ops.read)
      })
      assert.is(hidden.length, 3)
      hidden.slice(0, states).forEach((found, at) => {
        assert.equal(found.shape, expected[`hidden.${at}`].shape)
        assertClose(found, expected[`hidden.${at}`], tolerance, { label: `hidden.${at}` })
      })
      if (expected.tokens) assertClose(finalTokens(backbone, hidden[2]), expected.tokens, tolerance)
      assertClose(await embed(backend, encoder, images), expected.output, tolerance)
    })
  }

  test(`${name} gives a picture the same features alone, in a batch and with its weights rounded ahead`, async () => {
    const encoder = await encoderAt('int16')
    const together = await embed(wasm, encoder, images)
    assert.equal(await embed(wasm, encoder, sliceRows(images, 1, 2)), tensor([1, 24], together.data.slice(24, 48)))
    const ahead = { ...encoder, backbone: mapLayers(encoder.backbone, layerPacker()) }
    assert.equal(await embed(wasm, ahead, images), together)
  })
}

test('a missing or misshapen weight, too small a picture and training are refused by name', async () => {
  const model = await loadModel(pathOf('narrow'))
  const name = 'encoder.encoder.layer.1.mlp.fc2.weight'
  const without = Object.fromEntries(Object.entries(model.weights).filter(([other]) => other !== name))
  const turned = { ...model.weights, [name]: tensor([96, 24], model.weights[name].data) }
  assert.match(
    attempt(() => encoderOf({ ...model, weights: without })).left.message,
    'lacks the weight encoder.layer.1.mlp.fc2',
  )
  assert.match(attempt(() => encoderOf({ ...model, weights: turned })).left.message, 'has shape [96, 24], not [24, 96]')
  assert.match(
    (await attemptAsync(async () => encoderOf(await loadModel(pathOf('narrow'), { size: 13 })))).left.message,
    'at least 14',
  )
  assert.is(attempt(() => trainableEncoderOf(model)).left._tag, 'UnsupportedModel')
})

test.run()
