/**
 * Files and threads: models, pictures, data sets and saved classifiers on disk, and the choice of backend by name.
 * @module meta-evidential-transformer/node
 */
import { asOutcome, asOutcomeAsync } from '../core/public-call.js'
import * as evaluation from '../lab/evaluation/evaluate.js'
import * as exchange from '../lab/evaluation/exchange.js'
import * as records from '../lab/evaluation/record.js'
import * as reports from '../lab/report/write.js'
import * as splitting from '../lab/split.js'
import * as studies from '../lab/study/study.js'
import * as training from '../lab/training/train-model.js'
import * as tuning from '../lab/training/tune.js'
import * as classifiers from '../node/classifier.js'
import * as datasets from '../node/data/dataset.js'
import * as splits from '../node/data/split.js'
import * as engines from '../node/engine.js'
import * as answers from '../node/inbox/answers.js'
import * as moves from '../node/inbox/moves.js'
import * as sorting from '../node/inbox/sort.js'
import * as models from '../node/model.js'
import * as embedding from '../node/pictures/embed.js'
import * as pictures from '../node/pictures/picture.js'
import * as teaching from '../node/teaching.js'

export { shippedModels } from '../node/model.js'

export type { Annotations, DataOptions, Expected } from '../core/dataset.js'
export type { PartCounts } from '../data/make-split.js'
export type { Entrant, Lineup } from '../lab/evaluation/entrants.js'
export type { EvaluateOptions } from '../lab/evaluation/evaluate.js'
export type { ExportedEpisodes, Imported, Scores } from '../lab/evaluation/exchange.js'
export type { ProtocolOptions } from '../lab/evaluation/protocol.js'
export type { Described, Difference, EvaluationRecord, EvaluationResult, Source } from '../lab/evaluation/record.js'
export type { Search } from '../lab/evaluation/search.js'
export type { FocusOptions } from '../lab/report/focus.js'
export type { ReportInput } from '../lab/report/inputs.js'
export type { ReportOptions } from '../lab/report/write.js'
export type { ExplainedSplit, SplitOptions } from '../lab/split.js'
export type { ExperimentName } from '../lab/study/experiments.js'
export type { Job, StudyStage } from '../lab/study/jobs.js'
export type { BackboneRecipe, Footing, ProfileName } from '../lab/study/profiles.js'
export type { StudyWatch } from '../lab/study/run.js'
export type { StudyOptions, StudyPlan } from '../lab/study/study.js'
export type { EpochRecord, StageWatch } from '../lab/training/loop.js'
export type { StageName } from '../lab/training/stage.js'
export type { Trained } from '../lab/training/train.js'
export type { TrainModelOptions, TrainOptions } from '../lab/training/train-model.js'
export type { ValidationScore } from '../lab/training/validation.js'
export type { HubOptions } from '../models/hub/requests.js'
export type { ModelOverrides } from '../models/overrides.js'
export type { FileOptions, Queries } from '../node/classifier.js'
export type { Bounds } from '../node/data/folders.js'
export type { BackendName, Engines } from '../node/engine.js'
export type { AnswerOptions, FileDecision } from '../node/inbox/answers.js'
export type { Fate } from '../node/inbox/copies.js'
export type { Sorted, SortOptions } from '../node/inbox/sort.js'
export type { CacheOptions } from '../node/pictures/cache.js'
export type { Embedding, EmbedOptions } from '../node/pictures/embed.js'
export type { Data } from '../node/teaching.js'
export type { BackboneName } from '../vision/backbones/backbone.js'

/** `addExamples` on files. Each example's id is its path, with the row for a feature file. One that is enrolled already is passed over. */
export const addFiles = /* @__PURE__ */ asOutcomeAsync(teaching.addFiles)

/** `calibrate` on files: labelled held-out data, and pictures, folders or feature files of no enrolled class. */
export const calibrateFiles = /* @__PURE__ */ asOutcomeAsync(teaching.calibrateFiles)

/** `classifyMany` on picture files, folders of them and feature files, in the order given. */
export const classifyFiles = /* @__PURE__ */ asOutcomeAsync(answers.classifyFiles)

/** `classifyFiles` that holds no results: `onDecisions` gets a few at a time, in order, and is awaited. */
export const classifyEach = /* @__PURE__ */ asOutcomeAsync(answers.classifyEach)

/**
 * Copies each picture, with its sidecars, into a folder of `root` for its label, or into `unknown`. Run again, it
 * copies only what is new, moves its own untouched copies whose answers have changed, and leaves moves by hand alone.
 */
export const sortFiles = /* @__PURE__ */ asOutcomeAsync(sorting.sortFiles)

