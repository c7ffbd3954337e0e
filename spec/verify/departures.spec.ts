import { readFileSync } from 'node:fs'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { reference } from '../../lib/compute/reference/index.js'
import { mapNamed } from '../../lib/core/collections.js'
import { TOLERANCES } from '../../lib/verify/compare.js'
import { knownDepartures } from '../../lib/verify/departures.js'
import { verify } from '../../lib/verify/verify.js'
import { seededCase, vector } from '../support/cases.js'
import { mapDeep } from '../support/formulas.js'
import { attentionOf, authors, literalTrace, mean, paper, squaredDistance, sum, variance } from '../support/literal.js'

// Each faulty port is the literal implementation with one thing changed.
const withRules = (changes) => (episode) => literalTrace(episode, changes)
const withInputs = (change) => (episode) => literalTrace({ ...episode, ...change(episode) })
const withResults = (change) => (episode) => ({ ...episode.expected, ...change(episode.expected, episode) })
const flipped = (W) => (Array.isArray(W[0]) ? W[0].map((_, i) => W.map((row) => row[i])) : W)

const withLayerNorm = (deviation) =>
  withRules({
    mix: (w, P, A) =>
      ('outBias' in w ? authors : paper).mix(w, P, A, (x) => x.map((v) => (v - mean(x)) / deviation(x))),
  })

const inBoth = (other) => [
  ['layer-norm-variance', 6, withLayerNorm((x) => Math.sqrt(variance(x, x.length - 1) + 1e-5))],
  ...[1e-12, 1e-6, 1e-3].map((epsilon) => [
    'layer-norm-epsilon',
    6,
    withLayerNorm((x) => Math.sqrt(variance(x) + epsilon)),
  ]),
  ['layer-norm-epsilon', 6, withLayerNorm((x) => Math.sqrt(variance(x)) + 1e-5)],
  ['other-score', 14, withResults((t) => ({ metScoreAlgorithm: t.metScoreTheorem }))],
  ['other-score', 15, withResults((t) => ({ metScoreTheorem: t.metScoreAlgorithm }))],
  ['other-score', 14, withResults((t) => ({ metScoreAlgorithm: t.snatcherScore }))],
  ['squared-distances', 7, withResults((t) => ({ distances: mapDeep(t.distances, (d) => d * d) }))],
  [
    'probability',
    2,
    withResults((t) => ({ belief: t.evidence.map((e) => e.map((x) => (x + 1) / (sum(e) + e.length))) })),
  ],
  ['counted-from-one', 8, withResults((t) => ({ nearest: t.nearest.map((c) => c + 1) }))],
  ['gradients-transposed', 10, withResults((t) => ({ gradients: { key: flipped(t.gradients.key) } }))],
  ['lambda-ignored', 10, withInputs(() => ({ lambda: 1 }))],
  ['query-key-swapped', 6, withInputs(({ weights: w }) => ({ weights: { ...w, query: w.key, key: w.query } }))],
  ['weights-transposed', 6, withInputs(({ weights }) => ({ weights: mapNamed(weights, flipped) }))],
  [
    'unscaled-attention',
    6,
    withRules({
      attention: (w, P) =>
        attentionOf(
          w,
          mapDeep(P, (x) => x * P[0].length ** 0.25),
        ),
    }),
  ],
  ['other-preset-evidence', 7, withRules({ evidence: other.evidence, trainingEvidence: other.trainingEvidence })],
  ['other-preset-set-distance', 9, withRules({ setDistance: other.setDistance })],
  ['other-preset-evr', 13, withRules({ ratio: other.ratio })],
  ['other-preset-cross-attention', 14, withRules({ cross: other.cross })],
  ['other-preset-closed-loss', 3, withRules({ closed: other.closed, reduce: other.reduce })],
  [
    'other-preset-open-loss',
    11,
    (e) => ({ openLoss: literalTrace(e, { open: other.open, reduce: other.reduce }).openLoss }),
  ],
  ['other-reduction', 3, withRules({ reduce: other.reduce })],
  [
    'untransformed-nearest',
    8,
    (episode) => {
      const distances = episode.queries.map((q) => literalTrace(episode).prototypes.map((p) => squaredDistance(q, p)))
      return { nearest: distances.map((d) => d.indexOf(Math.min(...d))) }
    },
    // The vectors' queries have the same nearest class either way.
    ({ support }) => ({
      support: support.with(
        0,
        support[0].map((x) => x + 100),
      ),
    }),
  ],
]

/** FEAT's block with nothing but the paper's weights is the paper's block without 1/N. */
const mixWithoutN = (w, P, A) => paper.mix({ value: mapDeep(w.value, (x) => x * P.length) }, P, A)

/** By the name of the known departure: the `--slip` of examples/port.py, and the equation at fault. */
const SLIPS_IN_PYTORCH = {
  'layer-norm-variance': ['sample-variance', 6],
  'layer-norm-epsilon': ['epsilon', 6],
  'softmax-axis': ['softmax-axis', 6],
  'kl-constant': ['kl-constant', 11],
  'kl-reversed': ['kl-reversed', 11],
  'kl-alpha': ['kl-alpha', 11],
  'kl-evidence': ['kl-evidence', 11],
  'detached-transformed': ['detach-transformed', 7],
  'detached-queries': ['detach-queries', 7],
  'detached-attention': ['detach-attention', 6],
  'detached-prototypes': ['detach-prototypes', 6],
  'detached-support': ['detach-support', 4],
}

