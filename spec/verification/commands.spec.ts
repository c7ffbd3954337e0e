import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { vector, vectorPath } from '../support/cases.js'
import { assertClose } from '../support/close.js'
import { met, scratch } from '../support/command.js'
import { literalTrace } from '../support/literal.js'

const folder = scratch()
const saved = (name, content) => {
  writeFileSync(
    join(folder, name),
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  )
  return join(folder, name)
}
const { expected, ...inputs } = vector('paper-uneven-shots')

test('met trace prints the fields of `expected` from the inputs alone, on the backend asked for', () => {
  const path = saved('inputs.json', inputs)
  const [exact, single] = [[], ['--backend', 'wasm']].map((flags) => JSON.parse(met('trace', path, ...flags).stdout))
  assert.equal(Object.keys(exact).sort(), Object.keys(expected).sort())
  assertClose(exact.gradients.value, expected.gradients.value, 1e-9)
  assertClose(single.evr, expected.evr, 1e-4)
  assert.is(single.evr, Math.fround(single.evr))
})

test('met verify exits 1 and names one equation, the position, both values, the error and the known cause', () => {
  const path = saved('sample-variance.json', {
    ...inputs,
    expected: { ...expected, evr: (expected.evr * 2) / 3, loss: 0 },
  })
  const { status, stdout } = met('verify', vectorPath('authors-tiny'), path)
  assert.is(status, 1)
  assert.equal(stdout.match(/Eq\. \d+/g), ['Eq. 13'])
  for (const part of ['24 fields agree', '27.3976767', '41.0965150', '1.4e+1', 'sample variance'])
    assert.match(stdout, part)
})

test('met verify takes its tolerances from flags', () => {
  const path = saved('rounded.json', { ...inputs, expected: { evr: 41.0965, openLoss: 0.2904 } })
  const strict = met('verify', path)
  assert.equal([strict.status, strict.stdout.includes('--float32')], [1, true])
  assert.is(met('verify', path, '--float32').status, 0)
  const { results } = JSON.parse(met('verify', path, '--tolerance', '1e-6', '--absolute', '1e-4', '--json').stdout)
  assert.equal([results[0].agrees, results[0].tolerance], [true, { relative: 1e-6, absolute: 1e-4 }])
})

test('met verify reads files as Windows saves them, and warns of fields that it did not compare', () => {
  const text = `\ufeff${JSON.stringify({ ...inputs, expected: { ...expected, Loss: 1 } }, null, 2).replaceAll('\n', '\r\n')}`
  const { status, stderr } = met('verify', saved('utf8.json', text), saved('utf16.json', Buffer.from(text, 'utf16le')))
  assert.equal([status, stderr.match(/"Loss"/g).length], [0, 2])
})

test('bad input gets exit 2 and one line that names the file and the cause', () => {
  for (const [command, path, cause] of [
    ['trace', saved('ragged.json', { ...inputs, support: inputs.support.with(3, [1]) }), /support\[3\].*\[7, 7\]/],
    ['verify', saved('nan.json', '{\n"expected": {"evr": NaN}\n}'), /not JSON.*NaN/],
    ['verify', saved('bare.json', inputs), /expected is missing/],
    ['trace', join(folder, 'absent.json'), /no such file/],
  ]) {
    const { status, stdout, stderr } = met(command, path)
    assert.equal([status, stdout, stderr.trimEnd().split('\n').length, stderr.includes(path)], [2, '', 1, true])
    assert.match(stderr, cause)
  }
})

test('met cases writes seeded cases that an independent implementation reproduces', () => {
  const write = (name, seed) => {
    const paths = met('cases', '--out', join(folder, name), '--seed', seed, '--count', 2).stdout.trimEnd().split('\n')
    return paths.map((path) => JSON.parse(readFileSync(path, 'utf8')))
  }
  const cases = write('a', 5)
  assert.equal(
    cases.map(({ preset }) => preset),
    ['paper', 'authors', 'paper', 'authors'],
  )
  assert.equal(write('b', 5), cases)
  assert.is(new Set([...cases, ...write('c', 6)].map(({ support }) => support[0][0])).size, 8)
  for (const episode of cases) {
    for (const [label, wanted] of Object.entries(literalTrace(episode)))
      assertClose(episode.expected[label], wanted, 1e-9, { label })
  }
})

test('met cases follows its size flags, and writes nothing if they are past the limits', () => {
  const out = join(folder, 'sized')
  assert.is(met('cases', '--out', out, '--width', 5000).status, 2)
  assert.not.ok(existsSync(out))
  met('cases', '--out', out, ...'--preset paper --count 1 --ways 2 --shots 3 --queries 5 --width 4'.split(' '))
  assert.equal(readdirSync(out), ['paper-seed0-1.json'])
  const { support, queries } = JSON.parse(readFileSync(join(out, 'paper-seed0-1.json'), 'utf8'))
  assert.equal([support.length, queries.length, queries[0].length], [6, 5, 4])
})

test('the published JSON Schema is the one that the reader uses', () => {
  const published = readFileSync(new URL('../../docs/case.schema.json', import.meta.url), 'utf8')
  assert.equal(JSON.parse(met('cases', '--schema').stdout), JSON.parse(published))
})

test.run()
