import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { vector, vectorPath } from '../support/cases.js'
import { assertClose } from '../support/close.js'
import { met, scratch } from '../support/command.js'
import { literalTrace, mean, paper, variance } from '../support/literal.js'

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

test('NaN and Infinity, as Python writes them, depart at their equation', () => {
  for (const word of ['NaN', 'Infinity', '-Infinity']) {
    const faulty = { ...expected, vacuity: expected.vacuity.with(2, null) }
    const text = JSON.stringify({ ...inputs, note: 'NaN \\" Infinity', expected: faulty }).replace('null', word)
    const { status, stdout } = met('verify', saved('python.json', text), '--float32')
    assert.is(status, 1)
    assert.match(stdout, new RegExp(`departs at Eq. 2, in vacuity\\[2\\]\\n +the file +${word}\\n`))
  }
})

test('the default cases include a scale at which a wrong LayerNorm ε shows in float32', () => {
  const paths = met('cases', '--out', join(folder, 'scales'), '--preset', 'paper', '--count', 2)
    .stdout.trimEnd()
    .split('\n')
  const mix = (w, P, A) =>
    paper.mix(w, P, A, (x) => x.map((value) => (value - mean(x)) / Math.sqrt(variance(x) + 1e-6)))
  const ported = paths.map((path, at) => {
    const episode = JSON.parse(readFileSync(path, 'utf8'))
    return saved(`epsilon-${at}.json`, { ...episode, expected: literalTrace(episode, { mix }) })
  })
  const { results } = JSON.parse(met('verify', ...ported, '--float32', '--json').stdout)
  assert.is(results[1].departure.known.name, 'layer-norm-epsilon')
})

test('met trace --backward adds the steps of the backward pass', () => {
  const path = fileURLToPath(new URL('../vectors/ports/paper.json', import.meta.url))
  const { backward } = JSON.parse(met('trace', path, '--backward').stdout)
  for (const [label, wanted] of Object.entries(JSON.parse(readFileSync(path, 'utf8')).expected.backward))
    assertClose(backward[label], wanted, 1e-7, { label })
})

test('a case that the release a27a801 wrote still verifies', () => {
  const { status, stdout } = met(
    'verify',
    fileURLToPath(new URL('../fixtures/releases/a27a801/case.json', import.meta.url)),
  )
  assert.equal([status, stdout.includes('24 fields agree')], [0, true])
})

test('met verify reads files as Windows saves them, and warns of fields that it did not compare', () => {
  const text = `\ufeff${JSON.stringify({ ...inputs, expected: { ...expected, Loss: 1 } }, null, 2).replaceAll('\n', '\r\n')}`
  const { status, stderr } = met('verify', saved('utf8.json', text), saved('utf16.json', Buffer.from(text, 'utf16le')))
  assert.equal([status, stderr.match(/"Loss"/g).length], [0, 2])
})

test('bad input gets exit 2 and one line that names the file and the cause', () => {
  for (const [command, path, cause] of [
    ['trace', saved('ragged.json', { ...inputs, support: inputs.support.with(3, [1]) }), /support\[3\].*\[7, 7\]/],
    ['verify', saved('cut.json', '{\n"expected": {"evr": NaN'), /not JSON/],
    ['trace', saved('nan.json', JSON.stringify({ ...inputs, lambda: null }).replace('null', 'NaN')), /lambda is NaN/],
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
