import * as E from 'fp-ts/lib/Either.js'
import * as v from 'valibot'
import type { Named } from '../core/collections.js'
import { refuse, type Outcome } from '../core/failure.js'
import type { Settings } from '../core/model.js'

const Weight = v.pipe(v.number(), v.minValue(0), v.maxValue(1e12))
const Positive = v.pipe(Weight, v.gtValue(0))
const upTo = (most: number): v.GenericSchema<number> => v.pipe(Positive, v.integer(), v.maxValue(most))
const all = (schema: v.GenericSchema, ...names: readonly string[]): Named<v.GenericSchema> =>
  Object.fromEntries(names.map((name) => [name, schema]))

/** What the built-in methods read at test time. */
export const TEST_SETTINGS: Named<v.GenericSchema> = {
  score: v.picklist(['algorithm', 'theorem', 'snatcher']),
  pooling: v.picklist(['max', 'mean']),
  mirror: v.boolean(),
  ...all(Positive, 'epsilon', 'temperature', 'relativeTemperature', 'inlierTemperature', 'assignmentTemperature'),
  ...all(upTo(100), 'neighbours', 'topPixels', 'steps'),
  backgroundSharpness: Positive,
  ...all(Weight, 'smoothing', 'backgroundWeight', 'crowdingWeight', 'vacuityWeight', 'setWeight'),
  ...all(Weight, 'batchCentring', 'densityWeight', 'refinement'),
}

/** What they read only in training, so that changing it later changes nothing. */
export const FITTING_SETTINGS: Named<v.GenericSchema> = {
  loss: v.picklist(['evidential', 'cross-entropy']),
  epsilonRule: v.picklist(['given', 'validated', 'above-evr']),
  ...all(Weight, 'lambda', 'auxiliaryWeight', 'whitening', 'beta', 'openWeight', 'margin'),
  backgroundRows: v.pipe(Weight, v.integer()),
}

export const METHOD_SETTINGS: Named<v.GenericSchema> = {
  ...TEST_SETTINGS,
  ...FITTING_SETTINGS,
  ...all(v.boolean(), 'centre', 'normalise', 'learnedEvidence'),
}

/** Refuses a value that its setting cannot take. Other names pass, since a user's own method may read them. */
export const checkMethodSettings = (settings: Settings): Outcome<Settings> => {
  for (const [field, value] of Object.entries(settings).filter(([name]) => Object.hasOwn(METHOD_SETTINGS, name))) {
    const { success, issues } = v.safeParse(METHOD_SETTINGS[field], value)
    if (!success) return refuse('BadSetting', `the setting ${field}: ${issues[0].message}`, { field })
  }
  return E.right(settings)
}
