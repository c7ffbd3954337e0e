import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { reference } from '../../lib/compute/reference/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { flopsOf } from '../../lib/bench/flops.js'
import { checkValues, measure } from '../../lib/bench/measure.js'
import { callOf, inputsOf, OPERATION_NAMES } from '../../lib/bench/operations.js'
import { plainLoops } from '../../lib/bench/plain.js'
import { timeCalls } from '../../lib/bench/timing.js'
import { median } from '../../lib/core/collections.js'
import { assertClose } from '../support/close.js'
import { met, scratch } from '../support/command.js'

const SIZES = { ways: 3, shots: 2, queries: 7, width: 11, images: 2, imageSize: 16, channels: 5, backbone: 'conv4' }

for (const name of OPERATION_NAMES) {
  test(`${name} gives the same finite results on each backend, so they are timed on the same work`, async () => {
    const call = callOf(name, SIZES)
    const [found, wanted] = [await wasm.evaluate(call), await reference.evaluate(call)]
    assert.ok(wanted.length > 0 && wanted[0].data.some((value) => value !== 0))
    wanted.forEach((value, at) => assertClose(found[at], value, 1e-3))
    assert.ok(flopsOf(call) > 0)
  })
}

for (const [name, plain] of Object.entries(plainLoops)) {
  test(`the plain loop of ${name} does the reference's work`, async () => {
    assert.ok((await checkValues(name, SIZES, plain(inputsOf(name, SIZES), SIZES)())) < 1e-5)
  })
}

test('operations are counted as they are written', () => {
  const flops = (name) => flopsOf(callOf(name, SIZES))
  assert.is(flops('convolution'), 2 * (2 * 16 * 16) * (5 * 5 * 3 * 3))
  assert.is(flops('distance'), 3 * 7 * 3 * 11)
  // Six rows are added, and three are divided.
  assert.is(flops('prototypes'), (6 + 3) * 11)
  // Conv-4's convolutions are all but a few percent of it, and training adds two gradients to each but the first.
  const [first, rest] = [2 * (2 * 256) * 27 * 64, 2 * (2 * (64 + 16 + 4)) * 576 * 64]
  assertClose(flops('backbone'), first + rest, 0.02)
  assertClose(flops('backbone-step'), 2 * first + 3 * rest, 0.06)
})

test('the median of an odd and of an even number of samples', () => {
  assert.equal([median([30, 1, 2]), median([10, 1, 2, 4])], [2, 3])
})

test('a slow first call is reported as cold, and a call lasts until its results are back', async () => {
  let calls = 0
  const engine = { name: 'what really ran', evaluate: () => pause(calls++ === 0 ? 1500 : 20) }
  const { backend, cold, warm } = await measure(engine, 'distance', SIZES, 0.01)
  assert.is(backend, 'what really ran')
  // Only lower bounds, and a first call far longer than any stall, so that a busy machine cannot fail this.
  assert.ok(cold >= 1490 && warm.least >= 18 && warm.median < 1490, JSON.stringify({ cold, warm }))
})

test('a call that fails while it is sampled fails the measurement', async () => {
  let calls = 0
  const outcome = await timeCalls(async () => assert.ok(calls++ < 3, 'lost'), 0).catch((error) => error.message)
  assert.is(outcome, 'lost')
})

test('a synchronous function is timed, and what it throws fails the measurement', async () => {
  const busy = () => {
    for (const begun = performance.now(); performance.now() - begun < 2;);
  }
  const { cold, warm } = await timeCalls(busy, 0.01)
  assert.ok(cold >= 2 && warm.least >= 1.9 && warm.samples >= 3, JSON.stringify({ cold, warm }))
  let calls = 0
  assert.is(await timeCalls(() => assert.ok(calls++ < 3, 'lost'), 0).catch((error) => error.message), 'lost')
  assert.match(await timeCalls(busy, NaN).catch((error) => error.message), 'seconds is NaN')
})

test('met bench reports each operation on each backend at the given sizes', () => {
  const flags = ['--backend', 'reference,wasm', '--queries', 9, '--ways', 4, '--width', 6, '--seconds', 0.01]
  const { results, machine } = JSON.parse(met('bench', 'distance', 'evr', ...flags, '--json').stdout)
  assert.is(machine.node, process.version)
  assert.equal(
    results.map(({ operation, backend, sizes }) => `${operation} ${backend} ${sizes}`),
    ['distance reference Q=9 N=4 d=6', 'distance wasm Q=9 N=4 d=6', 'evr reference Q=9 N=4', 'evr wasm Q=9 N=4'],
  )
  for (const { cold, warm, memory } of results) {
    assert.ok(cold > 0 && warm.least <= warm.median && warm.median <= warm.most && warm.samples >= 3)
    assert.ok(memory.peak >= memory.idle && memory.idle > 1e7)
  }
  assertClose(results[0].gigaflopsPerSecond, (3 * 9 * 4 * 6) / (results[0].warm.median / 1000) / 1e9, 1e-9)
})

