import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { closedSetLoss, squaredErrorLoss } from '../../lib/equations/losses.js'
import { anyEvidence, anyOrder, assertFinite, forAll, matrixOf, onEachBackend, reordered } from '../support/formulas.js'

const labelled = (loss, labels) => (ops, e) => loss(ops, e, labels)

onEachBackend('Eq. (3) sums ln S − ln α_y over the queries', ({ compute, close }) => {
  const e = [
    [8, 0, 0],
    [1, 2, 4],
  ] // S = 11 and 10; α_y = 9 and 5
  close(compute(labelled(closedSetLoss, [0, 2]), e), Math.log(11 / 9) + Math.log(10 / 5))
})

onEachBackend("Eq. (3) in the authors' code averages the expected squared error", ({ compute, close }) => {
  // Row 1: m = (3/4, 1/4) and S = 4, so 2 · (1/16 + (3/16) / 5) = 1/5. Row 2: 2 · (1/4 + (1/4) / 3) = 2/3.
  close(
    compute(labelled(squaredErrorLoss, [0, 1, 0]), [
      [2, 0],
      [0, 0],
      [2, 0],
    ]),
    (1 / 5 + 2 / 3 + 1 / 5) / 3,
  )
})

for (const [preset, loss] of Object.entries({ paper: closedSetLoss, authors: squaredErrorLoss })) {
  onEachBackend(`Eq. (3), ${preset}, is positive and falls with evidence for the right class`, ({ compute }) =>
    forAll(anyEvidence, (e) => {
      const firstClass = labelled(
        loss,
        e.map(() => 0),
      )
      const surer = compute(
        firstClass,
        e.map(([right, ...wrong]) => [right + 1, ...wrong]),
      )
      assert.ok(surer > 0 && surer < compute(firstClass, e))
    }),
  )

  onEachBackend(`Eq. (3), ${preset}, does not depend on how the classes are numbered`, ({ compute, close }) =>
    forAll(matrixOf(2, 4, 0, 20), anyOrder(4), (e, order) => {
      const renumbered = labelled(loss, [order.indexOf(3), order.indexOf(1)])
      close(
        compute(
          renumbered,
          e.map((row) => reordered(row, order)),
        ),
        compute(labelled(loss, [3, 1]), e),
      )
    }),
  )

  onEachBackend(`Eq. (3), ${preset}, is 0 with one class and finite with vast evidence`, (kit) => {
    kit.close(kit.compute(labelled(loss, [0]), [[5]]), 0)
    assertFinite(kit.compute(labelled(loss, [1]), [[1e16, 0]]))
    assertFinite(kit.gradients(labelled(loss, [1]), [[1e16, 0]]))
  })

  onEachBackend(`Eq. (3), ${preset}, has the gradients of finite differences`, ({ checkGradients }) =>
    checkGradients(labelled(loss, [2, 0]), [
      [0.5, 2, 1],
      [3, 0.1, 0.7],
    ]),
  )
}

test.run()
