import { execFileSync } from 'node:child_process'
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import { classifyMany, enrol, unwrap } from '../../lib/entries/index.js'
import { cluster, clusters, headModel } from '../support/classifiers.js'

setFlagsFromString('--expose-gc')
const collect = runInNewContext('gc')

/** Megabytes still held after collection: objects, typed arrays and WebAssembly memory. */
const held = async () => {
  for (const pause of [0, 20]) await setTimeout(pause).then(() => collect())
  const { heapUsed, external } = process.memoryUsage()
  return (heapUsed + external) / 1e6
}

test('the measure sees WebAssembly memory', async () => {
  const memory = new WebAssembly.Memory({ initial: 1 })
  const before = await held()
  memory.grow(160)
  assert.ok((await held()) - before > 8, `${memory.buffer.byteLength} bytes went unseen`)
})

test('memory levels off over 10,000 calls with 1 … 32 queries', async () => {
  const classifier = unwrap(await enrol(clusters(['a', 'b', 'c'], 7), { model: headModel('authors') }))
  const queries = cluster('a', 32)
  const after = async (calls) => {
    for (const call of range(calls)) unwrap(await classifyMany(classifier, queries.slice(call % 32)))
    return held()
  }
  const warm = await after(2000)
  const growth = (await after(8000)) - warm
  assert.ok(growth < 1, `grew by ${growth} MB`)
})

test('memory levels off as 20 classifiers, each with 1 MB of weights of its own, are made and dropped', async () => {
  const examples = clusters(['a', 'b'], 2, { width: 256 })
  const after = async (count) => {
    for (let made = 0; made < count; made++) unwrap(await enrol(examples, { model: headModel('authors', 256) }))
    return held()
  }
  const warm = await after(5)
  const growth = (await after(15)) - warm
  assert.ok(growth < 3, `grew by ${growth} MB`)
})

test('1,000 classes of 768-wide features enrol and classify 1,000 queries within 1 GB', () => {
  const bench = fileURLToPath(new URL('../../bench/classifier.ts', import.meta.url))
  const result = JSON.parse(execFileSync(process.execPath, ['--import', 'tsx', bench, '--repeats', '0', '--json']))
  assert.equal([result.classes, result.width, result.queries], [1000, 768, 1000])
  assert.ok(result.peakMegabytes < 1000, `${result.peakMegabytes} MB`)
  assert.ok(result.right > 950, `${result.right} right`)
})

test.run()
