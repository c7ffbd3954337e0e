import { readFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { relative, sep } from 'node:path'
import type { Plugin } from 'esbuild'

/** Bundles packages only: one module of lib still imports another. */
export const keepOurModulesApart: Plugin = {
  name: 'keep our modules apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\./ }, ({ importer }) => (importer.endsWith('.ts') ? { external: true } : undefined)),
}

/** An ES module has no `require`, with which bundled CommonJS asks for Node's own modules. */
export const importBuiltins: Plugin = {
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

/** A module finds files from its own place in dist, whichever bundle its code has gone into. */
export const keepOurAddresses: Plugin = {
  name: 'keep our addresses',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const built = relative('lib', path).replaceAll(sep, '/').replace(/ts$/, 'js')
      const source = readFileSync(path, 'utf8')
      return { contents: source.replaceAll('import.meta.url', `import.meta.resolve('#dist/${built}')`), loader: 'ts' }
    }),
}
