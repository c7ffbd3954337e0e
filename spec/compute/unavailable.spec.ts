import { test } from 'uvu'
import { createWasmBackend } from '../../lib/compute/wasm/index.js'
import { enrol, unwrap } from '../../lib/entries/index.js'
import { assertRefused, TOY } from '../support/classifiers.js'

const real = Object.fromEntries(['validate', 'Memory', 'Module', 'Instance'].map((name) => [name, WebAssembly[name]]))
const original = WebAssembly

const throwing = (error) =>
  function () {
    throw error
  }

class FixedMemory extends WebAssembly.Memory {
  constructor({ initial }) {
    super({ initial, maximum: initial })
  }
}

const wide = (x) => new Float32Array(2 ** 18).fill(x)

for (const [lack, engine, _tag, cure] of [
  ['no WebAssembly', undefined, 'NoWebAssembly', /turned off.*--jitless/],
  ['no SIMD', { ...real, validate: () => false }, 'NoWebAssembly', /no WebAssembly SIMD.*Safari 16\.4/],
  [
    'a strict policy',
    { ...real, Module: throwing(new original.CompileError('refused')) },
    'NoWebAssembly',
    /wasm-unsafe-eval/,
  ],
  ['no memory', { ...real, Memory: throwing(new RangeError('no room')) }, 'OutOfMemory', /no room.*free some/],
  ['no more memory', { ...real, Memory: FixedMemory }, 'OutOfMemory', /smaller batches/],
]) {
  test(`an engine with ${lack} gives a failure that names the cure, and works once that is mended`, async () => {
    const backend = createWasmBackend()
    globalThis.WebAssembly = engine
    const outcome = await enrol({ a: [wide(1)], b: [wide(2)] }, { backend }).finally(
      () => (globalThis.WebAssembly = original),
    )
    assertRefused(outcome, { _tag }, cure)
    unwrap(await enrol(TOY, { backend }))
  })
}

test.run()
