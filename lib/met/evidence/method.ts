import * as E from 'fp-ts/lib/Either.js'
import { range } from '../../core/collections.js'
import { defineMethod } from '../../core/method.js'
import type { Tensor } from '../../core/tensor.js'
import { argmax } from '../prototype-scores.js'
import { evidenceWeightsFor, fitAtOnce, logEvidence } from './index.js'

/** The learned evidence as a method. It needs no training, and reads nothing of a model but its features. */
export const evidential = defineMethod(
  {},
  {
    name: 'evidential',
    transductive: false,
    check: E.right,
    bind:
      (ops, _, { features }) =>
      ({ support, supportLabels, ways, queries }) => {
        const rowsAt = (rows: readonly number[]): Tensor => ops.read(ops.gather(features, rows))
        const classes = range(ways).map((n) => rowsAt(support.filter((_, at) => supportLabels[at] === n)))
        const logE = logEvidence(
          ops,
          fitAtOnce((compute) => compute(ops), { classes, weights: evidenceWeightsFor() }),
          rowsAt(queries),
        )
        // ln (u / b) for Eq. (2)'s vacuity and largest belief.
        return { nearest: argmax(ops, logE), score: ops.sub(Math.log(ways), ops.max(logE, -1)) }
      },
  },
)
