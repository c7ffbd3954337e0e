import type { Backend } from '../core/backend.js'
import { range, withoutAbsent } from '../core/collections.js'
import { fail } from '../core/failure.js'
import type { Case, Trace, Values, Vector } from './case.js'
import { compare, shareFor, TOLERANCES, type Comparison, type Tolerance } from './compare.js'
import { knownDepartures } from './departures.js'
import { parseCase } from './parse.js'
import { fieldsOf } from './steps.js'

import { backwardOf, checkFinite, gradientsOf, READINGS, valuesOf, type Reading } from './trace.js'

/** The first field that differs. `known` is there if some other reading of the paper gives the port's values. */
export interface Departure extends Comparison {
  readonly known?: { readonly name: string; readonly description: string }
}

export interface Verdict {
  readonly agrees: boolean
  readonly departure?: Departure
  /** Every field that was compared, in the order of computation. */
  readonly fields: readonly Comparison[]
  /** Fields under `expected` that the reference does not have. */
  readonly ignored: readonly string[]
  readonly tolerance: Tolerance
}

type Port = Partial<Trace>

const SCORES = ['snatcherScore', 'metScoreAlgorithm', 'metScoreTheorem'] as const

/**
 * Eq. (8) does not say which of two equally near classes wins, and rounding may tip either way.
 * So each tie is broken as the port broke it: by its `nearest`, or else by whichever class fits its scores.
 * @param valuesFor - The reference's values, given a class for each query.
 */
const breakTies = (values: Values, port: Port, tolerance: Tolerance, valuesFor: (c: Vector) => Values): Values => {
  const relative = shareFor(tolerance, 'distances')
  const tied = values.distances.map((row, j) => {
    const c = values.nearest[j]
    return [c, ...range(row.length).filter((n) => n !== c && row[n] - row[c] <= relative * row[c])]
  })
  const most = tied.reduce((count, classes) => Math.max(count, classes.length), 0)
  if (most === 1) return values
  if (port.nearest) return valuesFor(port.nearest.map((c, j) => (tied[j].includes(c) ? c : tied[j][0])))

  // Once the EVR is known, no query's score depends on another's class, so one run tries a choice for every query.
  const trials = range(most).map((choice) => valuesFor(tied.map((classes) => classes[choice] ?? classes[0])))
  const misfit = (trial: Values, j: number): number =>
    SCORES.reduce((total, score) => total + Math.abs(trial[score][j] - (port[score] ?? trial[score])[j]), 0)
  const bestFor = (j: number): Values => trials.reduce((a, b) => (misfit(b, j) < misfit(a, j) ? b : a))
  return valuesFor(tied.map((_, j) => bestFor(j).nearest[j]))
}

const referenceFor = (backend: Backend, episode: Case, reading: Reading, port: Port, tolerance: Tolerance): Trace => {
  const values = valuesOf(backend, episode, reading)
  const given = (nearest: Vector): Values => valuesOf(backend, episode, { ...reading, nearest: () => nearest })
  return {
    ...breakTies(values, port, tolerance, given),
    backward: port.backward && backwardOf(backend, episode, reading, values),
    gradients: port.gradients === undefined ? {} : gradientsOf(backend, episode, reading),
  }
}

/** A known departure that accounts for `field` and for all before it. Of several, the one that accounts for most. */
const explain = (
  backend: Backend,
  episode: Case,
  reference: Trace,
  { field }: Comparison,
  tolerance: Tolerance,
): Departure['known'] => {
  const port = episode.expected ?? {}
  const claims = field.includes('.') ? port : { ...port, backward: undefined, gradients: undefined }
  const fits = knownDepartures(episode).flatMap(({ name, description, inputs, reading, results }) => {
    const changed = { ...READINGS[episode.preset], ...reading }
    const trace = results ? reference : referenceFor(backend, { ...episode, ...inputs }, changed, claims, tolerance)
    const fields = compare({ ...trace, ...results?.(trace) }, claims, tolerance)
    const reached = fields.slice(0, fields.findIndex((compared) => compared.field === field) + 1)
    const agreeing = fields.filter(({ agrees }) => agrees).length
    return reached.length > 0 && reached.every(({ agrees }) => agrees) ? [{ name, description, agreeing }] : []
  })
  const [best] = fits.sort((a, b) => b.agreeing - a.agreeing)
  return best && { name: best.name, description: best.description }
}

/** A `relative` of the caller's own replaces the stock figures for each field, even if a spread has carried them along. */
const toleranceFor = (backend: Backend, given: Partial<Tolerance>): Tolerance => {
  const { fields, ...rest } = { ...TOLERANCES[backend.run(({ precision }) => precision)], ...withoutAbsent(given) }
  const { float32 } = TOLERANCES
  const isOwn = given.relative !== undefined && (given.fields === undefined || given.relative !== float32.relative)
  return fields === undefined || (fields === float32.fields && isOwn) ? rest : { ...rest, fields }
}

export const verify = (backend: Backend, input: unknown, tolerances: Partial<Tolerance> = {}): Verdict => {
  const tolerance = toleranceFor(backend, tolerances)
  const episode = parseCase(input)
  const port = episode.expected ?? {}
  const reference = checkFinite(backend, referenceFor(backend, episode, READINGS[episode.preset], port, tolerance))
  const fields = compare(reference, port, tolerance)
  if (fields.length === 0) fail('BadData', 'expected is missing, or has none of the fields of a trace')
  const ignored = Object.keys(fieldsOf(port)).filter((name) => !fields.some(({ field }) => field === name))
  const first = fields.find(({ agrees }) => !agrees)
  const departure = first && { ...first, known: explain(backend, episode, reference, first, tolerance) }
  return { agrees: first === undefined, departure, fields, ignored, tolerance }
}
