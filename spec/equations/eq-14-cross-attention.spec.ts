import fc from 'fast-check'
import { test } from 'uvu'
import { attentionRatio, crossAttention, renormalisedCrossAttention } from '../../lib/equations/cross-attention.js'
import { PAPER_EPSILON } from '../../lib/equations/presets.js'
import { anyOrder, between, forAll, matrixOf, onEachBackend, reordered } from '../support/formulas.js'
import { authors as literal, sum } from '../support/literal.js'

const at = (rule, nearest) => (ops, A, r) => rule(ops, A, Object.freeze(nearest), r)

const A = [
  [0.5, 0.25, 0.25],
  [0.1, 0.6, 0.3],
  [0.2, 0.4, 0.4],
]
const anyAttention = matrixOf(4, 4, 0.1, 1).map((rows) => rows.map((row) => row.map((a) => a / sum(row))))

onEachBackend('Eq. (14) takes r = ε / EVR', ({ compute, close }) =>
  close(
    compute((ops, evr) => attentionRatio(ops, PAPER_EPSILON, evr), 250),
    2,
  ),
)

onEachBackend('Eq. (14) scales row c and column c, but not A[c, c]', ({ compute, close }) =>
  close(compute(at(crossAttention, [1, 0]), A, 2), [
    [
      [0.5, 0.5, 0.25],
      [0.2, 0.6, 0.6],
      [0.2, 0.8, 0.4],
    ],
    [
      [0.5, 0.5, 0.5],
      [0.2, 0.6, 0.3],
      [0.4, 0.4, 0.4],
    ],
  ]),
)

onEachBackend("Eq. (14) in the authors' code scales A[c, c] twice, then renormalises", ({ compute, close }) =>
  // Scaled, the rows are (0.5, 0.5, 0.25), (0.2, 2.4, 0.6) and (0.2, 0.8, 0.4).
  close(compute(at(renormalisedCrossAttention, [1]), A, 2), [
    [
      [2 / 5, 2 / 5, 1 / 5],
      [1 / 16, 12 / 16, 3 / 16],
      [1 / 7, 4 / 7, 2 / 7],
    ],
  ]),
)

onEachBackend("Eq. (14) in the authors' code is the same without the row's factor", ({ compute, close }) =>
  forAll(anyAttention, fc.nat(3), between(0.1, 30), (A, c, r) =>
    close(compute(at(renormalisedCrossAttention, [c]), A, r), [literal.cross(A, c, r)]),
  ),
)

onEachBackend("Eq. (14) in the authors' code survives an r whose square is out of range", ({ compute, close }) => {
  const certain = [
    [1, 0],
    [0.5, 0.5],
  ]
  close(compute(at(renormalisedCrossAttention, [0]), certain, 1e-30), [
    [
      [1, 0],
      [0, 1],
    ],
  ])
  close(compute(at(renormalisedCrossAttention, [0]), certain, 1e30), [
    [
      [1, 0],
      [1, 0],
    ],
  ])
})

for (const [name, rule] of Object.entries({ paper: crossAttention, authors: renormalisedCrossAttention })) {
  onEachBackend(`Eq. (14), ${name}, changes nothing at r = 1, or with one class`, ({ compute, close }) => {
    forAll(anyAttention, fc.nat(3), (A, c) => close(compute(at(rule, [c]), A, 1), [A]))
    close(compute(at(rule, [0]), [[1]], 7), [[[1]]])
  })

  onEachBackend(`Eq. (14), ${name}: class order permutes the output`, ({ compute, close }) =>
    forAll(anyAttention, anyOrder(4), (A, order) => {
      const permuted = (rows) => reordered(rows, order).map((row) => reordered(row, order))
      close(compute(at(rule, [order.indexOf(2)]), permuted(A), 3), compute(at(rule, [2]), A, 3).map(permuted))
    }),
  )

  onEachBackend(`Eq. (14), ${name}, gives each query its own matrix and its own c`, ({ compute, close }) => {
    const alone = (matrix, c) => compute(at(rule, [c]), matrix, 3)[0]
    close(compute(at(rule, [2, 0]), [A, A.toReversed()], 3), [alone(A, 2), alone(A.toReversed(), 0)])
  })

  onEachBackend(`Eq. (14), ${name}, has the gradients of finite differences`, ({ checkGradients }) =>
    checkGradients(at(rule, [2, 0]), A, 1.7),
  )
}

onEachBackend('Eq. (14) takes one r for all queries, or one for each, however many they are', ({ compute, close }) => {
  const [half, nearest] = [
    [
      [0.5, 0.5],
      [0.5, 0.5],
    ],
    [0, 1, 0],
  ]
  const scaled = (r) => [
    [0.5, r / 2],
    [r / 2, 0.5],
  ]
  close(
    compute((ops, A) => crossAttention(ops, A, nearest, 4), half),
    [4, 4, 4].map(scaled),
  )
  close(compute(at(crossAttention, nearest), half, [[[2]], [[4]], [[6]]]), [2, 4, 6].map(scaled))
})

test.run()
