// Runs the manual's code, in a project that has the package and the sample glyphs.
// A page's ```ts blocks are one module, which is type-checked too; a ```sh run block is a script. Others are not run.
// Each ```text output block must be among what the module prints, and so must each result in a comment.
import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { writeSamples } from '../../examples/glyphs/samples.js'
import { met } from '../support/command.js'
import { compile, linkedProject, output, ROOT, writeFiles } from '../support/consumer.js'
import { onlyIf } from '../support/skip.js'
import { PAGES } from './pages.js'
import { judged, withClaims } from './shown.js'

const project = linkedProject()
await writeSamples(join(project, 'samples'))
const programs = PAGES.filter(({ program }) => program !== '')
writeFiles(project, Object.fromEntries(programs.map(({ name, program }) => [`${name}.mts`, withClaims(program)])))

test('a result in a comment is compared with what its line prints', () => {
  const program = `
    console.log(['cat', 'dog'], 3 / 11) // cat, dog 0.27, which is 3 / 11
    console.log(null) // cat
    console.log(3 / 11) // 0.28`
  assert.equal(judged(output(project, process.execPath, '-e', withClaims(program))).falsehoods, [
    'claimed cat, printed null',
    'claimed 0.28, printed 0.2727272727272727',
  ])
})

test('the TypeScript of every page type-checks', () => {
  assert.ok(programs.length > 0)
  const nodeTypes = ['--typeRoots', join(ROOT, 'node_modules/@types'), '--types', 'node', '--skipLibCheck']
  compile(project, ...nodeTypes, ...programs.map(({ name }) => `${name}.mts`))
})

for (const { path, name, printed: blocks } of programs) {
  test(`the TypeScript of ${path} runs, and prints what the page shows`, () => {
    const { printed, falsehoods } = judged(output(project, process.execPath, `${name}.mjs`))
    assert.equal(falsehoods, [])
    for (const expected of blocks) assert.ok(printed.includes(expected), `expected\n${expected}in\n${printed}`)
  })
}

const hasBash = spawnSync('bash', ['-c', 'true']).status === 0
const withBash = onlyIf(hasBash, test, 'it needs bash')

for (const { path, scripts } of PAGES) {
  scripts.forEach((script, at) =>
    withBash(`script ${at + 1} of ${path} runs`, () => void output(project, 'bash', '-e', '-c', script)),
  )
}

test('every flag that a page gives to a command is one of its own', () => {
  const uses = PAGES.flatMap(({ text }) => [
    ...text.replaceAll('\\\n', '').matchAll(/\bmet ([a-z]+) ([^`|\n]*--[^`|\n]*)/g),
  ])
  const helps = Object.fromEntries(
    Array.from(new Set(uses.map(([, name]) => name)), (name) => [name, met(name, '--help').stdout]),
  )
  assert.ok(uses.length > 20)
  const unknown = uses.flatMap(([, name, flags]) =>
    (flags.match(/--[a-z-]+/g) ?? [])
      .filter((flag) => !new RegExp(`${flag}\\b`).test(helps[name]))
      .map((flag) => `${name} ${flag}`),
  )
  assert.equal(unknown, [])
})

test.run()
