import { isBackboneWeight } from '../backbones/backbone.js'
import { trainableEncoderOf, standardise } from '../backbones/embed.js'
import { poolMaps, trainMaps } from '../backbones/forward.js'
import { filterNamed, type Named } from '../core/collections.js'
import type { ImageSet } from '../core/dataset.js'
import { compactEpisodes, type Episode } from '../core/episode.js'
import { unwrap } from '../core/failure.js'
import { numberSetting, type Model, type Settings } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { keyOf, split, type Key } from '../core/random.js'
import { takeRows, type Tensor } from '../core/tensor.js'
import { itemsByClass } from '../data/catalogue.js'
import { classMeans } from '../data/means.js'
import { opponentsBySimilarity } from '../data/opponents.js'
import { poolClasses, withFreshOpponents, withOpponents, type ClassPool } from '../data/pool.js'
import type { Method, Table, Training } from '../core/method.js'
import { augment } from './augment.js'
import { measure, type Measured } from './gradients.js'
import type { Stage } from './loop.js'
import { adam, sgd, stepDecay } from './optimisers.js'
import { episodesOf, validationEpisodes } from './plan.js'
import type { Run } from './run.js'
import { CLASSIFIER, classifierLoss, turnsOf } from './shard.js'
import { judge } from './validation.js'

/** Where a split names no opponents, this share of the training classes become them, about as in the paper's Table 5. */
const OPPONENT_SHARE = 1 / 3

const trainingPool = ({ plan: { embedded }, settings }: Run, { opponents }: Training, features: Tensor): ClassPool => {
  const { pool } = embedded
  if (!opponents || settings.opponents === 'fresh') return withFreshOpponents(pool)
  if (pool.open.length > 0) return pool
  const classes = poolClasses(pool).length
  const count = Math.min(Math.max(Math.round(OPPONENT_SHARE * classes), settings.unknownWays), classes - settings.ways)
  const chosen = unwrap(opponentsBySimilarity(classMeans(features, itemsByClass(embedded)), count))
  return withOpponents(
    pool,
    chosen.map(({ open }) => open),
  )
}

/** One episode, renumbered for a table of `rows` alone. */
interface Step {
  readonly rows: readonly number[]
  readonly episode: Episode
  readonly key: Key
  readonly step: number
  /** The model's settings as they stand at this step. */
  readonly settings: Settings
}

/** λ rises from 0 over the first `steps` steps, as in Sensoy, Kaplan and Kandemir (2018). */
const annealed = (settings: Settings, steps: number, step: number): Settings =>
  step < steps ? { ...settings, lambda: (numberSetting(settings, 'lambda', 1) * step) / steps } : settings

type Loss = NonNullable<Training['loss']>
type Measure = (weights: Named<Tensor>, step: Step) => Measured | Promise<Measured>

const headAlone =
  ({ workbench }: Run, loss: Loss, model: Model, { features, maps }: Table<Tensor>): Measure =>
  (weights, { rows, episode, key, settings }) =>
    measure(
      workbench.backend,
      filterNamed(weights, (name) => !isBackboneWeight(name)),
      (ops, learned) => {
        const table = {
          features: ops.constant(takeRows(features, rows)),
          maps: maps && ops.constant(takeRows(maps, rows)),
        }
        return loss(ops, { ...model, settings, weights: learned }, table, episode, key)
      },
    )

const withBackbone = (
  { plan, settings, workbench }: Run,
  loss: Loss,
  model: Model,
  images: ImageSet,
  readsMaps: boolean,
): Measure => {
  const { backbone, preprocessing } = unwrap(trainableEncoderOf(model))
  return async (weights, { rows, episode, key, step, settings: headSettings }) => {
    const stored = await images.pixels(
      rows.map((row) => plan.training.items[row]),
      preprocessing,
    )
    const pixels = settings.augmentEpisodes ? augment(split(key, 'augment'), stored, preprocessing, settings) : stored
    const noise = settings.dropRate > 0 ? { key: split(key, 'noise'), step, rate: settings.dropRate } : undefined
    return measure(workbench.backend, weights, <T>(ops: Ops<T>, learned: Named<T>) => {
      const { maps, statistics } = trainMaps(
        ops,
        backbone,
        learned,
        ops.constant(standardise(pixels, preprocessing)),
        noise,
      )
      const features = poolMaps(ops, backbone, model.settings, maps)
      const terms = loss(
        ops,
        { ...model, settings: headSettings, weights: learned },
        { features, maps: readsMaps ? maps : undefined },
        episode,
        key,
      )
      if (settings.classifierWeight === 0) return { ...statistics, ...terms }
      const labels = rows.map((row) => plan.training.labels[row] * turnsOf(settings))
      const classifier = classifierLoss(ops, features, learned[CLASSIFIER], labels, settings.cosineScale)
      const total = ops.add(terms.loss, ops.mul(settings.classifierWeight, classifier))
      return { ...statistics, ...terms, classifierLoss: classifier, loss: total }
    })
  }
}

/** The pictures, if the episodes are to train the backbone too. */
export const jointImages = ({ dataset, settings }: Run): ImageSet | undefined =>
  dataset.kind === 'images' && !settings.freezeBackbone ? dataset : undefined

/**
 * Algorithm 1, for any method with a loss: one step for each episode, on the head alone or on the backbone too.
 * @param embedded - The plan's embedded items under the model as it starts.
 * @param validationTable - The validation items under given weights.
 */
export const episodic = (
  run: Run,
  method: Method,
  training: Training & { readonly loss: Loss },
  model: Model,
  embedded: Table<Tensor>,
  validationTable: (model: Model) => Promise<Table<Tensor>>,
): Stage => {
  const { plan, settings, workbench } = run
  const { rate, headRate = rate, decayEvery, decayFactor, episodes: stepsPerEpoch, weightDecay } = settings
  const rateFactor = training.rateFactor?.(embedded.features.shape[1]) ?? 1
  const images = jointImages(run)
  const subset = { ...(images ? plan.training : plan.embedded), pool: trainingPool(run, training, embedded.features) }
  const protocol = { ...settings, unknownWays: training.opponents ? settings.unknownWays : 0 }
  const episodeAt = episodesOf('training', subset, protocol, settings.seed)
  const episodes = validationEpisodes(plan, settings, [1, settings.shots], settings.validationEpisodes)
  const measureStep = images
    ? withBackbone(run, training.loss, model, images, method.readsMaps?.(model) ?? false)
    : headAlone(run, training.loss, model, embedded)

  return {
    name: 'episodes',
    epochs: settings.epochs,
    stepsPerEpoch,
    optimiser: settings.optimiser === 'sgd' ? sgd(settings.momentum, weightDecay) : adam(weightDecay),
    clip: settings.clip,
    rate: (step, weight) =>
      (isBackboneWeight(weight) ? rate : headRate * rateFactor) *
      stepDecay(decayEvery, decayFactor, Math.floor(step / stepsPerEpoch)),
    measure: async (weights, step) => {
      const {
        rows,
        episodes: [episode],
      } = compactEpisodes([episodeAt(step)])
      const key = split(keyOf(settings.seed), 'episode noise', step)
      const now = annealed(model.settings, settings.annealEpochs * stepsPerEpoch, step)
      return measureStep(weights, { rows, episode, key, step, settings: now })
    },
    validate: async (weights) => {
      const candidate = { ...model, weights }
      return judge(
        workbench.backend,
        method,
        candidate,
        { table: await validationTable(candidate), episodes },
        settings.select,
      )
    },
  }
}
