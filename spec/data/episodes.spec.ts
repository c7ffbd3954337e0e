import fc from 'fast-check'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import { UNKNOWN } from '../../lib/core/episode.js'
import { attempt } from '../../lib/core/failure.js'
import { keyOf } from '../../lib/core/random.js'
import { episodeSampler } from '../../lib/data/episodes.js'
import { assertRefused } from '../support/classifiers.js'

const catalogue = (sizes) => ({
  classes: sizes.map((_, label) => `c${label}`),
  labels: sizes.flatMap((size, label) => new Array(size).fill(label)),
})
const anyOf = (classes) => ({ closed: [], open: [], either: range(classes) })
const PAPER = { ways: 5, shots: 5, queries: 15, unknownWays: 5 }

test('an episode keeps roles, labels its items rightly and uses none twice', () => {
  const data = catalogue(new Array(7).fill(6))
  const pool = { closed: [0, 1], open: [2], either: [3, 4, 5] }
  const episodeAt = episodeSampler(data, pool, { ways: 3, shots: 2, queries: 4, unknownWays: 3 })
  const property = fc.property(fc.nat(), (seed) => {
    const { support, supportLabels, queries, queryLabels, knownClasses, unknownClasses } = episodeAt(keyOf(seed))
    assert.equal([...knownClasses, ...unknownClasses].sort(), range(6))
    assert.ok(unknownClasses.includes(2) && [0, 1].every((label) => knownClasses.includes(label)))
    const [items, labels] = [
      [...support, ...queries],
      [...supportLabels, ...queryLabels],
    ]
    assert.is(new Set(items).size, 3 * 2 + 6 * 4)
    const fits = (item, at) =>
      (labels[at] === UNKNOWN ? unknownClasses : [knownClasses[labels[at]]]).includes(data.labels[item])
    assert.ok(items.every(fits))
  })
  fc.assert(property, { seed: 1 })
})

test('every item is a query equally often', () => {
  const episodeAt = episodeSampler(catalogue([4, 4, 4, 4]), anyOf(4), { ways: 1, shots: 1, queries: 1, unknownWays: 1 })
  const counts = new Array(16).fill(0)
  for (const seed of range(8000)) for (const item of episodeAt(keyOf(seed)).queries) counts[item]++
  // Each count is binomial with mean 1,000 and deviation 30.
  assert.ok(
    counts.every((count) => Math.abs(count - 1000) < 120),
    counts.join(),
  )
})

test('too little data is refused with the class, the count found and the count needed', () => {
  const small = catalogue([20, 20, 7, ...new Array(7).fill(20)])
  assertRefused(
    attempt(() => episodeSampler(small, anyOf(10), PAPER)),
    { name: 'c2', found: 7, needed: 20 },
    /"c2" has 7 items.*need 20/,
  )
  assertRefused(
    attempt(() => episodeSampler(small, anyOf(8), PAPER)),
    { found: 8, needed: 10 },
    /need 10 classes, but found 8/,
  )
})

test.run()
