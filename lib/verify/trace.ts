import { differentiate, type Objective } from '../compute/autodiff/index.js'
import type { Backend } from '../core/backend.js'
import { mapNamed, type Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import type { Ops } from '../core/ops.js'
import { filled, toRows } from '../core/tensor.js'
import { episodeLoss } from '../equations/algorithm-1.js'
import { recognise } from '../equations/algorithm-2.js'
import { attentionRatio } from '../equations/cross-attention.js'
import { opinion } from '../equations/evidence.js'
import { distanceFrom } from '../equations/floors.js'
import { authorsLosses, paperLosses, trainingLoss, type Losses, type LossTerms } from '../equations/losses.js'
import { authors, paper, type Preset } from '../equations/presets.js'
import { prototypes } from '../equations/prototypes.js'
import { transformSet, type TransformedSet } from '../equations/transform.js'
import { toArrays, toTensor, waysOf, type Case, type Trace, type Values } from './case.js'
import { parseInputs } from './parse.js'
import { fieldsOf } from './steps.js'

/** One way to read every equation: a preset, or a preset with some of its choices changed. */
export interface Reading extends Preset, Losses {
  /** Eq. (8), each query's class c, if it is not the nearest. */
  readonly nearest?: <T>(ops: Ops<T>, queries: T, set: TransformedSet<T>) => readonly number[]
  /** The operations that every equation is to use, if some are not the standard ones. */
  readonly ops?: <T>(ops: Ops<T>) => Ops<T>
}

/** The values of Eq. (6) that a gradient passes back through. */
const WAYPOINTS = ['transformed', 'attention', 'prototypes'] as const

/** A reading's transform, with `tap` applied to each of the waypoints. */
export const tapped =
  ({ transform }: Reading, tap: <T>(ops: Ops<T>, x: T, name: string, inputs: Named<T>) => T): Reading['transform'] =>
  (ops, inputs) => {
    const { project, mix } = transform(ops, inputs)
    return {
      project: (P) => project(tap(ops, P, 'prototypes', inputs)),
      mix: (set, A) => tap(ops, mix(set, tap(ops, A, 'attention', inputs)), 'transformed', inputs),
    }
  }

export const READINGS: Readonly<Record<Case['preset'], Reading>> = {
  paper: { ...paper, ...paperLosses },
  authors: { ...authors, ...authorsLosses },
}

const inputsOf = <T>({ constant }: Ops<T>, { weights, support, queries }: Case, { weightNames }: Reading): Named<T> =>
  mapNamed({ ...Object.fromEntries(weightNames.map((name) => [name, weights[name]])), support, queries }, (numbers) =>
    constant(toTensor(numbers)),
  )

const lossesOf = <T>(ops: Ops<T>, inputs: Named<T>, episode: Case, reading: Reading): LossTerms<T> => {
  const task = { ...episode, ways: waysOf(episode), support: inputs.support, queries: inputs.queries }
  return episodeLoss(reading.ops?.(ops) ?? ops, reading, inputs, task, episode.lambda)
}

/** Every field of a trace but the gradients, for a case that `parseCase` has passed. */
export const valuesOf = (backend: Backend, episode: Case, reading: Reading): Values =>
  backend.run(<T>(base: Ops<T>) => {
    const ops = reading.ops?.(base) ?? base
    const inputs = inputsOf(ops, episode, reading)
    const P = prototypes(ops, inputs.support, episode.supportLabels, waysOf(episode))
    const transform = reading.transform(ops, inputs)
    const set = transformSet(ops, transform, transform.project(P))
    const { squaredDistances, evidence: e, ...seen } = recognise(ops, reading, transform, set, { rows: inputs.queries })
    const { belief, vacuity } = opinion(ops, e)
    const c = reading.nearest?.(ops, inputs.queries, set) ?? seen.nearest
    const scores = seen.scores(c)
    const losses = lossesOf(ops, inputs, episode, reading)
    const evr = reading.evr(ops, e)
    const r = attentionRatio(ops, episode.epsilon, evr)

    const matrix = (x: T): number[][] => toRows(ops.read(x))
    const vector = (x: T): number[] => Array.from(ops.read(x).data)
    const scalar = (x: T): number => vector(x)[0]
    return {
      prototypes: matrix(P),
      attention: matrix(set.attention),
      transformed: matrix(set.transformed),
      distances: matrix(distanceFrom(ops, squaredDistances)),
      evidence: matrix(e),
      belief: matrix(belief),
      vacuity: vector(vacuity),
      nearest: c,
      snatcherScore: vector(scores.snatcher()),
      evr: scalar(evr),
      metScoreAlgorithm: vector(scores.algorithm(r)),
      metScoreTheorem: vector(scores.theorem(r)),
      closedLoss: scalar(losses.closedLoss),
      openLoss: scalar(losses.openLoss),
      loss: scalar(losses.loss),
    }
  })

export const gradientsOf = (backend: Backend, episode: Case, reading: Reading): Trace['gradients'] =>
  backend.run((base) => {
    const objective: Objective = (ops, inputs) => lossesOf(ops, inputs, episode, reading)
    const { gradients } = differentiate(base, objective, inputsOf(base, episode, reading))
    return mapNamed(gradients, (gradient) => toArrays(base.read(gradient)))
  })

/** The gradient for a waypoint is that for zeros which are added to it.  */
export const backwardOf = (backend: Backend, episode: Case, reading: Reading, values: Values): Trace['backward'] =>
  backend.run((base) => {
    const e = reading.trainingEvidence(base, base.square(base.constant(toTensor(values.distances))))
    const [closedLoss, openLoss, evidence] = (['closedLoss', 'openLoss', 'loss'] as const).map((term) => {
      const { queryLabels, lambda } = episode
      const alone: Objective = (ops, at) => ({ loss: trainingLoss(ops, reading, at.e, queryLabels, lambda)[term] })
      return differentiate(base, alone, { e }).gradients.e
    })
    const zeros = WAYPOINTS.map((name) => [name, base.constant(filled(toTensor(values[name]).shape, 0))] as const)
    const probed = { ...reading, transform: tapped(reading, ({ add }, x, name, inputs) => add(x, inputs[name])) }
    const whole: Objective = (ops, at) => lossesOf(ops, { ...inputsOf(ops, episode, reading), ...at }, episode, probed)
    const { gradients } = differentiate(base, whole, Object.fromEntries(zeros))
    return mapNamed({ closedLoss, openLoss, evidence, ...gradients }, (gradient) => toRows(base.read(gradient)))
  })

/** JSON cannot hold infinity or NaN, and no port can be measured against them. */
export const checkFinite = (backend: Backend, fields: Trace): Trace => {
  for (const [field, numbers = 0] of Object.entries(fieldsOf(fields))) {
    if (!toTensor(numbers).data.every(Number.isFinite))
      fail('NotFinite', `${field} overflows on the ${backend.name} backend: scale the inputs down`, { field })
  }
  return fields
}

export const trace = (backend: Backend, input: unknown, options: { readonly backward?: boolean } = {}): Trace => {
  const episode = parseInputs(input)
  const reading = READINGS[episode.preset]
  const values = valuesOf(backend, episode, reading)
  const backward = options.backward ? { backward: backwardOf(backend, episode, reading, values) } : {}
  return checkFinite(backend, { ...values, ...backward, gradients: gradientsOf(backend, episode, reading) })
}
