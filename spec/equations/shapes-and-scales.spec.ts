import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { reference } from '../../lib/compute/reference/index.js'
import { fieldsOf } from '../../lib/verify/steps.js'
import { trace } from '../../lib/verify/trace.js'
import { literalGradients, seededCase, vector, VECTOR_NAMES } from '../support/cases.js'
import { assertClose } from '../support/close.js'
import { assertFinite, mapDeep, onEachBackend } from '../support/formulas.js'
import { literalTrace } from '../support/literal.js'

test("the literal implementation, which judges the rest of this file, matches PyTorch's vectors", () => {
  for (const episode of VECTOR_NAMES.map(vector)) {
    for (const [label, found] of Object.entries(literalTrace(episode))) {
      assertClose(found, episode.expected[label], 1e-11, { label })
    }
  }
})

const SHAPES = [
  { ways: 2, shots: 1, queries: 1, width: 3 },
  { ways: 7, queries: 3, width: 4 },
  { ways: 3, shots: 11, queries: 17, width: 5 },
  { ways: 10, shots: 1, queries: 6, width: 33 },
  { ways: 5, shots: 5, queries: 10, width: 64 },
]

/** The literal losses are differences of logarithms, so their own error is up to 1e-9 of this, whatever their size. */
const LOSS_FLOOR = 1e-4

/** Steps follow how soon the loss bends: logits grow as scale², and LayerNorm divides by the scale. */
const stepFor = (name, scale) =>
  0.002 * ({ query: 1 / scale ** 2, key: 1 / scale ** 2, outBias: scale, support: scale }[name] ?? 1)

for (const preset of ['paper', 'authors']) {
  for (const shape of SHAPES) {
    onEachBackend(
      `${preset} matches the literal implementation with ${JSON.stringify(shape)}`,
      ({ backend, close }) => {
        const episode = seededCase(shape.width, { preset, ...shape })
        const found = trace(backend, episode)
        for (const [label, wanted] of Object.entries(literalTrace(episode))) close(found[label], wanted, { label })
      },
    )
  }

  for (const scale of [1e-6, 1e-3, 0.1, 10, 1e3, 1e5]) {
    test(`${preset} matches the literal implementation at scale ${scale}`, () => {
      const episode = seededCase(1, { preset, scale })
      const found = trace(reference, episode)
      for (const [label, wanted] of Object.entries(literalTrace(episode))) {
        assertClose(found[label], wanted, 1e-9, { label, floor: label.endsWith('oss') ? LOSS_FLOOR : 0 })
      }
    })
  }

  for (const [ways, queries, width, scale] of [
    [2, 5, 3, 1],
    [6, 3, 4, 1],
    [3, 4, 5, 0.1],
    [4, 2, 6, 3],
  ]) {
    const episode = seededCase(ways, { preset, ways, queries, width, scale })
    let differences
    onEachBackend(
      `${preset} has the literal loss's gradients with N = ${ways} at scale ${scale}`,
      ({ backend, close }) => {
        differences ??= literalGradients(episode, (name) => stepFor(name, scale))
        const { gradients } = trace(backend, episode)
        for (const [label, wanted] of Object.entries(differences)) {
          close(gradients[label], wanted, { label, floor: LOSS_FLOOR / stepFor(label, scale) })
        }
      },
    )
  }

  const ordinary = seededCase(2, { preset })
  const scaled = (factor) => ({
    support: mapDeep(ordinary.support, (x) => x * factor),
    queries: mapDeep(ordinary.queries, (x) => x * factor),
  })
  const EDGES = {
    'one class': () => seededCase(2, { preset, ways: 1 }),
    'a width of 1': () => seededCase(2, { preset, width: 1 }),
    'all features 0': () => scaled(0),
    'tiny features': () => scaled(1e-15),
    'huge features': () => scaled(1e9),
    'queries on the transformed prototypes': (backend) => {
      const { transformed } = trace(backend, ordinary)
      return { queries: ordinary.queries.map((_, j) => transformed[j % transformed.length]) }
    },
    'queries equal to the support': () => ({ queries: ordinary.support, queryLabels: ordinary.supportLabels }),
  }
  for (const [edge, changes] of Object.entries(EDGES)) {
    onEachBackend(`${preset} has finite values and gradients with ${edge}`, ({ backend }) => {
      const found = trace(backend, { ...ordinary, ...changes(backend) })
      assertFinite(Object.values(fieldsOf(found)))
      assert.ok(found.vacuity.every((u) => u > 0 && u <= 1))
    })
  }
}

test.run()
