import * as E from 'fp-ts/lib/Either.js'
import * as v from 'valibot'
import { BACKBONE_NAMES } from '../backbones/backbone.js'
import { filterNamed } from '../core/collections.js'
import { refuse, type Outcome } from '../core/failure.js'
import type { Settings } from '../core/model.js'

const from = (least: number, most = Number.MAX_VALUE): v.GenericSchema<number> =>
  v.pipe(v.number(), v.minValue(least), v.maxValue(most))
const whole = (least: number, most = 1e9): v.GenericSchema<number> => v.pipe(from(least, most), v.integer())

/** Every setting of the trainer with its default; docs/training.md explains each. Methods add their own. */
const Schema = v.object({
  seed: v.optional(whole(0, Number.MAX_SAFE_INTEGER), 0),

  backbone: v.optional(v.picklist(BACKBONE_NAMES), 'conv4'),
  widths: v.optional(
    v.pipe(v.string(), v.regex(/^[1-9]\d{0,3}(,[1-9]\d{0,3}){3}$/, 'Expected four widths, such as 32,64,128,256')),
  ),

  pretrainEpochs: v.optional(whole(0), 20),
  pretrainRate: v.optional(from(0), 0.1),
  pretrainWeightDecay: v.optional(from(0), 5e-4),
  batchSize: v.optional(whole(2), 128),
  shards: v.optional(whole(1), 2),
  cosineScale: v.optional(from(0), 0),
  rotations: v.optional(v.boolean(), false),
  flip: v.optional(v.boolean(), true),
  shift: v.optional(from(0, 0.5), 0.125),
  warp: v.optional(from(0, 0.5), 0),
  jitter: v.optional(from(0, 1), 0.4),
  dropRate: v.optional(from(0, 0.9), 0.1),

  epochs: v.optional(whole(0), 10),
  episodes: v.optional(whole(1), 100),
  ways: v.optional(whole(2), 5),
  unknownWays: v.optional(whole(1), 5),
  shots: v.optional(whole(1), 5),
  queries: v.optional(whole(1), 15),
  opponents: v.optional(v.picklist(['fixed', 'fresh']), 'fixed'),
  annealEpochs: v.optional(whole(0), 0),
  freezeBackbone: v.optional(v.boolean(), false),
  augmentEpisodes: v.optional(v.boolean(), false),
  classifierWeight: v.optional(from(0), 0),
  itemsPerClass: v.optional(whole(1), 600),

  optimiser: v.optional(v.picklist(['sgd', 'adam']), 'adam'),
  rate: v.optional(from(0), 1e-4),
  headRate: v.optional(from(0)),
  momentum: v.optional(from(0, 0.999), 0.9),
  weightDecay: v.optional(from(0), 0),
  decayEvery: v.optional(whole(1), 20),
  decayFactor: v.optional(from(0, 1), 0.5),
  clip: v.optional(from(0), 0),

  validationEpisodes: v.optional(whole(1), 200),
  validationRoles: v.optional(v.picklist(['fixed', 'any']), 'fixed'),
  select: v.optional(v.picklist(['accuracy', 'auroc', 'both']), 'both'),
})

export type TrainingSettings = Readonly<v.InferOutput<typeof Schema>>

export const isTrainingSetting = (name: string): boolean => name in Schema.entries

/** The settings that belong to the method or the model, and not to the trainer. */
export const modelSettings = (settings: Settings): Settings => filterNamed(settings, (name) => !isTrainingSetting(name))

/** The trainer's settings, with defaults for those not given. */
export const trainingSettings = (settings: Settings): Outcome<TrainingSettings> => {
  const { success, output, issues } = v.safeParse(Schema, settings)
  if (success) return E.right(output)
  const field = v.getDotPath(issues[0]) ?? undefined
  return refuse('BadSetting', `the setting ${field}: ${issues[0].message}`, { field })
}
