import type { Named } from '../core/collections.js'
import { stridesOf } from '../core/shape.js'
import { toTensor, type Numbers, type Trace } from './case.js'
import { BACKWARD_STEPS, fieldsOf, INPUT_AXES, STEPS, type TraceField } from './steps.js'

/** A number may be off by `relative` × the largest magnitude in its field, plus `absolute` if the field can be zero. */
export interface Tolerance {
  readonly relative: number
  readonly absolute: number
  /** What stands for `relative` in some fields. */
  readonly fields?: Named<number>
}

/** Each is at least four times the worst float32 error measured in its fields: docs/equations.md has the figures. */
const FLOAT32_TIERS: readonly (readonly [number, readonly string[]])[] = [
  [2e-5, ['prototypes', 'distances', 'evidence', 'belief', 'vacuity', 'closedLoss', 'backward.closedLoss']],
  [5e-5, ['transformed', 'snatcherScore']],
  [1e-4, ['attention', 'loss', 'backward.evidence', 'backward.transformed']],
  [2e-4, ['metScoreAlgorithm', 'metScoreTheorem', 'backward.openLoss', 'backward.attention']],
  [5e-4, ['backward.prototypes', ...Object.keys(INPUT_AXES).map((name) => `gradients.${name}`)]],
]

/** What an honest port needs. In float64, PyTorch's trigamma alone moves the gradients by about 1e-9. */
export const TOLERANCES: Readonly<Record<'float64' | 'float32', Tolerance>> = {
  float64: { relative: 1e-7, absolute: 1e-11 },
  float32: {
    relative: 1e-3,
    absolute: 1e-5,
    fields: Object.fromEntries(FLOAT32_TIERS.flatMap(([share, fields]) => fields.map((field) => [field, share]))),
  },
}

/** The share of its largest value by which a field may be off. */
export const shareFor = ({ fields, relative }: Tolerance, field: string): number => fields?.[field] ?? relative

/** One field of a port against the reference, at the position where they differ most. */
export interface Comparison {
  readonly field: string
  readonly equation: number
  readonly agrees: boolean
  /** Row and column, counted from 0; empty for a scalar. */
  readonly position: readonly number[]
  readonly reference: number
  readonly found: number
  /** |found − reference| */
  readonly error: number
  /** The largest magnitude in the reference's field. */
  readonly largest: number
  readonly allowed: number
}

const compareField = (step: TraceField, truth: Numbers, claim: Numbers, tolerance: Tolerance): Comparison => {
  const { field, equation, positive } = step
  const [{ shape, data: reference }, { data: found }] = [toTensor(truth), toTensor(claim)]
  const errors = Array.from(reference, (value, at) => Math.abs(found[at] - value))
  const error = errors.reduce((a, b) => Math.max(a, b))
  const worst = errors.findIndex((candidate) => Object.is(candidate, error))
  const largest = Array.from(reference).reduce((a, b) => Math.max(a, Math.abs(b)), 0)
  // A class is right or wrong, however loose the tolerance.
  const allowed = field === 'nearest' ? 0 : shareFor(tolerance, field) * largest + (positive ? 0 : tolerance.absolute)
  const position = stridesOf(shape).map((stride, axis) => Math.floor(worst / stride) % shape[axis])
  const agrees = error <= allowed && Number.isFinite(error)
  const values = { reference: reference[worst], found: found[worst] }
  return { field, equation, agrees, position, ...values, error, largest, allowed }
}

/** Every field that both traces have, in the order of computation. */
export const compare = (reference: Partial<Trace>, port: Partial<Trace>, tolerance: Tolerance): Comparison[] => {
  const [truths, claims] = [fieldsOf(reference), fieldsOf(port)]
  const placed = BACKWARD_STEPS.every(({ field }) => claims[field] !== undefined)
  return STEPS.flatMap((step) => {
    const [truth, claim] = [truths[step.field], claims[step.field]]
    const equation = (placed ? step.through : undefined) ?? step.equation
    return truth === undefined || claim === undefined
      ? []
      : [compareField({ ...step, equation }, truth, claim, tolerance)]
  })
}
