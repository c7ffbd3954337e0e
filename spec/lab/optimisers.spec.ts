import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import { keyOf } from '../../lib/core/random.js'
import { tensor } from '../../lib/core/tensor.js'
import { augment } from '../../lib/lab/training/augment.js'
import { adam, FRESH_STATE, sgd, stepDecay, stepped, warmCosine } from '../../lib/lab/training/optimisers.js'
import { advance } from '../../lib/lab/training/stage.js'
import { assertClose } from '../support/close.js'

/** The weight after each gradient, from 1 and at a rate of 0.1. */
const path = (optimiser, gradients) => {
  let now = { weights: { w: tensor([1], [1]) }, state: FRESH_STATE }
  return gradients.map((g) => (now = stepped(optimiser, now, { w: tensor([1], [g]) }, () => 0.1)).weights.w.data[0])
}

test('SGD with weight decay', () => assertClose(path(sgd(0, 0.5), [2, 2]), [0.75, 0.5125], 1e-6))

// Velocities 2 and 2.8; steps 0.1 · (2 + 0.9 · 2) and 0.1 · (1 + 0.9 · 2.8).
test('SGD with Nesterov momentum', () => assertClose(path(sgd(0.9, 0), [2, 1]), [0.62, 0.268], 1e-6))

// The second step has m = 0.08 / 0.19 and v = 0.004996 / 0.001999.
test('Adam', () => assertClose(path(adam(0), [2, -1]), [0.9, 0.9 - (0.1 * 0.421053) / Math.sqrt(2.49925)], 1e-6))

test('a step changes nothing that it was given, and keeps weights with no gradient', () => {
  const optimiser = adam(0.1)
  const gradients = { w: tensor([2], [1, 2]) }
  const weights = { w: tensor([2], [3, 4]), kept: tensor([1], [5]) }
  const before = stepped(optimiser, { weights, state: FRESH_STATE }, gradients, () => 0.1)
  const copy = structuredClone({ before, gradients })
  assert.is(stepped(optimiser, before, gradients, () => 0.1).weights.kept, weights.kept)
  assert.equal({ before, gradients }, copy)
})

test('clipping scales all gradients by one factor', () => {
  const both = (a, b) => ({ a: tensor([1], [a]), b: tensor([1], [b]) })
  const stage = { optimiser: sgd(0, 0), clip: 1, rate: () => 1 }
  const measured = { terms: { loss: 0 }, gradients: both(3, -4), replaced: {} }
  const { a, b } = advance(stage, { weights: both(0, 0), state: FRESH_STATE }, measured).after.weights
  assertClose([a.data[0], b.data[0]], [-0.6, 0.8], 1e-6)
})

test('schedules', () => {
  assert.equal(
    [0, 19, 20, 40].map((epoch) => stepDecay(20, 0.5, epoch)),
    [1, 1, 0.5, 0.25],
  )
  assertClose([0.025, 0.05, 0.525, 1].map(warmCosine), [0.5, 1, 0.5, 0], 1e-12)
})

test('augmentation turns and mirrors whole pixels, and does nothing when it is off', () => {
  const [pixels, shape] = [Uint8Array.of(1, 2, 3, 4), { size: 2, mean: [0] }]
  const off = { flip: false, shift: 0, warp: 0, jitter: 0 }
  assert.equal(
    [0, 2].map((turns) => augment(keyOf(0), pixels, shape, off, [turns]).join()),
    ['1,2,3,4', '4,3,2,1'],
  )
  const flips = range(20).map((seed) => augment(keyOf(seed), pixels, shape, { ...off, flip: true }).join())
  assert.equal([...new Set(flips)].sort(), ['1,2,3,4', '2,1,4,3'])
})

test.run()
