/**
 * MET and the baselines behind one interface, and the paper's protocol on one thread. Implement `Method` to put a
 * method of your own through it.
 * @module meta-evidential-transformer/methods
 */
import { asOutcome } from '../core/public-call.js'
import * as pools from '../data/pool.js'
import * as builtIn from '../lab/baselines/methods.js'
import * as tally from '../lab/evaluation/tally.js'

export type { Catalogue, Dataset, FeatureSet, ImageSet, Part, Split, SplitEntry } from '../core/dataset.js'
export { UNKNOWN, type Episode } from '../core/episode.js'
export {
  defineMethod,
  type Method,
  type Training,
  type HeadParameters,
  type Prediction,
  type Table,
  type TrainingData,
} from '../core/method.js'
export { NO_MODEL } from '../core/model.js'
export {
  choice,
  flag,
  positive,
  real,
  trainingOnly,
  whole,
  type Schema,
  type Setting,
  type SettingValues,
} from '../core/settings.js'
export { catalogueOf } from '../data/catalogue.js'
export { methods } from '../lab/baselines/methods.js'
export type { Protocol } from '../data/episodes.js'
export type { ClassPool } from '../data/pool.js'
export type { ByMetric, Estimate, MetricName, Summary } from '../lab/evaluation/summary.js'
export type { Breakdown, ClassResult, Measured, Sample } from '../lab/evaluation/tally.js'
export type { Contender, Points, Trial } from '../lab/evaluation/trial.js'
export type { Recipe } from '../lab/training/recipe.js'
export { knownCrossEntropy } from '../met/prototype-scores.js'

/** The classes of one part of a split. With no split, every class belongs to the part and may play either role. */
export const classPool = /* @__PURE__ */ asOutcome(pools.classPool)

/** The paper's protocol for one method, on this thread. The same trial gives every method the same episodes. */
export const evaluate = /* @__PURE__ */ asOutcome(tally.evaluate)

/** One of `methods`. */
export const methodNamed = /* @__PURE__ */ asOutcome(builtIn.methodNamed)
