import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { keyOf } from '../../lib/core/random.js'
import { authors, paper } from '../../lib/equations/presets.js'
import { attention, featTransform, paperTransform, transformSet } from '../../lib/equations/transform.js'
import { seededCase } from '../support/cases.js'
import {
  anyOrder,
  assertFinite,
  forAll,
  mapDeep,
  matrixOf,
  onEachBackend,
  random,
  reordered,
} from '../support/formulas.js'
import { mean, variance } from '../support/literal.js'

/** Eq. (6) as a formula of P and the weights, in the order of `weightNames`. */
const stepOf =
  (transformOf, step) =>
  (ops, P, ...values) => {
    const transform = transformOf(ops, Object.fromEntries(values.map((value, at) => [authors.weightNames[at], value])))
    return transformSet(ops, transform, transform.project(P))[step]
  }

const IDENTITY = [
  [1, 0],
  [0, 1],
]
const ZEROS = [
  [0, 0],
  [0, 0],
]

/** LayerNorm of a pair whose first is `gap` above its second. */
const normalised = (gap) => [1, -1].map((sign) => (sign * gap) / 2 / Math.sqrt(gap ** 2 / 4 + 1e-5))

onEachBackend('Eq. (6) attends by a row softmax of queries · keys / √d', ({ compute, close }) => {
  const queries = [
    [2 * Math.log(3), 0, 0, 0],
    [0, 2 * Math.log(4), 0, 0],
  ]
  const keys = [
    [1, 0, 0, 0],
    [0, 1, 0, 0],
  ] // √d = 2, so the logits are (ln 3, 0) and (0, ln 4)
  close(
    compute((ops, queries, keys) => attention(ops, { queries, keys }), queries, keys),
    [
      [3 / 4, 1 / 4],
      [1 / 5, 4 / 5],
    ],
  )
})

// With W_Q = 0 the attention is even. Small rows keep LayerNorm from flattening every pair to ±1.
const SMALL = [
  [0.004, 0],
  [0, 0.012],
]
const SHIFT = [
  [0, 2],
  [0, 0],
] // x ↦ (2 x₂, 0), so the mean value row is (0.012, 0)

onEachBackend('Eq. (6) adds the attended values over N, then normalises', ({ compute, close }) =>
  close(compute(stepOf(paperTransform, 'transformed'), SMALL, ZEROS, IDENTITY, SHIFT), [
    normalised(0.004 + 0.006),
    normalised(0.006 - 0.012),
  ]),
)

onEachBackend("Eq. (6) in the authors' code has no 1/N, but a projection, a gain and biases", ({ compute, close }) => {
  const out = [
    [0, 0],
    [1, 0],
  ] // turns (0.012, 0) into (0, 0.012)
  const finished = ([a, b]) => [2 * a + 1, 3 * b - 1]
  close(
    compute(stepOf(featTransform, 'transformed'), SMALL, ZEROS, IDENTITY, SHIFT, out, [0.001, 0], [2, 3], [1, -1]),
    [finished(normalised(0.005 - 0.012)), finished(normalised(0.001 - 0.024))],
  )
})

for (const [name, preset] of Object.entries({ paper, authors })) {
  const { weights: named } = seededCase(1, { preset: name, width: 4 })
  const weights = preset.weightNames.map((weight) => named[weight])
  const [attend, transformed] = ['attention', 'transformed'].map((step) => stepOf(preset.transform, step))

  onEachBackend(`Eq. (6), ${name}: class order permutes the output`, ({ compute, close }) =>
    forAll(matrixOf(3, 4), anyOrder(3), (P, order) =>
      close(
        compute(transformed, reordered(P, order), ...weights),
        reordered(compute(transformed, P, ...weights), order),
      ),
    ),
  )

  onEachBackend(`Eq. (6), ${name}, treats a batch of sets as each alone`, ({ compute, close }) => {
    const sets = random(2, 2, 3, 4)
    close(
      compute(transformed, sets, ...weights),
      sets.map((P) => compute(transformed, P, ...weights)),
    )
  })

  onEachBackend(`Eq. (6), ${name}, with one class and with zero, tiny and huge features`, (kit) => {
    kit.close(kit.compute(attend, random(3, 1, 4), ...weights), [[1]])
    for (const scale of [0, 1e-12, 1e12]) {
      const P = mapDeep(random(4, 3, 4), (x) => x * scale)
      kit.close(kit.compute(attend, P, ...weights).map(mean), [1 / 3, 1 / 3, 1 / 3])
      assertFinite([kit.compute(transformed, P, ...weights), kit.gradients(transformed, P, ...weights)])
    }
  })

  onEachBackend(`Eq. (6), ${name}, has the gradients of finite differences`, ({ checkGradients }) =>
    checkGradients(transformed, random(5, 3, 4), ...weights),
  )
}

onEachBackend("Eq. (6) forgets a row's scale and offset", ({ compute, close }) => {
  const transformed = (P) =>
    compute(
      stepOf(paperTransform, 'transformed'),
      P,
      ...[1, 2].map((seed) => random(seed, 3, 3)),
      mapDeep(random(3, 3, 3), () => 0),
    )
  const [row] = transformed([[1000, 2000, 6000]])
  close([mean(row), variance(row)], [0, 1])
  close(transformed([[50_007, 100_007, 300_007]]), [row])
})

onEachBackend("Eq. (6) in the authors' training drops 10% of the attention and 50% of the update", ({ compute }) => {
  // Each of many sets is one zero row whose value is 1, and LayerNorm is taken out, so only the two masks remain.
  const masks = (seed) =>
    compute(
      (ops, ones, one, zero) => {
        const weights = { outBias: zero, normGain: one, normBias: zero }
        const { mix } = featTransform({ ...ops, layerNorm: (x) => x }, weights, keyOf(seed))
        return mix({ rows: ops.mul(ones, 0), values: ones }, ones)
      },
      Array(4000).fill([[1]]),
      1,
      0,
    ).flat(2)
  const kept = masks(1).filter((x) => x !== 0)
  assert.ok(Math.abs(kept.length / 4000 - 0.9 * 0.5) < 0.025, `${kept.length} of 4000 kept`)
  assert.ok(kept.every((x) => Math.abs(x - 1 / 0.45) < 1e-6))
  assert.equal(masks(1), masks(1))
  assert.not.equal(masks(1), masks(2))
})

test.run()
