import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { suite } from 'uvu'
import * as assert from 'uvu/assert'
import { reference } from '../../lib/compute/reference/index.js'
import { decodeSafetensors } from '../../lib/models/safetensors.js'
import { chromiumPath, launchChromium, serve, softwareGpuEnvironment } from '../support/browser.js'
import { assertClose } from '../support/close.js'
import { againstReference, byHand } from '../gpu/cases.js'

const TOLERANCE = 1e-4
const here = (path) => fileURLToPath(new URL(path, import.meta.url))
const vector = (file) => here(`../vectors/backbones/${file}`)

const PAGE_SCRIPT = `
  import { autoEngine, openGpu } from '../../lib/entries/gpu.js'
  import { runOnDevice, spyOnDevices } from '../gpu/on-device.js'
  const load = async (file) => new Uint8Array(await (await fetch(file)).arrayBuffer())
  const open = (options) => openGpu({ ...options, mode: location.search.slice(1) })
  globalThis.report = runOnDevice(open, load, spyOnDevices(globalThis)).then(async (report) =>
    JSON.stringify({ ...report, auto: (await (await autoEngine()).choose({ operations: Infinity, threads: 1 })).name }))`

/** The page is a minified bundle, under a policy that forbids building code from strings. */
const inChromium = (mode) => async () => {
  const stdin = { contents: PAGE_SCRIPT, resolveDir: here('.') }
  const { outputFiles } = await build({ stdin, bundle: true, minify: true, format: 'esm', write: false })
  const site = await serve(
    {
      '/': '<script type="module" src="app.js"></script>',
      '/app.js': outputFiles[0].contents,
      ...Object.fromEntries(readdirSync(vector('')).map((file) => [`/${file}`, { file: vector(file) }])),
    },
    { 'content-security-policy': "script-src 'self' 'wasm-unsafe-eval'" },
  )
  const browser = await launchChromium({ gpu: true })
  try {
    const page = await browser.newPage()
    await page.goto(`${site.url}/?${mode}`)
    return JSON.parse(await page.evaluate(() => globalThis.report))
  } finally {
    await browser.close()
    site.close()
  }
}

const inNode = async () =>
  JSON.parse(
    execFileSync(process.execPath, ['--import', 'tsx', here('../gpu/in-node.ts')], {
      env: softwareGpuEnvironment,
      maxBuffer: 2 ** 28,
      timeout: 300_000,
    }),
  )

const expected = {}

for (const [place, mode, available, run] of [
  ['Node', 'webgpu', softwareGpuEnvironment, inNode],
  ['Chromium', 'webgpu', chromiumPath, inChromium('webgpu')],
  ['Chromium', 'webgl2', chromiumPath, inChromium('webgl2')],
]) {
  if (!available) {
    console.log(`skipped: the GPU kernels on ${mode} in ${place} (install Chromium or set CHROMIUM to run them)`)
    continue
  }
  const test = suite(`${mode} in ${place}`)
  let running
  const check = (name, body) => test(name, async () => body(await (running ??= run())))

  check('a software renderer is named as one, and is never taken unasked', ({ name, unasked, auto, globalsKept }) => {
    assert.is(name, `gpu (${mode}, software)`)
    assert.is(unasked._tag, 'NoGpu')
    assert.match(unasked.message, /only a software renderer \(.*swiftshader/i)
    if (place === 'Node') assert.ok(globalsKept)
    else assert.is(auto, 'wasm')
  })

  for (const [name, compute] of Object.entries(againstReference)) {
    check(`matches the reference: ${name}`, async ({ cases }) => {
      assert.not(cases[name].error, cases[name].error)
      const wanted = await (expected[name] ??= reference.evaluate(compute))
      assert.equal(
        cases[name].map(({ shape }) => shape),
        wanted.map(({ shape }) => [...shape]),
      )
      wanted.forEach((value, at) => assertClose(cases[name][at], value, TOLERANCE, { label: `result ${at}` }))
    })
  }

  for (const [name, [, answers]] of Object.entries(byHand)) {
    check(name, ({ cases }) => {
      assert.not(cases[name].error, cases[name].error)
      assert.equal(
        cases[name].map(({ data }) => data),
        answers,
      )
    })
  }

  check('the three backbones, and the gradients of Conv-4 in training, match PyTorch', ({ backbones }) => {
    assert.equal(
      Object.values(backbones).map((fields) => Object.keys(fields).length),
      [9, 1, 1],
    )
    for (const [name, fields] of Object.entries(backbones)) {
      const { tensors } = decodeSafetensors(readFileSync(vector(`${name}-expected.safetensors`)))
      for (const [field, value] of Object.entries(fields)) {
        assertClose(value, tensors[field], TOLERANCE, { label: `${name} ${field}` })
      }
    }
  })

  check('after the first pass, a backbone costs one upload, one readback and no more memory', ({ repeated }) => {
    const [first, second, third] = repeated.usages
    assert.equal([third.uploads - first.uploads, third.readbacks, third.compilations], [2, 3, first.compilations])
    assert.is(third.bytes, second.bytes)
    if (mode === 'webgpu') assert.equal([third.submits, third.allocations], [3, second.allocations])
    assert.equal(repeated.features[2], repeated.features[0])
    assert.not.equal(repeated.features[1], repeated.features[0])
  })

  check('closing frees everything, and later passes are refused', ({ repeated: { usages, closed, afterClosing } }) => {
    assert.ok(usages[2].bytes > 0 && usages[2].kernels > 0)
    assert.equal([closed.bytes, closed.kernels], [0, 0])
    assert.match(afterClosing, 'has been closed')
  })

  check('kernels and weights keep within their bounds, with passes asked for at once', ({ bounded }) => {
    const { sizes, results, kernels, bytes } = bounded
    sizes.forEach((size, at) => assert.equal(results[at].data, [2 * size * size]))
    assert.is(kernels, 3)
    // The last pass leaves two spare quads.
    assert.ok(bytes > 32 && bytes <= 832, `${bytes} bytes`)
  })

  check('a refused pass says why', ({ misuse }) => {
    assert.match(misuse.reading, 'cannot read a value midway')
    assert.match(misuse.tooLarge, 'one value needs 40000000000 bytes')
  })

  check("a kernel that does not compile is the GPU's failure, from which auto falls back", ({ misuse }) =>
    assert.is(misuse.uncompiled, 'GpuFailed'),
  )

  check('a long pass bounds the memory of its work in flight, and lets timers run', ({ misuse }) => {
    const { end, turns, usage } = misuse.afterwards
    // One kernel serves the whole chain. The other is the one that did not compile.
    assert.equal([end, usage.compilations], [(29 * 30) / 2, 2])
    assert.ok(turns > 1, `${turns} turns`)
    // WebGPU alternates between two buffers and reads through a third. WebGL2 waits after 64 MiB.
    if (mode === 'webgpu') assert.is(Math.floor(usage.peakBytes / 2 ** 20), 12)
    else assert.ok(usage.peakBytes <= 76 * 2 ** 20 && usage.submits > 1, JSON.stringify(usage))
  })

  check('a lost device is opened again, and only a session that held values on it fails', ({ lost }) => {
    assert.equal([lost.results, lost.reopenings], [[42, 42, 10.5, 42], 3])
    assert.match(lost.inSession, 'the GPU was lost')
  })

  check('the fastest adapter is asked for', ({ preferences }) => assert.equal(preferences, ['high-performance']))

  test.run()
}
