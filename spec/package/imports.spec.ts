import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, normalize } from 'node:path'
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'

const LIB = fileURLToPath(new URL('../../lib', import.meta.url))

/** The levels of the map in CONTRIBUTING.md. */
const LEVELS = [
  ['core'],
  ['equations', 'vision'],
  ['compute'],
  ['data'],
  ['met'],
  ['models', 'verify'],
  ['classifier'],
  ['node'],
  ['bench'],
  ['lab'],
  ['cli', 'entries'],
]
const folderOf = (file) => file.split(/[\\/]/)[0]
const levelOf = (file) => LEVELS.findIndex((level) => level.includes(folderOf(file)))

const imports = readdirSync(LIB, { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .flatMap((file) =>
    [...readFileSync(join(LIB, file), 'utf8').matchAll(/(?:from |import\()'([^']+)'/g)].map(([, target]) => ({
      file,
      target,
    })),
  )
const ours = imports
  .filter(({ target }) => target.startsWith('.'))
  .map(({ file, target }) => ({ file, imported: normalize(join(dirname(file), target)).replace(/\.js$/, '.ts') }))

test('a folder imports only from lower levels', () => {
  const upward = ours.filter(
    ({ file, imported }) => folderOf(imported) !== folderOf(file) && levelOf(imported) >= levelOf(file),
  )
  assert.ok(ours.length > 100)
  assert.equal(upward, [])
})

test('no file imports itself by way of others', () => {
  // Peeling off the files that import nothing which is left leaves only circles, and what imports them.
  let [left, before] = [ours, Infinity]
  while (left.length < before) {
    const importers = new Set(left.map(({ file }) => file))
    ;[left, before] = [left.filter(({ imported }) => importers.has(imported)), left.length]
  }
  const stillImported = new Set(left.map(({ imported }) => imported))
  assert.equal(
    left.filter(({ file }) => stillImported.has(file)),
    [],
  )
})

test('only node, bench, lab and cli use Node', () => {
  assert.equal(
    imports.filter(({ file, target }) => target.startsWith('node:') && !/^(node|bench|lab|cli)/.test(file)),
    [],
  )
})

test.run()
