// The AUROC at 1 and 5 shots that training, and the shipped models, must reach.
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { methods } from '../../lib/lab/baselines/methods.js'
import { met, scratch } from '../support/command.js'
import { unpacked } from '../support/real-data.js'
import { evaluate, featuresOf, longTest, splitOf } from './support.js'

const folder = scratch()

const assertAbove = (results, floors) =>
  results.forEach(({ method, shots, auroc }, at) =>
    assert.ok(auroc.mean >= floors[at], `${method}, ${shots}-shot: ${auroc.mean}`),
  )

const trainedOn = (data, method, epochs) => {
  const out = join(folder, method)
  assert.is(met('train', ...data, '--method', method, '--epochs', epochs, '--out', out).status, 0)
  return evaluate(...data, '--model', out, '--method', method)
}

longTest('a practical head reaches 62 / 69 on the miniImageNet features in 10 epochs', () =>
  assertAbove(trainedOn(featuresOf('miniimagenet'), 'met', 10), [62, 69]),
)

for (const { name } of methods.filter(
  ({ name, training }) => training?.loss && !/^(met|protonet)|-probability$/.test(name),
)) {
  longTest(`${name} is clearly above chance after 5 epochs on the CIFAR-100 features`, () =>
    assertAbove(trainedOn(featuresOf('cifar100'), name, 5), [55, 55]),
  )
}

for (const [model, data, floors] of [
  ['characters', 'omniglot', [98.3, 99.3]],
  ['photos', 'cifar100', [71, 80]],
]) {
  longTest(`${model} reaches ${floors.join(' / ')} on the test classes`, () =>
    assertAbove(evaluate(unpacked(data), ...splitOf(data), '--model', model, '--method', 'met'), floors),
  )
}

test.run()
