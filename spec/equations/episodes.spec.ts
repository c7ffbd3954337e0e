import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { assertClose } from '../support/close.js'
import { literalTrace } from '../support/literal.js'
import { realPath, withRealData } from '../support/real-data.js'

const run = (script, ...args) =>
  execFileSync(process.execPath, ['--import', 'tsx', fileURLToPath(new URL(script, import.meta.url)), ...args], {
    encoding: 'utf8',
  })

test('the example prints the scores of the literal implementation', () => {
  const identity = [0, 1, 2].map((row) => [0, 0, 0].with(row, 1))
  const { metScoreAlgorithm } = literalTrace({
    ...{ preset: 'paper', epsilon: 500, lambda: 1, weights: { query: identity, key: identity, value: identity } },
    support: [
      [1, 0, -1],
      [1.4, 0, -1],
      [-1, 1, 0],
      [-1, 1.4, 0],
    ],
    supportLabels: [0, 0, 1, 1],
    queries: [
      [1, 0.2, -1],
      [-1, 1, -0.2],
      [0.5, -2, 2],
    ],
    queryLabels: [0, 1, -1],
  })
  const printed = run('../../examples/episode.ts').trim().split('\n').at(-1).trim().split(/\s+/).map(Number)
  assertClose(printed, metScoreAlgorithm, 1e-4)
})

withRealData(test)('on CIFAR-100, the assumptions, their conclusion and Theorem 1 hold mostly, but not always', () => {
  const output = run(
    '../../bench/assumptions.ts',
    realPath('data/cifar100-features.npz'),
    ...['--model', realPath('models/cifar100-conv4.safetensors'), '--split', realPath('data/cifar100-split.csv')],
    ...['--shots', '1', '--episodes', '100', '--json'],
  )
  const claims = Object.entries(JSON.parse(output).results[0].holds).filter(([name]) => !name.includes('above 1'))
  assert.is(claims.length, 9)
  for (const [name, percent] of claims) assert.ok(percent > 50 && percent < 100, `${name}: ${percent}%`)
})

test.run()
