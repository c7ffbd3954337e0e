import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, normalize } from 'node:path'
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'

const LIB = fileURLToPath(new URL('../../lib', import.meta.url))

/** The levels of docs/architecture.md. */
const LEVELS = [
  ['core'],
  ['equations', 'backbones', 'backends', 'autodiff', 'data', 'images'],
  ['met'],
  ['baselines'],
  ['classifier', 'evaluation', 'verification'],
  ['training', 'report', 'benchmarks'],
  ['formats'],
  ['hub'],
  ['node'],
  ['workflows'],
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

test('a folder imports only from lower levels', () => {
  const upward = imports.filter(({ file, target }) => {
    const imported = normalize(join(dirname(file), target))
    return target.startsWith('.') && folderOf(imported) !== folderOf(file) && levelOf(imported) >= levelOf(file)
  })
  assert.ok(imports.length > 100)
  assert.equal(upward, [])
})

test('only node, workflows and cli use Node', () => {
  assert.equal(
    imports.filter(({ file, target }) => target.startsWith('node:') && !/^(node|workflows|cli)/.test(file)),
    [],
  )
})

test.run()
