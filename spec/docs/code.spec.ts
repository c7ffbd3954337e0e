// Runs the code in README.md and docs/*.md, in a project that has the package and the sample glyphs.
// A page's ```ts blocks are one module, which is type-checked too; a ```sh run block is a script. Others are not run.
// Each ```text output block must be among what the module prints.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { writeSamples } from '../../examples/glyphs/samples.js'
import { compile, linkedProject, output, ROOT, writeFiles } from '../support/consumer.js'
import { onlyIf } from '../support/skip.js'

const blocksOf = (text, language) =>
  Array.from(text.matchAll(/^```(.*)\n([^]*?)^```$/gm)).flatMap(([, opening, code]) =>
    opening === language ? [code] : [],
  )

const pages = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith('.md') && existsSync(join(ROOT, path)))
  .map((path) => {
    const text = readFileSync(join(ROOT, path), 'utf8').replaceAll('\r\n', '\n')
    return {
      path,
      name: path.replace(/\W/g, '-'),
      program: blocksOf(text, 'ts').join('\n'),
      printed: blocksOf(text, 'text output'),
      scripts: blocksOf(text, 'sh run'),
    }
  })

const project = linkedProject()
await writeSamples(join(project, 'samples'))
const programs = pages.filter(({ program }) => program !== '')
writeFiles(project, Object.fromEntries(programs.map(({ name, program }) => [`${name}.mts`, program])))

test('the TypeScript of every page type-checks', () => {
  assert.ok(programs.length > 0)
  const nodeTypes = ['--typeRoots', join(ROOT, 'node_modules/@types'), '--types', 'node', '--skipLibCheck']
  compile(project, ...nodeTypes, ...programs.map(({ name }) => `${name}.mts`))
})

for (const { path, name, printed } of programs) {
  test(`the TypeScript of ${path} runs, and prints what the page shows`, () => {
    const found = output(project, process.execPath, `${name}.mjs`)
    for (const expected of printed) assert.ok(found.includes(expected), `expected\n${expected}in\n${found}`)
  })
}

const hasBash = spawnSync('bash', ['-c', 'true']).status === 0
const withBash = onlyIf(hasBash, test, 'it needs bash')

for (const { path, scripts } of pages) {
  scripts.forEach((script, at) =>
    withBash(`script ${at + 1} of ${path} runs`, () => void output(project, 'bash', '-e', '-c', script)),
  )
}

test.run()
