import fc from 'fast-check'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { toTensor } from '../../lib/verify/case.js'
import { READINGS, trace } from '../../lib/verify/trace.js'
import { linear } from '../../lib/core/layers.js'
import { episodeLoss } from '../../lib/equations/algorithm-1.js'
import { seededCase } from '../support/cases.js'
import { anyOrder, forAll, mapDeep, onEachBackend, random, reordered } from '../support/formulas.js'
import { apply, literalLosses, sum } from '../support/literal.js'

const SCORES = ['metScoreAlgorithm', 'metScoreTheorem', 'snatcherScore']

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
          const task = { ...episode, ways: 3, support: F(episode.support), queries: F(episode.queries) }
          return episodeLoss(ops, reading, named(weights), task, episode.lambda).loss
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
      const neutral = trace(backend, { ...episode, epsilon: trace(backend, episode).evr })
      close(neutral.metScoreAlgorithm, neutral.snatcherScore)
      close(neutral.metScoreTheorem, neutral.snatcherScore)
    }),
  )

  onEachBackend(`Algorithm 2, ${preset}: class order renames c and leaves the scores`, ({ backend, close }) =>
    forAll(anyCase, anyOrder(3), anyOrder(4), (episode, classes, order) => {
      const renamed = (labels) => labels.map((label) => classes[label] ?? label)
      const before = trace(backend, episode)
      const after = trace(backend, {
        ...episode,
        supportLabels: renamed(episode.supportLabels),
        queries: reordered(episode.queries, order),
        queryLabels: reordered(renamed(episode.queryLabels), order),
      })
      assert.equal(after.nearest, reordered(renamed(before.nearest), order))
      for (const score of SCORES) close(after[score], reordered(before[score], order))
    }),
  )

  onEachBackend(`Algorithm 2, ${preset}: other queries reach a score only through the EVR`, ({ backend, close }) => {
    const episode = seededCase(4, { preset })
    const first = { ...episode, queries: episode.queries.slice(0, 1), queryLabels: [-1] }
    const [among, alone] = [episode, first].map((inputs) => trace(backend, inputs))
    const sameRatio = trace(backend, { ...first, epsilon: (episode.epsilon * alone.evr) / among.evr })
    assert.not.equal(alone.metScoreAlgorithm[0], among.metScoreAlgorithm[0])
    close(sameRatio.metScoreAlgorithm[0], among.metScoreAlgorithm[0])
  })
}

test.run()
