// MET with the additions of docs/practical.md. With all of them switched off it is the preset `paper`.
import * as E from 'fp-ts/lib/Either.js'
import type { Named } from '../core/collections.js'
import type { Outcome } from '../core/failure.js'
import { linear } from '../core/layers.js'
import { FEATURE_MEAN, numberSetting, type Model } from '../core/model.js'
import type { Operand, Ops } from '../core/ops.js'
import { sameShape, type Shape } from '../core/shape.js'
import { paper } from '../equations/presets.js'
import type { Encoded, Head, Observation } from './head-types.js'
import type { HeadParameters } from '../core/method.js'
import { presetHead } from './preset-head.js'
import { wrongPreset } from './transform-weights.js'

/** [d, d]. Shrinks the directions in which a training class's own items differ. */
export const WHITENING = 'practical.fitted_whitening'
/** [M, d]. Prepared features of the training classes: opponents that stay on after training. */
export const BACKGROUND = 'practical.fitted_background'
/** ln a and b of the evidence exp(b + a · margin), each [1]. */
export const LOG_SHARPNESS = 'practical.log_sharpness'
export const EVIDENCE_BIAS = 'practical.evidence_bias'

/** The value of each test-time setting in a model that does not state it. Saved models rely on these. */
export const ADDITIONS = {
  smoothing: 0,
  backgroundWeight: 0,
  crowdingWeight: 0,
  backgroundSharpness: 15,
  temperature: 1,
  vacuityWeight: 1,
  setWeight: 0,
} as const

const SMOOTHING_SHARPNESS = 10

/** Evidence is held to e^±30, whose variance float32 can still hold. Scores use the unbounded logarithm. */
const LARGEST_LOG_EVIDENCE = 30

/** Centred, whitened and normalised features, as far as the settings and weights ask. */
export const prepared = <T>(ops: Ops<T>, { weights, settings }: HeadParameters<T>, features: T): T => {
  const normalised = (x: T): T => (settings.normalise === false ? x : ops.layerNorm(x))
  const rows = normalised(settings.centre === false ? features : ops.sub(features, weights[FEATURE_MEAN]))
  return WHITENING in weights ? normalised(linear(ops, rows, weights[WHITENING])) : rows
}

/** @param hidden - In training, [M]: very negative for the background rows of the episode's own classes, else 0. */
export const practicalHead = <T>(ops: Ops<T>, parameters: HeadParameters<T>, hidden: Operand<T> = 0): Head<T> => {
  const { add, div, exp, layerNorm, log, logSumExp, matmul, maximum, mul, reshape, shape, softmax, sub } = ops
  const { weights, settings } = parameters
  const setting = (name: keyof typeof ADDITIONS): number => numberSetting(settings, name, ADDITIONS[name])
  const published = presetHead(ops, paper, parameters)
  const d = shape(weights[FEATURE_MEAN])[0]
  const hasBackground = BACKGROUND in weights

  /** Normalised rows have length √d, so this is their cosine with each background row. */
  const backgroundCosines = (rows: T): T => add(div(linear(ops, rows, weights[BACKGROUND]), d), hidden)

  /** How near each row lies to the training classes: a soft maximum of those cosines, [rows, 1]. */
  const familiarity = (cosines: T): T =>
    ops.expand(div(logSumExp(mul(cosines, setting('backgroundSharpness'))), setting('backgroundSharpness')), -1)

  const encode = (features: T): Encoded<T> => {
    const rows = prepared(ops, parameters, features)
    if (!hasBackground) return published.encode(rows)
    const cosines = backgroundCosines(rows)
    const neighbours = (): T => matmul(softmax(mul(cosines, SMOOTHING_SHARPNESS)), weights[BACKGROUND])
    const smoothed = setting('smoothing') === 0 ? rows : layerNorm(add(rows, mul(neighbours(), setting('smoothing'))))
    return { ...published.encode(smoothed), familiarity: familiarity(cosines) }
  }

  /** By how much a query is nearer to a prototype than the two are to the training classes, [Q, N]. */
  const margin = (queries: Encoded<T>, { squaredDistances, transformed }: Observation<T>): T => {
    const cosine = sub(sub(1, div(squaredDistances, 2 * d)), queries.handicap ?? 0)
    if (!hasBackground) return cosine
    const crowding = reshape(familiarity(backgroundCosines(transformed)), [shape(transformed)[0]])
    return sub(
      cosine,
      add(mul(queries.familiarity, setting('backgroundWeight')), mul(crowding, setting('crowdingWeight'))),
    )
  }

  const learned = settings.learnedEvidence !== false
  const sharpness = learned ? div(exp(weights[LOG_SHARPNESS]), setting('temperature')) : 1
  const bounded = (x: T): T => mul(maximum(mul(maximum(x, -LARGEST_LOG_EVIDENCE), -1), -LARGEST_LOG_EVIDENCE), -1)
  const scoreNames = [setting('vacuityWeight') !== 0 && 'vacuity', setting('setWeight') !== 0 && published.scoreName]

  return {
    ...published,
    scoreName: scoreNames.filter(Boolean).join('+'),
    encode,
    task: (P) => {
      const observe = published.task(P)
      return (queries) => {
        const seen = observe(queries)
        const logEvidence = learned
          ? add(mul(margin(queries, seen), sharpness), weights[EVIDENCE_BIAS])
          : log(seen.evidence)
        return {
          ...seen,
          evidence: learned ? exp(bounded(logEvidence)) : seen.evidence,
          nearest: ops.argmin(mul(logEvidence, -1)),
          score: (r) => {
            // ln(u / (1 − u)) = ln N − ln Σe. Without ln N, a far class that is added does not move the score.
            const vacuity = mul(div(logSumExp(logEvidence), sharpness), -setting('vacuityWeight'))
            return setting('setWeight') === 0
              ? vacuity
              : add(vacuity, mul(seen.score(r), setting('setWeight') / Math.sqrt(d)))
          },
        }
      }
    },
  }
}

/** The model, if it has the weights of `practical` exactly when that is its preset. */
export const checkPractical = (model: Model, d: number): Outcome<Model> => {
  const { weights, preset = 'paper' } = model
  if (preset !== 'practical') return LOG_SHARPNESS in weights ? wrongPreset(preset, LOG_SHARPNESS) : E.right(model)
  const shapes: Named<Shape> = {
    [LOG_SHARPNESS]: [1],
    [EVIDENCE_BIAS]: [1],
    [FEATURE_MEAN]: [d],
    ...(WHITENING in weights && { [WHITENING]: [d, d] }),
    ...(BACKGROUND in weights && { [BACKGROUND]: [Math.max(weights[BACKGROUND].shape[0], 1), d] }),
  }
  const misfit = Object.keys(shapes).find((name) => !(name in weights && sameShape(weights[name].shape, shapes[name])))
  return misfit === undefined ? E.right(model) : wrongPreset(preset, misfit)
}
