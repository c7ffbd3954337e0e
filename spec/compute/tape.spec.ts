import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { differentiate } from '../../lib/compute/autodiff/index.js'
import { mapNamed } from '../../lib/core/collections.js'
import { tensor } from '../../lib/core/tensor.js'
import { onEachBackend, random } from '../support/formulas.js'

const layer = (ops, x, W) => ops.layerNorm(ops.add(x, ops.matmul(x, W)))

for (const wrapper of ['recomputed', 'scope']) {
  const FORMULAS = {
    'a chain of blocks that share a weight': (ops, x, W) =>
      [1, 2, 3].reduce((h) => ops[wrapper](() => [layer(ops, h, W)])[0], ops.mul(x, 2)),
    'a block within a block': (ops, x, W) =>
      ops[wrapper](() => [layer(ops, ops[wrapper](() => [layer(ops, x, W)])[0], W)])[0],
    'an input that is used again after the block': (ops, x, W) => {
      const h = ops.matmul(x, W)
      return ops.mul(ops[wrapper](() => [layer(ops, h, W)])[0], h)
    },
    'results that are an input, a constant, repeated or unused': (ops, x, W) => {
      const [same, three, first, again] = ops[wrapper](() => {
        const h = layer(ops, x, W)
        return [x, ops.constant(tensor([], [3])), h, h, ops.exp(h)]
      })
      return ops.add(ops.mul(same, three), ops.mul(first, again))
    },
  }
  for (const [label, formula] of Object.entries(FORMULAS)) {
    onEachBackend(`${wrapper} has the gradients of finite differences for ${label}`, ({ checkGradients }) =>
      checkGradients(formula, random(1, 2, 4), random(2, 4, 4)),
    )
  }
}

onEachBackend('recomputed runs its block once more for the gradient, and scope does not', ({ gradients }) => {
  const runs = { recomputed: 0, scope: 0 }
  for (const wrapper of Object.keys(runs)) {
    const block = (ops, x) => {
      runs[wrapper] += 1
      return [ops.square(x)]
    }
    assert.equal(
      gradients((ops, x) => ops[wrapper](() => block(ops, x))[0], [3]),
      [[6]],
    )
  }
  assert.equal(runs, { recomputed: 2, scope: 1 })
})

onEachBackend('no gradient flows through detach', ({ gradients }) =>
  assert.equal(
    gradients((ops, x) => ops.mul(x, ops.detach(ops.square(x))), [3]),
    [[9]],
  ),
)

onEachBackend('a parameter that the loss ignores gets zeros, and one that is the loss gets ones', ({ gradients }) =>
  assert.equal(
    gradients((_, x) => x, [5, 6], [[7], [8]]),
    [
      [1, 1],
      [[0], [0]],
    ],
  ),
)

onEachBackend('a long chain does not exhaust the stack', ({ gradients }) =>
  assert.equal(
    gradients(
      (ops, x) =>
        Array(20_000)
          .fill(1)
          .reduce((y, one) => ops.add(y, one), x),
      [0],
    ),
    [[1]],
  ),
)

onEachBackend('the other results outlive the backward pass, and a second call gives the same', ({ backend }) =>
  backend.run((base) => {
    const parameters = { x: base.constant(tensor([2], [3, 4])) }
    const objective = (ops, { x }) => {
      const squares = ops.square(x)
      return { squares, loss: ops.total(squares) }
    }
    for (const { values, gradients } of [1, 2].map(() => differentiate(base, objective, parameters))) {
      const numbers = mapNamed({ ...values, ...gradients }, (x) => [...base.read(x).data])
      assert.equal(numbers, { squares: [9, 16], loss: [25], x: [6, 8] })
    }
  }),
)

test.run()
