import { filterNamed, mapNamed, range } from '../core/collections.js'
import type { Ops } from '../core/ops.js'
import { oneHot, toRows } from '../core/tensor.js'
import { crossAttention } from '../equations/cross-attention.js'
import { evidenceToVarianceRatio } from '../equations/evr.js'
import { VARIANCE_FLOOR } from '../equations/floors.js'
import { toTensor, transposed, type Case } from './case.js'
import { DIVERGENCE_SLIPS, OPERATION_SLIPS, strayDetaches, type KnownDeparture } from './slips.js'
import { READINGS, type Reading } from './trace.js'

const PARTS: readonly (readonly [string, string, readonly (keyof Reading)[]])[] = [
  ['transform', 'set transform', ['transform', 'weightNames']],
  ['evidence', 'evidence', ['evidence', 'trainingEvidence']],
  ['set-distance', 'set distance', ['setDistance']],
  ['evr', 'EVR', ['evr']],
  ['cross-attention', 'cross-attention', ['crossAttention']],
  ['closed-loss', 'closed-set loss', ['closed']],
  ['open-loss', 'open-set loss', ['open']],
]

const otherPreset = ({ preset, weights, support }: Case): KnownDeparture[] => {
  const name = preset === 'paper' ? 'authors' : 'paper'
  const other = READINGS[name]
  const zeros = support[0].map(() => 0)
  // FEAT's block with these weights is the paper's without its 1 / N.
  const neutral = {
    outWeight: toRows(oneHot(range(zeros.length), zeros.length)),
    outBias: zeros,
    normGain: zeros.map(() => 1),
    normBias: zeros,
  }
  const inputs = { weights: { ...neutral, ...weights } }
  return [
    ...PARTS.map(([part, words, keys]) => ({
      name: `other-preset-${part}`,
      description: `the ${words} of the other preset, ${name}`,
      inputs,
      reading: Object.fromEntries(keys.map((key) => [key, other[key]])),
    })),
    { name: 'other-preset', description: `the other preset, ${name}`, inputs, reading: other },
  ]
}

const OTHER_SCORES = (
  [
    ['metScoreTheorem', "Theorem 1's d(T(P_a), T′(P))"],
    ['metScoreAlgorithm', "Algorithm 2's d(P′, T′(P_a))"],
    ['snatcherScore', "SnaTCHer's d(T(P_a), P′)"],
  ] as const
).map(([given, formula]): KnownDeparture => ({
  name: 'other-score',
  description: `the other score, ${formula}, which belongs in ${given}`,
  results: (trace) => ({ metScoreAlgorithm: trace[given], metScoreTheorem: trace[given] }),
}))

const besselOf = <T>({ shape }: Ops<T>, e: T): number => shape(e)[1] / Math.max(shape(e)[1] - 1, 1)

const OF_PAPER: readonly KnownDeparture[] = [
  {
    name: 'other-variance',
    description: 'the other variance: the sample variance (divisor N − 1), where the preset paper divides by N',
    reading: { evr: (ops, e) => ops.div(evidenceToVarianceRatio(ops, e), besselOf(ops, e)) },
  },
  {
    name: 'deviation',
    description: 'the standard deviation in place of the variance',
    reading: {
      evr: ({ div, max, maximum, mean, sqrt, variance }, e) =>
        mean(div(max(e, -1), sqrt(maximum(variance(e, -1), VARIANCE_FLOOR))), -1),
    },
  },
  {
    name: 'diagonal-scaled',
    description: 'cross-attention that also scales A[c, c], once for its row and once for its column',
    reading: {
      crossAttention: (ops, A, nearest, r) => {
        const { add, constant, expand, mul, shape, sub } = ops
        const factor = add(mul(constant(oneHot(nearest, shape(A).slice(-1)[0])), sub(r, 1)), 1)
        return mul(A, mul(expand(factor, -1), expand(factor, -2)))
      },
    },
  },
  {
    name: 'renormalised',
    description: 'cross-attention whose rows are renormalised',
    reading: {
      crossAttention: (ops, A, nearest, r) => {
        const scaled = crossAttention(ops, A, nearest, r)
        return ops.div(scaled, ops.sum(scaled, -1, true))
      },
    },
  },
]

