import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { differentiate } from '../../lib/compute/autodiff/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { withHint } from '../../lib/cli/hints.js'
import { mapNamed, range } from '../../lib/core/collections.js'
import { attempt, unwrap } from '../../lib/core/failure.js'
import { NO_MODEL } from '../../lib/core/model.js'
import { keyOf } from '../../lib/core/random.js'
import { concatRows, filled, rowOf, tensor } from '../../lib/core/tensor.js'
import { episodeSampler } from '../../lib/data/episodes.js'
import { classPool } from '../../lib/data/pool.js'
import { predictEpisodes } from '../../lib/lab/evaluation/predict.js'
import { baselines, methodNamed } from '../../lib/lab/baselines/methods.js'
import { assertClose } from '../support/close.js'
import { clusters } from '../support/clusters.js'

const episodeOf = (data) =>
  episodeSampler(data, classPool(data, undefined, 'test'), { ways: 3, shots: 2, queries: 4, unknownWays: 2 })(keyOf(1))

const started = ({ training }, { features, labels, classes, maps }, withMaps) =>
  training.init(
    wasm,
    keyOf(0),
    { weights: {}, settings: training.defaults?.() ?? {} },
    {
      features,
      labels,
      classes: classes.length,
      mapShape: withMaps ? maps.shape.slice(1) : undefined,
    },
  )

const lossAndGradients = ({ training }, { weights, settings }, { features, maps }, episode) =>
  wasm.run((base) => {
    const { values, gradients } = differentiate(
      base,
      (ops, { table, mapTable, ...weights }) =>
        training.loss(ops, { weights, settings }, { features: table, maps: mapTable }, episode, keyOf(2)),
      mapNamed({ ...weights, table: features, mapTable: maps }, base.constant),
    )
    return { values: mapNamed(values, base.read), gradients: mapNamed(gradients, base.read) }
  })

const data = clusters({ side: 3 })
const episode = episodeOf(data)

for (const method of baselines) {
  for (const withMaps of method.readsMaps ? [false, true] : [false]) {
    const name = `${method.name} on ${withMaps ? 'maps' : 'features'}`
    const model = started(method, data, withMaps)
    const scoresOf = (table, one, from = model) =>
      Array.from(predictEpisodes(wasm, method, from, table, [one])[0].scores)

    test(`${name} passes its own check, and says whether it reads maps and other queries`, () => {
      unwrap(method.check(model, 8))
      assert.is(method.readsMaps?.(model) ?? false, withMaps)
      const fewer = { ...episode, queries: episode.queries.slice(0, 3), queryLabels: episode.queryLabels.slice(0, 3) }
      const [alone, together] = [scoresOf(data, fewer), scoresOf(data, episode)]
      assert.is(
        alone.some((score, at) => Math.abs(score - together[at]) > 1e-4),
        method.transductive,
      )
    })

    test(`${name} stays finite on a zero feature and on a query equal to its prototype`, () => {
      const zeroed = mapNamed({ features: data.features, maps: data.maps }, (part) =>
        concatRows([part, filled([1, ...part.shape.slice(1)], 0)]),
      )
      const [first, , second, , third] = episode.support
      const queries = [first, data.labels.length, ...episode.queries.slice(2)]
      const awkward = { ...episode, support: [first, second, third], supportLabels: [0, 1, 2], queries }
      assert.ok(scoresOf(zeroed, awkward).every(Number.isFinite))
      if (method.training.loss === undefined) return
      const { values, gradients } = lossAndGradients(method, model, zeroed, awkward)
      for (const [part, { data }] of Object.entries({ ...values, ...gradients }))
        assert.ok(data.every(Number.isFinite), part)
    })

    if (method.training.loss === undefined) continue

    test(`${name} has a loss that reaches the backbone and every weight, and moves every running statistic`, () => {
      const { values, gradients } = lossAndGradients(method, model, data, episode)
      const moves = (part) => gradients[part].data.some((x) => x !== 0)
      assert.ok(moves('table') || moves('mapTable'))
      const idle = Object.keys(model.weights).filter((weight) => !moves(weight) && !(weight in values))
      assert.equal(
        idle.filter((weight) => weight !== 'feature_mean'),
        [],
      )
    })

    test(`${name} starts with the same loss on features a twentieth the size`, () => {
      const small = clusters({ side: 3, scale: 0.05 })
      const lossOn = (table) => lossAndGradients(method, started(method, table, withMaps), table, episode).values.loss
      // FEAT's attention logits do shrink with the features, which moves its loss a little.
      assertClose(lossOn(small), lossOn(data), /feat|snatcher|glocal/.test(name) ? 0.5 : 0.02)
    })
  }
}

test('scores do not saturate for queries far from every class, or sure of one', () => {
  const along = (distances) => {
    const start = Array.from(rowOf(data.features, episode.support[0]))
    const rows = distances.flatMap((distance) => start.map((x, at) => x + (at === 0 ? distance : 0)))
    const features = concatRows([data.features, tensor([distances.length, 8], rows)])
    return [{ features }, [{ ...episode, queries: range(distances.length, data.labels.length) }]]
  }
  const scoresOf = (name, distances) => {
    const method = methodNamed(name)
    return Array.from(predictEpisodes(wasm, method, started(method, data, false), ...along(distances))[0].scores)
  }
  for (const name of ['protonet', 'openmax', 'feat', 'glocal']) {
    const [near, far, farther] = scoresOf(name, [0, 500, 600])
    assert.ok(near < far && far < farther, name)
  }
  for (const name of ['protonet-probability', 'feat-probability', 'peeler', 'peeler-probability', 'relationnet']) {
    assert.is(new Set(scoresOf(name, [500, 600, 700])).size, 3, name)
  }
})

test('a method without its trained parts, or with those of another width, says what to run', () => {
  const free = ['protonet', 'protonet-probability', 'oslo']
  for (const method of baselines.filter(({ name }) => !free.includes(name))) {
    assert.match(withHint(method.check(NO_MODEL, 8).left), /met train DATA --method \w/)
    if (method.name !== 'openmax') assert.is(method.check(started(method, data, false), 9).left._tag, 'WrongWidth')
  }
  assert.match(
    attempt(() => methodNamed('constructor')).left.message,
    /no method "constructor": choose from protonet, /,
  )
})

test.run()
