import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { choosing, OPERATIONS_FOR_A_GPU } from '../../lib/compute/gpu/auto.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { engineFor } from '../../lib/core/backend.js'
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
      assert.is(await (await autoEngine()).choose(Infinity), wasm)
    })
  }
})

test('auto looks for a GPU only once the jobs add up to enough, and goes back with a warning if it fails', async () => {
  const [warnings, events] = [[], []]
  const failure = { _tag: 'GpuFailed', message: 'the GPU was lost' }
  const device = { name: 'gpu (mock)', evaluate: () => Promise.reject(new MetError(failure)) }
  const open = async () => (events.push('opened'), device)
  const engine = choosing(wasm, open, { onWarning: ({ message }) => warnings.push(message) })
  for (const _ of [1, 2, 3]) events.push((await engineFor(engine, 0.6 * OPERATIONS_FOR_A_GPU)).name)
  assert.equal(events, ['wasm', 'opened', 'gpu (mock)', 'gpu (mock)'])
  const [sum] = await engine.evaluate(({ add, constant }) => [add(constant(filled([1], 2)), 3)])
  assert.equal([sum.data[0], engine.name, warnings], [5, 'wasm', ['going on with wasm, since the GPU was lost']])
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
