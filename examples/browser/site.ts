import { readdirSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import type { BuildOptions } from 'esbuild'

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url))

const models = readdirSync(pathOf('../../models')).filter((name) => name.endsWith('.safetensors'))

/** How esbuild makes the page: static files, kept in memory. gpu.js is split off and loads only when it is chosen. */
export const site = {
  entryPoints: [
    { in: pathOf('index.html'), out: 'index' },
    { in: pathOf('style.css'), out: 'style' },
    { in: pathOf('app.ts'), out: 'app' },
    ...models.map((name) => ({
      in: pathOf(`../../models/${name}`),
      out: `models/${name.replace('.safetensors', '')}`,
    })),
  ],
  loader: { '.html': 'copy', '.safetensors': 'copy' },
  bundle: true,
  splitting: true,
  format: 'esm',
  minify: true,
  outdir: pathOf('site'),
  write: false,
} satisfies BuildOptions
