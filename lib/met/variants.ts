// The list of presets. It has two columns, so that a bundle which only classifies leaves out all of training.
import type { Training } from '../core/method.js'
import type { PresetName } from '../core/model.js'
import { practicalTraining } from './practical-training.js'
import { practicalVariant } from './practical.js'
import { authorsTraining, paperTraining } from './published-training.js'
import { authorsVariant, paperVariant } from './published.js'
import type { Variant } from './variant.js'

type ByPreset<A> = Readonly<Record<PresetName, A>>

export const VARIANTS: ByPreset<Variant> = { paper: paperVariant, authors: authorsVariant, practical: practicalVariant }
export const TRAININGS: ByPreset<Training> = {
  paper: paperTraining,
  authors: authorsTraining,
  practical: practicalTraining,
}
