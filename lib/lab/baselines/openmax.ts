import * as E from 'fp-ts/lib/Either.js'
import type { Backend } from '../../core/backend.js'
import { range } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { split, type Key } from '../../core/random.js'
import { tensor, toRows } from '../../core/tensor.js'
import { withWeights } from '../../core/weights.js'
import { itemsByClass } from '../../data/catalogue.js'
import { episodeSampler } from '../../data/episodes.js'
import { mapEpisodes } from '../../met/encoded.js'
import { defineMethod, type TrainingData } from '../../core/method.js'
import { RELATIVE_TEMPERATURES } from './protonet.js'
import { byDistance, logSoftmax, spaceOf } from '../../met/prototype-scores.js'
import { TEMPERATURE_SETTINGS, temperatureOf, withStatistics } from './statistics.js'
import { fitWeibull, type Weibull } from './weibull.js'
import { untrained } from './weights.js'

/** One row of (shots, shape, scale) for each number of shots that was fitted. */
const WEIBULLS = 'openmax.weibulls'
const FITTED_SHOTS = [1, 2, 3, 5, 10, 20]
const FITTING = { episodes: 200, ways: 5, queries: 5 }

/** ‖q − p_y‖ for the rightly classified queries of some episodes of the training classes. */
const rightDistances = (backend: Backend, key: Key, data: TrainingData, shots: number): number[] => {
  const spare = itemsByClass(data).map(({ length }) => length - shots)
  const either = range(data.classes).filter((label) => spare[label] > 0)
  if (either.length === 0) return []
  const queries = either.reduce((least, label) => Math.min(least, spare[label]), FITTING.queries)
  const protocol = { ways: Math.min(FITTING.ways, either.length), unknownWays: 0, shots, queries }
  const episodeAt = episodeSampler({ ...data, classes: spare.map(String) }, { closed: [], open: [], either }, protocol)
  const episodes = range(FITTING.episodes).map((at) => episodeAt(split(key, at)))
  return mapEpisodes(backend, data.features, episodes, (ops, features, episode) => {
    const { nearest, score } = byDistance(ops, spaceOf(ops, features, episode))
    return Array.from(ops.read(score).data, Math.sqrt).filter(
      (d, at) => d > 0 && nearest[at] === episode.queryLabels[at],
    )
  }).flat()
}

const logSumExp = (terms: readonly number[]): number => {
  const top = Math.max(...terms)
  return top + Math.log(terms.reduce((total, term) => total + Math.exp(term - top), 0))
}

/**
 * s = Σ_n π_n · W(‖q − p_n‖), given as ln(−ln(1 − s)): the order is the same, and far queries do not tie at 1.
 * @remarks In float64, with each end of the range computed from its own side.
 */
const revisedScore = (logProbabilities: readonly number[], squared: readonly number[], fit: Weibull): number => {
  const z = squared.map((distance) => Math.min((Math.sqrt(distance) / fit.scale) ** fit.shape, 1e300))
  const s = z.reduce((total, zn, n) => total - Math.exp(logProbabilities[n]) * Math.expm1(-zn), 0)
  const hazard = s < 0.5 ? -Math.log1p(-s) : -logSumExp(z.map((zn, n) => logProbabilities[n] - zn))
  return Math.log(Math.max(hazard, Number.MIN_VALUE))
}

/** OpenMax (Bendale and Boult 2016). A few shots cannot fit a Weibull for each class, so training classes fit one. */
export const openmax = defineMethod(TEMPERATURE_SETTINGS, {
  name: 'openmax',
  transductive: false,
  adaptation: () => 'one Weibull from training episodes revises the probabilities',
  check: (model) => (model.weights[WEIBULLS]?.shape[1] === 3 ? E.right(model) : untrained('openmax')),
  bind: (ops, { weights, settings }, { features }) => {
    const fits = toRows(ops.read(weights[WEIBULLS]))
    return (episode) => {
      const gap = ([shots]: readonly number[]): number => Math.abs(shots - episode.support.length / episode.ways)
      const [, shape, scale] = fits.reduce((best, fit) => (gap(fit) < gap(best) ? fit : best))
      const space = spaceOf(ops, features, episode)
      const squared = ops.squaredDistances(space.queries, space.prototypes)
      const logPi = toRows(ops.read(logSoftmax(ops, ops.div(squared, -temperatureOf(settings, 1)))))
      const scores = toRows(ops.read(squared)).map((row, at) => revisedScore(logPi[at], row, { shape, scale }))
      return { nearest: ops.argmin(squared), score: ops.constant(tensor([scores.length], scores)), space }
    }
  },
  training: {
    opponents: false,
    defaults: () => ({ relativeTemperature: 0.1 }),
    init: (backend, key, model, data) => {
      const fits = FITTED_SHOTS.flatMap((shots) => {
        const distances = rightDistances(backend, split(key, shots), data, shots)
        if (distances.length === 0) return []
        const { shape, scale } = fitWeibull(distances)
        return [[shots, shape, scale]]
      })
      if (fits.length === 0) fail('TooLittleData', 'openmax needs a training class with two different items')
      const table = tensor([fits.length, 3], Float32Array.from(fits.flat()))
      return withStatistics(withWeights(model, { [WEIBULLS]: table }), data)
    },
    choices: () => [RELATIVE_TEMPERATURES],
  },
})
