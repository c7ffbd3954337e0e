import fc from 'fast-check'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { alteredPrototypes } from '../../lib/equations/prototypes.js'
import { trace } from '../../lib/verify/trace.js'
import { forAll, matrixOf, onEachBackend, random } from '../support/formulas.js'

const swapping = (nearest) => (ops, P, queries) => alteredPrototypes(ops, P, queries, Object.freeze(nearest))

onEachBackend('Eq. (8) puts each query in the place of its nearest prototype', ({ compute }) =>
  assert.equal(compute(swapping([2, 0]), [[1], [2], [3]], [[8], [9]]), [
    [[1], [2], [8]],
    [[9], [2], [3]],
  ]),
)

onEachBackend('Eq. (8) changes row c and no other', ({ compute }) =>
  forAll(matrixOf(4, 3), matrixOf(2, 3), fc.tuple(fc.nat(3), fc.nat(3)), (P, queries, nearest) =>
    assert.equal(
      compute(swapping(nearest), P, queries),
      nearest.map((c, j) => P.with(c, queries[j])),
    ),
  ),
)

onEachBackend('Eq. (8) with one class leaves only the query', ({ compute }) =>
  assert.equal(compute(swapping([0]), [[1, 2]], [[3, 4]]), [[[3, 4]]]),
)

onEachBackend('Eq. (8) picks c among the transformed prototypes, and the first of equals', ({ backend }) => {
  const zeros = [
    [0, 0],
    [0, 0],
  ]
  // The rows become (1, −1) and (−1, 1). The first query is nearer to (0, 1) before that, and the second lies between.
  const episode = {
    ...{ preset: 'paper', epsilon: 1, lambda: 1, weights: { query: zeros, key: zeros, value: zeros } },
    ...{
      support: [
        [101, 100],
        [0, 1],
      ],
      supportLabels: [0, 1],
      queries: [
        [1, 0],
        [0, 0],
        [100, 101],
      ],
      queryLabels: [0, 0, 0],
    },
  }
  assert.equal(trace(backend, episode).nearest, [0, 0, 1])
})

onEachBackend('Eq. (8) has the gradients of finite differences', ({ checkGradients }) =>
  checkGradients(swapping([2, 2]), random(1, 3, 4), random(2, 2, 4)),
)

test.run()
