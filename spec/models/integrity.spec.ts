import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import * as core from '../../lib/entries/index.js'
import { calibrateFiles, classifyFiles, enrolFiles, loadModel } from '../../lib/entries/node.js'
import { checksumOf } from '../../lib/core/bytes/checksum.js'
import { encodeNpz } from '../../lib/data/tables/features.js'
import { fingerprintOf } from '../../lib/models/provenance.js'
import { assertRefused, TOY } from '../support/classifiers.js'
import { clusters } from '../support/clusters.js'
import { scratch } from '../support/command.js'
import { fixture } from '../support/files.js'

const { classifierFromBytes, classifierToBytes, enrol, modelFromBytes, modelToBytes, tensor, unwrap } = core

test('the checksum is CRC-32, whose check value is that of the digits 1 to 9', () => {
  assert.is(checksumOf(1234, [new TextEncoder().encode('567'), new TextEncoder().encode('89')]), 'cbf43926')
})

const FILES = {
  model: [modelToBytes(unwrap(modelFromBytes(fixture('model-format-1.safetensors')))), modelFromBytes],
  classifier: [classifierToBytes(unwrap(await enrol(TOY))), classifierFromBytes],
}

for (const [kind, [bytes, open]] of Object.entries(FILES)) {
  test(`a ${kind} with any one bit flipped is refused`, () => {
    const flipped = (bit) => open(bytes.with(bit >> 3, bytes[bit >> 3] ^ (1 << (bit & 7))))
    unwrap(open(bytes))
    for (let bit = 0; bit < 8 * bytes.length; bit++) assert.is(flipped(bit)._tag, 'Left', `bit ${bit}`)
    assertRefused(flipped(8 * bytes.length - 9), { _tag: 'Damaged' }, /checksum/)
  })

  test(`a ${kind} opens from any view of its bytes, and what is not bytes is named`, () => {
    const shifted = Buffer.concat([Buffer.of(0), bytes]).subarray(1)
    for (const view of [bytes.buffer, shifted, new DataView(bytes.buffer)]) unwrap(open(view))
    for (const [given, name] of [
      ['a path', 'String'],
      [undefined, 'Undefined'],
      [[1, 2], 'Array'],
      [new Blob([bytes]), 'Blob'],
      [Promise.resolve(bytes), 'Promise.*await it'],
    ]) {
      assertRefused(open(given), { _tag: 'BadOptions' }, new RegExp(name))
    }
  })
}

test('a model of format 2 opens whole', () => {
  assert.equal(unwrap(modelFromBytes(fixture('../model-2.safetensors'))), {
    weights: { 'encoder.w': tensor([1, 2], Float32Array.of(1, -2)) },
    preprocessing: { size: 84, mean: [0.5], std: [0.25], resize: 92, filter: 'bicubic', framing: 'centre-floor' },
    transformer: { heads: 3, epsilon: 1e-6, activation: 'gelu', antialias: true, precision: 'int16' },
    origin: { sha256: 'ab'.repeat(32), repository: 'owner/name', revision: 'v1' },
    madeBy: 'another',
    settings: { epsilon: 500 },
  })
})

const [characters, photos] = await Promise.all(['characters', 'photos'].map((name) => loadModel(name).then(unwrap)))

const featuresMadeBy = (model) => {
  const path = join(scratch(), 'features.npz')
  const set = clusters({ classes: 3, items: 8, width: 256 })
  writeFileSync(path, encodeNpz({ ...set, madeBy: model && fingerprintOf(model) }))
  return path
}

test('features of another backbone of the same width are refused, by a model and by a saved classifier', async () => {
  const [own, other, unmarked] = [characters, photos, undefined].map(featuresMadeBy)
  const refusal = [{ _tag: 'WrongModel' }, /made by "resnet12 at 32 pixels .* "conv4 at 28 pixels/]
  assertRefused(await enrolFiles(other, { model: characters }), ...refusal)
  for (const options of [{ model: characters }, {}]) {
    const classifier = unwrap(classifierFromBytes(classifierToBytes(unwrap(await enrolFiles(own, options)))))
    assertRefused(await classifyFiles(classifier, other), ...refusal)
    assertRefused(await calibrateFiles(classifier, { known: other }), ...refusal)
    assert.is(unwrap(await classifyFiles(classifier, [own, unmarked])).length, 48)
  }
})

test('a backbone is the same one after it is saved at half the size, and another at another picture size', async () => {
  const name = 'encoder.encoder.0.0.weight'
  const { shape, data } = characters.weights[name]
  const unrounded = {
    ...characters,
    weights: {
      ...characters.weights,
      [name]: tensor(
        shape,
        data.map((x) => x * 1.1),
      ),
    },
  }
  assert.is.not(fingerprintOf(unrounded), fingerprintOf(characters))
  assert.is(fingerprintOf(unwrap(modelFromBytes(modelToBytes(unrounded, { half: true })))), fingerprintOf(unrounded))
  assert.is.not(fingerprintOf(unwrap(await loadModel('characters', { size: 32 }))), fingerprintOf(characters))
})

test.run()
