import fc from 'fast-check'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import { unwrap } from '../../lib/core/failure.js'
import { met, metMethods } from '../../lib/met/met.js'
import { headParameters } from '../../lib/core/method.js'
import { TRANSFORM_KEYS } from '../../lib/met/transform-weights.js'
import { toRows } from '../../lib/core/tensor.js'
import { measure } from '../../lib/training/gradients.js'
import { toArrays, toTensor } from '../../lib/verification/case.js'
import { READINGS, trace } from '../../lib/verification/trace.js'
import { linear } from '../../lib/core/layers.js'
import { trainingLoss } from '../../lib/equations/losses.js'
import { prototypes } from '../../lib/equations/prototypes.js'
import { transformSet } from '../../lib/equations/transform.js'
import { seededCase, vector, VECTOR_NAMES } from '../support/cases.js'
import { anyOrder, forAll, mapDeep, onEachBackend, random, reordered } from '../support/formulas.js'
import { apply, literalLosses, sum } from '../support/literal.js'

const SCORES = { met: 'metScoreAlgorithm', 'met-theorem': 'metScoreTheorem', 'met-snatcher': 'snatcherScore' }

const frozen = (x) => (typeof x === 'object' ? (Object.values(x).forEach(frozen), Object.freeze(x)) : x)

for (const preset of ['paper', 'authors']) {
  const anyCase = fc.nat().map((seed) => frozen(seededCase(seed, { preset, ways: 3, queries: 4, width: 5, scale: 1 })))

  onEachBackend(
    `Algorithm 1, ${preset}: a step moves backbone and transform, and the loss falls as predicted`,
    (kit) => {
      const episode = seededCase(3, { preset, ways: 3, shots: 2, queries: 6, width: 4, scale: 1 })
      const reading = READINGS[preset]
      const parameters = [random(1, 4, 4), ...reading.weightNames.map((name) => episode.weights[name])]
      const named = (values) => Object.fromEntries(reading.weightNames.map((name, at) => [name, values[at]]))

      const gradients = kit.gradients(
        (ops, backbone, ...weights) => {
          const F = (items) => linear(ops, ops.constant(toTensor(items)), backbone)
          const T = reading.transform(ops, named(weights))
          const { transformed } = transformSet(
            ops,
            T,
            T.project(prototypes(ops, F(episode.support), episode.supportLabels, 3)),
          )
          const e = reading.trainingEvidence(ops, ops.squaredDistances(F(episode.queries), transformed))
          return trainingLoss(ops, reading, e, episode.queryLabels, episode.lambda).loss
        },
        ...parameters,
      )

      const lossAt = ([backbone, ...weights]) => {
        const F = (items) => items.map((item) => apply(backbone, item))
        return literalLosses({
          ...episode,
          support: F(episode.support),
          queries: F(episode.queries),
          weights: named(weights),
        }).loss
      }
      const rate = 1e-4
      const stepped = (x, g) => (Array.isArray(x) ? x.map((item, at) => stepped(item, g[at])) : x - rate * g)
      gradients.forEach((gradient, at) => {
        const fall = lossAt(parameters) - lossAt(parameters.with(at, stepped(parameters[at], gradient)))
        const predicted = rate * sum(mapDeep(gradient, (g) => g ** 2).flat())
        assert.ok(Math.abs(fall / predicted - 1) < 0.01, `parameter ${at}: fell by ${fall}, not ${predicted}`)
      })
    },
  )

  onEachBackend(`Algorithm 2, ${preset}: at r = 1 both scores are SnaTCHer's`, ({ backend, close }) =>
    forAll(anyCase, (episode) => {
      const neutral = unwrap(trace(backend, { ...episode, epsilon: unwrap(trace(backend, episode)).evr }))
      close(neutral.metScoreAlgorithm, neutral.snatcherScore)
      close(neutral.metScoreTheorem, neutral.snatcherScore)
    }),
  )

  onEachBackend(`Algorithm 2, ${preset}: class order renames c and leaves the scores`, ({ backend, close }) =>
    forAll(anyCase, anyOrder(3), anyOrder(4), (episode, classes, order) => {
      const renamed = (labels) => labels.map((label) => classes[label] ?? label)
      const before = unwrap(trace(backend, episode))
      const after = unwrap(
        trace(backend, {
          ...episode,
          supportLabels: renamed(episode.supportLabels),
          queries: reordered(episode.queries, order),
          queryLabels: reordered(renamed(episode.queryLabels), order),
        }),
      )
      assert.equal(after.nearest, reordered(renamed(before.nearest), order))
      for (const score of Object.values(SCORES)) close(after[score], reordered(before[score], order))
    }),
  )

  onEachBackend(`Algorithm 2, ${preset}: other queries reach a score only through the EVR`, ({ backend, close }) => {
    const episode = seededCase(4, { preset })
    const first = { ...episode, queries: episode.queries.slice(0, 1), queryLabels: [-1] }
    const [among, alone] = [episode, first].map((inputs) => unwrap(trace(backend, inputs)))
    const sameRatio = unwrap(trace(backend, { ...first, epsilon: (episode.epsilon * alone.evr) / among.evr }))
    assert.not.equal(alone.metScoreAlgorithm[0], among.metScoreAlgorithm[0])
    close(sameRatio.metScoreAlgorithm[0], among.metScoreAlgorithm[0])
  })
}

/** A vector as the trainer and the evaluation are given it: a model, one table of features, and an episode. */
const asShipped = ({ preset, epsilon, lambda, weights, support, supportLabels, queries, queryLabels }) => ({
  model: {
    preset,
    settings: { epsilon, lambda },
    weights: Object.fromEntries(Object.entries(weights).map(([key, value]) => [TRANSFORM_KEYS[key], toTensor(value)])),
  },
  features: toTensor([...support, ...queries]),
  episode: {
    ...{ ways: new Set(supportLabels).size, supportLabels, queryLabels },
    ...{ support: range(support.length), queries: range(queries.length, support.length) },
  },
})

for (const name of VECTOR_NAMES) {
  const { expected, ...inputs } = vector(name)
  const { model, features, episode } = asShipped(inputs)

  onEachBackend(`Algorithm 1 as met train runs it has the loss and gradients of ${name}`, ({ backend, close }) => {
    // The vectors have no dropout, which a key would turn on.
    const { terms, gradients } = measure(backend, { ...model.weights, features }, (ops, { features, ...weights }) =>
      met.training.loss(ops, { ...model, weights }, { features }, episode, undefined),
    )
    for (const label of ['closedLoss', 'openLoss', 'loss']) close(terms[label], expected[label], { label })
    const { support, queries, ...ofWeights } = expected.gradients
    close(toRows(gradients.features), [...support, ...queries], { label: 'features' })
    for (const [label, wanted] of Object.entries(ofWeights))
      close(toArrays(gradients[TRANSFORM_KEYS[label]]), wanted, { label })
  })

  onEachBackend(`Algorithm 2 as met evaluate runs it matches ${name}`, ({ backend, close }) => {
    for (const [method, field] of Object.entries(SCORES)) {
      backend.run((ops) => {
        const { bind } = metMethods.find(({ name }) => name === method)
        const { nearest, score } = bind(ops, headParameters(ops, model), { features: ops.constant(features) })(episode)
        assert.equal(nearest, expected.nearest)
        close([...ops.read(score).data], expected[field], { label: field })
      })
    }
  })
}

test.run()
