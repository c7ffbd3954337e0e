import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { choosing, OPERATIONS_FOR_A_GPU } from '../../lib/compute/gpu/auto.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { attemptAsync, MetError } from '../../lib/core/failure.js'
import { filled } from '../../lib/core/tensor.js'
import { autoEngine, openGpu } from '../../lib/entries/gpu.js'
import { openEngine } from '../../lib/node/engine.js'
import { softwareGpuEnvironment } from '../support/browser.js'
import { MAIN, scratch } from '../support/command.js'
import { onlyIf } from '../support/skip.js'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const TINY = ['convolution', '--images', '1', '--image-size', '4', '--channels', '4', '--seconds', '0.01', '--json']

const bench = (backend, env, main = MAIN) =>
  spawnSync(process.execPath, [main, 'bench', ...TINY, '--backend', backend], { encoding: 'utf8', env })

const assertRefused = ({ status, stdout, stderr }, message) => {
  assert.equal([status, stdout], [2, ''])
  assert.is(stderr.trim().split('\n').length, 1, stderr)
  assert.match(stderr, message)
}

const assertRanOn = ({ status, stdout, stderr }, name) => {
  assert.is(status, 0, stderr)
  assert.not.match(stderr, /warning|vulkan/i)
  assert.is(JSON.parse(stdout).results[0].backend, name)
}

const when = (possible, name, body) => onlyIf(possible, test)(name, body)

test('heads run on the reference only when it is asked for, and an unknown backend is refused', async () => {
  for (const name of ['reference', 'wasm']) {
    const { engine, backend } = (await attemptAsync(() => openEngine(name))).right
    assert.equal([engine.name, backend.name], [name, name])
  }
  assert.match((await attemptAsync(() => openEngine('cuda'))).left.message, 'choose from reference, wasm, gpu, auto')
})

test('with neither WebGPU nor WebGL2, opening a GPU gives a reason and does not throw', async () => {
  assert.equal((await openGpu()).left, { _tag: 'NoGpu', message: 'no GPU was found: use the wasm backend' })
})

const withNavigator = async (gpu, body) => {
  const before = Object.getOwnPropertyDescriptor(globalThis, 'navigator')
  Object.defineProperty(globalThis, 'navigator', { value: { gpu }, configurable: true })
  try {
    await body()
  } finally {
    if (before) Object.defineProperty(globalThis, 'navigator', before)
    else delete globalThis.navigator
  }
}

test('a browser that rejects the request, or whose adapter has no info, gives a reason, and auto is wasm', async () => {
  const bare = { limits: {}, requestDevice: () => Promise.reject(new Error('no device')) }
  for (const [requestAdapter, reason] of [
    [() => Promise.reject(new Error('blocked')), 'the GPU (webgpu) did not start: blocked'],
    [async () => bare, 'the GPU (unnamed) did not start: no device'],
    [async () => ({ ...bare, isFallbackAdapter: true }), 'only a software renderer'],
  ]) {
    await withNavigator({ requestAdapter }, async () => {
      assert.match((await openGpu()).left.message, reason)
      assert.is(await (await autoEngine()).choose({ operations: Infinity, threads: 1 }), wasm)
    })
  }
})

/** Auto, with a mock device. A sample takes so many milliseconds on each engine, and gives the device's `answer`. */
const autoWith = ({ answer = async () => [filled([4], 1)], milliseconds }) => {
  const events = []
  const device = { name: 'gpu (mock)', isDevice: true, evaluate: answer }
  const open = async () => (events.push('opened'), device)
  const engine = choosing(wasm, open, { onWarning: ({ message }) => events.push(message) })
  let clock = 0
  const sample = async (on) => {
    events.push(`timed on ${on.name}`)
    clock += milliseconds[Number(on.isDevice)]
    return (await on.evaluate(({ constant }) => [constant(filled([2], 1))]))[0]
  }
  const choose = async (job) => {
    performance.now = () => clock
    const usual = { kind: device, operations: OPERATIONS_FOR_A_GPU, threads: 1, sample }
    return (await engine.choose({ ...usual, ...job }).finally(() => delete performance.now)).name
  }
  return { engine, events, choose }
}