test('met bench prints a table', () => {
  const { stdout } = met('bench', 'episode', '--width', 8, '--seconds', 0.01)
  assert.match(stdout, /^operation +backend +sizes +cold ms +warm ms +range +± +GFLOP\/s +peak MB$/m)
  assert.match(stdout, /^episode +wasm +Q=150 N=5 K=5 d=8 +[\d.]+ +[\d.]+ /m)
})

const folder = scratch()
const BRIEFLY = ['--queries', 9, '--width', 6, '--seconds', 0.01]

test("a user's module is checked, and timed beside ours and the plain loop", () => {
  const { status, stdout } = met('bench', 'distance', '--module', 'examples/my-operations.js', ...BRIEFLY, '--json')
  const [ours, plain, own] = JSON.parse(stdout).results
  assert.equal([status, ours.backend, plain.backend, own.backend], [0, 'wasm', 'plain', 'examples/my-operations.js'])
  assert.is(own.overPlain, plain.warm.median / own.warm.median)
  assert.ok(own.error > 0 && own.error < 1e-5)
})

test('an operation that we lack is timed on an episode at each size, and is said to be unchecked', () => {
  const module = join(folder, 'own.mjs')
  writeFileSync(
    module,
    `export default { sorting: ({ support }) => (console.log(support.shape), () => support.data.toSorted()) }`,
  )
  const { status, stdout, stderr } = met(
    'bench',
    'sorting',
    '--module',
    module,
    '--sweep',
    'ways=2,3',
    ...BRIEFLY,
    '--json',
  )
  const rows = JSON.parse(stdout).results.map(({ operation, swept, warm, flops, error }) => [
    operation,
    swept,
    warm.median > 0,
    flops ?? error,
  ])
  assert.equal([status, ...rows], [0, ['sorting', 2, true, undefined], ['sorting', 3, true, undefined]])
  assert.match(stderr, /\[ 10, 6 \][^]*\[ 15, 6 \][^]*"sorting" is none of our operations/)
})

for (const [kind, body, status, message] of [
  ['wrong values', '{ evr: () => () => [[1]] }', 1, /evr gives 1 at \[0\]\[0\], where the reference has/],
  ['NaN', '{ evr: () => () => [[NaN]] }', 1, /evr gives NaN/],
  ['too few values', '{ distance: () => () => [[1]] }', 1, /flat arrays, of length 45/],
  ['no function', '{ evr: [[1]] }', 2, /its default export must be/],
  ['a call that throws', '{ evr: () => () => missing }', 2, /missing is not defined/],
]) {
  test(`a module with ${kind} gets no row`, () => {
    const module = join(folder, 'mine.mjs')
    writeFileSync(module, `export default ${body}`)
    const run = met('bench', '--module', module, '--backend', 'plain', ...BRIEFLY)
    assert.equal([run.status, run.stdout.includes('mine.mjs')], [status, false])
    assert.match(run.stderr, message)
  })
}

test('a sweep is drawn, and a later run is compared with a saved one', () => {
  const [plot, saved] = [join(folder, 'sweep.svg'), join(folder, 'run.json')]
  const { stdout } = met('bench', 'evr', 'matmul', '--sweep', 'ways=8,2', '--plot', plot, ...BRIEFLY, '--json')
  const { results } = JSON.parse(stdout)
  assert.equal(
    results.map(({ backend, sizes }) => `${backend} ${sizes}`),
    ['wasm Q=9 N=2', 'plain Q=9 N=2', 'wasm Q=9 N=8', 'plain Q=9 N=8'],
  )
  assert.is(readFileSync(plot, 'utf8').match(/<circle/g).length, 4)

  // As PowerShell saves what a command prints.
  writeFileSync(saved, `\ufeff${stdout}`, 'utf16le')
  const later = met('bench', 'evr', '--ways', 8, '--backend', 'wasm', '--compare', saved, ...BRIEFLY, '--json')
  const [row] = JSON.parse(later.stdout).results
  assert.is(row.overSaved, results[2].warm.median / row.warm.median)
})

for (const [flags, message] of [
  [['--plot', join(folder, 'plot.svg')], '--plot needs --sweep'],
  [['evr', '--sweep', 'width=2,4'], 'width is no size of evr'],
  [['--compare', 'package.json'], 'met bench --json'],
  [['softmax'], 'there is no operation "softmax", only matmul'],
  [['--backend', 'wasm,cuda'], 'Expected one of reference'],
  [['--ways', 0], 'a whole number above 0'],
  [['--width', 1e6], 'the limit is 134217728'],
  [['backbone', '--image-size', 8], 'conv4 needs an image size of at least 16'],
]) {
  test(`met bench ${flags.join(' ')} is refused before any work`, () => {
    const { status, stdout, stderr } = met('bench', ...flags)
    assert.equal([status, stdout], [2, ''])
    assert.match(stderr, message)
  })
}

test.run()
