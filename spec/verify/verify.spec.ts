import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { reference } from '../../lib/compute/reference/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { unwrap } from '../../lib/core/failure.js'
import { TOLERANCES, trace, verify } from '../../lib/entries/equations.js'
import { seededCase, vector, VECTOR_NAMES } from '../support/cases.js'
import { mapDeep } from '../support/formulas.js'
import { literalTrace } from '../support/literal.js'

const verdictOn = (episode, expected, tolerance) => unwrap(verify(reference, { ...episode, expected }, tolerance))

const assertAgrees = (...args) => {
  const { agrees, departure } = verdictOn(...args)
  assert.ok(agrees, JSON.stringify(departure))
}

for (const name of VECTOR_NAMES) {
  test(`${name} agrees in every field, on both backends`, () => {
    const episode = vector(name)
    for (const backend of [reference, wasm]) {
      const { agrees, fields, ignored } = unwrap(verify(backend, episode))
      assert.equal([agrees, fields.length, ignored], [true, episode.preset === 'paper' ? 20 : 24, []])
    }
  })
}

const EQUATIONS = {
  ...{ prototypes: 4, attention: 6, transformed: 6, distances: 7, evidence: 7, belief: 2, vacuity: 2, nearest: 8 },
  ...{ snatcherScore: 9, evr: 13, metScoreAlgorithm: 14, metScoreTheorem: 15, closedLoss: 3, openLoss: 11, loss: 10 },
}

test('of several wrong fields, the first in the order of computation is named, whatever the order in the file', () => {
  const episode = vector('paper-uneven-shots')
  const names = Object.keys(EQUATIONS)
  names.forEach((name, at) => {
    const wrong = names.slice(at).map((field) => [field, mapDeep(episode.expected[field], (x) => x * 1.00001)])
    const { departure } = verdictOn(episode, {
      ...Object.fromEntries(wrong.reverse()),
      gradients: episode.expected.gradients,
    })
    assert.equal([departure.field, departure.equation, departure.known], [name, EQUATIONS[name], undefined])
  })
})

test('a departure has its position, both values and the error', () => {
  const episode = vector('authors-uneven-shots')
  const right = episode.expected.gradients.queries[6][2]
  episode.expected.gradients.queries[6][2] += 0.25
  const { departure } = verdictOn(episode, episode.expected)
  assert.equal([departure.field, departure.equation, departure.position], ['gradients.queries', 10, [6, 2]])
  assert.is(departure.found, right + 0.25)
  assert.ok(Math.abs(departure.reference - right) < 1e-12 && Math.abs(departure.error - 0.25) < 1e-12)
})

test('only the fields that are present are compared, and unknown ones are listed', () => {
  const { expected, ...episode } = vector('paper-tiny')
  const { agrees, fields, ignored } = verdictOn(episode, {
    ...{ gradients: { key: expected.gradients.key, outBias: [0, 0, 0] } },
    ...{ evr: expected.evr, snatcher_score: 'anything' },
  })
  assert.equal([agrees, fields.map(({ field }) => field)], [true, ['evr', 'gradients.key']])
  assert.equal(ignored, ['snatcher_score', 'gradients.outBias'])
})

test('a case with nothing to compare is refused, not passed', () => {
  for (const expected of [undefined, {}, { gradients: {} }, { EVR: 1 }]) {
    assert.is(verify(reference, { ...vector('paper-tiny'), expected }).left._tag, 'BadData')
  }
})

test('the tolerance is a share of the largest value in the field', () => {
  const { expected, ...episode } = vector('paper-tiny')
  const off = { evr: expected.evr * (1 + 1e-4) }
  assert.equal(
    [1.1e-4, 0.9e-4].map((relative) => verdictOn(episode, off, { relative }).agrees),
    [true, false],
  )
})

test('faint evidence is still held to its own size', () => {
  const episode = seededCase(1, { preset: 'authors', scale: 1e8 })
  assert.not.ok(verdictOn(episode, { evidence: mapDeep(literalTrace(episode).evidence, (e) => 2 * e) }).agrees)
})

for (const preset of ['paper', 'authors']) {
  test(`an independent float64 port of ${preset} agrees on fresh cases of any scale`, () => {
    for (const [seed, scale] of [undefined, undefined, undefined, 1e-6, 1e-3, 30, 1e3, 1e6].entries()) {
      const episode = seededCase(seed, { preset, scale })
      assertAgrees(episode, literalTrace(episode))
    }
  })

  test(`a float32 port of ${preset} needs, and passes, the float32 tolerance`, () => {
    for (const seed of [1, 2, 3, 4, 5, 6]) {
      const episode = seededCase(seed, { preset })
      const port = unwrap(trace(wasm, episode))
      assert.not.ok(verdictOn(episode, port).agrees)
      assertAgrees(episode, port, TOLERANCES.float32)
    }
  })

  test(`with ${preset}, rounding noise passes in fields that are exactly zero, and a real error does not`, () => {
    const episode = seededCase(1, { preset, ways: 1, width: 3 })
    const withNoise = (size) => ({ closedLoss: size, gradients: { key: mapDeep(episode.weights.key, () => -size) } })
    assertAgrees(episode, withNoise(1e-15))
    assert.not.ok(verdictOn(episode, withNoise(1e-9)).agrees)
  })

  test(`with ${preset}, a port without floors may give 0 for a query that equals its only support row`, () => {
    const episode = seededCase(1, { preset, ways: 1, shots: 1 })
    assertAgrees({ ...episode, queries: episode.support, queryLabels: [0] }, { snatcherScore: [0] })
  })
}

test('a tie for the nearest class may go either way, with or without `nearest`, but no other class may win', () => {
  const base = seededCase(5, { preset: 'paper', ways: 3, shots: 1, width: 4, queries: 3 })
  const [, a, b] = literalTrace(base).transformed
  const midway = a.map((x, i) => (x + b[i]) / 2)
  const episode = { ...base, queries: [midway, midway, base.queries[2]] }
  const choosing = (...classes) => literalTrace(episode, { nearest: (d, j) => classes[j] ?? d.indexOf(Math.min(...d)) })
  assert.not.equal(choosing(1, 2).snatcherScore[0], choosing(2, 1).snatcherScore[0])
  for (const port of [choosing(1, 2), choosing(2, 1)]) {
    assertAgrees(episode, port)
    assertAgrees(episode, { ...port, nearest: undefined })
  }
  assert.is(verdictOn(episode, choosing(0, 1)).departure.field, 'nearest')
  assert.is(verdictOn(episode, { ...choosing(0, 1), nearest: undefined }).departure.field, 'snatcherScore')
})

test.run()
