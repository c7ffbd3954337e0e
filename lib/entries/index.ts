/**
 * Enrol a few examples of each class, then classify new ones or answer "unknown". Runs in Node and in browsers.
 * @module meta-evidential-transformer
 */
import * as enrolCalls from '../classifier/enrol.js'
import * as editCalls from '../classifier/edit.js'
import * as calibrateCalls from '../classifier/calibrate.js'
import * as fitHeadCalls from '../classifier/fit-head.js'
import * as classifyCalls from '../classifier/classify.js'
import * as fileCalls from '../classifier/file.js'
import * as modelFileCalls from '../models/model-file.js'
import * as featuresCalls from '../classifier/features.js'
import { asOutcome, asOutcomeAsync } from '../core/public-call.js'

export { type HeadOptions } from '../classifier/fit-head.js'
export { listExamples } from '../classifier/groups.js'
export { groupAlike } from '../classifier/alike.js'
export { withId } from '../classifier/inputs.js'
export { ratesAt } from '../classifier/rates.js'
export { classifierToBytes } from '../classifier/file.js'
export { modelToBytes } from '../models/model-file.js'
export { MetError, unwrap } from '../core/failure.js'
export { tensor, toRows } from '../core/tensor.js'
export { wasm } from '../compute/wasm/index.js'

export type {
  Aim,
  Classifier,
  Decision,
  Embed,
  Enrolment,
  Example,
  Fit,
  Group,
  HeldOut,
  Metric,
  Neighbour,
  RankedClass,
  Rates,
  Runtime,
  ScoreSample,
  Threshold,
  ThresholdSource,
} from '../classifier/classifier.js'
export type { Calibration, CalibrationSettings } from '../classifier/calibrate.js'
export type { ClassifyOptions, Explanation } from '../classifier/classify.js'
export type { EnrolOptions } from '../classifier/enrol.js'
export type { Examples, IdentifiedExamples } from '../classifier/groups.js'
export type { Batch, BrowserPicture, Identified, Input, OnnxTensor, Pixels, Vector } from '../classifier/inputs.js'
export type { Aims } from '../classifier/options.js'
export type { Backend, Engine } from '../core/backend.js'
export type { Named } from '../core/collections.js'
export type { Failure, FailureTag, Outcome } from '../core/failure.js'
export type {
  Model,
  Origin,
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
export type { OpenOptions, SaveOptions } from '../classifier/file.js'
export type { Flaw } from '../vision/pictures/flaws.js'
export type { Picture } from '../vision/pictures/prepare.js'

/** A classifier with more examples, of old classes or new. It is the one that enrolling them all at once would give. */
export const addExamples = /* @__PURE__ */ asOutcomeAsync(enrolCalls.addExamples)

/**
 * Builds a classifier from a few examples of each class, and fits its threshold to them.
 * @param examples - Inputs by label. `{}` gives an empty classifier to add to later.
 * @example
 * const pets = unwrap(await enrol({ cat: [[1, 0], [0.9, 0.1]], dog: [[0, 1], [0.1, 0.9]] }))
 */
export const enrol = /* @__PURE__ */ asOutcomeAsync(enrolCalls.enrol)

/** A classifier in which an example, or several, belongs to another class, old or new. */
export const moveExample = /* @__PURE__ */ asOutcomeAsync(editCalls.moveExample)

/** A classifier without one class and its examples, held-out ones included. The threshold is fitted again. */
export const removeClass = /* @__PURE__ */ asOutcomeAsync(editCalls.removeClass)

/** A classifier without the example that has this id, or without several. A class goes with its last example. */
export const removeExample = /* @__PURE__ */ asOutcomeAsync(editCalls.removeExample)

/** A classifier in which a class has a name that no other has. A threshold that was set by hand stays. */
export const renameClass = /* @__PURE__ */ asOutcomeAsync(editCalls.renameClass)

/**
 * Fits the threshold again, to other aims or to held-out examples. Enough known ones guarantee `keep`, and enough
 * unknown ones `reject`. With `{}` it gives back the fitted threshold in place of one that was set by hand.
 */
export const calibrate = /* @__PURE__ */ asOutcomeAsync(calibrateCalls.calibrate)

/** A classifier with a threshold of your own choosing, which lasts until its known examples or its aims change. */
export const withThreshold = /* @__PURE__ */ asOutcome(calibrateCalls.withThreshold)

/**
 * A `practical` head, measured from inputs of the kind that you will classify, but of other classes or unlabelled.
 * It is the head that training starts from: their mean, a background, and with labels a whitening.
 * @param inputs - A batch, or inputs by label as an object or a `Map`. They must not include those you will enrol.
 * @example
 * const model = unwrap(await fitHead(otherVectors))
 * const classifier = unwrap(await enrol(examples, { model }))
 */
export const fitHead = /* @__PURE__ */ asOutcomeAsync(fitHeadCalls.fitHead)

/**
 * The label of one query, or null for unknown, with its score and the opinion behind it.
 * @example
 * const { label, score, vacuity } = unwrap(await classify(pets, [0.95, 0.05]))
 */
export const classify = /* @__PURE__ */ asOutcomeAsync(classifyCalls.classify)

/** The decision for each query, in order. Each is what `classify` would give: no query affects another. */
export const classifyMany = /* @__PURE__ */ asOutcomeAsync(classifyCalls.classifyMany)

/** `classify`, with the attention matrices before and after Eq. (14). */
export const explain = /* @__PURE__ */ asOutcomeAsync(classifyCalls.explain)

/** The classifier that `classifierToBytes` wrote, in this release or any earlier one. Nothing is fitted again. */
export const classifierFromBytes = /* @__PURE__ */ asOutcome(fileCalls.classifierFromBytes)

export const modelFromBytes = /* @__PURE__ */ asOutcome(modelFileCalls.modelFromBytes)

/** The features [inputs, width] that a classifier's backbone gives, to store or to use again without embedding twice. */
export const featuresFor = /* @__PURE__ */ asOutcomeAsync(featuresCalls.featuresFor)
