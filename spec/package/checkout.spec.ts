// The command in a checkout that lacks its build. A stand-in for the build keeps this quick.
import { spawnSync } from 'node:child_process'
import { cpSync, existsSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { scratch } from '../support/command.js'
import { ROOT, writeFiles } from '../support/consumer.js'

const BUILD = `
  import { mkdirSync, writeFileSync } from 'node:fs'
  console.log('chatter')
  mkdirSync('dist/cli', { recursive: true })
  writeFileSync('dist/cli/main.js', 'console.log(process.argv[2])')`

const checkout = ({ installed }) => {
  const folder = scratch()
  for (const path of ['package.json', 'bin', 'scripts'])
    cpSync(join(ROOT, path), join(folder, path), { recursive: true })
  writeFiles(folder, { 'scripts/build.ts': BUILD })
  if (installed) symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'), 'junction')
  return folder
}

const met = (folder) => spawnSync(process.execPath, [join(folder, 'bin/met.js'), 'result'], { encoding: 'utf8' })

test('the first run builds and says so, beside its results; the second does neither', () => {
  const folder = checkout({ installed: true })
  const [first, second] = [met(folder), met(folder)]
  assert.match(first.stderr, /^met: Building/)
  assert.equal([first.stdout, second.stdout, second.stderr], ['result\n', 'result\n', ''])
})

test('a checkout without its packages says what to run', () => {
  const { status, stderr } = met(checkout({ installed: false }))
  assert.match(stderr, /npm ci/)
  assert.is(status, 2)
})

test('npm builds when it installs, but not when npx links the checkout', () => {
  const cwd = checkout({ installed: true })
  const isBuiltBy = (npm_command) => {
    spawnSync(process.execPath, ['scripts/prepare.js'], { cwd, env: { ...process.env, npm_command } })
    return existsSync(join(cwd, 'dist'))
  }
  assert.equal([isBuiltBy('exec'), isBuiltBy('ci')], [false, true])
})

test.run()
