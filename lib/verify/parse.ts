import * as v from 'valibot'
import type { Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import { authors } from '../equations/presets.js'
import { waysOf, type Case } from './case.js'
import { expectedSchema, inputsSchema, type AxisSizes } from './schema.js'
import { INPUT_AXES, STEPS, type Axis } from './steps.js'

/** The most features in a row, and the most numbers in all altered sets and their attention, Q · N · (N + d). */
const CASE_LIMITS = { width: 1024, altered: 2 ** 22 } as const

const malformed = (path: string, complaint: string): never => fail('BadData', `${path} ${complaint}`, { path })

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

const expectation = (field: string, sizes: AxisSizes): string => {
  if (field in SCALARS) return SCALARS[field]
  const axes = ARRAY_AXES[field]
  if (axes.length === 0) return 'one finite number'
  const known = axes.every((axis) => sizes[axis]) ? ` = [${axes.map((axis) => sizes[axis]).join(', ')}]` : ''
  return `${ITEMS[field] ?? 'finite numbers'} of shape [${axes.join(', ')}]${known}`
}

const lengthOf = (value: unknown): number | undefined => (Array.isArray(value) ? value.length : undefined)

/** As many sizes as can be read from something that may be no case at all. */
const sizesOf = (input: unknown): AxisSizes => {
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

const conform = (entries: v.ObjectEntries, input: unknown): void => {
  const [issue] = v.safeParse(v.looseObject(entries), input, { abortEarly: true }).issues ?? []
  if (issue === undefined) return
  const steps = Array.isArray(input) ? [] : (issue.path ?? [])
  const field = steps.flatMap(({ key }) => (typeof key === 'string' ? key : [])).join('.')
  const indices = steps.map(({ key }) => (typeof key === 'number' ? `[${key}]` : '')).join('')
  const [found, wanted] = [describe(steps.length > 0 ? issue.input : input), expectation(field, sizesOf(input))]
  malformed((field || 'the case') + indices, `${found}, but ${indices ? field : 'it'} must be ${wanted}`)
}

/** Refuses sizes past `CASE_LIMITS`. */
export const checkSizes = ({ Q = 0, N = 0, d = 0 }: AxisSizes): void => {
  const altered = Q * N * (N + d)
  if (d > CASE_LIMITS.width) malformed('support', `is ${d} wide, and the limit is ${CASE_LIMITS.width}`)
  if (altered > CASE_LIMITS.altered)
    malformed('queries', `are too many: Q · N · (N + d) is ${altered}, and the limit is ${CASE_LIMITS.altered}`)
}

/** Like `parseCase`, but whatever stands under `expected` is dropped unread. */
export const parseInputs = (input: unknown): Case => {
  checkSizes(sizesOf(input))
  conform(inputsSchema(sizesOf(input), (input as Case | undefined)?.preset), input)
  const [episode, N] = [input as Case, waysOf(input as Case)]
  for (const field of ['supportLabels', 'queryLabels'] as const) {
    const at = episode[field].findIndex((label) => label >= N)
    const rule = `the support has ${N} ${N === 1 ? 'class' : 'classes'}, which must be numbered from 0 to ${N - 1}`
    if (at >= 0) malformed(`${field}[${at}]`, `is ${episode[field][at]}, but ${rule}`)
  }
  return { ...episode, expected: undefined }
}

export const parseCase = (input: unknown): Case => {
  // In `expected`, a NaN or an infinity is a departure and no fault of the file.
  conform(expectedSchema(sizesOf(parseInputs(input)), v.union([v.number(), v.nan()])), input)
  return input as Case
}
