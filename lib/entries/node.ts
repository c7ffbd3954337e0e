/**
 * Files and threads: models, pictures, data sets and saved classifiers on disk, and the choice of backend by name.
 * @module meta-evidential-transformer/node
 */
export {
  addFiles,
  calibrateFiles,
  classifyFiles,
  enrolFiles,
  loadClassifier,
  saveClassifier,
  type Data,
  type FileDecision,
  type FileOptions,
  type Queries,
} from '../node/classifier.js'
export { openDataset } from '../node/data/dataset.js'
export { embedDataset, type Embedding, type EmbedOptions } from '../node/pictures/embed.js'
export { openEngine, type BackendName, type Engines } from '../node/engine.js'
export type { Annotations, DataOptions, Expected } from '../core/dataset.js'
export type { ModelOverrides } from '../models/overrides.js'
export type { HubOptions } from '../models/hub/requests.js'
export { loadModel, shippedModels } from '../node/model.js'
export { decodePicture, readPicture } from '../node/pictures/picture.js'
export { loadSplit } from '../node/data/split.js'
export type { BackboneName } from '../vision/backbones/backbone.js'
export type { JobWatch } from '../core/progress.js'
export type { PartCounts } from '../data/make-split.js'
export type { Described, Difference, EvaluationRecord, EvaluationResult, Source } from '../lab/evaluation/record.js'
export { pairedDifferences } from '../lab/evaluation/record.js'
export type { Search } from '../lab/evaluation/search.js'
export type { Entrant, Lineup, Sweep } from '../lab/jobs/entrants.js'
export { evaluateMethods, type EvaluateOptions } from '../lab/jobs/evaluate.js'
export { exportEpisodes, type Imported } from '../lab/jobs/exchange.js'
export type { ExportedEpisode, ExportedEpisodes, ScoredEpisode, Scores } from '../lab/evaluation/exchange-file.js'
export type { Preparation } from '../lab/jobs/prepared.js'
export type { ProtocolOptions } from '../lab/jobs/protocol.js'
export { writeReport, type ReportOptions } from '../lab/report/write.js'
export type { ReportInput } from '../lab/report/inputs.js'
export type { FocusOptions } from '../lab/report/focus.js'
export { makeSplit, type ExplainedSplit, type SplitOptions } from '../lab/jobs/split.js'
export type { ExperimentName } from '../lab/study/experiments.js'
export type { Job, StudyStage } from '../lab/study/jobs.js'
export type { BackboneRecipe, Footing, ProfileName } from '../lab/study/profiles.js'
export type { StudyWatch } from '../lab/study/run.js'
export { planStudy, runStudy, type StudyOptions, type StudyPlan } from '../lab/study/study.js'
export { trainModel, trainToFile, type TrainModelOptions, type TrainOptions } from '../lab/jobs/train.js'
export { tuneModel, type Tuned } from '../lab/jobs/tune.js'
