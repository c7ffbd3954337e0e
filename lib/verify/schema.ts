import * as v from 'valibot'
import { mapNamed } from '../core/collections.js'
import { UNKNOWN } from '../core/episode.js'
import { BACKWARD_STEPS, INPUT_AXES, STEPS, type Axis, type TraceField } from './steps.js'

const number = v.pipe(v.number(), v.finite())
const listOf = (item: v.GenericSchema): v.GenericSchema => v.pipe(v.array(item), v.minLength(1))
const described = (schema: v.GenericSchema, text: string): v.GenericSchema => v.pipe(schema, v.description(text))
const labelsFrom = (least: number): v.GenericSchema => listOf(v.pipe(v.number(), v.integer(), v.minValue(least)))

const numbers = (axes: readonly Axis[], remark = ''): v.GenericSchema =>
  described(
    axes.reduce<v.GenericSchema>(listOf, number),
    `${axes.length > 0 ? `Shape [${axes.join(', ')}].` : 'A scalar.'}${remark}`,
  )

const weight = (name: string): v.GenericSchema => numbers(INPUT_AXES[name])
const authorsWeight = (name: string): v.GenericSchema =>
  v.optional(numbers(INPUT_AXES[name], ' Required by the preset authors.'))

const optionalFields = (steps: readonly TraceField[]): v.ObjectEntries =>
  Object.fromEntries(
    steps.map(({ field, equation, axes }) => [field.split('.').at(-1), v.optional(numbers(axes, ` Eq. ${equation}.`))]),
  )

const expected = v.looseObject({
  ...optionalFields(STEPS.filter(({ field }) => !field.includes('.'))),
  backward: v.optional(v.looseObject(optionalFields(BACKWARD_STEPS))),
  gradients: v.optional(v.looseObject(mapNamed(INPUT_AXES, (axes) => v.optional(numbers(axes, ' Of loss, Eq. 10.'))))),
})

/** The types in a case file. How its sizes must fit together is beyond JSON Schema, and `parseCase` checks that. */
export const caseSchema: v.GenericSchema = v.pipe(
  v.looseObject({
    version: v.optional(v.literal(1)),
    preset: v.picklist(['paper', 'authors']),
    epsilon: described(v.pipe(number, v.gtValue(0)), 'ε of Eq. 14.'),
    lambda: described(v.pipe(number, v.minValue(0)), 'λ of Eq. 10.'),
    support: numbers(INPUT_AXES.support),
    supportLabels: described(labelsFrom(0), 'Shape [S]. Each class from 0 to N − 1 occurs.'),
    queries: numbers(INPUT_AXES.queries),
    queryLabels: described(labelsFrom(UNKNOWN), 'Shape [Q]. A class, or −1 for an unknown query.'),
    weights: described(
      v.looseObject({
        query: weight('query'),
        key: weight('key'),
        value: weight('value'),
        outWeight: authorsWeight('outWeight'),
        outBias: authorsWeight('outBias'),
        normGain: authorsWeight('normGain'),
        normBias: authorsWeight('normBias'),
      }),
      'The weights of Eq. 6. Matrices are [out, in].',
    ),
    expected: v.optional(described(expected, 'What an implementation computed. Any field may be left out.')),
  }),
  v.title('Meta Evidential Transformer case'),
  v.description('One episode: S support rows in N classes, and Q queries, all of width d. Rows are samples.'),
)
