import { differentiate } from '../autodiff/index.js'
import type { Backend } from '../core/backend.js'
import { mapNamed, type Named } from '../core/collections.js'
import { attempt, fail, unwrap, type Outcome } from '../core/failure.js'
import type { Ops } from '../core/ops.js'
import { toRows } from '../core/tensor.js'
import { episodeLoss } from '../equations/algorithm-1.js'
import { recognise } from '../equations/algorithm-2.js'
import { attentionRatio } from '../equations/cross-attention.js'
import { opinion } from '../equations/evidence.js'
import { distanceFrom } from '../equations/floors.js'
import { authorsLosses, paperLosses, type Losses, type LossTerms } from '../equations/losses.js'
import { authors, paper, type Preset } from '../equations/presets.js'
import { prototypes } from '../equations/prototypes.js'
import { transformSet, type TransformedSet } from '../equations/transform.js'
import { toArrays, toTensor, waysOf, type Case, type Trace } from './case.js'
import { parseInputs } from './parse.js'
import { fieldsOf } from './steps.js'

/** One way to read every equation: a preset, or a preset with some of its choices changed. */
export interface Reading extends Preset, Losses {
  /** Eq. (8), each query's class c, if it is not the nearest. */
  readonly nearest?: <T>(ops: Ops<T>, queries: T, set: TransformedSet<T>) => readonly number[]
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
  return episodeLoss(ops, reading, inputs, task, episode.lambda)
}

/** Every field of a trace but the gradients, for a case that `parseCase` has passed. */
export const valuesOf = (backend: Backend, episode: Case, reading: Reading): Omit<Trace, 'gradients'> =>
  backend.run(<T>(ops: Ops<T>) => {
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
    const { gradients } = differentiate(
      base,
      (ops, inputs) => lossesOf(ops, inputs, episode, reading),
      inputsOf(base, episode, reading),
    )
    return mapNamed(gradients, (gradient) => toArrays(base.read(gradient)))
  })

/** JSON cannot hold infinity or NaN, and no port can be measured against them. */
export const checkFinite = (backend: Backend, fields: Trace): Trace => {
  for (const [field, numbers = 0] of Object.entries(fieldsOf(fields))) {
    if (!toTensor(numbers).data.every(Number.isFinite))
      fail('Overflow', `${field} overflows on the ${backend.name} backend: scale the inputs down`, { field })
  }
  return fields
}

/**
 * Every intermediate, loss and gradient of an episode, from its inputs alone. Dropout is off.
 * @param input - A `Case`, or parsed JSON that should be one.
 */
export const trace = (backend: Backend, input: unknown): Outcome<Trace> =>
  attempt(() => {
    const episode = unwrap(parseInputs(input))
    const reading = READINGS[episode.preset]
    const gradients = gradientsOf(backend, episode, reading)
    return checkFinite(backend, { ...valuesOf(backend, episode, reading), gradients })
  })
