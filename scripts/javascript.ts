// Writes the JavaScript of dist, one file for each module of lib, without checking types.
// A package that users do not install is bundled: into the module that imports it or, if several do, into dist/vendor.
import { readdirSync, rmSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { join } from 'node:path'
import { build, type BuildOptions, type Plugin } from 'esbuild'
import { licencesOf } from './licences.js'
import { INSTALLED, packageOf } from './manifest.js'

const OUTPUT = {
  outbase: 'lib',
  outdir: 'dist',
  format: 'esm',
  platform: 'node',
  target: 'es2022',
  charset: 'utf8',
  metafile: true,
} as const satisfies BuildOptions

const isBundled = (specifier: string): boolean =>
  !specifier.startsWith('.') && !isBuiltin(specifier) && !INSTALLED.includes(packageOf(specifier))

const keepOurModulesApart: Plugin = {
  name: 'keep our modules apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\./ }, ({ importer }) => (importer.endsWith('.ts') ? { external: true } : undefined)),
}

/** An ES module has no `require`, with which bundled CommonJS asks for Node's own modules. */
const importBuiltins: Plugin = {
  name: 'import builtins',
  setup: ({ onResolve, onLoad }) => {
    onResolve({ filter: /^[^.]/ }, ({ path, kind }) =>
      kind === 'require-call' && isBuiltin(path) ? { path, namespace: 'builtin' } : undefined,
    )
    onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `import builtin from '${path}'; module.exports = builtin`,
    }))
  },
}

const sources = readdirSync('lib', { recursive: true, encoding: 'utf8' })
  .map((path) => join('lib', path))
  .filter((path) => path.endsWith('.ts') && !path.startsWith(join('lib', 'backends', 'wasm', 'kernels')))

// Bundling turns `const` into `var`, which engines optimise less, so it is done only to the modules that need it.
const plain = await build({ ...OUTPUT, entryPoints: sources })
const importers = Object.values(plain.metafile.outputs).flatMap(({ entryPoint, imports }) =>
  entryPoint !== undefined && imports.some(({ path }) => isBundled(path)) ? [entryPoint] : [],
)

rmSync('dist/vendor', { recursive: true, force: true })
const bundled = await build({
  ...OUTPUT,
  entryPoints: importers,
  bundle: true,
  splitting: true,
  chunkNames: 'vendor/[hash]',
  external: INSTALLED,
  legalComments: 'none',
  logOverride: { 'empty-glob': 'error' },
  plugins: [keepOurModulesApart, importBuiltins],
})
writeFileSync(
  'dist/LICENCES.txt',
  licencesOf(Object.values(bundled.metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs))),
)
