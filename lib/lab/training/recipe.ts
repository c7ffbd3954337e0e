import { backboneOf, featureWidth, initBackbone, isBackboneWeight } from '../../vision/backbones/backbone.js'
import { encoderOf } from '../../vision/backbones/embed.js'
import { filterNamed, type Named } from '../../core/collections.js'
import type { Dataset } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { NO_MODEL, PRESET_NAMES } from '../../core/model.js'
import type { Model, Preprocessing, PresetName, Settings } from '../../core/model.js'
import type { Watch } from '../../core/progress.js'
import { keyOf, split } from '../../core/random.js'
import { checkSetting, choice, parseSettings, withSettings, type Schema } from '../../core/settings.js'
import type { Tensor } from '../../core/tensor.js'
import { withColumns } from '../../data/columns.js'
import type { Method } from '../../core/method.js'
import { presetOf } from '../../met/transform-weights.js'
import { checkGiven } from '../baselines/methods.js'
import { TRAINER_SETTINGS, widthsOf, type TrainingSettings } from './settings.js'

/** What to train. */
export interface Recipe {
  /** None pre-trains a backbone and stops there. */
  readonly method?: Method
  /** For MET; the default is the preset that `init` was trained for, or else `practical`. */
  readonly preset?: PresetName
  /** A model to start from. Its backbone is not pre-trained again unless `pretrainEpochs` is set. */
  readonly init?: Model
  readonly preprocessing?: Partial<Preprocessing>
  readonly settings: Settings
}

/** ImageNet's channel statistics, and the sizes that the backbones are usually given. */
const usualPreprocessing = ({ backbone }: TrainingSettings): Preprocessing => ({
  size: backbone.startsWith('conv') ? 32 : 84,
  mean: [0.485, 0.456, 0.406],
  std: [0.229, 0.224, 0.225],
})

export const presetFor = ({ method, preset, init }: Recipe): PresetName | undefined =>
  method?.training?.defaultPreset && (preset ?? init?.preset ?? method.training.defaultPreset)

const hasBackbone = ({ weights }: Model): boolean => Object.keys(weights).some(isBackboneWeight)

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

export const checkRecipe = (dataset: Dataset, recipe: Recipe, watch: Watch): void => {
  const { method, init, preset, settings } = recipe
  if (preset !== undefined) checkSetting({ preset: choice(undefined, PRESET_NAMES) }, 'preset', preset)
  const makesBackbone = dataset.kind === 'images' && !(init && hasBackbone(init))
  const own = filterNamed(TRAINER_SETTINGS as Schema, (name) => makesBackbone || !['backbone', 'widths'].includes(name))
  const read = { ...own, ...method?.settings?.(presetFor(recipe)) }
  checkGiven(settings, method ? [method] : [], read, TRAINER_SETTINGS, watch)
}

const backboneWidth = (model: Model): number =>
  model.preprocessing ? encoderOf(model).width : featureWidth(backboneOf(model.weights))

/** A head is trained further only by the method and preset that it is for. */
const inheritedWeights = (recipe: Recipe, init: Model): Named<Tensor> => {
  const sameMethod = (init.method ?? recipe.method?.name) === recipe.method?.name
  const fits = recipe.method !== undefined && sameMethod && presetOf(init) === (presetFor(recipe) ?? 'authors')
  return fits ? init.weights : filterNamed(init.weights, (name) => isBackboneWeight(name) || name === 'fc.weight')
}

/** The model before any training, checked against the data. */
export const startingModel = (dataset: Dataset, recipe: Recipe, chosen: Settings): Model => {
  const settings = parseSettings(TRAINER_SETTINGS, chosen)
  const { init = NO_MODEL, method } = recipe
  // How the features are made outlives a head.
  const { preprocessing: given, pooling, mirror, photographsOnly, transformer, origin, madeBy, columns } = init
  const features = { preprocessing: given, pooling, mirror, photographsOnly, transformer, origin, madeBy, columns }
  const preset = presetFor(recipe)
  const usual = parseSettings(method?.settings?.(preset) ?? {}, {}) as Settings
  const head = { weights: inheritedWeights(recipe, init), method: method?.name, preset, settings: usual }
  const model = withSettings({ ...features, ...head }, chosen)
  if (dataset.kind === 'features') {
    if (method === undefined) fail('BadOptions', 'pre-training needs pictures, and these data are features')
    const found = dataset.features.shape[1]
    const expected = hasBackbone(model) ? backboneWidth(model) : found
    if (expected !== found)
      fail('WrongWidth', `the features are ${found} wide, but the initial model's backbone makes ${expected}`)
    return withColumns(model, dataset)
  }
  const preprocessing = { ...(given ?? usualPreprocessing(settings)), ...recipe.preprocessing }
  const backbone = { name: settings.backbone, channels: preprocessing.mean.length, widths: widthsOf(settings) }
  const fresh = hasBackbone(model) ? {} : initBackbone(split(keyOf(settings.seed), 'backbone'), backbone)
  return encoderOf({ ...model, preprocessing, weights: { ...model.weights, ...fresh } }).model
}
