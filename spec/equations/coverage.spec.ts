import { readdirSync, readFileSync } from 'node:fs'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import * as exported from '../../lib/entries/equations.js'

const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8')
const quoted = (cell) => [...cell.matchAll(/`(.+?)`/g)].map(([, name]) => name)

/** The rows of the index in docs/equations.md. */
const index = read('../../docs/equations.md')
  .split('\n')
  .filter((line) => line.endsWith('.spec.ts` |'))
  .flatMap((line) => {
    const [, items, functions, spec] = line.split('|').map((cell) => cell.trim())
    const [from, to] = items.split('–').map(Number)
    return (to ? range(to - from + 1, from).map(String) : items.split(', ')).map((item) => ({
      item,
      functions: quoted(functions),
      spec: quoted(spec)[0],
    }))
  })

const sources = readdirSync(new URL('../../lib/equations', import.meta.url))
  .map((file) => read(`../../lib/equations/${file}`))
  .join('')
const commentOn = (name) =>
  sources.match(new RegExp(`/\\*\\*((?:(?!\\*/)[^])*)\\*/\\nexport const ${name} `))?.[1] ?? ''
const titlesIn = (spec) =>
  [...read(spec).matchAll(/^\s*(?:test|onEachBackend)\(\s*(['"`])(.+?)\1/gm)].map((match) => match[2])
const cites = (text, item) => text.includes(item.startsWith('Algorithm') ? item : `(${item})`)

test('the index has Eq. 1 to 30 and both algorithms, each once', () =>
  assert.equal(
    index.map(({ item }) => item).sort(),
    [...range(30, 1).map(String), 'Algorithm 1', 'Algorithm 2'].sort(),
  ))

for (const { item, functions, spec } of index) {
  test(`${item} keeps its function and its test`, () => {
    assert.ok(
      titlesIn(spec).some((title) => cites(title, item)),
      `no test in ${spec} names it`,
    )
    assert.ok(functions.length > 0 || Number(item) > 15, 'only the proof may go without a function')
    for (const name of functions) {
      assert.ok(name in exported && cites(commentOn(name), item), `${name} is not exported, or does not cite it`)
    }
  })
}

test.run()
