import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { reference } from '../../lib/compute/reference/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { keyOf } from '../../lib/core/random.js'
import { freshCase, parseCase, trace } from '../../lib/entries/equations.js'
import { seededCase, vector } from '../support/cases.js'

// N = 2, S = 2, Q = 3, d = 3
const damaged = (damage) => {
  const episode = vector('authors-tiny')
  damage(episode)
  return episode
}

for (const [damage, path, wanted] of [
  [(c) => delete c.preset, 'preset', '"paper" or "authors"'],
  [(c) => (c.preset = 'practical'), 'preset', 'is the text "practical"'],
  [(c) => (c.version = 2), 'version', 'must be 1'],
  [(c) => (c.epsilon = 0), 'epsilon', 'above 0'],
  [(c) => (c.lambda = '1'), 'lambda', 'a number'],
  [(c) => (c.support = []), 'support', '[S, d]'],
  [(c) => (c.support[0] = []), 'support[0]', '[S, d]'],
  [
    (c) => c.support[1].pop(),
    'support[1]',
    'is a list of 2, but support must be finite numbers of shape [S, d] = [2, 3]',
  ],
  [(c) => c.support[0].pop(), 'support[0]', '[S, d] = [2, 3]'],
  [(c) => c.supportLabels.pop(), 'supportLabels', '[S] = [2]'],
  [(c) => (c.support[1][2] = null), 'support[1][2]', 'is null'],
  [(c) => (c.queries[2][0] = Infinity), 'queries[2][0]', '[Q, d] = [3, 3]'],
  [(c) => (c.queries[2][0] = NaN), 'queries[2][0]', 'is NaN'],
  [(c) => (c.queries = c.queries.map((row) => [...row, 0])), 'queries[0]', '[3, 3]'],
  [(c) => (c.queries[1] = { 0: 1 }), 'queries[1]', 'is an object'],
  [(c) => c.supportLabels.push(1), 'supportLabels', '[S] = [2]'],
  [(c) => (c.supportLabels = [1, 2]), 'supportLabels[1]', 'from 0 to 1'],
  [(c) => (c.supportLabels[0] = 0.5), 'supportLabels[0]', 'whole numbers'],
  [(c) => (c.queryLabels[0] = 2), 'queryLabels[0]', 'from 0 to 1'],
  [(c) => (c.queryLabels[0] = -2), 'queryLabels[0]', 'from -1'],
  [(c) => c.queryLabels.pop(), 'queryLabels', '[Q] = [3]'],
  [(c) => delete c.weights, 'weights', 'is missing'],
  [(c) => delete c.weights.key, 'weights.key', '[d, d] = [3, 3]'],
  [(c) => delete c.weights.normGain, 'weights.normGain', '[d] = [3]'],
  [(c) => c.weights.value.pop(), 'weights.value', '[d, d] = [3, 3]'],
  [(c) => (c.weights.value = c.weights.value.flat()), 'weights.value[0]', '[d, d] = [3, 3]'],
  [(c) => (c.expected = 'none'), 'expected', 'an object'],
  [(c) => (c.expected.evr = [7.4]), 'expected.evr', 'one finite number'],
  [(c) => (c.expected.loss = null), 'expected.loss', 'is null'],
  [(c) => c.expected.evidence.pop(), 'expected.evidence', '[Q, N] = [3, 2]'],
  [(c) => (c.expected.gradients = 1), 'expected.gradients', 'an object'],
  [(c) => c.expected.gradients.support[1].push(0), 'expected.gradients.support[1]', '[S, d] = [2, 3]'],
]) {
  test(`a fault in ${path} is refused with its path and ${wanted}`, () => {
    const { _tag, path: found, message } = parseCase(damaged(damage)).left
    assert.equal([_tag, found], ['BadData', path])
    assert.ok(message.startsWith(`${path} `) && message.includes(wanted), message)
  })
}

test('what is no object at all is refused as a whole', () => {
  for (const input of [null, undefined, 7, 'case', [], [vector('paper-tiny')]]) {
    assert.is(parseCase(input).left.path, 'the case')
    assert.is(trace(reference, input).left.path, 'the case')
  }
})

test('trace reads neither `expected` nor fields that it does not know', () => {
  const { expected, ...inputs } = vector('paper-tiny')
  const plain = trace(reference, inputs)
  assert.equal(plain.right.nearest, expected.nearest)
  assert.equal(trace(reference, { ...inputs, comment: 'mine', expected: { evr: 'unknown' } }), plain)
})

test('sizes past the limits are refused before any work', () => {
  const { queries, ...episode } = seededCase(1, { ways: 64, width: 64, queries: 1 })
  const many = { ...episode, queries: Array(513).fill(queries[0]), queryLabels: Array(513).fill(0) }
  assert.match(parseCase(many).left.message, 'the limit is 4194304')
  assert.match(freshCase(keyOf(1), { width: 1e9 }).left.message, 'the limit is 1024')
  for (const options of [{ shots: 1e9 }, { ways: 0 }, { queries: 1.5 }]) {
    assert.is(freshCase(keyOf(1), options).left._tag, 'BadOptions')
  }
})

test('inputs that overflow a backend are refused, not printed as null', () => {
  assert.is(trace(reference, seededCase(1, { scale: 1e200 })).left._tag, 'NotFinite')
  assert.match(trace(wasm, seededCase(1, { scale: 1e30 })).left.message, 'overflows on the wasm backend')
})

test.run()
