// A setting is a valibot schema with a default, like every other value that comes from outside.
import * as v from 'valibot'
import { filterNamed, mapNamed, range, withoutAbsent, type Named } from './collections.js'
import { fail } from './failure.js'
import { POOLINGS, type Model, type Settings } from './model.js'

/** The values that one setting may take. Users do not install valibot, so this names only what is read of it. */
export interface Setting<A> {
  readonly default: A
  readonly options?: readonly string[]
  /** Whether only training reads it, so that changing it later changes nothing. */
  readonly trainingOnly?: boolean
}

export type SettingValues = Named<Settings[string] | undefined>

/** Every setting that something reads. `S` is the type of the parsed values. */
export type Schema<S = SettingValues> = { readonly [Name in keyof S]: Setting<S[Name]> }

export type ValuesOf<S extends Schema> = { readonly [Name in keyof S]: S[Name]['default'] }

/** @param expected - Completes "it must be …". */
const setting = <A, F extends A | undefined>(
  usual: F,
  expected: string,
  values: v.GenericSchema<A>,
): Setting<A | F> => ({
  ...v.message(values, expected),
  default: usual,
})

/** Large enough for any weight, and small enough that float32 holds its square. */
const LARGEST = 1e12

const between = (least: number, most: number): v.GenericSchema<number> =>
  v.pipe(v.number(), v.minValue(least), v.maxValue(most))

export const real = <F extends number | undefined>(usual: F, least = 0, most = LARGEST): Setting<number | F> =>
  setting(usual, `a number from ${least} to ${most}`, between(least, most))

export const positive = <F extends number | undefined>(usual: F): Setting<number | F> =>
  setting(usual, 'a number above 0', between(Number.MIN_VALUE, Number.MAX_VALUE))

export const whole = <F extends number | undefined>(usual: F, least: number, most = 1e9): Setting<number | F> =>
  setting(usual, `a whole number from ${least} to ${most}`, v.pipe(between(least, most), v.safeInteger()))

export const flag = <F extends boolean | undefined>(usual: F): Setting<boolean | F> =>
  setting(usual, 'true or false', v.boolean())

export const choice = <A extends string, F extends A | undefined>(usual: F, options: readonly A[]): Setting<A | F> =>
  setting<A, F>(usual, `one of ${options.join(', ')}`, v.picklist(options))

export const text = (expected: string, pattern: RegExp): Setting<string | undefined> =>
  setting(undefined, expected, v.pipe(v.string(), v.regex(pattern)))

export const trainingOnly = <A>(values: Setting<A>): Setting<A> => ({ ...values, trainingOnly: true })

/** Levenshtein's count of the edits that turn one name into the other. */
const distance = (a: string, b: string): number => {
  let row = range(b.length + 1)
  for (let i = 0; i < a.length; i++) {
    const above = row
    row = [i + 1]
    for (let j = 0; j < b.length; j++) row.push(Math.min(row[j], above[j + 1], above[j] - Number(a[i] === b[j])) + 1)
  }
  return row[b.length]
}

const didYouMean = (given: string, options: readonly string[] = []): string =>
  options.length > 0 ? `: did you mean ${options.toSorted((a, b) => distance(given, a) - distance(given, b))[0]}?` : ''

/** Whether a name that the schema lacks is so near to one of its own that it must be a slip. */
export const isMisspelt = (schema: Schema, name: string): boolean =>
  !Object.hasOwn(schema, name) && Object.keys(schema).some((own) => distance(name, own) <= name.length / 4)

/** What is wrong with a setting, if anything, with the nearest name that would be right. */
export const faultOf = (schema: Schema, name: string, value: Settings[string]): string | undefined => {
  if (!Object.hasOwn(schema, name)) return `there is no setting ${name}${didYouMean(name, Object.keys(schema))}`
  const { issues } = v.safeParse(schema[name] as unknown as v.GenericSchema, value)
  const given = typeof value === 'string' ? JSON.stringify(value) : String(value)
  const hint = didYouMean(given, schema[name].options)
  return issues && `the setting ${name} must be ${issues[0].message}, not ${given}${hint}`
}

/** Refuses a setting that the schema does not have, or a value that it does not take. */
export const checkSetting = (schema: Schema, field: string, value: Settings[string]): void => {
  const fault = faultOf(schema, field, value)
  if (fault !== undefined) fail('BadSetting', fault, { field })
}

/** The schema's settings, typed, with the default for each that is left out. Refuses a wrong value. */
export const parseSettings = <S>(schema: Schema<S>, settings: SettingValues): S => {
  const values = mapNamed(schema as Schema, (own, name) => {
    if (settings[name] !== undefined) checkSetting(schema as Schema, name, settings[name])
    return settings[name] ?? own.default
  })
  return withoutAbsent(values) as S
}

/** Users give these as settings too. They belong to the backbone, and so to no method. */
export const BACKBONE_SETTINGS = {
  pooling: choice(undefined, POOLINGS),
  mirror: flag(undefined),
  photographsOnly: flag(undefined),
}

/** The model with these settings in place of its own, each in the part that it belongs to. */
export const withSettings = (model: Model, given: Settings): Model => ({
  ...model,
  ...parseSettings(BACKBONE_SETTINGS, given),
  settings: { ...model.settings, ...filterNamed(given, (name) => !Object.hasOwn(BACKBONE_SETTINGS, name)) },
})
