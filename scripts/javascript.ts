// Writes the JavaScript of dist, without checking types. It has two parts.
// The library is one file for each module of lib, with whatever packages users do not install bundled into it.
// The programs (the command, its subcommands and the workers) are bundled whole, because they then start sooner.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { basename, sep } from 'node:path'
import { build, type BuildOptions, type Metafile } from 'esbuild'
import { licencesOf } from './licences.js'
import { INSTALLED, OPTIONAL, packageOf } from './manifest.js'
import { importBuiltins, keepOurAddresses, keepOurModulesApart } from './plugins.js'

const OUTPUT = {
  outbase: 'lib',
  outdir: 'dist',
  format: 'esm',
  platform: 'node',
  target: 'es2022',
  charset: 'utf8',
  metafile: true,
} as const satisfies BuildOptions

/** esbuild imports the chunk of its own helpers even where none is used, and a user's bundler would warn of that. */
const dropIdleImports = ({ outputs }: Metafile): void => {
  const helpers = Object.keys(outputs).filter((path) => Object.keys(outputs[path].inputs).length === 0)
  const isIdle = (line: string): boolean =>
    line.startsWith('import "') && helpers.some((path) => line.endsWith(`/${basename(path)}";`))
  for (const path of Object.keys(outputs)) {
    const lines = readFileSync(path, 'utf8').split('\n')
    if (lines.some(isIdle)) writeFileSync(path, lines.filter((line) => !isIdle(line)).join('\n'))
  }
}

/** Gives the files that went in. What several entries share goes into the folder `shared` of dist. */
const bundle = async (shared: string, options: BuildOptions): Promise<string[]> => {
  const { metafile } = await build({
    splitting: true,
    ...options,
    ...OUTPUT,
    bundle: true,
    chunkNames: `${shared}/[hash]`,
    // Unused functions can be dropped only from fp-ts's ES modules, which Node itself cannot load.
    alias: { 'fp-ts/lib': 'fp-ts/es6' },
    legalComments: 'none',
    logOverride: { 'empty-glob': 'error' },
  })
  dropIdleImports(metafile)
  return Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs))
}

const isMissing = (specifier: string): boolean =>
  !specifier.startsWith('.') && !isBuiltin(specifier) && !INSTALLED.includes(packageOf(specifier))

const buildLibrary = async (modules: string[]): Promise<string[]> => {
  const { metafile } = await build({ ...OUTPUT, entryPoints: modules })
  // A bundled module is harder to read and has `var` for `const`, so only those that need it are bundled.
  const importing = (isWanted: (specifier: string) => boolean): string[] =>
    Object.values(metafile.outputs).flatMap(({ entryPoint, imports }) =>
      entryPoint !== undefined && imports.some(({ path }) => isWanted(path)) ? [entryPoint] : [],
    )
  const options = {
    external: INSTALLED.filter((name) => name !== 'fp-ts'),
    plugins: [keepOurModulesApart, importBuiltins],
  }
  // A module takes its own copy of the few lines of fp-ts that it calls, or a user's bundle would hold all the rest.
  await bundle('vendor', {
    ...options,
    entryPoints: importing((path) => packageOf(path) === 'fp-ts'),
    splitting: false,
  })
  return bundle('vendor', { ...options, entryPoints: importing(isMissing) })
}

const buildPrograms = (entryPoints: string[]): Promise<string[]> =>
  bundle('shared', {
    entryPoints,
    // Names are kept for stack traces. The layout alone would add a megabyte to an install.
    minifyWhitespace: true,
    // These two load files of their own as they run.
    external: ['piscina', 'benchmark', ...OPTIONAL],
    plugins: [keepOurAddresses, importBuiltins],
  })

for (const shared of ['vendor', 'shared']) rmSync(`dist/${shared}`, { recursive: true, force: true })
const sources = readdirSync('lib', { recursive: true, encoding: 'utf8' })
  .map((path) => `lib/${path.replaceAll(sep, '/')}`)
  .filter((path) => path.endsWith('.ts') && !path.startsWith('lib/compute/wasm/kernels/'))
const isProgram = (path: string): boolean => /^lib\/cli\/(main\.ts|commands\/)|-(worker|process)\.ts$/.test(path)

const bundled = await Promise.all([
  buildLibrary(sources.filter((path) => !isProgram(path) && !path.startsWith('lib/cli/'))),
  buildPrograms(sources.filter(isProgram)),
])
writeFileSync('dist/LICENCES.txt', licencesOf(bundled.flat()))
