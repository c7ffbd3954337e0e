import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { alphaLogAlphaLoss, openSetLoss } from '../../lib/equations/losses.js'
import { assertClose } from '../support/close.js'
import { anyEvidence, anyOrder, assertFinite, forAll, matrixOf, onEachBackend, reordered } from '../support/formulas.js'
import { paper as literal, sum } from '../support/literal.js'

onEachBackend('Eq. (11) sums the divergence from the uniform Dirichlet', ({ compute, close }) => {
  // Dir(2, 1) has the density 2p, so KL = ∫ 2p ln 2p = ln 2 − 1/2. Dir(3, 1) has 3p², so KL = ln 3 − 2/3.
  close(
    compute(openSetLoss, [
      [1, 0],
      [0, 2],
    ]),
    Math.log(2) - 1 / 2 + Math.log(3) - 2 / 3,
  )
  // ln Γ(4) − ln Γ(3) + ψ(2) − ψ(4)
  close(compute(openSetLoss, [[0, 1, 0]]), Math.log(3) - 1 / 2 - 1 / 3)
})

onEachBackend("Eq. (11) in the authors' code averages Σ α ln α", ({ compute, close }) =>
  close(
    compute(alphaLogAlphaLoss, [
      [1, 0, 2],
      [3, 0, 0],
    ]),
    (2 * Math.log(2) + 3 * Math.log(3) + 4 * Math.log(4)) / 2,
  ),
)

onEachBackend('Eq. (11) equals the formula as printed, term by term', ({ compute, close }) =>
  forAll(anyEvidence, (e) =>
    close(compute(openSetLoss, e), sum(e.map((row) => literal.open(row.map((x) => x + 1)))), { floor: 1e-4 }),
  ),
)

onEachBackend('Eq. (11) keeps its digits from faint evidence to strong', ({ compute, float64 }) => {
  // From mpmath at 60 digits. The printed formula in float64 gets not one digit of the first right.
  for (const [e, divergence, digits] of [
    [[1e-9, 2e-9, 4e-9], 7.595923023245074e-18, 13],
    [[0.001, 0.002, 0.004], 7.555228418547629e-6, 13],
    [[0.06, 0.001, 0.001], 0.002052305193667199, 13],
    [[0.0625, 0.07, 0.05], 0.002482732362059402, 11],
    [[0.9, 0.5, 0.1], 0.18335719355720617, 13],
    [[1e4, 2e4, 3e4], 9.26290728360196, 10],
    [[1e5, 0.1, 0.1], 20.147762642939657, 10],
  ]) {
    assertClose(compute(openSetLoss, [e]), divergence, float64 ? 10 ** -digits : 1e-6, { label: `KL at ${e}` })
  }
})

for (const [name, loss] of Object.entries({ paper: openSetLoss, authors: alphaLogAlphaLoss })) {
  onEachBackend(`Eq. (11), ${name}, is 0 at no evidence and above 0 everywhere else`, ({ compute }) => {
    assert.is(compute(loss, [[0, 0, 0]]), 0)
    forAll(anyEvidence, (e) => assert.is(Math.sign(compute(loss, e)), Math.sign(sum(e.flat()))))
  })

  onEachBackend(`Eq. (11), ${name}, does not depend on class order`, ({ compute, close }) =>
    forAll(matrixOf(2, 4, 0, 20), anyOrder(4), (e, order) =>
      close(
        compute(
          loss,
          e.map((row) => reordered(row, order)),
        ),
        compute(loss, e),
      ),
    ),
  )

  onEachBackend(`Eq. (11), ${name}, is finite with the evidence of distance 0`, ({ compute, gradients }) =>
    assertFinite([compute(loss, [[1e16, 0.1]]), gradients(loss, [[1e16, 0.1]])]),
  )

  onEachBackend(`Eq. (11), ${name}, has the gradients of finite differences`, ({ checkGradients }) =>
    checkGradients(loss, [
      [0.5, 2, 1],
      [0.01, 0.02, 0.005],
    ]),
  )
}

onEachBackend('Eq. (11) is 0 with one class, which leaves nothing to be unsure of', ({ compute }) =>
  assert.is(compute(openSetLoss, [[7], [0.01]]), 0),
)

test.run()