test('auto looks for a GPU only once the jobs add up to enough, and times each kind of job once', async () => {
  const { events, choose } = autoWith({ milliseconds: [10, 10] })
  for (const _ of [1, 2, 3]) events.push(await choose({ operations: 0.6 * OPERATIONS_FOR_A_GPU }))
  const race = ['wasm', 'wasm', 'gpu (mock)', 'gpu (mock)'].map((name) => `timed on ${name}`)
  assert.equal(events, ['wasm', 'opened', ...race, 'gpu (mock)', 'gpu (mock)'])
  await choose({ kind: {} })
  assert.equal(events.slice(8), race)
})

test('auto keeps the device only where it beats all the threads that would share the job', async () => {
  // Four rows in 8 ms against two in 10 ms: the device is 2.5 times as fast as one thread.
  const { choose } = autoWith({ milliseconds: [10, 8] })
  const [little, operations] = [OPERATIONS_FOR_A_GPU, 2 * OPERATIONS_FOR_A_GPU]
  assert.is(await choose({ threads: 2, operations: little }), 'wasm')
  assert.equal([await choose({ threads: 2, operations }), await choose({ threads: 3 })], ['gpu (mock)', 'wasm'])
  assert.is(await autoWith({ milliseconds: [10, 21] }).choose(), 'wasm')
})

test('auto goes back to wasm with a warning if the device gives other numbers, or fails', async () => {
  for (const value of [1.05, NaN]) {
    const { events, choose } = autoWith({ milliseconds: [10, 1], answer: async () => [filled([4], value)] })
    assert.equal([await choose(), events.at(-1)], ['wasm', 'going on with wasm, since gpu (mock) gave other results'])
  }
  let passes = 0
  const failure = new MetError({ _tag: 'GpuFailed', message: 'the GPU was lost' })
  const answer = async () => (++passes > 2 ? Promise.reject(failure) : [filled([4], 1)])
  const { engine, events, choose } = autoWith({ milliseconds: [10, 1], answer })
  assert.is(await choose(), 'gpu (mock)')
  const [sum] = await engine.evaluate(({ add, constant }) => [add(constant(filled([1], 2)), 3)])
  assert.equal([sum.data[0], engine.name, events.at(-1)], [5, 'wasm', 'going on with wasm, since the GPU was lost'])
  assert.is(await choose(), 'wasm')
})

test('a driver that does not load is named as the cause', () => {
  const preload = join(scratch(), 'broken.cjs')
  const broken = `(module, file) => { throw new Error('libbroken.so: cannot open shared object file') }`
  writeFileSync(preload, `if (process.execArgv.includes('--eval')) process.dlopen = ${broken}`)
  const env = { ...process.env, NODE_OPTIONS: `--require ${JSON.stringify(preload)}` }
  assertRefused(bench('gpu', env), 'could not load its driver (libbroken.so')
})

when(process.platform === 'linux', 'without a driver, gpu is one plain error and auto is silently wasm', () => {
  const nowhere = join(scratch(), 'none.json')
  const env = { ...process.env, VK_DRIVER_FILES: nowhere, VK_ICD_FILENAMES: nowhere }
  assertRefused(bench('gpu', env), 'met: no GPU was found')
  assertRanOn(bench('auto', env), 'wasm')
})

when(softwareGpuEnvironment, 'a software renderer serves gpu only when it is allowed, and auto never', () => {
  const allowed = { ...softwareGpuEnvironment, MET_SOFTWARE_GPU: '1' }
  assertRefused(bench('gpu', softwareGpuEnvironment), 'only a software renderer')
  assertRanOn(bench('gpu', allowed), 'gpu (webgpu, software)')
  assertRanOn(bench('auto', allowed), 'wasm')
})

test('without the optional packages, gpu says what to install and auto is wasm', () => {
  const copy = scratch()
  for (const part of ['dist', 'package.json']) cpSync(join(ROOT, part), join(copy, part), { recursive: true })
  mkdirSync(join(copy, 'node_modules'))
  for (const name of readdirSync(join(ROOT, 'node_modules')).filter((name) => !['gpu.js', 'webgpu'].includes(name))) {
    symlinkSync(join(ROOT, 'node_modules', name), join(copy, 'node_modules', name), 'junction')
  }
  const main = join(copy, 'dist/cli/main.js')
  assertRefused(bench('gpu', process.env, main), 'npm install gpu.js@2.24.1 webgpu')
  assertRanOn(bench('auto', process.env, main), 'wasm')
})

test.run()