/** Takes the moves made by hand in a sorted folder as examples: a new folder is a new class, and `unknown` holds counter-examples. */
export const learnMoves = /* @__PURE__ */ asOutcomeAsync(moves.learnMoves)

/** `enrol` on files. Pictures need a `model`, or a `backbone` of your own, which is given their paths. */
export const enrolFiles = /* @__PURE__ */ asOutcomeAsync(teaching.enrolFiles)

/**
 * Reads a classifier's file, and fetches any backbone from the hub that it names, unless that is given as `model`.
 * Give your own `backbone` again if it had one.
 */
export const loadClassifier = /* @__PURE__ */ asOutcomeAsync(classifiers.loadClassifier)

/** Writes a classifier. The path holds the old file or the new one, never a part. */
export const saveClassifier = /* @__PURE__ */ asOutcomeAsync(classifiers.saveClassifier)

/**
 * Opens labelled data: a folder of pictures, one of the paper's data sets as downloaded, or a feature file.
 * Pictures are listed and checked here, not kept. `cacheBytes` bounds those kept prepared (512 MiB unless given).
 */
export const openDataset = /* @__PURE__ */ asOutcomeAsync(datasets.openDataset)

/**
 * The features of some items, in order: a feature set's own rows, or any `ImageSet`'s pictures through the model's
 * backbone. Large jobs on a CPU engine go to worker threads.
 */
export const embedDataset = /* @__PURE__ */ asOutcomeAsync(embedding.embedDataset)

/**
 * Loads only the backend that is asked for. `auto` is `wasm` until a job would repay a GPU, and only then looks for a
 * real one. With MET_SOFTWARE_GPU=1 in the environment, `gpu` also accepts a software renderer, for tests.
 */
export const openEngine = /* @__PURE__ */ asOutcomeAsync(engines.openEngine)

/**
 * Loads a model by its short name, `hf:OWNER/NAME[@REVISION]`, a folder in the hub's layout, a safetensors file or
 * a PyTorch checkpoint. A model from the hub is downloaded once. `options` can replace or supply its preprocessing.
 */
export const loadModel = /* @__PURE__ */ asOutcomeAsync(models.loadModel)

/** Decodes a picture file's bytes at full size: upright by its EXIF orientation, in 8-bit sRGB, with any alpha. */
export const decodePicture = /* @__PURE__ */ asOutcomeAsync(pictures.decodePicture)

/** Reads and decodes a picture file; a refusal names it. */
export const readPicture = /* @__PURE__ */ asOutcomeAsync(pictures.readPicture)

export const loadSplit = /* @__PURE__ */ asOutcomeAsync(splits.loadSplit)

/** a − b in each metric, episode by episode. Refuses results that did not meet the same episodes. */
export const pairedDifferences = /* @__PURE__ */ asOutcome(records.pairedDifferences)

/** Measures methods by the paper's protocol, all on the same seeded episodes. */
export const evaluateMethods = /* @__PURE__ */ asOutcomeAsync(evaluation.evaluateMethods)

/** The episodes that `evaluateMethods` draws under the same options. They are written as JSON if `out` names a file. */
export const exportEpisodes = /* @__PURE__ */ asOutcomeAsync(exchange.exportEpisodes)

/** Draws studies' folders, evaluations (as files or records) and training logs. Gives the tables as Markdown. */
export const writeReport = /* @__PURE__ */ asOutcomeAsync(reports.writeReport)

/** Divides classes into training, validation and test parts, and chooses those that play unknown. */
export const makeSplit = /* @__PURE__ */ asOutcomeAsync(splitting.makeSplit)

/** The jobs of the paper's comparison on one data set. Wrong settings and too little data are refused here. */
export const planStudy = /* @__PURE__ */ asOutcomeAsync(studies.planStudy)

/** Runs the jobs that are due, then writes `report.html`, `tables.md`, `tables.tex` and `figures` in the study's folder. */
export const runStudy = /* @__PURE__ */ asOutcomeAsync(studies.runStudy)

/** Trains a model in memory. */
export const trainModel = /* @__PURE__ */ asOutcomeAsync(training.trainModel)

/** Trains a model into a file, with a checkpoint after each epoch. The same call again goes on from the last one. */
export const trainToFile = /* @__PURE__ */ asOutcomeAsync(training.trainToFile)

/**
 * Trains a head with each candidate optimiser and keeps the best epoch of the best, which then makes the method's own
 * test-time choices. A candidate that diverges drops out. The model records the search, and reports show it.
 */
export const tuneModel = /* @__PURE__ */ asOutcomeAsync(tuning.tuneModel)
