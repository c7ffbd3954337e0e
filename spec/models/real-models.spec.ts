import { readFileSync } from 'node:fs'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { cosineOf } from '../../bench/measure.js'
import { enrol, featuresFor, toRows, unwrap } from '../../lib/entries/index.js'
import { loadModel, readPicture } from '../../lib/entries/node.js'
import { decodeSafetensors } from '../../lib/models/safetensors.js'
import { npm, ROOT } from '../support/consumer.js'
import { withHub } from '../support/hub.js'
import { realPath, withRealData } from '../support/real-data.js'

const FILES = ['greyscale.jpg', 'one-bit.png', 'tall.jpg', 'wide.jpg']

for (const size of [224, 112]) {
  withHub(withRealData(test))(
    `from picture files, dinov2-small gives PyTorch's features at ${size} pixels`,
    async () => {
      const { tensors } = decodeSafetensors(
        readFileSync(realPath('vectors/transformers/dinov2-small-expected.safetensors')),
      )
      const pictures = await Promise.all(
        FILES.map((file) => readPicture(realPath(`vectors/images/${file}`)).then(unwrap)),
      )
      const featuresAt = async (precision) => {
        const model = unwrap(await loadModel('dinov2-small', { size, precision }))
        return toRows(unwrap(await featuresFor(unwrap(await enrol({}, { model })), pictures)))
      }
      const [fast, exact] = [await featuresAt(undefined), await featuresAt('float32')]
      FILES.forEach((file, at) => {
        for (const found of [fast, exact])
          assert.ok(cosineOf(found[at], tensors[`${file}.${size}`].data) >= 0.999, file)
        assert.ok(cosineOf(fast[at], exact[at]) >= 0.9999, file)
      })
      assert.not.equal(fast, exact)
    },
  )
}

withHub(test)('the example routes sentences to intents, or to unknown', () => {
  const answers = npm(ROOT, 'run', '-s', 'example:intents').match(/^\w+/gm)
  assert.equal(answers, ['weather', 'alarm', 'music', 'unknown', 'unknown'])
})

test.run()
