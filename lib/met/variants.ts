import type { PresetName } from '../core/model.js'
import { practicalVariant } from './practical.js'
import { publishedVariants } from './published.js'
import type { Variant } from './variant.js'

export const VARIANTS: Readonly<Record<PresetName, Variant>> = { ...publishedVariants, practical: practicalVariant }
