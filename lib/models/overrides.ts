import { fail } from '../core/failure.js'
import type { Model, Preprocessing } from '../core/model.js'
import { PRECISIONS, type Precision } from '../core/ops.js'
import { preprocessingOf } from './model-file.js'

/** What to change in a model as it is loaded. A new `size` keeps the share of the picture that any crop takes. */
export interface ModelOverrides extends Partial<Omit<Preprocessing, 'patch'>> {
  /** For a vision transformer: `float32` turns off the rounding of its products, at about half the speed. */
  readonly precision?: Precision
}

const PREPROCESSING = ['size', 'mean', 'std', 'resize', 'filter', 'framing'] as const

const withPreprocessing = (model: Model, overrides: ModelOverrides): Model => {
  const given = PREPROCESSING.filter((name) => overrides[name] !== undefined).map((name) => [name, overrides[name]])
  if (given.length === 0) return model
  const { preprocessing: own } = model
  const resized = own?.resize && overrides.size ? { resize: Math.round((own.resize * overrides.size) / own.size) } : {}
  // `resize` means nothing without a crop, so it asks for one.
  const cropped = overrides.resize && own?.framing === 'whole' ? { framing: 'centre-floor' as const } : {}
  const merged: Partial<Preprocessing> = { ...own, ...resized, ...cropped, ...Object.fromEntries(given) }
  if (merged.size === undefined || merged.mean === undefined || merged.std === undefined) {
    fail('NoPreprocessing', 'the model has no image size, mean or std of its own, so give all three')
  }
  return { ...model, preprocessing: preprocessingOf(merged) }
}

const withPrecision = (model: Model, { precision }: ModelOverrides): Model => {
  if (precision === undefined || (precision === 'float32' && model.transformer === undefined)) return model
  if (!PRECISIONS.includes(precision) || model.transformer === undefined) {
    const allowed = model.transformer ? PRECISIONS.join(' or ') : 'float32, since the model is not a transformer'
    return fail('BadSetting', `the precision is ${String(precision)}, but must be ${allowed}`, { field: 'precision' })
  }
  return { ...model, transformer: { ...model.transformer, precision } }
}

export const withOverrides = (model: Model, overrides: ModelOverrides): Model =>
  withPrecision(withPreprocessing(model, overrides), overrides)
