// Writes the studio into dist/studio, as static files that any host can serve.
import { cpSync, rmSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { build, type BuildOptions, type Plugin } from 'esbuild'
import { licencesOf } from './licences.js'

const [SOURCE, SITE] = ['examples/browser', 'dist/studio']
const DRAWINGS_MODEL = 'models/drawings.safetensors'

/** The page imports the package by name, as an embedder's would. This spares it a build of the package first. */
const fromSource: Plugin = {
  name: 'the library from its source',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^meta-evidential-transformer/ }, ({ path }) => ({
      path: resolve(`lib/entries/${path.split('/')[1] ?? 'index'}.ts`),
      sideEffects: false,
    })),
}

const OPTIONS = {
  outdir: SITE,
  alias: { 'fp-ts/lib': 'fp-ts/es6' },
  plugins: [fromSource],
  bundle: true,
  format: 'esm',
  target: 'es2022',
  minify: true,
  metafile: true,
} as const satisfies BuildOptions

rmSync(SITE, { recursive: true, force: true })
const { metafile } = await build({
  ...OPTIONS,
  entryPoints: {
    index: `${SOURCE}/index.html`,
    style: `${SOURCE}/style/index.css`,
    main: `${SOURCE}/main.tsx`,
    worker: `${SOURCE}/worker/index.ts`,
  },
  loader: { '.html': 'copy' },
  jsx: 'automatic',
  jsxImportSource: 'preact',
  // gpu.js is split off, and loads only when the GPU is chosen.
  splitting: true,
})
await build({ ...OPTIONS, entryPoints: [`${SOURCE}/met.ts`] })
writeFileSync(`${SITE}/settings.json`, `${JSON.stringify({ drawings: DRAWINGS_MODEL })}\n`)
writeFileSync(
  `${SITE}/LICENCES.txt`,
  licencesOf(Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs))),
)
// The package leaves this copy out, and `met studio` serves the original.
cpSync(DRAWINGS_MODEL, `${SITE}/${DRAWINGS_MODEL}`)
