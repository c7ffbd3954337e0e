/**
 * The paper's equations, each written once over `Ops`; reverse mode for any formula; and `trace` and `verify`, which
 * check another implementation against this one. Run a formula on `wasm`, or on `reference` from its own entry.
 * @module meta-evidential-transformer/equations
 */
export { episodeLoss, type LabelledTask } from '../equations/algorithm-1.js'
export { recognise, type Recognition } from '../equations/algorithm-2.js'
export { attentionRatio, crossAttention, renormalisedCrossAttention } from '../equations/cross-attention.js'
export { evidence, inverseSquareEvidence, opinion, type Opinion } from '../equations/evidence.js'
export { alphaToDeviationRatio, evidenceToVarianceRatio } from '../equations/evr.js'
export { SQUARED_DISTANCE_FLOOR, VARIANCE_FLOOR } from '../equations/floors.js'
export {
  alphaLogAlphaLoss,
  authorsLosses,
  closedSetLoss,
  openSetLoss,
  paperLosses,
  squaredErrorLoss,
  trainingLoss,
  type Losses,
  type LossTerms,
} from '../equations/losses.js'
export { authors, paper, PAPER_EPSILON, type Preset } from '../equations/presets.js'
export { alteredPrototypes, prototypes } from '../equations/prototypes.js'
export { setScores, type SetScores } from '../equations/scores.js'
export { setDistance, squaredSetDistance } from '../equations/set-distance.js'
export {
  attention,
  featTransform,
  paperTransform,
  transformSet,
  type Projected,
  type SetTransform,
  type TransformedSet,
} from '../equations/transform.js'

export { differentiate, type Differentiated, type Objective } from '../compute/autodiff/index.js'
export { wasm } from '../compute/wasm/index.js'
export type { Adjoints, Backend, BatchNormGradients, Engine, Kernels, Session } from '../core/backend.js'
export type { Named } from '../core/collections.js'
export { UNKNOWN } from '../core/episode.js'
export type {
  Activation,
  Affine,
  BatchNormalised,
  Composites,
  Dense,
  Operand,
  Ops,
  PreciseFunction,
  Precision,
  Primitives,
} from '../core/ops.js'
export { keyOf, normals, split, uniforms, type Key } from '../core/random.js'
export type { Shape, Transposes, Window } from '../core/shape.js'
export { digamma, logGamma, trigamma } from '../core/special.js'
export { tensor, toRows, type Floats, type Tensor } from '../core/tensor.js'
export * from '../verify/index.js'
