import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { writeSamples } from '../../examples/glyphs/samples.js'
import { copyByLabel } from '../../lib/node/sorting.js'
import { met, scratch } from '../support/command.js'
import { folderOf } from '../support/files.js'

const treeOf = (root) =>
  Object.fromEntries(
    readdirSync(root, { recursive: true })
      .filter((path) => statSync(join(root, path)).isFile())
      .map((path) => [path.replaceAll('\\', '/'), readFileSync(join(root, path), 'utf8')]),
  )

const inputs = folderOf({ 'a/1.jpg': 'first', 'b/1.jpg': 'other' })
const [first, other] = ['a/1.jpg', 'b/1.jpg'].map((path) => join(inputs, path))

test('nothing is overwritten, and sorting again adds nothing', async () => {
  const root = folderOf({ 'cat/1.jpg': 'there' })
  const files = [
    { input: first, label: 'cat' },
    { input: other, label: 'cat' },
    { input: first, label: null },
  ]
  for (let round = 0; round < 2; round++) {
    await copyByLabel(root, ['cat'], files)
    assert.equal(treeOf(root), {
      'cat/1.jpg': 'there',
      'cat/1 (2).jpg': 'first',
      'cat/1 (3).jpg': 'other',
      'unknown/1.jpg': 'first',
    })
  }
})

test('each label has a folder of its own inside the root, whatever it is called', async () => {
  const FOLDERS = {
    ...{
      Cat: 'Cat',
      cat: 'cat (2)',
      'pets/dog': 'pets/dog',
      Unknown: 'Unknown (class)',
      'unknown/x': 'unknown (class)/x',
    },
    ...{ '../up': '__/up', '/top': '_/top', 'a:b\\c\n': 'a_b_c_', nul: 'nul_' },
  }
  const [root, labels] = [scratch(), Object.keys(FOLDERS)]
  await copyByLabel(
    join(root, 'out'),
    labels,
    labels.map((label) => ({ input: first, label })),
  )
  assert.equal(
    treeOf(root),
    Object.fromEntries(Object.values(FOLDERS).map((folder) => [`out/${folder}/1.jpg`, 'first'])),
  )
})

test('met classify sorts the pictures as its CSV says', async () => {
  const root = scratch()
  await writeSamples(root)
  const at = (name) => join(root, name)
  met('enrol', at('known'), '--model', 'characters', '--out', at('c.met'))
  const { stdout, status } = met('classify', at('c.met'), at('queries'), '--csv', '--copy-to', at('sorted'))
  const [header, ...rows] = stdout
    .trim()
    .split('\n')
    .map((line) => line.split(','))
  assert.equal([status, header.slice(0, 3)], [0, ['input', 'answer', 'label']])
  assert.equal(new Set(rows.map(([, answer]) => answer === 'known')).size, 2)
  const expected = rows.map(([input, , label]) => `${label || 'unknown'}/${input.split(/[\\/]/).at(-1)}`)
  assert.equal(Object.keys(treeOf(at('sorted'))).sort(), expected.sort())
})

test.run()
