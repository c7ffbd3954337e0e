// MET with the additions of docs/experiments.md. With all of them switched off it is the preset `paper`.
import { linear } from '../core/layers.js'
import { NORMALISATION, normalised, type HeadParameters } from '../core/method.js'
import { FEATURE_MEAN } from '../core/model.js'
import type { Operand, Ops } from '../core/ops.js'
import { flag, positive, real, trainingOnly, whole, type ValuesOf } from '../core/settings.js'
import { paper } from '../equations/presets.js'
import { COMMON_SETTINGS, publishedHead } from './published.js'
import { TRANSFORM_KEYS, transformLayout } from './transform-weights.js'
import type { Encoded, Head, Variant } from './variant.js'

/** [d, d]. Shrinks the directions in which a training class's own items differ. */
export const WHITENING = 'practical.fitted_whitening'
/** [M, d]. Prepared features of the training classes: opponents that stay on after training. */
export const BACKGROUND = 'practical.fitted_background'
/** ln a and b of the evidence exp(b + a · margin), each [1]. */
export const LOG_SHARPNESS = 'practical.log_sharpness'
export const EVIDENCE_BIAS = 'practical.evidence_bias'

export const PRACTICAL_SETTINGS = {
  ...COMMON_SETTINGS,
  ...{ centre: flag(true), normalise: flag(true), learnedEvidence: flag(true) },
  ...{ smoothing: real(0.25), backgroundSharpness: positive(15) },
  ...{ backgroundWeight: real(0.5), crowdingWeight: real(0.25) },
  ...{ temperature: positive(1), vacuityWeight: real(1), setWeight: real(0) },
  lambda: trainingOnly(real(0.1)),
  whitening: trainingOnly(real(0.5)),
  backgroundRows: trainingOnly(whole(512, 0)),
  backgroundClasses: trainingOnly(whole(1, 1)),
}
type PracticalSettings = ValuesOf<typeof PRACTICAL_SETTINGS>
export type PracticalParameters<T> = HeadParameters<T, PracticalSettings>

const INITIAL_SHARPNESS = 10
const SMOOTHING_SHARPNESS = 10

/** Evidence is held to e^±30, whose variance float32 can still hold. Scores use the unbounded logarithm. */
const LARGEST_LOG_EVIDENCE = 30

/** Centred, whitened and normalised features, as far as the settings and weights ask. */
export const prepared = <T>(ops: Ops<T>, { weights, settings }: PracticalParameters<T>, features: T): T => {
  const scaled = (x: T): T => (settings.normalise ? ops.layerNorm(x) : x)
  const given = normalised(ops, features, weights[NORMALISATION])
  const rows = scaled(settings.centre ? ops.sub(given, weights[FEATURE_MEAN]) : given)
  return WHITENING in weights ? scaled(linear(ops, rows, weights[WHITENING])) : rows
}

/** @param hidden - In training, [M]: very negative for the background rows of the episode's own classes, else 0. */
export const practicalHead = <T>(ops: Ops<T>, parameters: PracticalParameters<T>, hidden: Operand<T> = 0): Head<T> => {
  const { add, argmin, clamp, div, exp, expand, layerNorm, log, logSumExp, matmul, mul, neg, shape, softmax, sub } = ops
  const { weights, settings } = parameters
  const { smoothing, backgroundWeight, crowdingWeight, backgroundSharpness, vacuityWeight, setWeight } = settings
  const d = shape(weights[FEATURE_MEAN])[0]
  const [hasBackground, altersSets, learned] = [BACKGROUND in weights, setWeight !== 0, settings.learnedEvidence]
  const sharpness = learned ? div(exp(weights[LOG_SHARPNESS]), settings.temperature) : 1

  /** Normalised rows have length √d, so this is their cosine with each background row. */
  const backgroundCosines = (rows: T): T => add(div(linear(ops, rows, weights[BACKGROUND]), d), hidden)

  /** How near each row lies to the training classes: a soft maximum of those cosines. */
  const familiarity = (cosines: T): T => div(logSumExp(mul(cosines, backgroundSharpness)), backgroundSharpness)

  const againstBackground = (rows: T): Encoded<T> => {
    const cosines = backgroundCosines(rows)
    const neighbours = (): T => matmul(softmax(mul(cosines, SMOOTHING_SHARPNESS)), weights[BACKGROUND])
    const smoothed = smoothing === 0 ? rows : layerNorm(add(rows, mul(neighbours(), smoothing)))
    return { rows: smoothed, familiarity: expand(familiarity(cosines), -1) }
  }

  const published = publishedHead(ops, paper, parameters, (transformed) => {
    const crowding = hasBackground ? mul(familiarity(backgroundCosines(transformed)), crowdingWeight) : 0
    return (seen, queries) => {
      const cosine = sub(sub(1, div(seen.squaredDistances, 2 * d)), queries.densityPenalty ?? 0)
      // By how much a query is nearer to a prototype than the two are to the training classes, [Q, N].
      const margin = hasBackground ? sub(cosine, add(mul(queries.familiarity, backgroundWeight), crowding)) : cosine
      const logEvidence = learned ? add(mul(margin, sharpness), weights[EVIDENCE_BIAS]) : log(seen.evidence)
      return {
        ...seen,
        evidence: learned ? exp(clamp(logEvidence, -LARGEST_LOG_EVIDENCE, LARGEST_LOG_EVIDENCE)) : seen.evidence,
        nearest: argmin(neg(logEvidence)),
        score: (r) => {
          // ln(u / (1 − u)) = ln N − ln Σe. Without ln N, a far class that is added does not move the score.
          const vacuity = mul(div(logSumExp(logEvidence), sharpness), -vacuityWeight)
          return altersSets ? add(vacuity, mul(seen.score(r), setWeight / Math.sqrt(d))) : vacuity
        },
      }
    }
  })

  return {
    ...published,
    scoreName: [vacuityWeight !== 0 && 'vacuity', altersSets && published.scoreName].filter(Boolean).join('+'),
    altersSets,
    encode: (features) => {
      const rows = prepared(ops, parameters, features)
      const items = hasBackground ? againstBackground(rows) : { rows }
      return altersSets ? published.project(items) : items
    },
  }
}

export const practicalVariant: Variant<PracticalSettings> = {
  settings: PRACTICAL_SETTINGS,
  layout: (d, weights) => ({
    ...transformLayout(paper, d),
    // The transform starts as the identity.
    [TRANSFORM_KEYS.value]: { shape: [d, d], value: 0 },
    [LOG_SHARPNESS]: { shape: [1], value: Math.log(INITIAL_SHARPNESS) },
    [EVIDENCE_BIAS]: { shape: [1], value: 0 },
    [FEATURE_MEAN]: { shape: [d], value: 0 },
    ...(WHITENING in weights && { [WHITENING]: { shape: [d, d] } }),
    ...(BACKGROUND in weights && { [BACKGROUND]: { shape: [Math.max(weights[BACKGROUND].shape[0], 1), d] } }),
  }),
  head: practicalHead,
}
