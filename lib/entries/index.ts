/**
 * Enrol a few examples of each class, then classify new ones or answer "unknown". Runs in Node and in browsers.
 * @module meta-evidential-transformer
 */
export { addExamples, enrol } from '../classifier/enrol.js'
export { moveExample, removeClass, removeExample, renameClass } from '../classifier/edit.js'
export { calibrate, withThreshold } from '../classifier/calibrate.js'
export { fitHead, type HeadOptions } from '../classifier/fit-head.js'
export { listExamples } from '../classifier/groups.js'
export { withId } from '../classifier/inputs.js'
export { ratesAt } from '../classifier/rates.js'
export { classify, classifyMany, explain } from '../classifier/classify.js'
export { classifierFromBytes, classifierToBytes } from '../classifier/file.js'
export { modelFromBytes, modelToBytes } from '../models/model-file.js'
export { featuresFor } from '../classifier/features.js'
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
  Warning,
} from '../classifier/classifier.js'
export type { Calibration, CalibrationSettings } from '../classifier/calibrate.js'
export type { ClassifyOptions, Explanation } from '../classifier/classify.js'
export type { EnrolOptions } from '../classifier/enrol.js'
export type { Examples, IdentifiedExamples } from '../classifier/groups.js'
export type { Batch, BrowserPicture, Identified, Input, OnnxTensor, Pixels, Vector } from '../classifier/inputs.js'
export type { Aims } from '../classifier/options.js'
export type { Backend, Engine } from '../core/backend.js'
export type { Named } from '../core/collections.js'
export type {
  Failure,
  FailureTag,
  MetFailure,
  ClassifierFailure,
  AnyOutcome as Outcome,
  Outcome as MetOutcome,
  Result,
} from '../core/failure.js'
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
export type { Watch } from '../core/progress.js'
export type { Shape } from '../core/shape.js'
export type { Floats, Tensor, View } from '../core/tensor.js'
export type { OpenOptions, SaveOptions } from '../classifier/file.js'
export type { Flaw } from '../vision/pictures/flaws.js'
export type { Picture } from '../vision/pictures/prepare.js'
