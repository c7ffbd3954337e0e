import { test } from 'uvu'
import { prototypes } from '../../lib/equations/prototypes.js'
import { anyOrder, forAll, matrixOf, onEachBackend, random, reordered } from '../support/formulas.js'

const LABELS = [2, 0, 2, 1, 2, 0]
const meansBy = (labels) => (ops, support) => prototypes(ops, support, Object.freeze(labels), new Set(labels).size)

onEachBackend('Eq. (4) averages each class, whatever its size', ({ compute, close }) =>
  close(
    compute(meansBy([0, 0, 0, 1]), [
      [1, 0, 3],
      [2, 0, 3],
      [6, 3, 3],
      [7, 8, 9],
    ]),
    [
      [3, 1, 3],
      [7, 8, 9],
    ],
  ),
)

onEachBackend('Eq. (5) stacks the prototypes by label, not by first appearance', ({ compute, close }) =>
  close(
    compute(meansBy([2, 0, 1]), [
      [20, 21],
      [0, 1],
      [10, 11],
    ]),
    [
      [0, 1],
      [10, 11],
      [20, 21],
    ],
  ),
)

onEachBackend('Eq. (4) does not depend on the order of the support', ({ compute, close }) =>
  forAll(matrixOf(6, 4), anyOrder(6), (support, order) =>
    close(compute(meansBy(reordered(LABELS, order)), reordered(support, order)), compute(meansBy(LABELS), support)),
  ),
)

onEachBackend('Eq. (5): class order permutes the rows', ({ compute, close }) =>
  forAll(matrixOf(6, 4), anyOrder(3), (support, order) => {
    const renumbered = LABELS.map((label) => order.indexOf(label))
    close(compute(meansBy(renumbered), support), reordered(compute(meansBy(LABELS), support), order))
  }),
)

onEachBackend('Eq. (4) with one class and very large or very small features', ({ compute, close }) => {
  for (const x of [1e-30, 1e30]) close(compute(meansBy([0, 0]), [[x], [3 * x]]), [[2 * x]])
})

onEachBackend('Eq. (4) has the gradients of finite differences', ({ checkGradients }) =>
  checkGradients(meansBy(LABELS), random(1, 6, 4)),
)

test.run()
