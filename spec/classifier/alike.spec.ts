import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { groupAlike } from '../../lib/classifier/alike.js'
import { range } from '../../lib/core/collections.js'

/** Near one of six axes. Two of one axis are at most 0.02 apart by cosine, and two of different axes about 1. */
const near = (axis, twist, scale = 1) => [...range(6).map((at) => (at === axis ? scale : 0)), scale * 0.05 * twist]
const examples = range(3).map((twist) => ({ label: 'known', features: near(0, twist) }))

test('alike rows are gathered, the largest group first, whatever their lengths, and a loner is left out', () => {
  const rows = [near(1, 0), near(2, 0), near(3, 0), near(2, 1, 100), near(1, 2), near(2, 3)]
  for (const given of [examples, examples.slice(2), []]) {
    assert.equal(groupAlike(rows, given), [
      [1, 3, 5],
      [0, 4],
    ])
  }
})

test('rows of one thing are one group, and rows of unlike things are none', () => {
  assert.equal(
    groupAlike(
      range(4).map((twist) => near(1, twist)),
      examples,
    ),
    [[0, 1, 2, 3]],
  )
  assert.equal(
    groupAlike(
      range(5, 1).map((axis) => near(axis, axis)),
      examples.slice(2),
    ),
    [],
  )
})

test('none, one, equal and zero rows have an answer', () => {
  assert.equal(
    [
      groupAlike([]),
      groupAlike([[1, 2]]),
      groupAlike([
        [1, 0],
        [0, 0],
        [1, 0],
      ]),
    ],
    [[], [], [[0, 2]]],
  )
})

test('a long list is grouped in even stretches', () => {
  const groups = groupAlike(
    range(2002).map(() => near(1, 0)),
    examples,
  )
  assert.equal(groups, [range(1001), range(1001, 1001)])
})

test.run()
