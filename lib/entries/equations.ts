/**
 * The paper's equations, each written once over `Ops`; reverse mode for any formula; and `trace` and `verify`, which
 * check another implementation against this one. Formulas run on the backends `wasm` and `reference`.
 * @module meta-evidential-transformer/equations
 */
import * as freshCalls from '../verify/fresh.js'
import * as parseCalls from '../verify/parse.js'
import * as traceCalls from '../verify/trace.js'
import * as verifyCalls from '../verify/verify.js'
import { asOutcome } from '../core/public-call.js'

export { episodeLoss, type LabelledTask } from '../equations/algorithm-1.js'
export { recognise, type Recognition } from '../equations/algorithm-2.js'
export { attentionRatio, crossAttention, renormalisedCrossAttention } from '../equations/cross-attention.js'
export { evidence, inverseSquareEvidence, opinion, type Opinion } from '../equations/evidence.js'
export { alphaToDeviationRatio, evidenceToVarianceRatio } from '../equations/evr.js'
export { SQUARED_DISTANCE_FLOOR, VARIANCE_FLOOR } from '../equations/floors.js'
export * from '../equations/losses.js'
export { authors, paper, PAPER_EPSILON, type Preset } from '../equations/presets.js'
export { alteredPrototypes, prototypes } from '../equations/prototypes.js'
export { setScores, type SetScores } from '../equations/scores.js'
export { setDistance, squaredSetDistance } from '../equations/set-distance.js'
export { attention, featTransform, paperTransform, transformSet } from '../equations/transform.js'
export type { Projected, SetTransform, TransformedSet } from '../equations/transform.js'

export { differentiate, type Differentiated, type Objective } from '../compute/autodiff/index.js'
export type { Backend, Kernels } from '../core/backend.js'
export type { Named } from '../core/collections.js'
export { UNKNOWN } from '../core/episode.js'
export type { Composites, Operand, Ops, PreciseFunction, Primitives } from '../core/ops.js'
export { keyOf, normals, split, type Key } from '../core/random.js'
export type { Shape, Transposes, Window } from '../core/shape.js'
export { tensor, type Tensor } from '../core/tensor.js'
export type { Case, Matrix, Trace, Vector } from '../verify/case.js'
export { TOLERANCES, type Comparison, type Tolerance } from '../verify/compare.js'
export { type CaseOptions } from '../verify/fresh.js'

export { type Departure, type Verdict } from '../verify/verify.js'

/**
 * The inputs of a new case: clusters of features, random weights, and labels in no order. The default sizes, ε and λ
 * vary, so that a port which swaps two axes or fixes a constant fails. `trace` gives its `expected`.
 */
export const freshCase = /* @__PURE__ */ asOutcome(freshCalls.freshCase)

/** A case from parsed JSON, or the path of a field that prevents it and the shape that the field must have. */
export const parseCase = /* @__PURE__ */ asOutcome(parseCalls.parseCase)

/**
 * Every intermediate, loss and gradient of an episode, from its inputs alone. Dropout is off.
 * @param input - A `Case`, or parsed JSON that should be one.
 * @param options - `backward` adds the gradients of the loss's terms and for the intermediates.
 */
export const trace = /* @__PURE__ */ asOutcome(traceCalls.trace)

/**
 * Compares whichever `expected` fields a case has with this library's, and finds the first that differs.
 * @param input - A `Case`, or parsed JSON that should be one.
 * @param tolerances - By default, those for the backend's precision. A `relative` without `fields` holds for every field.
 */
export const verify = /* @__PURE__ */ asOutcome(verifyCalls.verify)
