import { readdirSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { range } from '../../lib/core/collections.js'
import { keyOf } from '../../lib/core/random.js'
import { TRANSFORM_KEYS } from '../../lib/met/transform-weights.js'
import { toTensor } from '../../lib/verify/case.js'
import { freshCase } from '../../lib/verify/fresh.js'
import { numericalGradient } from './differences.js'
import { literalLosses } from './literal.js'

const folder = new URL('../vectors/equations/', import.meta.url)

export const VECTOR_NAMES = readdirSync(folder).map((file) => file.replace('.json', ''))
export const vectorPath = (name) => fileURLToPath(new URL(`${name}.json`, folder))

/** A case whose `expected` PyTorch computed in float64. */
export const vector = (name) => JSON.parse(readFileSync(vectorPath(name), 'utf8'))

export const seededCase = (seed, options) => freshCase(keyOf(seed), options)

/** The gradients of the literal implementation's loss, by finite differences with the given step for each input. */
export const literalGradients = (episode, stepFor) => {
  const { weights, support, queries } = episode
  const lossWith = (name, x) =>
    literalLosses(name in weights ? { ...episode, weights: { ...weights, [name]: x } } : { ...episode, [name]: x }).loss
  return Object.fromEntries(
    Object.entries({ ...weights, support, queries }).map(([name, at]) => [
      name,
      numericalGradient((x) => lossWith(name, x), at, stepFor(name)),
    ]),
  )
}

/** A vector as the trainer and the evaluation are given it: a model, one table of features, and an episode. */
export const asShipped = ({ preset, epsilon, lambda, weights, support, supportLabels, queries, queryLabels }) => ({
  model: {
    preset,
    settings: { epsilon, lambda, auxiliaryWeight: 0 },
    weights: Object.fromEntries(Object.entries(weights).map(([key, value]) => [TRANSFORM_KEYS[key], toTensor(value)])),
  },
  features: toTensor([...support, ...queries]),
  episode: {
    ...{ ways: new Set(supportLabels).size, supportLabels, queryLabels },
    ...{ support: range(support.length), queries: range(queries.length, support.length) },
  },
})
