/**
 * MET and the baselines behind one interface, the paper's episodes, evaluation and training. Implement `Method` to
 * put a method of your own through the same protocol.
 * @module meta-evidential-transformer/methods
 */
export { knownCrossEntropy } from '../met/prototype-scores.js'
export type { Catalogue, Dataset, FeatureSet, ImageSet, Part, Split, SplitEntry } from '../core/dataset.js'
export { UNKNOWN, type Episode } from '../core/episode.js'
export { NO_MODEL } from '../core/model.js'
export { catalogueOf } from '../data/catalogue.js'
export { episodeSampler, type Protocol } from '../data/episodes.js'
export { classMeans } from '../data/means.js'
export { opponentsByGroups, opponentsByHierarchy, opponentsBySimilarity, type Opponent } from '../data/opponents.js'
export { classPool, withFreshOpponents, withOpponents, type ClassPool } from '../data/pool.js'
export { evaluate } from '../lab/evaluation/evaluate.js'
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
export { methodNamed, methods } from '../lab/baselines/methods.js'
export type { EpochRecord } from '../lab/training/loop.js'
export type { StageName } from '../lab/training/stage.js'
export { adam, sgd } from '../lab/training/optimisers.js'
export type { Optimised, Optimiser, OptimiserState, PortableOptimiser } from '../lab/training/optimisers.js'
export type { Recipe } from '../lab/training/start.js'
export type { ValidationScore } from '../lab/training/validation.js'
