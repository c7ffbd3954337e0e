// A project that depends on the package, as a user's would.
import { spawnSync } from 'node:child_process'
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import * as assert from 'uvu/assert'
import { TOY } from './classifiers.js'
import { scratch } from './command.js'

export const ROOT = fileURLToPath(new URL('../../', import.meta.url))
const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))
export const NAME = manifest.name

/** Every entry point, as it is imported. */
export const ENTRIES = Object.entries(manifest.exports).flatMap(([path, to]) =>
  to.import ? [NAME + path.slice(1)] : [],
)

/** The standard output of a program that must succeed. */
export const output = (cwd, program, ...args) => {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, encoding: 'utf8' })
  assert.is(status, 0, `${program} ${args.join(' ')}\n${stdout}${stderr}`)
  return stdout
}

/** The same, of npm. On Windows only a shell can start `npm` by name, so its script is run if npm has said where it is. */
export const npm = (cwd, ...args) =>
  process.env.npm_execpath
    ? output(cwd, process.execPath, process.env.npm_execpath, ...args)
    : output(cwd, 'npm', ...args)

export const writeFiles = (folder, files) => {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), text)
  }
}

/** A new project whose copies of the package, fp-ts and ndarray are links to this checkout's. */
export const linkedProject = () => {
  const folder = scratch()
  writeFiles(folder, { 'package.json': '{ "type": "module" }' })
  mkdirSync(join(folder, 'node_modules/.bin'), { recursive: true })
  symlinkSync(ROOT, join(folder, 'node_modules', NAME), 'junction')
  for (const name of ['fp-ts', 'ndarray', '@types'])
    symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name), 'junction')
  writeFileSync(
    join(folder, 'node_modules/.bin/met'),
    `#!/bin/sh\nexec node "${join(ROOT, manifest.bin.met)}" "$@"\n`,
    { mode: 0o755 },
  )
  return folder
}

/** Runs the TypeScript compiler in its strictest usual form. */
export const compile = (folder, ...args) =>
  output(
    folder,
    process.execPath,
    join(ROOT, 'node_modules/typescript/bin/tsc'),
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2023',
    ...args,
  )

/** A program's body that prints the toy set's decisions, given the core as `met`. */
export const TOY_PROGRAM = `
  met.enrol(${JSON.stringify(TOY)})
    .then((pets) => met.classifyMany(met.unwrap(pets), [[0.95, 0.05], [-50, -50]]))
    .then((decisions) => console.log(JSON.stringify(met.unwrap(decisions).map(({ label }) => label))))
`

/** Loads every entry from .mjs, .cjs and both kinds of strict TypeScript, whose declarations are checked too. */
export const checkImports = (folder) => {
  const imports = ENTRIES.map((entry, at) => `import * as ${at === 0 ? 'met' : `entry${at}`} from '${entry}'\n`).join(
    '',
  )
  const uses = ENTRIES.slice(1)
    .map((_, at) => `if (Object.keys(entry${at + 1}).length === 0) throw new Error('empty')\n`)
    .join('')
  const requires = imports.replace(/import \* as (\w+) from (.*)/g, 'const $1 = require($2)')
  const typed = `${imports}${uses}${TOY_PROGRAM}
    // @ts-expect-error A query is a vector or a picture, so the types are not any.
    export const misuse = (pets: met.Classifier) => met.classify(pets, true)`
  const untyped = { 'a.mjs': imports + uses + TOY_PROGRAM, 'b.cjs': requires + uses + TOY_PROGRAM }
  writeFiles(folder, { ...untyped, 'c.mts': typed, 'd.cts': typed })
  compile(folder, 'c.mts', 'd.cts')
  for (const file of ['a.mjs', 'b.cjs', 'c.mjs', 'd.cjs']) {
    assert.is(output(folder, process.execPath, file), '["cat",null]\n', file)
  }
}
