import { test } from 'uvu'
import { alphaToDeviationRatio, evidenceToVarianceRatio } from '../../lib/equations/evr.js'
import {
  anyOrder,
  assertFinite,
  forAll,
  mapDeep,
  matrixOf,
  onEachBackend,
  onReference,
  reordered,
} from '../support/formulas.js'

/** Rows that are never constant. */
const uneven = matrixOf(3, 3, 0, 20).map((rows) => rows.map((row) => [...row, 21]))

onEachBackend('Eq. (13) averages max / variance over the queries', ({ compute, close }) =>
  // Maxima 3, 6 and 4; variances 1, 4 and 4.
  close(
    compute(evidenceToVarianceRatio, [
      [1, 3],
      [6, 2],
      [0, 4],
    ]),
    (3 / 1 + 6 / 4 + 4 / 4) / 3,
  ),
)

onEachBackend("Eq. (13) in the authors' code averages max α / sample deviation", ({ compute, close }) =>
  // Largest α 4 and 7; sample deviations 1 and 3.
  close(
    compute(alphaToDeviationRatio, [
      [1, 2, 3],
      [6, 0, 3],
    ]),
    (4 / 1 + 7 / 3) / 2,
  ),
)

onEachBackend('Eq. (13) depends on the scale of the features: ten times the evidence is a tenth of the EVR', (kit) =>
  forAll(uneven, (e) =>
    kit.close(
      kit.compute(
        evidenceToVarianceRatio,
        mapDeep(e, (x) => 10 * x),
      ),
      kit.compute(evidenceToVarianceRatio, e) / 10,
    ),
  ),
)

onEachBackend('Eq. (13) stops at the floor with one class or equal evidence', ({ compute, close }) => {
  for (const e of [[[2]], [[2, 2, 2, 2]]]) {
    close(compute(evidenceToVarianceRatio, e), 2 / 1e-24)
    close(compute(alphaToDeviationRatio, e), 3 / 1e-12)
  }
})

onEachBackend('Eq. (13) with very faint and very strong evidence', ({ compute, close }) => {
  for (const size of [1e-10, 1e17]) {
    close(compute(evidenceToVarianceRatio, [[size, 3 * size]]), 3 / size)
    close(compute(alphaToDeviationRatio, [[size, 2 * size, 3 * size]]), 3 + 1 / size)
  }
})

for (const [name, evr] of Object.entries({ paper: evidenceToVarianceRatio, authors: alphaToDeviationRatio })) {
  onEachBackend(`Eq. (13), ${name}, does not depend on the order of classes or queries`, ({ compute, close }) =>
    forAll(uneven, anyOrder(3), anyOrder(4), (e, queries, classes) =>
      close(
        compute(
          evr,
          reordered(e, queries).map((row) => reordered(row, classes)),
        ),
        compute(evr, e),
      ),
    ),
  )

  onEachBackend(`Eq. (13), ${name}, has the gradients of finite differences`, ({ checkGradients }) =>
    checkGradients(evr, [
      [0.5, 2, 1],
      [3, 0.1, 0.7],
    ]),
  )

  // Not in float32, where 1 / floor² is out of range. No loss depends on the EVR.
  test(`Eq. (13), ${name}, has a finite gradient at the floor in float64`, () => {
    for (const e of [[[2]], [[2, 2, 2, 2]]]) assertFinite(onReference.gradients(evr, e))
  })
}

onEachBackend('Eq. (13) gives each of a batch of tasks its own ratio', ({ compute, close }) => {
  // One query each, with variances 1 and 4 and sample deviations √2 and √8.
  const tasks = [[[1, 3]], [[6, 2]]]
  close(compute(evidenceToVarianceRatio, tasks), [3 / 1, 6 / 4])
  close(compute(alphaToDeviationRatio, tasks), [4 / Math.sqrt(2), 7 / Math.sqrt(8)])
})

test.run()
