import { filterNamed, range, type Named } from '../../core/collections.js'
import type { Dataset, Split } from '../../core/dataset.js'
import type { Episode } from '../../core/episode.js'
import { fail, unwrap } from '../../core/failure.js'
import type { Table, TrainingData } from '../../core/method.js'
import { FEATURE_MEAN, type Model, type Settings } from '../../core/model.js'
import type { Watch } from '../../core/progress.js'
import { keyOf, split } from '../../core/random.js'
import { parseSettings } from '../../core/settings.js'
import type { Tensor } from '../../core/tensor.js'
import { meanFeature } from '../../data/means.js'
import { hasTransform } from '../../met/transform-weights.js'
import { episodic, jointImages, trainingEpisodes } from './episodic.js'
import { runStage, type EpochRecord, type Progress, type StageWatch } from './loop.js'
import { planOf, validationEpisodes } from './plan.js'
import { pretraining, withClassifier } from './pretraining.js'
import type { Run, Workbench } from './run.js'
import { isTrainingSetting, TRAINER_SETTINGS } from './settings.js'
import type { StageName, TrainingStage } from './stage.js'
import { CLASSIFIER } from './shard.js'
import { hasBackbone, presetFor, startingModel, type Recipe } from './start.js'
import { judge, validationRecord, withBestChoices } from './validation.js'

/** How far each stage has come. A run that is given one goes on to the same result as if it had never stopped. */
export type Checkpoint = Readonly<Partial<Record<StageName, Progress>>>

export interface TrainingWatch extends Pick<StageWatch, 'onStep' | 'signal'> {
  readonly onCheckpoint?: (checkpoint: Checkpoint) => Promise<void>
  readonly onWarning?: Watch['onWarning']
}

export const historyOf = ({ pretraining, episodes }: Checkpoint): EpochRecord[] => [
  ...(pretraining?.history ?? []),
  ...(episodes?.history ?? []),
]

/** Runs a stage from these weights, or from where the checkpoint left it, and gives its best weights. */
type Perform = (stage: TrainingStage, weights: Named<Tensor>) => Promise<Named<Tensor>>

/** A classifier falls back on the model's own thresholds only when it has this few examples of a class. */
const RECORDED_SHOTS = 5

const trainHead = async (
  run: Run,
  { method, settings: given }: Recipe,
  backbone: Model,
  perform: Perform,
): Promise<Model> => {
  const { dataset, plan, settings, workbench } = run
  const { backend, embed } = workbench
  const maps = dataset.kind === 'images' && (method?.readsMaps?.(backbone) ?? false)
  const embedded = await embed(plan.embedded.items, backbone, maps)
  const centred = { ...backbone, weights: { [FEATURE_MEAN]: meanFeature(embedded.features), ...backbone.weights } }
  if (method === undefined) return centred

  const { training } = method
  const dataOf = ({ features, maps }: Table<Tensor>): TrainingData => ({
    ...plan.embedded,
    features,
    classes: plan.embedded.classes.length,
    mapShape: maps?.shape.slice(1),
  })
  const key = split(keyOf(settings.seed), 'head')
  const initial = training?.init(backend, key, centred, dataOf(embedded)) ?? centred
  unwrap(method.check(initial, embedded.features.shape[1]))
  const frozenTable = jointImages(run) ? undefined : await embed(plan.validation.items, initial, maps)
  const tableOf = async (model: Model): Promise<Table<Tensor>> =>
    frozenTable ?? embed(plan.validation.items, model, maps)
  const episodesAt = (...shots: readonly number[]): Episode[] => validationEpisodes(plan, settings, shots)
  const [calibration, episodes] = [episodesAt(settings.shots), episodesAt(1, settings.shots)]
  const calibrated = (model: Model, { features }: Table<Tensor>): Model =>
    training?.calibrate?.(backend, model, features, calibration) ?? model
  const start = training?.calibrate ? calibrated(initial, await tableOf(initial)) : initial
  const validate: TrainingStage['validate'] = async (weights) =>
    judge(
      backend,
      method,
      { ...start, weights },
      { table: await tableOf({ ...start, weights }), episodes },
      settings.select,
    )
  const stage = training?.loss && episodic(run, { ...training, loss: training.loss }, start, embedded, validate)
  const stepped = stage ? { ...start, weights: await perform(stage, start.weights) } : start
  const trained =
    training?.refits?.(stepped) && jointImages(run) && settings.epochs > 0
      ? training.init(backend, key, stepped, dataOf(await embed(plan.embedded.items, stepped, maps)))
      : stepped

  const table = await tableOf(trained)
  const chosen = withBestChoices(backend, method, trained, { table, episodes }, given, (model) =>
    calibrated(model, table),
  )
  if (!hasTransform(chosen.weights)) return chosen
  const validation = range(Math.min(RECORDED_SHOTS, settings.shots), 1).map((shots) =>
    validationRecord(backend, chosen, { table, episodes: episodesAt(shots) }, shots),
  )
  return { ...chosen, validation }
}

