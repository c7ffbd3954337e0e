import { existsSync } from 'node:fs'
import { posix } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { ENTRIES, ROOT } from '../support/consumer.js'
import { pagesIn } from './pages.js'

const pages = pagesIn(ROOT)

const anchorsOf = ({ text }) =>
  Array.from(text.matchAll(/^#+ (.*)$/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\d -]/gu, '')
      .replaceAll(' ', '-'),
  )

test('every link leads to a file, and to a heading in it', () => {
  const links = pages.flatMap(({ path, text }) =>
    Array.from(
      text.replace(/^```[^]*?^```$|`.*?`/gm, '').matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g),
      ([, file, anchor]) => ({
        from: path,
        to: file === '' ? path : posix.join(posix.dirname(path), file),
        anchor,
      }),
    ),
  )
  const leads = ({ to, anchor }) =>
    existsSync(ROOT + to) && (anchor === '' || anchorsOf(pages.find(({ path }) => path === to)).includes(anchor))
  assert.ok(links.length > 20)
  assert.equal(
    links.filter((link) => !leads(link)),
    [],
  )
})

test('every value that an entry exports is shown in the manual', async () => {
  const code = pages
    .filter(({ path }) => path !== 'CHANGELOG.md')
    .flatMap(({ text }) => text.match(/^```[^]*?^```$|`.*?`/gm))
  const shown = new Set(code.join(' ').match(/\w+/g))
  const unshown = await Promise.all(
    ENTRIES.map(async (entry) =>
      Object.keys(await import(entry))
        .filter((name) => !shown.has(name))
        .map((name) => `${entry} ${name}`),
    ),
  )
  assert.ok(shown.has('enrol'))
  assert.equal(unshown.flat(), [])
})

test('the manual is under 20,000 words', () => {
  const words = pages.flatMap(({ text }) => text.match(/\S+/g)).length
  console.log(`measured: the manual has ${words} words`)
  assert.ok(words < 20_000)
})

test.run()
