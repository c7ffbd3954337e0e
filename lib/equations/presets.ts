import type { Named } from '../core/collections.js'
import type { Operand, Ops } from '../core/ops.js'
import type { Key } from '../core/random.js'
import { crossAttention, renormalisedCrossAttention } from './cross-attention.js'
import { evidence, inverseSquareEvidence } from './evidence.js'
import { alphaToDeviationRatio, evidenceToVarianceRatio } from './evr.js'
import { setDistance, squaredSetDistance } from './set-distance.js'
import { featTransform, paperTransform, type SetTransform } from './transform.js'

/** One reading of each equation that has more than one. */
export interface Preset {
  /** The weights that `transform` needs. */
  readonly weightNames: readonly string[]
  /** Eq. (6) */
  readonly transform: <T>(ops: Ops<T>, weights: Named<T>, noise?: Key) => SetTransform<T>
  /** Eq. (12), at test */
  readonly evidence: <T>(ops: Ops<T>, squaredDistances: T) => T
  /** Eq. (7), in training */
  readonly trainingEvidence: <T>(ops: Ops<T>, squaredDistances: T) => T
  /** Eq. (9) */
  readonly setDistance: <T>(ops: Ops<T>, U: T, V: T) => T
  /** Eq. (13) */
  readonly evr: <T>(ops: Ops<T>, e: T) => T
  /** Eq. (14) */
  readonly crossAttention: <T>(ops: Ops<T>, A: T, nearest: readonly number[], r: Operand<T>) => T
}

/** The paper's value of ε in Eq. (14). */
export const PAPER_EPSILON = 500

/** The formulas as printed. */
export const paper: Preset = {
  weightNames: ['query', 'key', 'value'],
  transform: paperTransform,
  evidence,
  trainingEvidence: evidence,
  setDistance,
  evr: evidenceToVarianceRatio,
  crossAttention,
}

/** What the authors' released code computes. */
export const authors: Preset = {
  weightNames: [...paper.weightNames, 'outWeight', 'outBias', 'normGain', 'normBias'],
  transform: featTransform,
  evidence: (ops, squaredDistances) => inverseSquareEvidence(ops, squaredDistances, 64),
  trainingEvidence: (ops, squaredDistances) => inverseSquareEvidence(ops, squaredDistances, 1),
  setDistance: squaredSetDistance,
  evr: alphaToDeviationRatio,
  crossAttention: renormalisedCrossAttention,
}
