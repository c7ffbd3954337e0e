// That the comparisons under bench/ compare like with like. Nothing here is timed.
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { checkAgreement, ratioOf } from '../../bench/measure.js'
import { onnxRuntime, tensorFlow } from '../../bench/peers/contenders.js'
import { literalScores } from '../../bench/ratios/literal.js'
import { BACKBONE_NAMES } from '../../lib/backbones/backbone.js'
import { embed } from '../../lib/backbones/embed.js'
import { reference } from '../../lib/backends/reference/index.js'
import { noise, randomEncoder, randomEpisode, randomHead } from '../../lib/benchmarks/inputs.js'
import { predictEpisodes } from '../../lib/evaluation/predict.js'
import { met } from '../../lib/met/met.js'
import { assertClose } from '../support/close.js'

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
