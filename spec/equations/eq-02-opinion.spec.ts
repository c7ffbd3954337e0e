import { test } from 'uvu'
import { opinion } from '../../lib/equations/evidence.js'
import { anyEvidence, anyOrder, forAll, matrixOf, onEachBackend, reordered } from '../support/formulas.js'
import { sum } from '../support/literal.js'

const part = (name) => (ops, e) => opinion(ops, e)[name]

onEachBackend('Eq. (2) keeps belief, vacuity and probability apart', ({ compute, close }) => {
  const e = [
    [8, 0, 0],
    [1, 2, 4],
  ] // S = 11 and 10
  close(compute(part('alpha'), e), [
    [9, 1, 1],
    [2, 3, 5],
  ])
  close(compute(part('strength'), e), [11, 10])
  close(compute(part('belief'), e), [
    [8 / 11, 0, 0],
    [0.1, 0.2, 0.4],
  ])
  close(compute(part('vacuity'), e), [3 / 11, 0.3])
  close(compute(part('probability'), e), [
    [9 / 11, 1 / 11, 1 / 11],
    [0.2, 0.3, 0.5],
  ])
})

onEachBackend('Eq. (2): beliefs and vacuity sum to 1, and so do probabilities', ({ compute, close }) =>
  forAll(anyEvidence, (e) => {
    const [vacuity, ones] = [compute(part('vacuity'), e), e.map(() => 1)]
    close(
      compute(part('belief'), e).map((b, j) => sum(b) + vacuity[j]),
      ones,
    )
    close(compute(part('probability'), e).map(sum), ones)
  }),
)

onEachBackend('Eq. (2): class order permutes the beliefs and leaves the vacuity', ({ compute, close }) =>
  forAll(matrixOf(2, 5, 0, 20), anyOrder(5), (e, order) => {
    const permuted = (rows) => rows.map((row) => reordered(row, order))
    close(compute(part('belief'), permuted(e)), permuted(compute(part('belief'), e)))
    close(compute(part('vacuity'), permuted(e)), compute(part('vacuity'), e))
  }),
)

onEachBackend('Eq. (2) with no evidence, one class and vast evidence', ({ compute, close }) => {
  close(compute(part('vacuity'), [[0, 0, 0]]), [1])
  close(compute(part('probability'), [[3]]), [[1]])
  close(compute(part('vacuity'), [[3]]), [1 / 4])
  close(compute(part('vacuity'), [[1e17, 0]]), [2e-17])
  close(compute(part('belief'), [[1e-20, 3e-20]]), [[0.5e-20, 1.5e-20]])
})

onEachBackend('Eq. (2) has the gradients of finite differences', ({ checkGradients }) => {
  for (const name of ['belief', 'vacuity', 'probability'])
    checkGradients(part(name), [
      [0.5, 2, 1],
      [3, 0.1, 0.7],
    ])
})

onEachBackend('Eq. (2) takes a batch of tasks', ({ compute, close }) => {
  const e = [
    [
      [8, 0],
      [1, 2],
      [0, 0],
    ],
  ] // S = 10, 5 and 2
  close(compute(part('vacuity'), e), [[0.2, 0.4, 1]])
  close(compute(part('belief'), e), [
    [
      [0.8, 0],
      [0.2, 0.4],
      [0, 0],
    ],
  ])
  close(compute(part('probability'), e), [
    [
      [0.9, 0.1],
      [0.4, 0.6],
      [0.5, 0.5],
    ],
  ])
})

test.run()
