import type { Model } from '../core/model.js'
import { BACKBONE_SETTINGS, faultOf, isMisspelt, real, type Schema } from '../core/settings.js'
import { hasTransform } from './transform-weights.js'
import { VARIANTS } from './variants.js'

export const TRANSDUCTIVE_SETTINGS = { batchCentring: real(0), densityWeight: real(0), refinement: real(0.3) }

const OF_PRESETS = Object.values(VARIANTS).map(({ settings }) => settings)
const KNOWN: Schema = Object.assign({}, BACKBONE_SETTINGS, TRANSDUCTIVE_SETTINGS, ...OF_PRESETS)

/** The wrong values and misspelt names among a head's settings. Names unlike any of MET's may be another method's. */
export const settingFaults = ({ weights, settings }: Model): { readonly field: string; readonly message: string }[] =>
  Object.entries(hasTransform(weights) ? settings : {}).flatMap(([field, value]) => {
    const message = (Object.hasOwn(KNOWN, field) || isMisspelt(KNOWN, field)) && faultOf(KNOWN, field, value)
    return message ? [{ field, message }] : []
  })
