import { type Named } from '../core/collections.js'
import type { Model, Settings } from '../core/model.js'
import { faultOf, BACKBONE_SETTINGS, isMisspelt, type Schema } from '../core/settings.js'
import { TRANSDUCTIVE_SETTINGS } from './transductive.js'
import { hasTransform } from './transform-weights.js'
import { VARIANTS } from './variants.js'

/** `practical` blends scores, so a method that names one switches the others off. */
export const scoreAlone = (score: string): Settings => ({ score, vacuityWeight: 0, setWeight: 1 })

/** MET's methods by name, each with what it overrides of a model's settings. */
export const MET_METHODS: Named<{ readonly overrides?: Settings; readonly transductive?: boolean }> = {
  met: {},
  'met-algorithm': { overrides: scoreAlone('algorithm') },
  'met-theorem': { overrides: scoreAlone('theorem') },
  'met-snatcher': { overrides: scoreAlone('snatcher') },
  'met-transductive': { transductive: true },
}

export const isTrainedByMet = ({ method = '' }: Model): boolean => Object.hasOwn(MET_METHODS, method)

const OF_PRESETS = Object.values(VARIANTS).map(({ settings }) => settings)
const KNOWN: Schema = Object.assign({}, BACKBONE_SETTINGS, TRANSDUCTIVE_SETTINGS, ...OF_PRESETS)

/** The wrong values and misspelt names among a head's settings. Names unlike any of MET's may be another method's. */
export const settingFaults = ({ weights, settings }: Model): { readonly field: string; readonly message: string }[] =>
  Object.entries(hasTransform(weights) ? settings : {}).flatMap(([field, value]) => {
    const message = (Object.hasOwn(KNOWN, field) || isMisspelt(KNOWN, field)) && faultOf(KNOWN, field, value)
    return message ? [{ field, message }] : []
  })