/** Every setting of a run: the trainer's defaults, under the method's, under the user's. */
export const settingsFor = (recipe: Recipe): Settings => {
  const { init, method } = recipe
  const chosen = {
    ...method?.training?.defaults?.(presetFor(recipe)),
    ...(init && hasBackbone(init) && { pretrainEpochs: 0 }),
    ...(init?.transformer && { freezeBackbone: true }),
    ...recipe.settings,
  }
  return { ...chosen, ...(parseSettings(TRAINER_SETTINGS, chosen) as Settings) }
}

/**
 * Pre-trains a backbone if the data are pictures, trains the method on episodes, and settles its test-time choices
 * on the validation classes. Rejects with a `MetError` for unfit data or settings, and if training diverges.
 */
export const train = async (
  dataset: Dataset,
  classes: Split | undefined,
  recipe: Recipe,
  workbench: Workbench,
  { onCheckpoint, onWarning, ...watch }: TrainingWatch = {},
  resumed: Checkpoint = {},
): Promise<Model> => {
  const all = settingsFor(recipe)
  const settings = parseSettings(TRAINER_SETTINGS, all)
  const run = { dataset, plan: planOf(dataset, classes, settings), settings, workbench }
  // Drawing the first episodes refuses too little data before any work is done.
  validationEpisodes(run.plan, settings, [settings.shots], 1)
  if (recipe.method?.training?.loss) trainingEpisodes(run, recipe.method.training)
  if (run.plan.training.classes.length < 2) fail('TooFewClasses', 'training needs at least 2 classes, but found 1')
  const start = startingModel(dataset, recipe, all, settings)
  if (run.plan.validatesOnTraining)
    onWarning?.({
      _tag: 'Training',
      message: 'there are no validation classes, so the training classes validate and the figures will be too high',
    })

  let checkpoint = resumed
  const perform: Perform = async (stage, weights) => {
    const onEpoch = async (progress: Progress): Promise<void> => {
      checkpoint = { ...checkpoint, [stage.name]: progress }
      await onCheckpoint?.(checkpoint)
      const [{ epoch, accuracy, collapsed }] = progress.history.slice(-1)
      if (collapsed)
        onWarning?.({
          _tag: 'Training',
          message: `epoch ${epoch} of ${stage.name} collapsed: validation accuracy is ${accuracy.toFixed(1)}%, no better than chance`,
        })
    }
    const fresh = { weights, state: stage.optimiser.init(), best: weights, history: [] }
    return (await runStage(stage, checkpoint[stage.name] ?? fresh, { ...watch, onEpoch }, workbench)).best
  }

  const needsClassifier = dataset.kind === 'images' && (settings.pretrainEpochs > 0 || settings.classifierWeight > 0)
  const classifier = needsClassifier ? withClassifier(run, start) : start
  const backbone =
    dataset.kind === 'images' && settings.pretrainEpochs > 0
      ? { ...classifier, weights: await perform(pretraining(run, dataset, classifier), classifier.weights) }
      : classifier
  const model = await trainHead(run, recipe, backbone, perform)
  return {
    ...model,
    // A backbone alone keeps its last layer, for a later run that trains with `classifierWeight`.
    weights: filterNamed(model.weights, (name) => recipe.method === undefined || name !== CLASSIFIER),
    settings: filterNamed(model.settings, (name) => !isTrainingSetting(name)),
    training: all,
  }
}
