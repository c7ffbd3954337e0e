import { test } from 'uvu'
import { authorsLosses, paperLosses, trainingLoss } from '../../lib/equations/losses.js'
import { anyOrder, between, forAll, matrixOf, onEachBackend, reordered } from '../support/formulas.js'
import { sum } from '../support/literal.js'

const LABELS = [2, -1, 0, -1, 1]

const termsOf = (losses, labels, lambda) => (ops, e) => {
  const { closedLoss, openLoss, loss } = trainingLoss(ops, losses, e, Object.freeze(labels), lambda)
  return [closedLoss, openLoss, loss]
}
const lossOf =
  (...settings) =>
  (ops, e) =>
    termsOf(...settings)(ops, e)[2]

onEachBackend('Eq. (10) adds λ times the loss of the opponents to that of the known queries', ({ compute, close }) => {
  const [closed, open] = [Math.log(5 / 4), Math.log(2) - 1 / 2] // α = (1, 4) with y = 1; α = (2, 1)
  close(
    compute(termsOf(paperLosses, [-1, 1], 3), [
      [1, 0],
      [0, 3],
    ]),
    [closed, open, closed + 3 * open],
  )
})

onEachBackend("Eq. (1) is the sum of the queries' losses", ({ compute, close }) =>
  forAll(matrixOf(5, 3, 0, 20), between(0, 3), (e, lambda) => {
    const alone = e.map((row, j) => compute(lossOf(paperLosses, [LABELS[j]], lambda), [row]))
    close(compute(lossOf(paperLosses, LABELS, lambda), e), sum(alone))
  }),
)

for (const [name, losses] of Object.entries({ paper: paperLosses, authors: authorsLosses })) {
  onEachBackend(`Eq. (10), ${name}, does not depend on the order of the queries`, ({ compute, close }) =>
    forAll(matrixOf(5, 3, 0, 20), anyOrder(5), (e, order) =>
      close(
        compute(termsOf(losses, reordered(LABELS, order), 2), reordered(e, order)),
        compute(termsOf(losses, LABELS, 2), e),
      ),
    ),
  )

  onEachBackend(`Eq. (10), ${name}: a term with no queries is 0`, ({ compute, close, checkGradients }) => {
    const e = [
      [1, 0.5],
      [0.5, 3],
    ]
    const [closed, open] = compute((ops, e) => [losses.closed(ops, e, [0, 1]), losses.open(ops, e)], e)
    close(compute(termsOf(losses, [0, 1], 2), e), [closed, 0, closed])
    close(compute(termsOf(losses, [-1, -1], 2), e), [0, open, 2 * open])
    for (const labels of [
      [0, 1],
      [-1, -1],
    ])
      checkGradients(lossOf(losses, labels, 2), e)
  })

  onEachBackend(`Eq. (10), ${name}, has the gradients of finite differences`, ({ checkGradients }) =>
    checkGradients(lossOf(losses, [2, -1], 0.5), [
      [0.5, 2, 1],
      [3, 0.1, 0.7],
    ]),
  )
}

test.run()
