import fc from 'fast-check'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { crossAttention } from '../../lib/equations/cross-attention.js'
import { paper } from '../../lib/equations/presets.js'
import { setScores } from '../../lib/equations/scores.js'
import { transformSet } from '../../lib/equations/transform.js'
import { trace } from '../../lib/verify/trace.js'
import { vector } from '../support/cases.js'
import { between, forAll, matrixOf, onEachBackend } from '../support/formulas.js'
import { attentionOf, paper as literal, weighted } from '../support/literal.js'

const IDENTITY = [
  [1, 0],
  [0, 1],
]
const EVEN = [
  [0, 0],
  [0, 0],
]

/**
 * The proof's sets, for a query whose nearest class is 0. The proof drops the residual and LayerNorm, so a transform
 * is A · f; here the value rows f are the prototypes. `left` and `right` are the two sides of Eq. (15).
 */
const proof = ({ compute }, { f, query, r, WQ = EVEN }) => {
  const [[U], V, [W], [left], [right]] = compute(
    (ops, f, queries, WQ, identity) => {
      const { project } = paper.transform(ops, { query: WQ, key: identity, value: identity })
      const transform = { project, mix: ({ values }, A) => ops.matmul(A, values) }
      const set = transformSet(ops, transform, project(f))
      const scores = setScores(ops, paper, transform, set, project(queries), [0])
      const altered = ops.concat([queries, ops.gather(f, [...Array(ops.shape(f)[0]).keys()].slice(1))])
      const W = ops.matmul(crossAttention(ops, set.attention, [0], r), f)
      return [ops.matmul(scores.attention, altered), set.transformed, W, scores.snatcher(), scores.theorem(r)]
    },
    ...[f, [query], WQ, IDENTITY],
  )
  const elements = U.flat().map((u, at) => ({ u, v: V.flat()[at], w: W.flat()[at] }))
  return { U, V, W, left, right, elements }
}

/** Positive value rows, a query near the first of them, and r above 1. */
const anySetting = fc
  .record({
    f: matrixOf(3, 2, 1, 3),
    offset: matrixOf(1, 2, -1, 1),
    WQ: matrixOf(2, 2, -0.25, 0.25),
    r: between(1.1, 3),
  })
  .map(({ f, offset, ...rest }) => ({ f, query: f[0].map((x, i) => x + offset[0][i]), ...rest }))

/** Asserts a claim of the settings that meet a condition, and that the settings do not all lie on one side of it. */
const whenever = (kit, condition, claim) => {
  const met = new Set()
  forAll(anySetting, (setting) => {
    const sets = proof(kit, setting)
    met.add(condition(sets))
    if (condition(sets)) claim(sets)
  })
  assert.is(met.size, 2)
}

// With even attention V holds the mean of f, U the mean with row 0 replaced, and W doubles the other row's share.
const BY_HAND = {
  f: [
    [2, 0],
    [4, 8],
  ],
  query: [4, 0],
  r: 2,
}

onEachBackend('Eq. (19): V = A · f', (kit) => {
  kit.close(proof(kit, BY_HAND).V, [
    [3, 4],
    [3, 4],
  ])
  forAll(anySetting, (s) => kit.close(proof(kit, s).V, weighted(attentionOf({ query: s.WQ, key: IDENTITY }, s.f), s.f)))
})

onEachBackend('Eq. (20): U = A′ · f′, from the altered prototypes', (kit) => {
  kit.close(proof(kit, BY_HAND).U, [
    [4, 4],
    [4, 4],
  ])
  forAll(anySetting, (s) => {
    const altered = s.f.with(0, s.query)
    kit.close(proof(kit, s).U, weighted(attentionOf({ query: s.WQ, key: IDENTITY }, altered), altered))
  })
})

onEachBackend('Eq. (21): W is the cross-attention times f', (kit) =>
  kit.close(proof(kit, BY_HAND).W, [
    [1 + 4, 8],
    [2 + 2, 4],
  ]),
)

onEachBackend('Eq. (22): the left side is d(U, V)', (kit) => kit.close(proof(kit, BY_HAND).left, 1))

onEachBackend('Eq. (23): the right side is d(U, W)', (kit) =>
  kit.close(proof(kit, BY_HAND).right, (Math.sqrt(17) + 0) / 2),
)

onEachBackend('Eq. (18) is Eq. (15) in those terms', (kit) =>
  forAll(anySetting, (setting) => {
    const { U, V, W, left, right } = proof(kit, setting)
    kit.close([left, right], [literal.setDistance(U, V), literal.setDistance(U, W)])
  }),
)