const PORTS = {
  paper: [
    ...inBoth(authors),
    ['other-preset-transform', 6, withRules({ mix: mixWithoutN })],
    ['other-preset', 6, withRules({ ...authors, mix: mixWithoutN })],
    ['other-variance', 13, withRules({ ratio: (e) => Math.max(...e) / variance(e, e.length - 1) })],
    ['deviation', 13, withRules({ ratio: (e) => Math.max(...e) / Math.sqrt(variance(e)) })],
    [
      'diagonal-scaled',
      14,
      withRules({
        cross: (A, c, r) => paper.cross(A, c, r).map((row, m) => (m === c ? row.with(c, row[c] * r * r) : row)),
      }),
    ],
    [
      'renormalised',
      14,
      withRules({ cross: (A, c, r) => paper.cross(A, c, r).map((row) => row.map((a) => a / sum(row))) }),
    ],
  ],
  authors: [
    ...inBoth(paper),
    ['other-preset-transform', 6, withRules({ mix: paper.mix })],
    ['other-preset', 6, withRules(paper)],
    ['other-variance', 13, withRules({ ratio: (e) => (Math.max(...e) + 1) / Math.sqrt(variance(e)) })],
    ['training-evidence', 7, withRules({ evidence: authors.trainingEvidence })],
    ['test-evidence', 3, withRules({ trainingEvidence: authors.evidence })],
  ],
}

const departureOf = (episode, expected, tolerance) => verify(reference, { ...episode, expected }, tolerance).departure

for (const [preset, ports] of Object.entries(PORTS)) {
  const episode = vector(`${preset}-uneven-shots`)
  for (const [name, equation, port, adjust] of ports) {
    test(`a port of ${preset} that departs at Eq. ${equation} is recognised as ${name}`, () => {
      const adjusted = { ...episode, ...adjust?.(episode) }
      const departure = departureOf(adjusted, port(adjusted))
      assert.equal([departure?.equation, departure?.known?.name], [equation, name])
    })
  }

  test(`every known departure from ${preset} has a port above, or one in PyTorch`, () =>
    assert.equal(
      knownDepartures(episode).filter(
        ({ name }) => !ports.some(([tested]) => tested === name) && !(name in SLIPS_IN_PYTORCH),
      ),
      [],
    ))
}

for (const preset of ['paper', 'authors']) {
  // `slips` holds only the fields of `float32` that each slip changes.
  const { float32, slips, ...episode } = JSON.parse(
    readFileSync(new URL(`../vectors/ports/${preset}.json`, import.meta.url), 'utf8'),
  )
  const inFloat32 = (changes) => departureOf(episode, { ...float32, ...changes }, TOLERANCES.float32)

  test(`PyTorch agrees with ${preset} in the backward steps too, in float64 and in float32`, () => {
    const { agrees, fields } = verify(reference, episode)
    assert.equal([agrees, fields.filter(({ field }) => field.startsWith('backward.')).length], [true, 6])
    assert.is(inFloat32({}), undefined)
  })

  for (const [name, [slip, equation]] of Object.entries(SLIPS_IN_PYTORCH)) {
    if (preset === 'authors' && name.startsWith('kl-')) continue
    test(`${slip} in a float32 PyTorch port of ${preset} is placed at Eq. ${equation}, and named`, () => {
      const departure = inFloat32(slips[slip])
      assert.equal([departure?.equation, departure?.known?.name], [equation, name])
    })
  }

  test(`with ${preset}, a detach inside a loss is placed at that loss, and at Eq. 10 without the backward steps`, () => {
    assert.is(inFloat32(slips['detach-strength']).equation, 3)
    if (preset === 'paper') assert.is(inFloat32(slips['detach-digamma']).equation, 11)
    assert.is(inFloat32({ ...slips['detach-strength'], backward: undefined }).equation, 10)
  })
}

test('at width 640, the float32 tolerance shows a LayerNorm with the sample variance', () => {
  const episode = seededCase(1, { preset: 'paper', width: 640, ways: 2, queries: 1 })
  const { transformed } = withLayerNorm((x) => Math.sqrt(variance(x, 639) + 1e-5))(episode)
  assert.is(departureOf(episode, { transformed }, TOLERANCES.float32).known.name, 'layer-norm-variance')
})

test('a cause is recognised from its effects, when the file leaves its own field out', () => {
  const episode = seededCase(1, { preset: 'paper' })
  const { metScoreAlgorithm } = literalTrace(episode, { ratio: (e) => Math.max(...e) / variance(e, e.length - 1) })
  assert.is(departureOf(episode, { metScoreAlgorithm }).known.name, 'other-variance')
})

test('a departure that no known reading gives is not explained away', () => {
  const episode = seededCase(1, { preset: 'paper' })
  const departure = departureOf(episode, literalTrace(episode, { ratio: (e) => mean(e) / variance(e) }))
  assert.equal([departure.equation, departure.known], [13, undefined])
})

test.run()
