import { readFileSync } from 'node:fs'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { cosineOf } from '../../bench/measure.js'
import { enrol, featuresFor, unwrap } from '../../lib/entries/index.js'
import { classifyFiles, enrolFiles, loadModel, readPicture } from '../../lib/entries/node.js'
import { decodeSafetensors } from '../../lib/models/safetensors.js'
import { PILLOW_FILTERS, resampleAxis, tapsOf } from '../../lib/vision/pictures/resample.js'
import { npm, ROOT } from '../support/consumer.js'
import { withHub } from '../support/hub.js'
import { realPath, withRealData } from '../support/real-data.js'

/** PyTorch's features are named by their picture's file, and then by its size. */
const matchesPyTorch = (name, vectors, sizes, { resized = (picture) => picture, ...overrides } = {}) =>
  withHub(withRealData(test))(`from picture files, ${name} gives the features of ${vectors} at ${sizes}`, async () => {
    const { tensors } = decodeSafetensors(
      readFileSync(realPath(`vectors/transformers/${vectors}-expected.safetensors`)),
    )
    const names = Object.keys(tensors).filter((name) => sizes.includes(name.split('.')[2]))
    assert.ok(names.length >= 2)
    const files = names.map((name) => realPath(`vectors/images/${name.replace(/\.\w+$/, '')}`))
    const pictures = await Promise.all(files.map((file) => readPicture(file).then(unwrap)))
    const model = unwrap(await loadModel(name, overrides))
    const empty = unwrap(await enrol({}, { model }))
    for (const [at, picture] of pictures.entries()) {
      const cosineFor = async (given) =>
        cosineOf(unwrap(await featuresFor(empty, [given])).data, tensors[names[at]].data)
      const [cosine, asTheirs] = [await cosineFor(picture), resized(picture)]
      assert.ok(cosine >= 0.999, `${names[at]}: ${cosine}`)
      assert.ok((asTheirs === picture ? cosine : await cosineFor(asTheirs)) >= 0.9999, names[at])
    }
  })

/** Pillow 13 resizes a tall picture's height first. Like earlier versions, we begin with the width, so some bytes differ by 1. */
const heightFirst = (picture) => {
  const { width, height, channels, data } = picture
  if (height <= Math.max(width, 224)) return picture
  const taps = tapsOf(PILLOW_FILTERS.bilinear, height, 224, 0, 224)
  return { width, height: 224, channels, data: resampleAxis(data, height, width * channels, taps) }
}

matchesPyTorch('siglip2-base', 'siglip2-base', ['224'], { resized: heightFirst })
matchesPyTorch('dinov2-small', 'dinov2-small-whole', ['168x294', '294x168'])
matchesPyTorch('dinov2-small', 'dinov2-small', ['224'], { framing: 'centre-floor' })
matchesPyTorch('dinov2-small', 'dinov2-small', ['112'], { framing: 'centre-floor', size: 112, precision: 'float32' })

for (const name of ['siglip2-base', 'dinov2-small'])
  withHub(withRealData(test))(`${name} names a subject at the edge of a wide frame as in the middle`, async () => {
    const model = unwrap(await loadModel(name))
    const classifier = unwrap(await enrolFiles(realPath('faults/files/examples'), { model }))
    const decisions = unwrap(await classifyFiles(classifier, realPath('faults/files/edge')))
    assert.equal(
      decisions.map(({ label }) => label),
      ['car', 'car', 'fish', 'fish', 'house', 'house'],
    )
  })

withHub(test)('the example routes sentences to intents, or to unknown', () => {
  const answers = npm(ROOT, 'run', '-s', 'example:intents').match(/^\w+/gm)
  assert.equal(answers, ['weather', 'alarm', 'music', 'unknown', 'unknown'])
})

test.run()