onEachBackend('Eq. (24) and (25): it suffices that (U − V)² ≤ (U − W)² for every element', (kit) =>
  whenever(
    kit,
    ({ elements }) => elements.every(({ u, v, w }) => (u - v) ** 2 <= (u - w) ** 2),
    ({ left, right }) => assert.ok(left <= right),
  ),
)

// U is (4, 4) in both rows, V is (3, 4), and W is (5, 8) and (4, 4), so the third element alone goes against the theorem.
onEachBackend('Eq. (26) and (27): V² − 2UV ≤ W² − 2UW, or 2U (W − V) ≤ (W − V)(W + V), element by element', (kit) => {
  const { elements } = proof(kit, BY_HAND)
  const sides = (of) => elements.map(({ u, v, w }) => of(u, v, w))
  kit.close(
    sides((u, v, w) => [v ** 2 - 2 * u * v, w ** 2 - 2 * u * w]),
    [
      [-15, -15],
      [-16, 0],
      [-15, -16],
      [-16, -16],
    ],
    { floor: 16 },
  )
  kit.close(
    sides((u, v, w) => [2 * u * (w - v), (w - v) * (w + v)]),
    [
      [16, 16],
      [32, 48],
      [8, 7],
      [0, 0],
    ],
    { floor: 16 },
  )
  whenever(
    kit,
    ({ elements }) => elements.every(({ u, v, w }) => v ** 2 - 2 * u * v <= w ** 2 - 2 * u * w),
    ({ left, right }) => assert.ok(left <= right),
  )
})

onEachBackend('Eq. (28): with f > 0 and r > 1, W > V, so that is 2U ≤ W + V', (kit) =>
  forAll(anySetting, (setting) => {
    for (const { u, v, w } of proof(kit, setting).elements) {
      assert.ok(w > v)
      assert.is((u - v) ** 2 <= (u - w) ** 2, 2 * u <= w + v)
    }
  }),
)

onEachBackend('Eq. (28) fails for negative value rows: 2U ≤ W + V holds, and the theorem does not', (kit) => {
  const { elements, left, right } = proof(kit, {
    f: [
      [-2, 0],
      [-2, 0],
    ],
    query: [-4, 0],
    r: 2,
  }) // V = −2, U = W = −3
  assert.ok(elements.every(({ u, v, w }) => 2 * u <= w + v))
  kit.close([left, right], [1, 0], { floor: 1 })
})

onEachBackend('Eq. (29): W = kV with 1 < k ≤ r, though each element has its own k', (kit) => {
  kit.close(
    proof(kit, BY_HAND).elements.map(({ v, w }) => w / v),
    [5 / 3, 2, 4 / 3, 1],
  )
  forAll(anySetting, (setting) =>
    assert.ok(proof(kit, setting).elements.every(({ v, w }) => w / v > 1 && w / v <= setting.r)),
  )
})

onEachBackend('Eq. (30): 2U ≤ (1 + k)V holds when U = V, for a query on its prototype', (kit) =>
  forAll(anySetting, (setting) => {
    const { U, V, elements } = proof(kit, { ...setting, query: setting.f[0] })
    kit.close(U, V)
    assert.ok(elements.every(({ u, v, w }) => 2 * u <= (1 + w / v) * v))
  }),
)

onEachBackend("Theorem 1, Eq. (15), holds under the proof's condition 2U ≤ W + V", (kit) =>
  whenever(
    kit,
    ({ elements }) => elements.every(({ u, v, w }) => 2 * u <= w + v),
    ({ left, right }) => assert.ok(left <= right),
  ),
)

onEachBackend('Theorem 1 fails outside that condition, even with f ≥ 0 and r > 1', (kit) => {
  const { left, right } = proof(kit, {
    f: [
      [1, 0],
      [1, 0],
    ],
    query: [3, 0],
    r: 1.5,
  }) // V = 1, U = 2, W = 1.25
  kit.close([left, right], [1, 0.75])
})

for (const name of ['paper-5way-1shot', 'authors-5way-5shot']) {
  onEachBackend(`Theorem 1 fails with the whole transform too, in ${name}`, ({ backend }) => {
    const episode = vector(name)
    const { evr, snatcherScore, metScoreTheorem } = trace(backend, { ...episode, epsilon: 1.5 * episode.expected.evr })
    assert.ok(1.5 * episode.expected.evr > evr)
    assert.ok(snatcherScore.some((left, j) => left > 1.001 * metScoreTheorem[j]))
  })
}

test.run()
