import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { writeFileSync } from 'node:fs'
import { onnxModel } from '../../bench/peers/onnx-model.js'
import { encoderOf } from '../../lib/backbones/embed.js'
import { unwrap } from '../../lib/index.js'
import { pictureModel } from '../support/classifiers.js'
import { scratch } from '../support/command.js'
import { output, ROOT } from '../support/consumer.js'

const folder = scratch()
const npmRun = (script, ...args) => output(ROOT, 'npm', 'run', '-s', script, '--', ...args)

test('npm start labels the known glyphs and rejects the strangers', () => {
  const table = npmRun('start', folder)
  for (const name of ['arrow', 'house', 'spiral', 'star', 'wave'])
    assert.match(table, new RegExp(`${name}.png +yes +${name} `))
  for (const name of ['fish', 'ladder', 'trident']) assert.match(table, new RegExp(`${name}.png +no +unknown `))
})

test('the ONNX example classifies with the model that it builds', () => {
  const table = npmRun('example:onnx', '--data', folder)
  assert.match(table, /spiral\.png' +│ 'spiral'/)
  assert.match(table, /ladder\.png' +│ null/)
})

test("the ONNX example takes the user's own model", () => {
  const path = join(folder, 'own.onnx')
  writeFileSync(path, onnxModel(unwrap(encoderOf(pictureModel()))))
  assert.is(
    npmRun('example:onnx', path, '--size', '32', '--data', folder).match(/\.png' +│ (null|'\w+') +│ \d/g).length,
    8,
  )
})

test.run()
