import { isBackboneWeight } from '../../vision/backbones/backbone.js'
import { distinct, filterNamed, meanOf, range } from '../../core/collections.js'
import type { Dataset, Split } from '../../core/dataset.js'
import type { Episode } from '../../core/episode.js'
import { fail, unwrap } from '../../core/failure.js'
import { NORMALISATION, type Method, type Table, type TrainingData } from '../../core/method.js'
import { FEATURE_MEAN, type Model, type Settings } from '../../core/model.js'
import { keyOf, split } from '../../core/random.js'
import { parseSettings } from '../../core/settings.js'
import type { Tensor } from '../../core/tensor.js'
import { withWeights } from '../../core/weights.js'
import { meanFeature } from '../../data/means.js'
import { hasTransform } from '../../met/transform-weights.js'
import { normalisedRows } from '../evaluation/predict.js'
import { withSearch, type Search } from '../evaluation/search.js'
import type { Checkpoint } from './checkpoint.js'
import { episodic, jointImages, trainingEpisodes } from './episodic.js'
import { isStatistic } from './gradients.js'
import { runStage, type EpochRecord, type Progress, type StageWatch } from './loop.js'
import { planOf, validationEpisodes } from './plan.js'
import { pretraining, withClassifier } from './pretraining.js'
import { settingsFor, startingModel, type Recipe } from './recipe.js'
import type { Run, Workbench } from './run.js'
import { isTrainingSetting, TRAINER_SETTINGS } from './settings.js'
import { CLASSIFIER } from './shard.js'
import type { TrainingStage } from './stage.js'
import { judge, validationRecord, withBestChoices } from './validation.js'

export interface TrainingWatch extends StageWatch {
  /** `history` is the log so far. */
  readonly onCheckpoint?: (checkpoint: Checkpoint, history: readonly EpochRecord[]) => Promise<void>
}

/** A model, with the epochs of the training that made it. */
export interface Trained {
  readonly model: Model
  readonly history: readonly EpochRecord[]
}

/** Runs a stage from the model's weights, or from where the checkpoint left it, and gives the model with the best. */
type Perform = (stage: TrainingStage, model: Model) => Promise<Model>

/** A classifier falls back on the model's own thresholds only when it has this few examples of a class. */
const RECORDED_SHOTS = 5

/** @param embedded - The plan's embedded items under `backbone`. */
const trainHead = async (
  run: Run,
  method: Method,
  given: Settings,
  [backbone, embedded]: readonly [Model, Table<Tensor>],
  perform: Perform,
): Promise<Model> => {
  const { plan, settings, workbench } = run
  const { backend, embed } = workbench
  const { training } = method
  const [maps, isJoint] = [embedded.maps !== undefined, jointImages(run) !== undefined]
  const dataOf = ({ features, maps }: Table<Tensor>): TrainingData => ({
    ...plan.embedded,
    features,
    classes: plan.embedded.classes.length,
    mapShape: maps?.shape.slice(1),
  })
  const key = split(keyOf(settings.seed), 'head')
  const initial = training?.init(backend, key, backbone, dataOf(embedded)) ?? backbone
  unwrap(method.check(initial, embedded.features.shape[1]))
  const firstTable = await embed(plan.validation.items, initial, maps)
  const tableOf = async (model: Model): Promise<Table<Tensor>> =>
    isJoint && model.weights !== start.weights ? embed(plan.validation.items, model, maps) : firstTable
  const episodesAt = (...shots: number[]): Episode[] => validationEpisodes(plan, settings, shots)
  const [calibration, episodes] = [episodesAt(settings.shots), episodesAt(1, settings.shots)]
  const calibratedOn = (table: Table<Tensor>) => (model: Model) =>
    training?.calibrate?.(backend, model, table.features, calibration) ?? model
  const start = calibratedOn(firstTable)(initial)
  const validate: TrainingStage['validate'] = async (weights) => {
    const model = { ...start, weights }
    return judge(backend, method, model, { table: await tableOf(model), episodes }, settings.select)
  }
  const learns = Object.keys(start.weights).some((name) =>
    isBackboneWeight(name) ? isJoint : !isStatistic(name) && name !== CLASSIFIER,
  )
  const stage =
    learns && training?.loss && episodic(run, { ...training, loss: training.loss }, start, embedded, validate)
  const stepped = stage ? await perform(stage, start) : start
  const trained =
    training?.refits?.(stepped) && isJoint && stepped.weights !== start.weights
      ? training.init(backend, key, stepped, dataOf(await embed(plan.embedded.items, stepped, maps)))
      : stepped

  const table = await tableOf(trained)
  if (plan.validatesOnTraining) return calibratedOn(table)(trained)
  const chosen = withBestChoices(backend, method, trained, { table, episodes }, given, calibratedOn(table))
  if (!hasTransform(chosen.weights)) return chosen
  const validation = range(Math.min(RECORDED_SHOTS, settings.shots), 1).map((shots) =>
    validationRecord(backend, chosen, { table, episodes: episodesAt(shots) }, shots),
  )
  return { ...chosen, validation }
}

