// Figures measured with PyTorch on the same classes, as accuracy and AUROC at 1 and 5 shots.
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { realPath, unpacked } from '../support/real-data.js'
import { evaluate, featuresOf, longTest, splitOf } from './support.js'

const assertRows = (data, rows, margin = 0.8, shots = '1,5') => {
  const results = evaluate(...data, '--method', Object.keys(rows), '--shots', shots, '--episodes', 5000)
  for (const { method, shots: K, accuracy, auroc } of results) {
    const expected = rows[method].filter((_, at) => at % 2 === (K === 1 ? 0 : 1))
    const found = [accuracy.mean, auroc.mean]
    assert.ok(
      found.every((x, at) => Math.abs(x - expected[at]) <= margin),
      `${method}, ${K}-shot: ${found}, expected ${expected}`,
    )
  }
  return results
}
const withModel = (name) => [unpacked(name), ...splitOf(name), '--model', realPath(`models/${name}-conv4.safetensors`)]

longTest("Omniglot's pictures give PyTorch's figures", () => {
  const transformed = [97.8, 99.4, 96.5, 98.7]
  assertRows(withModel('omniglot'), { protonet: [97.7, 99.5, 96.9, 99], snatcher: transformed, met: transformed })
})

longTest("CIFAR-100's pictures give PyTorch's figures, and its gap between MET and SnaTCHer", () => {
  const rows = { protonet: [57.1, 72.6, 65, 72.2], snatcher: [58.9, 71, 66.2, 73.9], met: [58.9, 71, 65.8, 72.8] }
  const results = assertRows(withModel('cifar100'), rows)
  // Both meet the same episodes, whose draw cancels, so this margin can be smaller than either gap.
  for (const [at, shots] of [1, 5].entries()) {
    const aurocOf = (name) => results.find((result) => result.method === name && result.shots === shots).auroc.mean
    const [found, expected] = [aurocOf('met') - aurocOf('snatcher'), rows.met[2 + at] - rows.snatcher[2 + at]]
    assert.ok(Math.abs(found - expected) <= 0.25, `${shots}-shot: ${found}, expected ${expected}`)
  }
})

longTest("stored features give PyTorch's figures", () => {
  assertRows(featuresOf('cifar100'), { 'protonet-normalised': [59.1, 73.4, 66.8, 74.9] })
  assertRows(featuresOf('cifar100'), { oslo: [63.7, NaN, 69.4, NaN] }, 1.2, '1')
  assertRows(featuresOf('miniimagenet'), {
    protonet: [45.5, 64.4, 59, 63.9],
    'protonet-normalised': [49, 64.8, 62.6, 69.7],
  })
})

test.run()
