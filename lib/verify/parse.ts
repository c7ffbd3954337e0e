import * as v from 'valibot'
import { mapNamed, type Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import { authors } from '../equations/presets.js'
import { waysOf, type Case, type Numbers } from './case.js'
import { caseSchema } from './schema.js'
import { fieldsOf, INPUT_AXES, STEPS, type Axis } from './steps.js'

/** The most features in a row, and the most numbers in all altered sets and their attention, Q · N · (N + d). */
const CASE_LIMITS = { width: 1024, altered: 2 ** 22 } as const

type AxisSizes = Readonly<Record<Axis, number>>

const malformed = (path: string, complaint: string): never => fail('MalformedCase', `${path} ${complaint}`, { path })

const ARRAY_AXES: Named<readonly Axis[]> = {
  support: INPUT_AXES.support,
  supportLabels: ['S'],
  queries: INPUT_AXES.queries,
  queryLabels: ['Q'],
  ...Object.fromEntries(authors.weightNames.map((name) => [`weights.${name}`, INPUT_AXES[name]])),
  ...Object.fromEntries(STEPS.map(({ field, axes }) => [`expected.${field}`, axes])),
}

const SCALARS: Named<string> = {
  '': 'an object with preset, epsilon, lambda, support, supportLabels, queries, queryLabels and weights',
  version: '1, the only version that this release reads',
  preset: '"paper" or "authors"',
  epsilon: 'a number above 0',
  lambda: 'a number, 0 or more',
  weights: 'an object with the matrices query, key and value, each [d, d]',
  expected: 'an object with any of the fields that `met trace` prints',
  'expected.backward': 'an object with any of the fields that a trace has under `backward`',
  'expected.gradients': 'an object with the gradients of any of the weights, support and queries',
}

const ITEMS: Named<string> = { supportLabels: 'whole numbers from 0', queryLabels: 'whole numbers from -1' }

const expectation = (field: string, sizes: Partial<AxisSizes>): string => {
  if (field in SCALARS) return SCALARS[field]
  const axes = ARRAY_AXES[field]
  if (axes.length === 0) return 'one finite number'
  const known = axes.every((axis) => sizes[axis]) ? ` = [${axes.map((axis) => sizes[axis]).join(', ')}]` : ''
  return `${ITEMS[field] ?? 'finite numbers'} of shape [${axes.join(', ')}]${known}`
}

const lengthOf = (value: unknown): number | undefined => (Array.isArray(value) ? value.length : undefined)

/** As many sizes as can be read from something that may be no case at all. */
const sizesOf = (input: unknown): Partial<AxisSizes> => {
  const { support, supportLabels, queries, weights } = Object(input) as Named<unknown>
  const [ofSupport, ofQueries, ofWeights] = [support, queries, (Object(weights) as Named<unknown>).query].map((rows) =>
    Array.isArray(rows) ? lengthOf(rows[0]) : undefined,
  )
  return {
    S: lengthOf(support),
    Q: lengthOf(queries),
    // Two arrays outvote the third, so that the blame falls on the one that is wrong.
    d: ofQueries === ofWeights ? (ofQueries ?? ofSupport) : ofSupport,
    N: Array.isArray(supportLabels) ? new Set(supportLabels).size : undefined,
  }
}

const describe = (value: unknown): string => {
  if (value === undefined) return 'is missing'
  if (Array.isArray(value)) return `is a list of ${value.length}`
  if (typeof value === 'string') return `is the text ${JSON.stringify(value.slice(0, 40))}`
  return typeof value === 'object' && value !== null ? 'is an object' : `is ${String(value)}`
}

const refuseValue = (field: string, at: readonly unknown[], value: unknown, sizes: Partial<AxisSizes>): never => {
  const path = (field || 'the case') + at.map((index) => `[${index}]`).join('')
  return malformed(path, `${describe(value)}, but ${at.length > 0 ? field : 'it'} must be ${expectation(field, sizes)}`)
}

const WITH_EXPECTED = v.looseObject({ expected: v.unknown() })

/** In `expected`, a NaN or an infinity is a departure and no fault of the file, so the schema is shown a 0 for it. */
const madeFinite = (value: unknown, depth = 4): unknown => {
  if (typeof value === 'number') return Number.isFinite(value) ? value : 0
  if (depth === 0 || typeof value !== 'object' || value === null) return value
  const within = (item: unknown): unknown => madeFinite(item, depth - 1)
  return Array.isArray(value) ? value.map(within) : mapNamed(value as Named<unknown>, within)
}

const checkTypes = (input: unknown): Case => {
  const shown = v.is(WITH_EXPECTED, input) ? { ...input, expected: madeFinite(input.expected) } : input
  const { issues } = v.safeParse(caseSchema, shown, { abortEarly: true })
  if (Array.isArray(input)) return refuseValue('', [], input, {})
  if (issues === undefined) return input as Case
  const keys = (issues[0].path ?? []).map(({ key }) => key)
  const field = keys.filter((key) => typeof key === 'string').join('.')
  const indices = keys.filter((key) => typeof key === 'number')
  return refuseValue(field, indices, issues[0].input, sizesOf(input))
}

const checkLabels = (episode: Case): void => {
  const N = waysOf(episode)
  for (const field of ['supportLabels', 'queryLabels'] as const) {
    const at = episode[field].findIndex((label) => label >= N)
    const rule = `the support has ${N} ${N === 1 ? 'class' : 'classes'}, which must be numbered from 0 to ${N - 1}`
    if (at >= 0) malformed(`${field}[${at}]`, `is ${episode[field][at]}, but ${rule}`)
  }
}

type Arrays = readonly (readonly [string, Numbers | undefined])[]

const inputArrays = ({ preset, support, supportLabels, queries, queryLabels, weights }: Case): Arrays => [
  ...Object.entries({ support, supportLabels, queries, queryLabels }),
  ...authors.weightNames
    .filter((name) => preset === 'authors' || weights[name] !== undefined)
    .map((name) => [`weights.${name}`, weights[name]] as const),
]

const expectedArrays = ({ expected = {} }: Case): Arrays => {
  const fields = fieldsOf(expected)
  return STEPS.flatMap(({ field }) => (fields[field] === undefined ? [] : [[`expected.${field}`, fields[field]]]))
}

const checkShapes = (arrays: Arrays, sizes: Partial<AxisSizes>): void => {
  for (const [field, value] of arrays) {
    const [rows, columns] = ARRAY_AXES[field].map((axis) => sizes[axis])
    if (lengthOf(value) !== rows) refuseValue(field, [], value, sizes)
    const items: readonly unknown[] = Array.isArray(value) ? value : []
    const ragged = items.findIndex((row) => lengthOf(row) !== columns)
    if (ragged >= 0) refuseValue(field, [ragged], items[ragged], sizes)
  }
}

/** Refuses sizes past `CASE_LIMITS`. */
export const checkSizes = ({ Q, N, d }: Omit<AxisSizes, 'S'>): void => {
  const altered = Q * N * (N + d)
  if (d > CASE_LIMITS.width) malformed('support', `is ${d} wide, and the limit is ${CASE_LIMITS.width}`)
  if (altered > CASE_LIMITS.altered)
    malformed('queries', `are too many: Q · N · (N + d) is ${altered}, and the limit is ${CASE_LIMITS.altered}`)
}

export const parseCase = (input: unknown): Case => {
  const episode = checkTypes(input)
  checkSizes({ Q: episode.queries.length, N: waysOf(episode), d: episode.support[0].length })
  checkShapes(inputArrays(episode), sizesOf(episode))
  checkLabels(episode)
  checkShapes(expectedArrays(episode), sizesOf(episode))
  return episode
}

/** Like `parseCase`, but whatever stands under `expected` is dropped unread. */
export const parseInputs = (input: unknown): Case =>
  parseCase(v.is(WITH_EXPECTED, input) ? { ...input, expected: undefined } : input)