/** Measures the training features, and trains any head on them. If they are to be normalised, it sees no others. */
const withHead = async (run: Run, recipe: Recipe, from: Model, perform: Perform): Promise<Model> => {
  const { method, settings: given } = recipe
  const { dataset, plan, settings, workbench } = run
  const { [NORMALISATION]: inherited, ...weights } = from.weights
  const maps = dataset.kind === 'images' && (method?.readsMaps?.(from) ?? false)
  const raw = await workbench.embed(plan.embedded.items, from, maps)
  const mean = inherited ?? (settings.normalisedFeatures ? meanFeature(raw.features) : undefined)
  const prepared = (table: Table<Tensor>): Table<Tensor> => normalisedRows(workbench.backend, table, mean)
  const embed: Workbench['embed'] = async (...asked) => prepared(await workbench.embed(...asked))
  const embedded = prepared(raw)
  const backbone = { ...from, weights: { [FEATURE_MEAN]: meanFeature(embedded.features), ...weights } }
  const model = method
    ? await trainHead({ ...run, workbench: { ...workbench, embed } }, method, given, [backbone, embedded], perform)
    : backbone
  return mean ? withWeights(model, { [NORMALISATION]: mean }) : model
}

const UNVALIDATED =
  'too few classes can be spared to validate, so the last epoch is kept, no test-time setting is chosen, and the ' +
  'model stores no thresholds. The figures are of the training classes, and too high'

/**
 * Pre-trains a backbone if the data are pictures, trains the method on episodes, and settles its test-time choices
 * on the validation classes.
 */
export const train = async (
  dataset: Dataset,
  classes: Split | undefined,
  recipe: Recipe,
  workbench: Workbench,
  watch: TrainingWatch = {},
  resumed: Checkpoint = {},
): Promise<Trained> => {
  const { method, init } = recipe
  const all = settingsFor(recipe)
  const settings = parseSettings(TRAINER_SETTINGS, all)
  const isBegun = Object.values(resumed).some(({ unnamed }) => unnamed)
  const plan = planOf(dataset, classes, settings, init, isBegun)
  const run = { dataset, plan, settings, workbench }
  // This refuses too few training classes or items before any work is done.
  if (method?.training?.loss) trainingEpisodes(run, method.training)
  if (plan.training.classes.length < 2) fail('TooLittleData', 'training needs at least 2 classes, but found 1')
  const start = startingModel(dataset, recipe, all)
  if (jointImages(run) && (settings.normalisedFeatures || NORMALISATION in start.weights))
    fail('BadOptions', 'only frozen features can be normalised: embed the pictures first, or set freezeBackbone')
  if (plan.validatesOnTraining) watch.onWarning?.({ _tag: 'NoValidation', message: UNVALIDATED })

  let checkpoint = resumed
  const history: EpochRecord[] = []
  let search: Omit<Search, 'choices'> = { trainings: 0 }
  const perform: Perform = async (stage, model) => {
    if (stage.epochs === 0) return model
    const save = async (progress: Progress, first: EpochRecord): Promise<void> => {
      checkpoint = { ...checkpoint, [stage.name]: progress }
      await watch.onCheckpoint?.(checkpoint, [...history, first, ...progress.history])
    }
    const { weights, kept, history: own } = await runStage(run, stage, model.weights, watch, save, resumed[stage.name])
    history.push(...own)
    const [start, end] = [own[0], kept].map(({ accuracy, auroc }) => meanOf([accuracy, auroc]))
    const optimiser = `${settings.optimiser} at ${settings.headRate ?? settings.rate}`
    if (stage.name === 'episodes') search = { trainings: 1, start, end, kept: `${optimiser}, epoch ${kept.epoch}` }
    return { ...model, weights }
  }

  const images = dataset.kind === 'images' && (settings.pretrainEpochs > 0 || settings.classifierWeight > 0) && dataset
  const classifier = images ? withClassifier(run, start) : start
  const backbone = images ? await perform(pretraining(run, images, classifier), classifier) : start
  const headed = await withHead(run, recipe, backbone, perform)
  const seenIn = (part: 'train' | 'val', own: readonly string[]): string[] =>
    distinct([...(init?.seen?.[part] ?? []), ...own])
  const model = {
    ...headed,
    // A backbone alone keeps its last layer, for a later run that trains with `classifierWeight`.
    weights: filterNamed(headed.weights, (name) => method === undefined || name !== CLASSIFIER),
    settings: filterNamed(headed.settings, (name) => !isTrainingSetting(name)),
    training: all,
    seen: {
      train: seenIn('train', plan.training.classes),
      val: seenIn('val', plan.validatesOnTraining ? [] : plan.validation.classes),
    },
  }
  const choices = method?.training?.choices?.(model).flat().length ?? 0
  return { model: method && !plan.validatesOnTraining ? withSearch(model, { ...search, choices }) : model, history }
}
