import * as E from 'fp-ts/lib/Either.js'
import { adapt, scoresUnder } from '../../classifier/scorers/adaptive.js'
import { defineMethod } from '../../core/method.js'

/** The classifier's adaptive score as a method. It needs no training, and reads nothing of a model but its features. */
export const adaptive = defineMethod(
  {},
  {
    name: 'adaptive',
    transductive: false,
    check: E.right,
    bind:
      (ops, _, { features }) =>
      ({ support, supportLabels, ways, queries }) =>
        scoresUnder(ops, adapt(ops, ops.gather(features, support), supportLabels, ways), ops.gather(features, queries)),
  },
)
