import type { BackboneName } from '../../vision/backbones/backbone.js'
import type { Settings } from '../../core/model.js'

/** A backbone to pre-train: the size of its pictures, and its settings for `met train`. */
export interface BackboneRecipe {
  readonly backbone: BackboneName
  readonly size: number
  readonly settings: Settings
}

/** `equal` gives every head the same normalised features and the same search. `own` leaves each to its own schedule. */
export const FOOTINGS = ['equal', 'own'] as const
export type Footing = (typeof FOOTINGS)[number]

/** How much work a study does. */
export interface Profile {
  /** The first serves every table. The others appear only in the comparison of backbones. */
  readonly backbones: readonly BackboneRecipe[]
  /** Whether each method trains the backbone too. If not, the pictures are embedded once. */
  readonly joint: boolean
  /** Each list gets a model, trained at its largest number of shots and evaluated at all. */
  readonly shots: readonly (readonly number[])[]
  readonly epochs: number
  readonly footing: Footing
  /** The same for every method, so that none is tuned under better conditions. */
  readonly validationRoles: 'fixed' | 'any'
}

export const PROFILE_NAMES = ['quick', 'paper'] as const
export type ProfileName = (typeof PROFILE_NAMES)[number]

const SHORT = { pretrainEpochs: 10, dropRate: 0 }
const LONG = { pretrainEpochs: 200 }

export const PROFILES: Readonly<Record<ProfileName, Profile>> = {
  quick: {
    backbones: [
      { backbone: 'conv4', size: 32, settings: SHORT },
      { backbone: 'resnet12', size: 32, settings: { ...SHORT, widths: '16,32,64,128' } },
    ],
    joint: false,
    shots: [[1, 5]],
    epochs: 5,
    footing: 'equal',
    validationRoles: 'any',
  },
  paper: {
    backbones: [
      { backbone: 'resnet12', size: 84, settings: LONG },
      { backbone: 'resnet18', size: 84, settings: LONG },
    ],
    joint: true,
    shots: [[1], [5]],
    epochs: 200,
    footing: 'own',
    validationRoles: 'fixed',
  },
}
