import type { Backend } from './backend.js'
import { filterNamed, mapNamed, type Named } from './collections.js'
import type { Episode } from './episode.js'
import { attempt, unwrap, type Outcome } from './failure.js'
import type { Model, PresetName, Settings } from './model.js'
import type { Ops } from './ops.js'
import type { Key } from './random.js'
import { parseSettings, type Schema } from './settings.js'
import type { Tensor } from './tensor.js'

/** The items that episodes point into: features [items, d], and their maps if the method reads maps and there are any. */
export interface Table<T> {
  readonly features: T
  readonly maps?: T
}

/** A model's head on a backend: every weight outside the backbone, and the choices that go with them. */
export interface HeadParameters<T, S = Settings> {
  readonly weights: Named<T>
  readonly settings: S
  readonly preset?: PresetName
}

export const headParameters = <T>(ops: Ops<T>, { weights, settings, preset }: Model): HeadParameters<T> => ({
  weights: mapNamed(
    filterNamed(weights, (name) => !name.startsWith('encoder.')),
    ops.resident,
  ),
  settings,
  preset,
})

/** The weight [d] of a head that was trained on normalised features: the mean that `normalised` takes off. */
export const NORMALISATION = 'features.fitted_mean'

/** A frozen backbone leaves its features at any length, while the prototypes of Eq. (6) are at LayerNorm's. */
export const normalised = <T>({ layerNorm, sub }: Ops<T>, features: T, mean?: T): T =>
  mean === undefined ? features : layerNorm(sub(features, mean))

export interface Prediction<T> {
  /** The predicted label of each query. */
  readonly nearest: readonly number[]
  /** [Q], higher for a query that is more likely unknown, and never saturated. */
  readonly score: T
  /** Whatever else the method reports, such as MET's `evr` and `ratio`. */
  readonly details?: Named<T>
  /** The queries [Q, d] and prototypes [N, d] as the method compares them. */
  readonly space?: { readonly queries: T; readonly prototypes: T }
}

/** The training classes, embedded. Labels run from 0 to `classes` − 1, as do a training episode's class numbers. */
export interface TrainingData {
  readonly features: Tensor
  readonly labels: readonly number[]
  readonly classes: number
  /** [height, width, channels] of an item's maps, when the method will be given maps. */
  readonly mapShape?: readonly number[]
}

/** How a method is trained. The trainer owns the episodes, the optimiser and the validation. */
export interface Training<S = Settings> {
  /** Whether training episodes have unknown queries. */
  readonly opponents: boolean
  /** Given by a method that comes in presets: the one to train unless another is asked for. */
  readonly defaultPreset?: PresetName
  /** The method's own choices of training settings, which the user's override. */
  readonly defaults?: (preset?: PresetName) => Settings
  /** Multiplies `headRate` for features of width d, where no one rate suits every width. */
  readonly rateFactor?: (d: number) => number
  /** The model with this method's weights added. Learned weights that it already has are kept. */
  readonly init: (backend: Backend, key: Key, model: Model, data: TrainingData) => Model
  /** Whether `init` is to measure the training features again, once the episodes have moved the backbone. */
  readonly refits?: (model: Model) => boolean
  /**
   * One episode's `loss`, with any terms worth logging. A result named like a weight replaces that weight,
   * which is how running statistics move. A method that `init` alone fits has no loss.
   */
  readonly loss?: <T>(
    ops: Ops<T>,
    head: HeadParameters<T, S>,
    table: Table<T>,
    episode: Episode,
    key: Key,
  ) => Named<T> & { readonly loss: T }
  /** Groups of alternative test-time settings. After training, the best of each group on validation classes is kept. */
  readonly choices?: (model: Model) => readonly (readonly Settings[])[]
  /** Fits the model to validation episodes, before the first step, after the last, and after each choice. */
  readonly calibrate?: (backend: Backend, model: Model, features: Tensor, episodes: readonly Episode[]) => Model
}

/** One group of `Training.choices`: the values to try for a setting. */
export const alternatives = (name: string, values: readonly Settings[string][]): Settings[] =>
  values.map((value) => ({ [name]: value }))

/** A few-shot open-set method. Implement this to put your own into every table. */
export interface Method<S = Settings> {
  readonly name: string
  /** Whether it adapts to an episode's queries. As in the paper, the one average of Eq. (13) does not count. */
  readonly transductive: boolean
  /** The settings that it reads. Without this, it is given whatever the caller sets. */
  readonly settings?: (preset?: PresetName) => Schema
  /** Settings that it always runs with, whatever the model's are. */
  readonly overrides?: Settings
  /** Whether it reads `Table.maps` when the data are pictures. */
  readonly readsMaps?: (model: Model) => boolean
  /** How this model's use of the method departs from the published one, if it does. */
  readonly adaptation?: (model: Model) => string | undefined
  /** The model, if it has all that the method needs for features of this width; else what to run instead. */
  readonly check: (model: Model, width: number) => Outcome<Model, string>
  /** Does the work that is per item once, for the whole table, and returns the work that is per episode. */
  readonly bind: <T>(ops: Ops<T>, head: HeadParameters<T, S>, table: Table<T>) => (episode: Episode) => Prediction<T>
  readonly training?: Training<S>
}

export const parsedHead = <T, S>(schema: Schema<S>, head: HeadParameters<T>): HeadParameters<T, S> => ({
  ...head,
  settings: parseSettings(schema, head.settings),
})

/** A training whose `loss` is given the schema's settings, parsed. */
export const defineTraining = <S>(schema: Schema<S>, { loss, ...rest }: Training<NoInfer<S>>): Training => ({
  ...rest,
  loss: loss && ((ops, head, ...episode) => loss(ops, parsedHead(schema, head), ...episode)),
})

/** A method whose `bind` and `loss` are given the schema's settings, parsed, and whose `check` refuses wrong ones. */
export const defineMethod = <S>(schema: Schema<S>, method: Method<NoInfer<S>>): Method => ({
  ...method,
  settings: () => schema as Schema,
  check: (model, width) =>
    attempt(() => {
      parseSettings(schema, model.settings)
      return unwrap(method.check(model, width))
    }),
  bind: (ops, head, table) => method.bind(ops, parsedHead(schema, head), table),
  training: method.training && defineTraining(schema, method.training),
})
