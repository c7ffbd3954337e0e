import { architectures, BACKBONE_NAMES, type BackboneName } from '../../vision/backbones/backbone.js'
import { choice, flag, real, text, whole, type ValuesOf } from '../../core/settings.js'

/** Every setting of the trainer with its default; docs/experiments.md explains each. Methods add their own. */
export const TRAINER_SETTINGS = {
  seed: whole(0, 0, Number.MAX_SAFE_INTEGER),

  backbone: choice('conv4', BACKBONE_NAMES),
  widths: text('four widths, such as 32,64,128,256', /^[1-9]\d{0,3}(,[1-9]\d{0,3}){3}$/),

  pretrainEpochs: whole(20, 0, 100_000),
  pretrainRate: real(0.1),
  pretrainWeightDecay: real(5e-4),
  batchSize: whole(128, 2),
  shards: whole(2, 1),
  cosineScale: real(0),
  rotations: flag(false),
  flip: flag(true),
  shift: real(0.125, 0, 0.5),
  warp: real(0, 0, 0.5),
  jitter: real(0.4, 0, 1),
  thicken: real(0, 0, 1),
  dropRate: real(0.1, 0, 0.9),

  epochs: whole(10, 0, 100_000),
  episodes: whole(100, 1, 1_000_000),
  ways: whole(5, 2),
  unknownWays: whole(5, 1),
  shots: whole(5, 1),
  queries: whole(15, 1),
  opponents: choice('fixed', ['fixed', 'fresh']),
  annealEpochs: whole(0, 0),
  freezeBackbone: flag(false),
  normalisedFeatures: flag(false),
  augmentEpisodes: flag(false),
  classifierWeight: real(0),
  itemsPerClass: whole(600, 1),

  optimiser: choice('adam', ['sgd', 'adam']),
  rate: real(1e-4),
  headRate: real(undefined),
  momentum: real(0.9, 0, 0.999),
  weightDecay: real(0),
  decayEvery: whole(20, 1),
  decayFactor: real(0.5, 0, 1),
  clip: real(0),

  // All validation episodes are in memory at once, with their predictions.
  validationEpisodes: whole(200, 1, 20_000),
  validationRoles: choice('fixed', ['fixed', 'any']),
  select: choice('both', ['accuracy', 'auroc', 'both']),
}

export type TrainingSettings = ValuesOf<typeof TRAINER_SETTINGS>

export const widthsOf = ({ backbone, widths }: { backbone: BackboneName; widths?: string }): readonly number[] =>
  widths?.split(',').map(Number) ?? architectures[backbone].defaultWidths

export const isTrainingSetting = (name: string): boolean => Object.hasOwn(TRAINER_SETTINGS, name)
