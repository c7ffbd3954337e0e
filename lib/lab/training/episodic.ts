import { isBackboneWeight } from '../../vision/backbones/backbone.js'
import { trainableEncoderOf } from '../../vision/backbones/embed.js'
import type { Backend } from '../../core/backend.js'
import { filterNamed, type Named } from '../../core/collections.js'
import type { ImageSet } from '../../core/dataset.js'
import { compactEpisodes, type Episode } from '../../core/episode.js'
import type { Model, Settings } from '../../core/model.js'
import type { Ops } from '../../core/ops.js'
import { keyOf, split, type Key } from '../../core/random.js'
import { filled, type Tensor } from '../../core/tensor.js'
import { itemsByClass } from '../../data/catalogue.js'
import { classMeans } from '../../data/means.js'
import { opponentsBySimilarity } from '../../data/opponents.js'
import { withFreshOpponents, withOpponents, type ClassPool } from '../../data/pool.js'
import type { Table, Training } from '../../core/method.js'
import { rowsOn } from '../evaluation/predict.js'
import { augment } from './augment.js'
import { differentiated, measure, type Gradients } from './gradients.js'
import { adam, sgd, stepDecay } from './optimisers.js'
import { episodesOf } from './plan.js'
import type { Run } from './run.js'
import { CLASSIFIER, classifierLoss, forward, turnsOf, type Pass } from './shard.js'
import type { DeviceGradients, DeviceStep, TrainingStage } from './stage.js'

/** Where a split names no opponents, this share of the training classes become them, about as in the paper's Table 5. */
const OPPONENT_SHARE = 1 / 3

const withSimilarOpponents = ({ plan: { embedded }, settings }: Run, features: Tensor): ClassPool => {
  const classes = embedded.classes.length
  const count = Math.min(Math.max(Math.round(OPPONENT_SHARE * classes), settings.unknownWays), classes - settings.ways)
  const chosen = opponentsBySimilarity(classMeans(features, itemsByClass(embedded)), count).map(({ open }) => open)
  return withOpponents(embedded.pool, chosen)
}

/** The pictures, if the episodes are to train the backbone too. */
export const jointImages = ({ dataset, settings }: Run): ImageSet | undefined =>
  dataset.kind === 'images' && !settings.freezeBackbone ? dataset : undefined

/** The episode for each step. Fixed opponents that the split does not name are chosen once there are `features`. */
export const trainingEpisodes = (run: Run, { opponents }: Training, features?: Tensor): ((step: number) => Episode) => {
  const { plan, settings } = run
  const subset = jointImages(run) ? plan.training : plan.embedded
  const fixed = opponents && settings.opponents === 'fixed'
  const chosen = fixed && (subset.pool.open.length > 0 ? subset.pool : features && withSimilarOpponents(run, features))
  const protocol = { ...settings, unknownWays: opponents ? settings.unknownWays : 0 }
  return episodesOf('training', { ...subset, pool: chosen || withFreshOpponents(subset.pool) }, protocol, settings.seed)
}

/** λ rises from 0 over the first `steps` steps, as in Sensoy, Kaplan and Kandemir (2018). */
const annealed = (settings: Settings, steps: number, step: number): Settings =>
  step < steps ? { ...settings, lambda: (Number(settings.lambda ?? 1) * step) / steps } : settings

/** One episode's loss, from the weights and a table of the episode's own rows. */
type Loss = <T>(ops: Ops<T>, weights: Named<T>, table: Table<T>) => Named<T> & { readonly loss: T }

/** The loss with that of pre-training's last layer added, if the settings ask for it. */
const withClassifierLoss = ({ plan, settings }: Run, rows: readonly number[], loss: Loss): Loss => {
  if (settings.classifierWeight === 0) return loss
  const labels = rows.map((row) => plan.training.labels[row] * turnsOf(settings))
  return (ops, learned, table) => {
    const terms = loss(ops, learned, table)
    const classifier = classifierLoss(ops, table.features, learned[CLASSIFIER], labels, settings.cosineScale)
    const total = ops.add(terms.loss, ops.mul(settings.classifierWeight, classifier))
    return { ...terms, classifierLoss: classifier, loss: total }
  }
}

/** An episode that trains the backbone too. */
interface Joint {
  readonly pass: Pass
  readonly loss: Loss
}

