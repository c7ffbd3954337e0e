import { test } from 'uvu'
import { evidence } from '../../lib/equations/evidence.js'
import { authors } from '../../lib/equations/presets.js'
import {
  anyOrder,
  assertFinite,
  forAll,
  mapDeep,
  matrixOf,
  onEachBackend,
  random,
  reordered,
} from '../support/formulas.js'

const between = (rule) => (ops, queries, P) => rule(ops, ops.squaredDistances(queries, P))

const QUERIES = [
  [0, 0],
  [3, 0],
]
const P = [
  [3, 4],
  [1, 0],
  [-1, 0],
] // distances 5, 1, 1 and 4, 2, 4

onEachBackend('Eq. (7) is one over the distance', ({ compute, close }) =>
  close(compute(between(evidence), QUERIES, P), [
    [1 / 5, 1, 1],
    [1 / 4, 1 / 2, 1 / 4],
  ]),
)

onEachBackend("Eq. (7) in the authors' training is one over the squared distance", ({ compute, close }) =>
  close(compute(between(authors.trainingEvidence), QUERIES, P), [
    [1 / 25, 1, 1],
    [1 / 16, 1 / 4, 1 / 16],
  ]),
)

onEachBackend("Eq. (12) in the authors' code is 64 over the squared distance", ({ compute, close }) =>
  close(compute(between(authors.evidence), QUERIES, P), [
    [64 / 25, 64, 64],
    [4, 16, 4],
  ]),
)

for (const [name, rule, power, scale] of [
  ['paper', evidence, 1, 1],
  ['authors', authors.evidence, 2, 64],
]) {
  onEachBackend(`Eq. (12), ${name}: class order permutes the evidence`, ({ compute, close }) =>
    forAll(matrixOf(2, 3), matrixOf(4, 3), anyOrder(4), (queries, P, order) =>
      close(
        compute(between(rule), queries, reordered(P, order)),
        compute(between(rule), queries, P).map((e) => reordered(e, order)),
      ),
    ),
  )

  onEachBackend(`Eq. (7), ${name}, stops at the floor at distance 0, with no gradient`, (kit) => {
    const least = kit.float64 ? 1e-12 : 1e-8
    kit.close(kit.compute(between(rule), [[1, 2]], [[1, 2]]), [[scale / least ** power]])
    kit.close(kit.gradients(between(rule), [[1, 2]], [[1, 2]]), [[[0, 0]], [[0, 0]]])
    assertFinite(kit.gradients(between(rule), [[2 * least]], [[0]]))
  })

  onEachBackend(`Eq. (7), ${name}, follows very large and very small features`, ({ compute, close }) => {
    for (const size of [1e-7, 1e12]) {
      const [queries, prototypes] = mapDeep([[[0, 0]], [[3, 4]]], (x) => x * size)
      close(compute(between(rule), queries, prototypes), [[scale / (5 * size) ** power]])
    }
    close(compute(between(rule), [[10_000, 1]], [[10_000, 2]]), [[scale]])
  })

  onEachBackend(`Eq. (7), ${name}, has the gradients of finite differences`, ({ checkGradients }) =>
    checkGradients(between(rule), random(1, 2, 4), random(2, 3, 4)),
  )
}

test.run()
