// How pictures are batched for a device, with the CPU's backends standing in for one.
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { reference } from '../../lib/compute/reference/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { loadModel } from '../../lib/node/model.js'
import { countOnDevice, DEVICE_BATCHING } from '../../lib/vision/backbones/device-batch.js'
import { embedFitted, encoderOf } from '../../lib/vision/backbones/embed.js'
import { assertClose } from '../support/close.js'
import { picturesOfThreeShapes } from './pictures.js'

test('a short batch is filled up to a power of four, and one beyond the largest is left as it is', () => {
  const filledUp = (size) => [1, 2, 5, 16, 17].map((count) => countOnDevice(count, { size }))
  assert.equal(filledUp(224), [1, 4, 16, 16, 17])
  assert.equal(filledUp(84), [1, 4, 16, 16, 64])
})

// `auto` runs a device's pass on wasm if the device fails.
for (const backend of [reference, wasm]) {
  test(`pictures of three shapes give in one pass the features that they give apart [${backend.name}]`, async () => {
    const path = fileURLToPath(new URL('../vectors/transformers/narrow-registers', import.meta.url))
    const encoder = encoderOf(await loadModel(path, { precision: 'float32' }))
    const pictures = picturesOfThreeShapes(encoder)
    assert.equal(
      pictures.map(({ width, height }) => [width / 14, height / 14]),
      [
        [5, 3],
        [4, 4],
        [3, 5],
      ],
    )
    let passes = 0
    const device = { batching: DEVICE_BATCHING, evaluate: (compute) => (passes++, backend.evaluate(compute)) }
    const { features } = await embedFitted(device, encoder, pictures)
    assert.is(passes, 1)
    assertClose(features, (await embedFitted(reference, encoder, pictures)).features, 1e-4)
  })
}

test.run()
