import { readFileSync } from 'node:fs'

interface Manifest {
  readonly exports: Record<string, string | { readonly import: string; readonly require: string }>
  readonly dependencies: Record<string, string>
  readonly optionalDependencies: Record<string, string>
  readonly peerDependencies: Record<string, string>
}

export const manifest = JSON.parse(readFileSync('package.json', 'utf8')) as Manifest

export const OPTIONAL = Object.keys({ ...manifest.optionalDependencies, ...manifest.peerDependencies })

/** The packages that a user's install provides. Whatever else lib imports is bundled. */
export const INSTALLED = [...Object.keys(manifest.dependencies), ...OPTIONAL]

/** The package that an import names: `@scope/name` of `@scope/name/file.js`. */
export const packageOf = (specifier: string): string =>
  specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/')
