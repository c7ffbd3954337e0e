// That the comparisons under bench/ compare like with like. Nothing here is timed.
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { checkAgreement, cosineOf, ratioOf } from '../../bench/measure.js'
import { onnxRuntimeWeb } from '../../bench/peers/contenders.js'
import { onnxModel } from '../../bench/peers/onnx-model.js'
import { tensorFlow } from '../../bench/peers/tensorflow.js'
import { randomEpisode } from '../../bench/ratios/episode.js'
import { literalScores } from '../../bench/ratios/literal.js'
import { BACKBONE_NAMES } from '../../lib/vision/backbones/backbone.js'
import { embed, encoderOf } from '../../lib/vision/backbones/embed.js'
import { reference } from '../../lib/compute/reference/index.js'
import { noise, randomEncoder, randomHead } from '../../lib/bench/inputs.js'
import { predictEpisodes } from '../../lib/lab/evaluation/predict.js'
import { met } from '../../lib/met/met.js'
import { loadModel } from '../../lib/node/model.js'
import { assertClose } from '../support/close.js'

const onnxRuntime = (encoder, images) => onnxRuntimeWeb(onnxModel(encoder), images)

for (const name of BACKBONE_NAMES) {
  test(`tfjs and onnxruntime-web compute the reference's ${name}`, async () => {
    const encoder = randomEncoder({ name, channels: 3, widths: [4, 6, 5, 7] }, 37)
    const images = noise('images', [2, 37, 37, 3])
    const expected = await embed(reference, encoder, images)
    for (const prepare of [tensorFlow, onnxRuntime]) {
      const { name: label, run } = await prepare(encoder, images)
      assertClose(await run(), expected, 1e-4, { label })
    }
  })
}

for (const name of ['narrow-registers', 'narrow-siglip']) {
  test(`they compute the reference's ${name} too, and in int8 come near it`, async () => {
    const encoder = encoderOf(
      await loadModel(fileURLToPath(new URL(`../vectors/transformers/${name}`, import.meta.url))),
    )
    const images = noise('images', [1, encoder.preprocessing.size, encoder.preprocessing.size, 3])
    const expected = await embed(reference, encoder, images)
    for (const prepare of [tensorFlow, onnxRuntime])
      assertClose(await (await prepare(encoder, images)).run(), expected, 1e-4)
    const cosine = cosineOf(await (await onnxRuntimeWeb(onnxModel(encoder, true), images)).run(), expected.data)
    assert.ok(cosine > 0.99 && cosine < 1 - 1e-6, `${cosine}`)
  })
}

test('the literal per-query form gives the scores of the shipped one', () => {
  const [model, features] = [randomHead(9), noise('features', [30, 9])]
  const episode = randomEpisode({ ways: 4, shots: 2, queries: 11 }, 30)
  const [{ scores }] = predictEpisodes(reference, met, model, { features }, [episode])
  assertClose(literalScores(reference, model, features, episode), scores, 1e-9)
})

test('outputs that differ in value, in length or by a NaN are not compared', () => {
  assert.is(checkAgreement('they', [1, 1024.5], [1, 1024]), 1 / 2048)
  for (const found of [[1, 2.01], [1], [1, 2, 3], [NaN, 2]]) {
    assert.throws(() => checkAgreement('they', found, [1, 2]), /disagree/)
  }
})

test('a ratio is that of the medians, with the range of the rounds', () => {
  assert.equal(ratioOf([6, 8, 30], [3, 2, 5]), { ratio: 8 / 3, range: [2, 6] })
})

test.run()
