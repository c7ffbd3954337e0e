/**
 * Enrol a few examples of each class, then classify new ones or answer "unknown". Runs in Node and in browsers.
 * @module meta-evidential-transformer
 */
// A bundle has its modules in this order. With the kernels first and like code together, it is a kilobyte smaller.
export { wasm } from '../compute/wasm/index.js'
import * as models from '../models/model-file.js'
import { asOutcome, asOutcomeAsync } from '../core/public-call.js'
import * as enrolment from '../classifier/enrol.js'
import * as heads from '../classifier/fit-head.js'
import * as file from '../classifier/file.js'
import * as decisions from '../classifier/classify.js'
import * as calibration from '../classifier/calibrate.js'
import * as edits from '../classifier/edit.js'
import * as features from '../classifier/features.js'

export { listExamples } from '../classifier/edit.js'
export { classifierToBytes } from '../classifier/file.js'
export { withId } from '../classifier/inputs.js'
export { ratesAt, type Samples } from '../classifier/samples.js'
export { MetError, unwrap } from '../core/failure.js'
export { tensor, toRows } from '../core/tensor.js'
export { modelToBytes } from '../models/model-file.js'

export type { Calibration } from '../classifier/calibrate.js'
export type {
  Aims,
  Attention,
  Classifier,
  Decision,
  Embed,
  Example,
  Metric,
  RankedClass,
  Rates,
  Runtime,
  ScoreSample,
  Threshold,
} from '../classifier/classifier.js'
export type { ClassifyOptions, Explanation } from '../classifier/classify.js'
export type { EnrolOptions } from '../classifier/enrol.js'
export type { Examples } from '../classifier/examples.js'
export type { OpenOptions, SaveOptions } from '../classifier/file.js'
export type { HeadOptions } from '../classifier/fit-head.js'
export type { Batch, BrowserPicture, Identified, Input, OnnxTensor, Pixels, Vector } from '../classifier/inputs.js'
export type { Backend, Engine } from '../core/backend.js'
export type { Named } from '../core/collections.js'
export type { Failure, FailureTag, Outcome } from '../core/failure.js'
export type {
  Model,
  Origin,
  Pooling,
  Preprocessing,
  PresetName,
  Settings,
  TransformerSettings,
  ValidationRecord,
} from '../core/model.js'
export type { Precision } from '../core/ops.js'
export type { Warning, Watch } from '../core/progress.js'
export type { Shape } from '../core/shape.js'
export type { Floats, Tensor, View } from '../core/tensor.js'
export type { Flaw } from '../vision/pictures/flaws.js'
export type { Picture } from '../vision/pictures/prepare.js'

/** A classifier with more examples, of old classes or new. It is the one that enrolling them all at once would give. */
export const addExamples = /* @__PURE__ */ asOutcomeAsync(enrolment.addExamples)

/**
 * Builds a classifier from a few examples of each class, and fits its threshold to them.
 * @param examples - Inputs by label. `{}` gives an empty classifier to add to later.
 * @example
 * const pets = unwrap(await enrol({ cat: [[1, 0], [0.9, 0.1]], dog: [[0, 1], [0.1, 0.9]] }))
 */
export const enrol = /* @__PURE__ */ asOutcomeAsync(enrolment.enrol)

/** A classifier in which an example, or several, belongs to another class, old or new, or with null to none. */
export const moveExample = /* @__PURE__ */ asOutcomeAsync(edits.moveExample)

/** A classifier without one class and its examples, held-out ones included. */
export const removeClass = /* @__PURE__ */ asOutcomeAsync(edits.removeClass)

/** A classifier without the example that has this id, or without several. A class goes with its last example. */
export const removeExample = /* @__PURE__ */ asOutcomeAsync(edits.removeExample)

/** A classifier in which a class has a name that no other has. */
export const renameClass = /* @__PURE__ */ asOutcomeAsync(edits.renameClass)

/**
 * Gives a classifier other aims, held-out examples, which guarantee `keep`, or counter-examples, which teach it and
 * guarantee `reject`. With `{}` it gives back the fitted threshold in place of one that was set by hand.
 */
export const calibrate = /* @__PURE__ */ asOutcomeAsync(calibration.calibrate)

/** A classifier with a threshold of your own choosing, which lasts until it is given an aim or another metric. */
export const withThreshold = /* @__PURE__ */ asOutcome(calibration.withThreshold)

/**
 * A `practical` head, measured from inputs of the kind that you will classify, but of other classes or unlabelled.
 * It is the head that training starts from: their mean, a background, and with labels a whitening.
 * @param inputs - A batch, or inputs by label as an object or a `Map`. They must not include those you will enrol.
 * @example
 * const model = unwrap(await fitHead(otherVectors))
 * const classifier = unwrap(await enrol(examples, { model }))
 */
export const fitHead = /* @__PURE__ */ asOutcomeAsync(heads.fitHead)

/**
 * The label of one query, or null for unknown, with its score and the opinion behind it.
 * @example
 * const { label, confidence } = unwrap(await classify(pets, [0.95, 0.05]))
 */
export const classify = /* @__PURE__ */ asOutcomeAsync(decisions.classify)

/** The decision for each query, in order. Each is what `classify` would give: no query affects another. */
export const classifyMany = /* @__PURE__ */ asOutcomeAsync(decisions.classifyMany)

/** `classify`, with the attention matrices before and after Eq. (14). */
export const explain = /* @__PURE__ */ asOutcomeAsync(decisions.explain)

/** The classifier that `classifierToBytes` wrote, in this release or any earlier one. Nothing is fitted again. */
export const classifierFromBytes = /* @__PURE__ */ asOutcome(file.classifierFromBytes)

export const modelFromBytes = /* @__PURE__ */ asOutcome(models.modelFromBytes)

/** The features [inputs, width] that a classifier's backbone gives, to store or to use again without embedding twice. */
export const featuresFor = /* @__PURE__ */ asOutcomeAsync(features.featuresFor)
