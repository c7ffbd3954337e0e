import { closest, distance } from 'fastest-levenshtein'
import { mapNamed, withoutAbsent, type Named } from './collections.js'
import { fail } from './failure.js'
import type { Settings } from './model.js'

/** The values that one setting may take. */
export interface Setting<A> {
  /** What a model means by leaving it out. Saved models rely on this, so new training has defaults of its own. */
  readonly fallback: A
  /** Completes "it must be …". */
  readonly expected: string
  readonly accepts: (value: Settings[string]) => boolean
  readonly options?: readonly string[]
  /** Whether only training reads it, so that changing it later changes nothing. */
  readonly trainingOnly?: boolean
}

export type SettingValues = Named<Settings[string] | undefined>

/** Every setting that something reads. `S` is the type of the parsed values. */
export type Schema<S = SettingValues> = { readonly [Name in keyof S]: Setting<S[Name]> }

export type ValuesOf<S extends Schema> = { readonly [Name in keyof S]: S[Name]['fallback'] }

/** Large enough for any weight, and small enough that float32 holds its square. */
const LARGEST = 1e12

export const real = <F extends number | undefined>(fallback: F, least = 0, most = LARGEST): Setting<number | F> => ({
  fallback,
  expected: `a number from ${least} to ${most}`,
  accepts: (value) => typeof value === 'number' && value >= least && value <= most,
})

export const positive = <F extends number | undefined>(fallback: F): Setting<number | F> => ({
  ...real(fallback, Number.MIN_VALUE, Number.MAX_VALUE),
  expected: 'a number above 0',
})

export const whole = <F extends number | undefined>(fallback: F, least: number, most = 1e9): Setting<number | F> => ({
  fallback,
  expected: `a whole number from ${least} to ${most}`,
  accepts: (value) => Number.isInteger(value) && real(fallback, least, most).accepts(value),
})

export const flag = <F extends boolean | undefined>(fallback: F): Setting<boolean | F> => ({
  fallback,
  expected: 'true or false',
  accepts: (value) => typeof value === 'boolean',
})

export const choice = <A extends string, F extends A | undefined>(
  fallback: F,
  options: readonly A[],
): Setting<A | F> => ({
  fallback,
  options,
  expected: `one of ${options.join(', ')}`,
  accepts: (value) => options.some((option) => option === value),
})

export const text = (expected: string, pattern = /(?:)/): Setting<string | undefined> => ({
  fallback: undefined,
  expected,
  accepts: (value) => typeof value === 'string' && pattern.test(value),
})

export const trainingOnly = <A>(setting: Setting<A>): Setting<A> => ({ ...setting, trainingOnly: true })

/** These say how a model's features are made, so they belong to no method. */
export const FEATURE_SETTINGS = {
  pooling: choice(undefined, ['max', 'mean']),
  mirror: flag(undefined),
  columns: text("the names of a table's columns"),
}

const didYouMean = (given: string, options: readonly string[] = []): string =>
  options.length > 0 ? `: did you mean ${closest(given, options)}?` : ''

/** Whether a name that the schema lacks is so near to one of its own that it must be a slip. */
export const isMisspelt = (schema: Schema, name: string): boolean =>
  !Object.hasOwn(schema, name) && Object.keys(schema).some((own) => distance(name, own) <= name.length / 4)

/** What is wrong with a setting, if anything, with the nearest name that would be right. */
export const faultOf = (schema: Schema, name: string, value: Settings[string]): string | undefined => {
  if (!Object.hasOwn(schema, name)) return `there is no setting ${name}${didYouMean(name, Object.keys(schema))}`
  const { accepts, expected, options } = schema[name]
  const given = typeof value === 'string' ? JSON.stringify(value) : String(value)
  return accepts(value)
    ? undefined
    : `the setting ${name} must be ${expected}, not ${given}${didYouMean(given, options)}`
}

/** Refuses a setting that the schema does not have, or a value that it does not take. */
export const checkSetting = (schema: Schema, field: string, value: Settings[string]): void => {
  const fault = faultOf(schema, field, value)
  if (fault !== undefined) fail('BadSetting', fault, { field })
}

/** The schema's settings, typed, with the fallback for each that is left out. Refuses a wrong value. */
export const parseSettings = <S>(schema: Schema<S>, settings: SettingValues): S => {
  const values = mapNamed(schema as Schema, ({ fallback }, name) => {
    if (settings[name] !== undefined) checkSetting(schema as Schema, name, settings[name])
    return settings[name] ?? fallback
  })
  return withoutAbsent(values) as S
}