const onPictures = (backend: Backend, { pass, loss }: Joint): Gradients =>
  measure(backend, pass.model.weights, (ops, learned) => {
    const { statistics, ...table } = forward(ops, learned, pass)
    return { ...statistics, ...loss(ops, learned, table) }
  })

/**
 * The backbone on a device and the head on `backend`. By the chain rule, the backbone's gradients are those of
 * Σ table ⊙ upstream, where upstream is the head's gradient for the table.
 */
const acrossDevices = async <T>(
  backend: Backend,
  { ops, held, rest, exchange }: DeviceStep<T>,
  { pass, loss }: Joint,
  parts: readonly (keyof Table<T>)[],
): Promise<DeviceGradients<T>> => {
  // These are filled in once the head has run. The device uploads them only for the backward pass, which comes later.
  const upstream: Record<string, Tensor> = {}
  const { terms: table, ...backbone } = differentiated(ops, held, (taped, learned) => {
    const { statistics, ...table } = forward(taped, learned, pass)
    const pulls = parts.map((part) =>
      taped.total(taped.mul(table[part], taped.constant((upstream[part] = filled(taped.shape(table[part]), 0))))),
    )
    return { ...statistics, ...table, loss: pulls.reduce((a, b) => taped.add(a, b)) }
  })
  const later = [backbone.gradients, backbone.replaced].flatMap((values) => Object.values(values))
  const wanted = filterNamed(table, (name) => name in upstream)
  const read = await exchange(wanted, later)
  const head = measure(backend, { ...rest, ...read }, (taped, { features, maps, ...learned }) =>
    loss(taped, learned, { features, maps }),
  )
  for (const part of parts) (upstream[part].data as Float32Array).set(head.gradients[part].data)
  return {
    held: { ...backbone, terms: {} },
    rest: { ...head, gradients: filterNamed(head.gradients, (name) => name in rest) },
  }
}

/**
 * Algorithm 1, for any method with a loss: one step for each episode, on the head alone or on the backbone too.
 * @param embedded - The plan's embedded items under the model as it starts.
 * @param validate - Judges the model with given weights.
 */
export const episodic = (
  run: Run,
  training: Training & Required<Pick<Training, 'loss'>>,
  model: Model,
  embedded: Table<Tensor>,
  validate: TrainingStage['validate'],
): TrainingStage => {
  const { plan, settings, workbench } = run
  const { backend } = workbench
  const { rate, headRate = rate, decayEvery, decayFactor, episodes: stepsPerEpoch, weightDecay } = settings
  const rateFactor = training.rateFactor?.(embedded.features.shape[1]) ?? 1
  const episodeAt = trainingEpisodes(run, training, embedded.features)
  const images = jointImages(run)
  const parts = embedded.maps ? (['features', 'maps'] as const) : (['features'] as const)
  const lessonAt = (step: number): { readonly rows: readonly number[]; readonly key: Key; readonly loss: Loss } => {
    const { rows, episodes } = compactEpisodes([episodeAt(step)])
    const key = split(keyOf(settings.seed), 'episode noise', step)
    const head = { ...model, settings: annealed(model.settings, settings.annealEpochs * stepsPerEpoch, step) }
    const loss: Loss = (ops, learned, { features, maps }) =>
      training.loss(ops, { ...head, weights: learned }, { features, maps: embedded.maps && maps }, episodes[0], key)
    return { rows, key, loss }
  }
  const jointAt =
    images &&
    (async (weights: Named<Tensor>, step: number): Promise<Joint> => {
      const { rows, key, loss } = lessonAt(step)
      const { backbone, preprocessing } = trainableEncoderOf(model)
      const items = rows.map((row) => plan.training.items[row])
      const plain = await images.pixels(items, preprocessing)
      const pixels = settings.augmentEpisodes ? augment(split(key, 'augment'), plain, preprocessing, settings) : plain
      const pass = { backbone, preprocessing, model: { ...model, weights }, settings, pixels, key, step }
      return { pass, loss: withClassifierLoss(run, rows, loss) }
    })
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
      if (jointAt) return onPictures(backend, await jointAt(weights, step))
      const { rows, loss } = lessonAt(step)
      const head = filterNamed(weights, (name) => !isBackboneWeight(name))
      return measure(backend, head, (ops, learned) => loss(ops, learned, rowsOn(ops, embedded, rows)))
    },
    onDevice: jointAt && {
      holds: isBackboneWeight,
      measure: async (device, step) => acrossDevices(backend, device, await jointAt(device.rest, step), parts),
    },
    validate,
  }
}
