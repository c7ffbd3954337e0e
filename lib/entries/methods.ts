/**
 * MET and the baselines behind one interface, the paper's episodes, evaluation and training. Implement `Method` to
 * put a method of your own through the same protocol.
 * @module meta-evidential-transformer/methods
 */
import * as episodesCalls from '../data/episodes.js'
import * as opponentsCalls from '../data/opponents.js'
import * as poolCalls from '../data/pool.js'
import * as evaluateCalls from '../lab/evaluation/evaluate.js'
import * as methodsCalls from '../lab/baselines/methods.js'
import { asOutcome } from '../core/public-call.js'

export { knownCrossEntropy } from '../met/prototype-scores.js'
export type { Catalogue, Dataset, FeatureSet, ImageSet, Part, Split, SplitEntry } from '../core/dataset.js'
export { UNKNOWN, type Episode } from '../core/episode.js'
export { NO_MODEL } from '../core/model.js'
export { catalogueOf } from '../data/catalogue.js'
export { type Protocol } from '../data/episodes.js'
export { classMeans } from '../data/means.js'
export { type Opponent } from '../data/opponents.js'
export { withFreshOpponents, withOpponents, type ClassPool } from '../data/pool.js'
export { auroc, averagePrecision, fpr95, oscr } from '../lab/evaluation/metrics.js'
export { predictEpisodes, type EpisodePrediction } from '../lab/evaluation/predict.js'
export {
  pairedDifference,
  summarise,
  type ByMetric,
  type Estimate,
  type MetricName,
  type Summary,
} from '../lab/evaluation/summary.js'
export type { Points } from '../lab/evaluation/outcome.js'
export type { Breakdown, ClassResult, Confusion, Measured, Sample } from '../lab/evaluation/tally.js'
export type { Contender, Trial } from '../lab/evaluation/trial.js'
export { defineMethod } from '../core/method.js'
export type { HeadParameters, Method, Prediction, Table, Training, TrainingData } from '../core/method.js'
export { choice, flag, positive, real, trainingOnly, whole } from '../core/settings.js'
export type { Schema, Setting, SettingValues } from '../core/settings.js'
export { methods } from '../lab/baselines/methods.js'
export type { EpochRecord } from '../lab/training/loop.js'
export type { StageName } from '../lab/training/stage.js'
export { adam, sgd } from '../lab/training/optimisers.js'
export type { Optimised, Optimiser, OptimiserState, PortableOptimiser } from '../lab/training/optimisers.js'
export type { Recipe } from '../lab/training/start.js'
export type { ValidationScore } from '../lab/training/validation.js'

/**
 * Checks once that the pool can serve the protocol, and returns the episode for each key.
 * Items are grouped by class, known queries first. A key gives the same classes and queries at any number of shots.
 */
export const episodeSampler = /* @__PURE__ */ asOutcome(episodesCalls.episodeSampler)

/** Opponents by the user's groups, which are a hierarchy of one level. A class with no group stays known. */
export const opponentsByGroups = /* @__PURE__ */ asOutcome(opponentsCalls.opponentsByGroups)

/**
 * Opponents by a hierarchy, given each class's ancestors from the root down. The closest relatives are used first,
 * families give up members in proportion to their size, and every family keeps one member known.
 */
export const opponentsByHierarchy = /* @__PURE__ */ asOutcome(opponentsCalls.opponentsByHierarchy)

/**
 * Opponents by feature similarity, as rows of the class means [classes, d]. Pairs are taken from the most alike down:
 * one of the two becomes an opponent, and the other is kept known for as long as the count allows.
 */
export const opponentsBySimilarity = /* @__PURE__ */ asOutcome(opponentsCalls.opponentsBySimilarity)

/** The classes of one part of a split. With no split, every class belongs to the part and may play either role. */
export const classPool = /* @__PURE__ */ asOutcome(poolCalls.classPool)

/** The paper's protocol for one method, on this thread. The same trial gives every method the same episodes. */
export const evaluate = /* @__PURE__ */ asOutcome(evaluateCalls.evaluate)

export const methodNamed = /* @__PURE__ */ asOutcome(methodsCalls.methodNamed)
