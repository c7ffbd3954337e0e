// Figures measured with PyTorch on the same classes, as accuracy and AUROC at 1 and 5 shots, and the targets of training.
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { methods } from '../../lib/workflows/methods.js'
import { met, scratch } from '../support/command.js'
import { realPath, unpacked, withRealData } from '../support/real-data.js'

const folder = scratch()
const splitOf = (name) => ['--split', realPath(`data/${name}-split.csv`)]
const featuresOf = (name) => [realPath(`data/${name}-features.npz`), ...splitOf(name)]

const evaluate = (...flags) => {
  const { status, stdout, stderr } = met('evaluate', ...flags, '--json')
  assert.is(status, 0, stderr)
  return JSON.parse(stdout).results
}

const assertRows = (data, rows, margin = 0.8, shots = '1,5') => {
  for (const { method, shots: K, accuracy, auroc } of evaluate(
    ...data,
    '--method',
    Object.keys(rows),
    '--shots',
    shots,
    '--episodes',
    5000,
  )) {
    const expected = rows[method].filter((_, at) => at % 2 === (K === 1 ? 0 : 1))
    const found = [accuracy.mean, auroc.mean]
    assert.ok(
      found.every((x, at) => Math.abs(x - expected[at]) <= margin),
      `${method}, ${K}-shot: ${found}, expected ${expected}`,
    )
  }
}
const withModel = (name) => [unpacked(name), ...splitOf(name), '--model', realPath(`models/${name}-conv4.safetensors`)]

withRealData(test)("Omniglot's pictures give PyTorch's figures", () => {
  const transformed = [97.8, 99.4, 96.5, 98.7]
  assertRows(withModel('omniglot'), { protonet: [97.7, 99.5, 96.9, 99], snatcher: transformed, met: transformed })
})

withRealData(test)("CIFAR-100's pictures give PyTorch's figures", () =>
  assertRows(withModel('cifar100'), {
    protonet: [57.1, 72.6, 65, 72.2],
    snatcher: [58.9, 71, 66.2, 73.9],
    met: [58.9, 71, 65.8, 72.8],
  }),
)

withRealData(test)("stored features give PyTorch's figures", () => {
  assertRows(featuresOf('cifar100'), { 'protonet-normalised': [59.1, 73.4, 66.8, 74.9] })
  assertRows(featuresOf('cifar100'), { oslo: [63.7, NaN, 69.4, NaN] }, 1.2, '1')
  assertRows(featuresOf('miniimagenet'), {
    protonet: [45.5, 64.4, 59, 63.9],
    'protonet-normalised': [49, 64.8, 62.6, 69.7],
  })
})

const assertAbove = (results, floors) =>
  results.forEach(({ method, shots, auroc }, at) =>
    assert.ok(auroc.mean >= floors[at], `${method}, ${shots}-shot: ${auroc.mean}`),
  )

const trainedOn = (data, method, epochs) => {
  const out = join(folder, method)
  assert.is(met('train', ...data, '--method', method, '--epochs', epochs, '--out', out).status, 0)
  return evaluate(...data, '--model', out, '--method', method)
}

withRealData(test)('a practical head reaches 62 / 69 on the miniImageNet features in 10 epochs', () =>
  assertAbove(trainedOn(featuresOf('miniimagenet'), 'met', 10), [62, 69]),
)

for (const { name } of methods.filter(
  ({ name, training }) => training?.loss && !/^(met|protonet)|-probability$/.test(name),
)) {
  withRealData(test)(`${name} is clearly above chance after 5 epochs on the CIFAR-100 features`, () =>
    assertAbove(trainedOn(featuresOf('cifar100'), name, 5), [55, 55]),
  )
}

for (const [model, data, floors] of [
  ['characters', 'omniglot', [98.3, 99.3]],
  ['photos', 'cifar100', [71, 80]],
]) {
  withRealData(test)(`${model} reaches ${floors.join(' / ')} on the test classes`, () =>
    assertAbove(evaluate(unpacked(data), ...splitOf(data), '--model', model, '--method', 'met'), floors),
  )
}

test.run()