const OF_AUTHORS: readonly KnownDeparture[] = [
  {
    name: 'other-variance',
    description: 'the other variance: the deviation with divisor N, where the preset authors divides by N − 1',
    reading: { evr: (ops, e) => ops.mul(READINGS.authors.evr(ops, e), Math.sqrt(besselOf(ops, e))) },
  },
  {
    name: 'training-evidence',
    description: 'the training evidence 1/d², where all but the losses take 64/d²',
    reading: { evidence: READINGS.authors.trainingEvidence },
  },
  {
    name: 'test-evidence',
    description: 'the test evidence 64/d², where the losses take 1/d²',
    reading: { trainingEvidence: READINGS.authors.evidence },
  },
]

const otherReduction = (preset: Case['preset']): KnownDeparture => {
  const { closed, open } = READINGS[preset]
  const convert = <T>(ops: Ops<T>, loss: T, e: T): T => (preset === 'paper' ? ops.div : ops.mul)(loss, ops.shape(e)[0])
  return {
    name: 'other-reduction',
    description:
      preset === 'paper'
        ? 'losses averaged over the queries, not summed'
        : 'losses summed over the queries, not averaged',
    reading: {
      closed: (ops, e, labels) => convert(ops, closed(ops, e, labels), e),
      open: (ops, e) => convert(ops, open(ops, e), e),
    },
  }
}

const misreadWeights = ({ weights }: Case): KnownDeparture[] => {
  const changed = (name: string, description: string, changes: Case['weights']): KnownDeparture => ({
    name,
    description,
    inputs: { weights: { ...weights, ...changes } },
  })
  const [{ query, key }, { shape, data }] = [weights, toTensor(weights.query)]
  const turned = mapNamed(
    filterNamed(weights, (name) => READINGS.authors.weightNames.includes(name)),
    transposed,
  )
  const larger = toRows({ shape, data: data.map((w) => w * Math.sqrt(shape[0])) })
  return [
    changed('query-key-swapped', 'W_Q and W_K swapped, as the paper prints them', { query: key, key: query }),
    changed('weights-transposed', 'weights read as [in, out], where a case holds [out, in]', turned),
    changed('unscaled-attention', 'attention without the division by √d', { query: larger }),
  ]
}

const OF_BOTH: readonly KnownDeparture[] = [
  ...OTHER_SCORES,
  {
    name: 'squared-distances',
    description: 'squared distances',
    results: ({ distances }) => ({ distances: distances.map((row) => row.map((distance) => distance ** 2)) }),
  },
  {
    name: 'probability',
    description: 'the expected probability α/S, where belief is e/S',
    results: ({ belief, vacuity }) => ({ belief: belief.map((row, j) => row.map((b) => b + vacuity[j] / row.length)) }),
  },
  {
    name: 'counted-from-one',
    description: 'classes counted from 1, not from 0',
    results: ({ nearest }) => ({ nearest: nearest.map((c) => c + 1) }),
  },
  {
    name: 'untransformed-nearest',
    description: 'the nearest of the plain prototypes, not of the transformed ones',
    reading: { nearest: (ops, queries, { projected }) => ops.argmin(ops.squaredDistances(queries, projected.rows)) },
  },
  { name: 'lambda-ignored', description: 'λ = 1, whatever the case says', inputs: { lambda: 1 } },
  {
    name: 'gradients-transposed',
    description: 'gradients written as [in, out], where a case holds [out, in]',
    results: ({ gradients }) => ({
      gradients: mapNamed(gradients, (gradient, name) =>
        ['support', 'queries'].includes(name) ? gradient : transposed(gradient),
      ),
    }),
  },
]

/** The departures worth trying on a case. Where several fit, the first is the one reported. */
export const knownDepartures = (episode: Case): readonly KnownDeparture[] => [
  ...OF_BOTH,
  ...otherPreset(episode),
  ...(episode.preset === 'paper' ? [...OF_PAPER, ...DIVERGENCE_SLIPS] : OF_AUTHORS),
  otherReduction(episode.preset),
  ...misreadWeights(episode),
  ...OPERATION_SLIPS,
  ...strayDetaches(READINGS[episode.preset]),
]
