import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { setDistance, squaredSetDistance } from '../../lib/equations/set-distance.js'
import { anyOrder, forAll, mapDeep, matrixOf, onEachBackend, random, reordered } from '../support/formulas.js'

const U = [
  [3, 4],
  [1, 1],
  [0, 2],
]
const V = [
  [0, 0],
  [1, 2],
  [0, 5],
] // rows are 5, 1 and 3 apart

onEachBackend('Eq. (9) is the mean distance between matching rows', ({ compute, close }) =>
  close(compute(setDistance, U, V), 3),
)

onEachBackend("Eq. (9) in the authors' code is the sum of squares over 64", ({ compute, close }) =>
  close(compute(squaredSetDistance, U, V), (25 + 1 + 9) / 64),
)

onEachBackend('Eq. (9) is symmetric and obeys the triangle inequality', ({ compute, close }) =>
  forAll(matrixOf(3, 4), matrixOf(3, 4), matrixOf(3, 4), (a, b, c) => {
    close(compute(setDistance, a, b), compute(setDistance, b, a))
    assert.ok(compute(setDistance, a, c) <= compute(setDistance, a, b) + compute(setDistance, b, c))
  }),
)

for (const [name, distance, power] of [
  ['paper', setDistance, 1],
  ['authors', squaredSetDistance, 2],
]) {
  onEachBackend(`Eq. (9), ${name}, does not depend on class order`, ({ compute, close }) =>
    forAll(matrixOf(3, 4), matrixOf(3, 4), anyOrder(3), (a, b, order) =>
      close(compute(distance, reordered(a, order), reordered(b, order)), compute(distance, a, b)),
    ),
  )

  onEachBackend(`Eq. (9), ${name}, measures a batch of sets against one`, ({ compute, close }) => {
    const sets = random(1, 4, 3, 2)
    close(
      compute(distance, sets, V),
      sets.map((set) => compute(distance, set, V)),
    )
  })

  onEachBackend(`Eq. (9), ${name}, between equal sets and at extreme scales`, ({ compute, close, gradients }) => {
    close(compute(distance, U, U), 0, { floor: 1 })
    close(
      gradients(distance, U, U),
      mapDeep([U, U], () => 0),
    )
    for (const size of [1e-7, 1e12]) {
      close(compute(distance, ...mapDeep([U, V], (x) => x * size)), compute(distance, U, V) * size ** power)
    }
  })

  onEachBackend(`Eq. (9), ${name}, has the gradients of finite differences`, ({ checkGradients }) =>
    checkGradients(distance, random(2, 2, 3, 4), random(3, 3, 4)),
  )
}

test.run()
