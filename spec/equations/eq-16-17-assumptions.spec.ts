import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { evidence } from '../../lib/equations/evidence.js'
import { evidenceToVarianceRatio } from '../../lib/equations/evr.js'
import { onEachBackend } from '../support/formulas.js'
import { variance } from '../support/literal.js'

// Eq. (16) and (17) are assumptions, so no test can prove them. bench/assumptions.ts counts how often they hold.

/** Prototypes at 0 and 4 on a line. A known query is 0.5 from the first, a hard unknown one 1, and an easy one 20. */
const onTheLine = ({ compute }) => {
  const [known, hard, easy] = compute(
    (ops, queries, P) => evidence(ops, ops.squaredDistances(queries, P)),
    [[-0.5], [-1], [-20]],
    [[0], [4]],
  )
  return { known, hard, easy }
}

onEachBackend('Eq. (16): a known query has more evidence than a hard unknown one', (kit) => {
  const { known, hard } = onTheLine(kit)
  kit.close([Math.max(...known), Math.max(...hard)], [2, 1])
})

onEachBackend('Eq. (17): an easy unknown query has flatter evidence than a hard one', (kit) => {
  const { hard, easy } = onTheLine(kit)
  kit.close(variance(hard), 0.4 ** 2) // e = (1, 1/5)
  kit.close(variance(easy), (1 / 240) ** 2) // e = (1/20, 1/24)
})

onEachBackend('Eq. (16) and (17): there, the hard task has the lower EVR, as the paper concludes', (kit) => {
  const { known, hard, easy } = onTheLine(kit)
  assert.ok(kit.compute(evidenceToVarianceRatio, [known, hard]) < kit.compute(evidenceToVarianceRatio, [known, easy]))
})

onEachBackend("Eq. (16) and (17) do not imply that conclusion, as they leave an easy query's maximum free", (kit) => {
  // The maxima are 20 > 10 and the variances 1/4 < 1, yet max / variance is 10 for the hard and 4 for the easy.
  const [known, hard, easy] = [
    [20, 0],
    [10, 8],
    [1, 0],
  ]
  kit.close(kit.compute(evidenceToVarianceRatio, [known, hard]), (0.2 + 10) / 2)
  kit.close(kit.compute(evidenceToVarianceRatio, [known, easy]), (0.2 + 4) / 2)
})

test.run()
