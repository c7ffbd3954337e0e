import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { buildSync } from 'esbuild'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { classifierToBytes, enrol, featuresFor, toRows, unwrap, classify } from '../../lib/entries/index.js'
import { pictureModel, stripes } from '../support/classifiers.js'
import { checkImports, ENTRIES, linkedProject, NAME, output, writeFiles } from '../support/consumer.js'

const project = linkedProject()
const FOR_BROWSERS = ENTRIES.filter((name) => !name.endsWith('/node'))

const bundle = (contents, options = {}) =>
  buildSync({
    stdin: { contents, resolveDir: project },
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
    metafile: true,
    ...options,
  })

test('every entry loads from .mjs, .cjs and strict nodenext TypeScript', () => checkImports(project))

test('import and require share one copy of the library', () => {
  const program = `import('${NAME}').then(({ MetError }) => console.log(MetError === require('${NAME}').MetError))`
  assert.is(output(project, process.execPath, '--input-type=commonjs', '-e', program), 'true\n')
})

test('the core is under 60 kB gzipped with its kernels, and needs no Node, sharp, gpu.js, ndarray or eval', () => {
  // A bundle for browsers fails on any `node:` import.
  const {
    outputFiles: [{ contents, text }],
    metafile,
  } = bundle(`export * from '${NAME}'`, { platform: 'browser' })
  const inputs = Object.keys(metafile.inputs)
  assert.equal(
    inputs.filter((path) => /node_modules\/(sharp|gpu\.js|ndarray)/.test(path)),
    [],
  )
  assert.ok(inputs.some((path) => path.endsWith('binaries.generated.js')))
  assert.not.match(text, /\b(eval|Function)\(/)
  const { length } = gzipSync(contents)
  console.log(`measured: the core is ${(length / 1000).toFixed(1)} kB gzipped`)
  assert.ok(length < 60_000, `${length} bytes`)
})

test('every entry but node bundles for a browser', () => {
  for (const entry of FOR_BROWSERS) {
    assert.equal(bundle(`export * from '${entry}'`, { platform: 'browser', external: ['gpu.js'] }).warnings, [])
  }
})

test('loading the entries for browsers sets no global and compiles no WebAssembly', () => {
  const program = `
    const before = new Set(Reflect.ownKeys(globalThis))
    WebAssembly.Module = WebAssembly.Memory = WebAssembly.compile = WebAssembly.instantiate = undefined
    for (const entry of ${JSON.stringify(FOR_BROWSERS)}) await import(entry)
    console.log(Reflect.ownKeys(globalThis).filter((name) => !before.has(name)).map(String))`
  assert.is(output(project, process.execPath, '--input-type=module', '-e', program), '[]\n')
})

test('a minified bundle gives the same features and scores', async () => {
  const examples = { thin: [stripes(5), stripes(6)], wide: [stripes(40), stripes(44)] }
  const classifier = unwrap(await enrol(examples, { model: pictureModel() }))
  const query = stripes(9, 40, 32)
  const {
    outputFiles: [{ text }],
  } = bundle(`
    import { classifierFromBytes, classify, featuresFor, toRows, unwrap } from '${NAME}'
    const classifier = unwrap(classifierFromBytes(Uint8Array.of(${classifierToBytes(classifier)})))
    const query = { width: 40, height: 32, data: Uint8Array.of(${query.data}) }
    console.log(JSON.stringify([toRows(unwrap(await featuresFor(classifier, [query]))), unwrap(await classify(classifier, query))]))`)
  writeFiles(project, { 'minified.mjs': text })
  const found = output(
    project,
    process.execPath,
    '--disallow-code-generation-from-strings',
    join(project, 'minified.mjs'),
  )
  assert.equal(JSON.parse(found), [
    toRows(unwrap(await featuresFor(classifier, [query]))),
    unwrap(await classify(classifier, query)),
  ])
})

test.run()
