import type { Named } from '../core/collections.js'
import type { Ops } from '../core/ops.js'
import type { Key } from '../core/random.js'
import { trainingLoss, type Losses, type LossTerms } from './losses.js'
import type { Preset } from './presets.js'
import { prototypes } from './prototypes.js'
import { transformed } from './transform.js'

/** One task as features: `support` [S, d] of `ways` classes, and `queries` [Q, d], labelled `UNKNOWN` if opponents. */
export interface LabelledTask<T> {
  readonly ways: number
  readonly support: T
  readonly supportLabels: readonly number[]
  readonly queries: T
  readonly queryLabels: readonly number[]
}

/**
 * Algorithm 1, the loss of one episode: prototypes, Eq. (4); the transform, Eq. (6); evidence, Eq. (7); and Eq. (10).
 * @param noise - The key for dropout, which is off without one.
 */
export const episodeLoss = <T>(
  ops: Ops<T>,
  reading: Preset & Losses,
  weights: Named<T>,
  { ways, support, supportLabels, queries, queryLabels }: LabelledTask<T>,
  lambda: number,
  noise?: Key,
): LossTerms<T> => {
  const P = transformed(ops, reading.transform(ops, weights, noise), prototypes(ops, support, supportLabels, ways))
  return trainingLoss(
    ops,
    reading,
    reading.trainingEvidence(ops, ops.squaredDistances(queries, P)),
    queryLabels,
    lambda,
  )
}
