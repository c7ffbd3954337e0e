/**
 * Enrol a few examples of each class, then classify new ones or answer "unknown". Runs in Node and in browsers.
 * @module meta-evidential-transformer
 */
export { addExamples, calibrate, enrol, removeClass, withThreshold } from '../classifier/enrol.js'
export { classify, classifyMany, explain } from '../classifier/classify.js'
export { classifierFromBytes, classifierToBytes } from '../formats/classifier.js'
export { modelFromBytes, modelToBytes } from '../formats/model.js'
export { featuresFor } from '../classifier/features.js'
export { MetError, unwrap } from '../core/failure.js'
export { tensor, toRows } from '../core/tensor.js'
export { wasm } from '../backends/wasm/index.js'

export type {
  Classifier,
  Decision,
  Embed,
  Enrolment,
  Fit,
  Group,
  HeldOut,
  Runtime,
  Threshold,
  ThresholdSource,
  Warning,
} from '../classifier/classifier.js'
export type { Explanation } from '../classifier/classify.js'
export type { Calibration, EnrolOptions } from '../classifier/enrol.js'
export type { Examples } from '../classifier/groups.js'
export type { Batch, Input, OnnxTensor, Pixels, Vector, View } from '../classifier/inputs.js'
export type { Backend, Engine } from '../core/backend.js'
export type { Named } from '../core/collections.js'
export type {
  Failure,
  FailureTag,
  MetFailure,
  MetFailure as ClassifierFailure,
  Outcome,
  Result,
} from '../core/failure.js'
export type { Model, Preprocessing, PresetName, Settings, ValidationRecord } from '../core/model.js'
export type { Watch } from '../core/progress.js'
export type { Shape } from '../core/shape.js'
export type { Floats, Tensor } from '../core/tensor.js'
export type { Picture } from '../images/prepare.js'
