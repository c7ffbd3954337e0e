import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { writeFileSync } from 'node:fs'
import { onnxModel } from '../../bench/peers/onnx-model.js'
import { encoderOf } from '../../lib/vision/backbones/embed.js'
import { inked } from '../../examples/glyphs/ink.js'
import { drawn, KNOWN, STRANGERS } from '../../examples/glyphs/shapes.js'
import { mapNamed, meanOf, range } from '../../lib/core/collections.js'
import { classifyMany, enrol, unwrap } from '../../lib/entries/index.js'
import { loadModel } from '../../lib/entries/node.js'
import { pictureModel } from '../support/classifiers.js'
import { scratch } from '../support/command.js'
import { output, ROOT } from '../support/consumer.js'

const folder = scratch()
const npmRun = (script, ...args) => output(ROOT, 'npm', 'run', '-s', script, '--', ...args)

test('npm start classifies eight pictures, and prints rates that follow from its counts', () => {
  const printed = npmRun('start', folder)
  assert.is(printed.match(/\.png +(yes|no) /g).length, 8)
  const [kept, rejected] = [/kept, with the right label/, /strangers rejected/, /look-alikes rejected/].map((line) => {
    const [percent, right, all] = printed.match(new RegExp(`${line.source} +(\\d+)% \\((\\d+) of (\\d+)\\)`)).slice(1)
    assert.is(Number(percent), Math.round((100 * right) / all))
    return Number(percent)
  })
  assert.ok(kept >= 85 && rejected >= 95, `${kept}, ${rejected}`)
})

test('over 100 fresh drawings of each sample, the promised share is kept and strangers are rejected', async () => {
  const drawings = (name, count, from) => range(count, from).map((copy) => inked(drawn(name, copy)))
  const examples = mapNamed(KNOWN, (_, name) => drawings(name, 5, 1))
  const classifier = unwrap(await enrol(examples, { model: unwrap(await loadModel('characters')) }))
  for (const glyphs of [KNOWN, STRANGERS]) {
    const names = Object.keys(glyphs)
    const decisions = unwrap(
      await classifyMany(
        classifier,
        names.flatMap((name) => drawings(name, 100, 6)),
      ),
    )
    const right = meanOf(
      decisions.map(({ label }, at) => Number(label === (glyphs === KNOWN ? names[Math.floor(at / 100)] : null))),
    )
    assert.ok(right >= 0.95, `${names}: ${right}`)
  }
})

test('the ONNX example classifies with the model that it builds', () => {
  const table = npmRun('example:onnx', '--data', folder)
  assert.match(table, /spiral\.png' +│ 'spiral'/)
  assert.match(table, /ladder\.png' +│ null/)
})

test("the ONNX example takes the user's own model", () => {
  const path = join(folder, 'own.onnx')
  writeFileSync(path, onnxModel(encoderOf(pictureModel())))
  assert.is(
    npmRun('example:onnx', path, '--size', '32', '--data', folder).match(/\.png' +│ (null|'\w+') +│ \d/g).length,
    8,
  )
})

test.run()
