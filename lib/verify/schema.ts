import * as v from 'valibot'
import { mapNamed } from '../core/collections.js'
import { UNKNOWN } from '../core/episode.js'
import { Finite } from '../core/schema.js'
import { authors, paper } from '../equations/presets.js'
import { BACKWARD_STEPS, INPUT_AXES, STEPS, type Axis, type TraceField } from './steps.js'

type Schema = v.GenericSchema

export type AxisSizes = Readonly<Partial<Record<Axis, number>>>

const described = (schema: Schema, text: string): Schema => v.pipe(schema, v.description(text))
const labelFrom = (least: number): Schema => v.pipe(v.number(), v.integer(), v.minValue(least))

/** Nested lists, each as long as its axis where that is known. */
const shaped = (axes: readonly Axis[], sizes: AxisSizes, remark = '', item: Schema = Finite): Schema =>
  described(
    axes.reduceRight<Schema>(
      (inner, axis) => v.pipe(v.array(inner), sizes[axis] ? v.length(sizes[axis]) : v.minLength(1)),
      item,
    ),
    `${axes.length > 0 ? `Shape [${axes.join(', ')}].` : 'A scalar.'}${remark}`,
  )

export const inputsSchema = (sizes: AxisSizes, preset?: unknown): v.ObjectEntries => {
  const weight = (name: string): Schema => {
    if (preset === 'authors' || paper.weightNames.includes(name)) return shaped(INPUT_AXES[name], sizes)
    return v.optional(shaped(INPUT_AXES[name], sizes, ' Required by the preset authors.'))
  }
  return {
    version: v.optional(v.literal(1)),
    preset: v.picklist(['paper', 'authors']),
    epsilon: described(v.pipe(Finite, v.gtValue(0)), 'ε of Eq. 14.'),
    lambda: described(v.pipe(Finite, v.minValue(0)), 'λ of Eq. 10.'),
    support: shaped(INPUT_AXES.support, sizes),
    supportLabels: shaped(['S'], sizes, ' Each class from 0 to N − 1 occurs.', labelFrom(0)),
    queries: shaped(INPUT_AXES.queries, sizes),
    queryLabels: shaped(['Q'], sizes, ' A class, or −1 for an unknown query.', labelFrom(UNKNOWN)),
    weights: described(
      v.looseObject(Object.fromEntries(authors.weightNames.map((name) => [name, weight(name)]))),
      'The weights of Eq. 6. Matrices are [out, in].',
    ),
  }
}

export const expectedSchema = (sizes: AxisSizes, number?: Schema): v.ObjectEntries => {
  const optional = (axes: readonly Axis[], remark: string): Schema => v.optional(shaped(axes, sizes, remark, number))
  const fieldsOf = (steps: readonly TraceField[]): v.ObjectEntries =>
    Object.fromEntries(
      steps.map((step) => [step.field.split('.').at(-1), optional(step.axes, ` Eq. ${step.equation}.`)]),
    )
  const expected = v.looseObject({
    ...fieldsOf(STEPS.filter(({ field }) => !field.includes('.'))),
    backward: v.optional(v.looseObject(fieldsOf(BACKWARD_STEPS))),
    gradients: v.optional(v.looseObject(mapNamed(INPUT_AXES, (axes) => optional(axes, ' Of loss, Eq. 10.')))),
  })
  return { expected: v.optional(described(expected, 'What an implementation computed. Any field may be left out.')) }
}

/** A case of any sizes, since how they must fit together is beyond JSON Schema. */
export const caseSchema: Schema = v.pipe(
  v.looseObject({ ...inputsSchema({}), ...expectedSchema({}) }),
  v.title('Meta Evidential Transformer case'),
  v.description('One episode: S support rows in N classes, and Q queries, all of width d. Rows are samples.'),
)
