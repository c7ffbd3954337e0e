import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { modelToBytes, tensor } from '../../lib/entries/index.js'
import { writeSamples } from '../../examples/glyphs/samples.js'
import { range } from '../../lib/core/collections.js'
import { unwrap } from '../../lib/entries/index.js'
import { classifyFiles, enrolFiles, loadModel } from '../../lib/entries/node.js'
import { assertRefused } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'
import { met, scratch } from '../support/command.js'

const folder = scratch()
const at = (...parts) => join(folder, ...parts)
const written = (name, text) => (writeFileSync(at(name), text), at(name))
const succeeded = (...args) => {
  const run = met(...args)
  assert.is(run.status, 0, run.stderr)
  return run
}
const resultsOf = (...args) => JSON.parse(succeeded('classify', ...args, '--json').stdout).results

await writeSamples(folder)
const toy = written('toy.csv', 'label,x,y\ncat,1,0\ncat,0.9,0.1\nunknown,0,1\nunknown,0.1,0.9\n')
const toyQueries = written('queries.csv', 'x,y\n0.95,0.05\n-50,-50\n0,1\n')
const toyRun = met('enrol', toy, '--out', at('toy.met'))

test('features enrol with no model, and the fallback threshold is stated', () => {
  assert.is(toyRun.status, 0, toyRun.stderr)
  assert.match(toyRun.stdout, /Threshold: +0\.1768, a margin/)
  assert.match(toyRun.stderr, /^met: warning: keeping 95% needs 19/m)
  const results = resultsOf(at('toy.met'), toyQueries)
  assert.equal(
    results.map(({ input, label }) => [basename(input), label]),
    [
      ['queries.csv[0]', 'cat'],
      ['queries.csv[1]', null],
      ['queries.csv[2]', 'unknown'],
    ],
  )
  const fields = ['nearest', 'score', 'threshold', 'vacuity', 'evidence', 'belief', 'probability', 'ratio']
  assert.equal(
    fields.filter((field) => !(field in results[0])),
    [],
  )
})

test('columns are matched by name if the names are the same, and otherwise by position', () => {
  const labelOf = (text) => resultsOf(at('toy.met'), written('turned.csv', text))[0].label
  assert.equal(['Y,X\n0.05,0.95\n', 'a,b\n0.95,0.05\n', '0.95,0.05\n'].map(labelOf), ['cat', 'cat', 'cat'])
})

test("with a model, a classifier keeps the names of its own table's columns", () => {
  const model = { weights: { feature_mean: tensor([2], [0, 0]) }, settings: {}, columns: ['a', 'b'] }
  succeeded('enrol', toy, '--model', written('named.safetensors', modelToBytes(model)), '--out', at('named.met'))
  assert.is(resultsOf(at('named.met'), written('turned.csv', 'y,x\n0.05,0.95\n'))[0].label, 'cat')
})

test('the table tells a class called unknown from a rejection, and --threshold overrides', () => {
  const { stdout, stderr } = succeeded('classify', at('toy.met'), toyQueries, '--threshold', 0.05)
  assert.match(stdout, /\[0\] +known +cat +cat /)
  assert.match(stdout, /\[2\] +unknown +unknown +0\.07071 +0\.05 /)
  assert.match(stderr, /queries\.csv\[1\]: the query's features have length 70\.7/)
  assert.match(succeeded('classify', at('toy.met'), toyQueries).stdout, /\[2\] +known +unknown +unknown /)
})

test('two folders of three pictures and a loose one take one command each, and the model is not needed again', () => {
  for (const label of ['star', 'wave']) {
    mkdirSync(at('few', label), { recursive: true })
    for (const n of [1, 2, 3]) copyFileSync(at('known', label, `${n}.png`), at('few', label, `${n}.png`))
  }
  copyFileSync(new URL('../../models/characters.safetensors', import.meta.url), at('model.safetensors'))
  succeeded('enrol', at('few'), '--model', at('model.safetensors'), '--out', at('few.met'))
  rmSync(at('model.safetensors'))
  const results = resultsOf(at('few.met'), at('known', 'wave', '1.png'), at('queries', 'ladder.png'), at('few', 'star'))
  assert.equal(
    results.map(({ label }) => label),
    ['wave', null, 'star', 'star', 'star'],
  )
  assert.equal(
    results.map(({ input }) => basename(input)),
    ['1.png', 'ladder.png', '1.png', '2.png', '3.png'],
  )
})

test('held-out and unknown examples give a guarantee and both error rates', () => {
  // At 0.001 … 0.1 from the prototype of cat, and the same from that of the other class.
  const rows = range(100, 1).map((n) => (n % 2 ? `cat,0.95,${0.05 + n / 1000}` : `unknown,${0.05 + n / 1000},0.95`))
  const held = written('held.csv', ['label,x,y', ...rows].join('\n'))
  const { stdout } = succeeded(
    'enrol',
    toy,
    '--held-out',
    held,
    '--unknown',
    toyQueries,
    '--keep',
    0.9,
    '--out',
    at('held.met'),
    '--json',
  )
  const { value, ...rest } = JSON.parse(stdout).threshold
  assertClose(value, 0.091, 1e-5)
  assert.equal(rest, {
    source: 'held-out',
    guaranteed: true,
    samples: 100,
    knownKept: 0.91,
    unknownSamples: 3,
    unknownAccepted: 2 / 3,
  })
})

test('a saved classifier is edited by the ids of its examples, and says what each edit cost', () => {
  const [file, id] = [at('edited.met'), (row) => `${toy}[${row}]`]
  succeeded('edit', at('toy.met'), '--threshold', 0.5, '--out', file)
  const more = written('more.csv', 'label,y,x\nemu,0,-1\n')
  const changes = ['--remove', id(1), '--move', id(3), '--to', 'cat', '--rename', 'unknown', 'dog', '--add', more]
  const { stdout, stderr } = succeeded('edit', file, ...changes, '--reject', 0.5)
  assert.match(
    stdout,
    /Aim: +to reject 50% of strangers[^]*Known: +about[^]*Strangers: +about .* rejected \(an estimate/,
  )
  assert.match(stderr, /set by hand, 0\.5, has been replaced/)
  const { examples } = JSON.parse(succeeded('edit', file, '--json').stdout)
  assert.equal(
    examples.map(({ id, label }) => [id, label]),
    [
      [id(3), 'cat'],
      [id(0), 'cat'],
      [id(2), 'dog'],
      [`${more}[0]`, 'emu'],
    ],
  )
  const [{ top, neighbours }] = resultsOf(file, written('one.csv', 'x,y\n-1,0\n'), '--top', 1, '--neighbours', 1)
  assert.equal([top[0].label, neighbours], ['emu', [{ id: `${more}[0]`, label: 'emu', distance: 0 }]])
})

test('examples are added from a folder that is partly enrolled, or one by one, under labels spelt as files spell them', () => {
  const [file, growing] = [at('growing.met'), written('growing.csv', readFileSync(toy, 'utf8'))]
  const listed = () => JSON.parse(succeeded('edit', file, '--json').stdout).examples.map(({ label }) => label)
  succeeded('enrol', growing, '--out', file)
  writeFileSync(growing, 'cat,0.8,0.3\n', { flag: 'a' })
  succeeded('edit', file, '--add', growing, '--rename', 'unknown', 'unknown ')
  assert.equal(listed(), ['cat', 'cat', 'cat', 'unknown', 'unknown'])
  succeeded('edit', file, '--add', written('loose.csv', 'x,y\n5,5\n'), '--to', ' cafe\u0301')
  assert.equal(listed().slice(0, 2), ['caf\u00e9', 'cat'])

  const before = [file, growing].map((path) => readFileSync(path))
  for (const [flags, cause] of [
    [['--move', `${growing}[0]`, '--to', 'a', '--move', `${growing}[1]`, '--to', 'b'], /--to .*only once/],
    [['--add', toy, '--add', growing], /--add .*only once/],
    [['--rename', 'cat', ' '], /a class needs a name/],
    [['--rename', 'cat', 'dog', '--out', growing], /seems to hold data/],
  ]) {
    const { status, stderr } = met('edit', file, ...flags)
    assert.match(stderr, cause)
    assert.is(status, 2)
  }
  assert.equal(
    [file, growing].map((path) => readFileSync(path)),
    before,
  )
})

test('two lone examples claim no rate of rejection', () => {
  const { stdout } = succeeded('enrol', written('two.csv', 'label,x,y\ncat,1,0\ndog,0,1\n'), '--out', at('two.met'))
  assert.match(stdout, /Strangers: +these examples cannot measure it/)
})

test('a column of numbers that is mostly spoilt by text gets a warning', () => {
  const table = 'label,x,y,depth\ncat,1,0,error\ncat,0.9,0.1,error\ndog,0,1,0.5\ndog,0.1,0.9,error\n'
  assert.match(
    succeeded('enrol', written('spoilt.csv', table), '--out', at('spoilt.met')).stderr,
    /"depth" holds numbers/,
  )
})

test('bad input gets one message with the file and the cause, exit 2, and leaves the output as it was', () => {
  mkdirSync(at('broken', 'a'), { recursive: true })
  mkdirSync(at('out'))
  const out = written('out/old.met', 'old')
  const enrolling = (data, ...flags) => ['enrol', data, '--out', out, ...flags]
  written('broken/a/cut.png', readFileSync(at('queries', 'star.png')).subarray(0, 200))
  for (const [args, message] of [
    [enrolling(at('absent')), /absent: no such file/],
    [enrolling(at('broken'), '--model', 'characters'), /cut\.png: the picture cannot be decoded/],
    [enrolling(written('nan.csv', 'label,x,y\ncat,1,NaN\n')), /nan\.csv: .*NaN/],
    [enrolling(toy, '--model', 'characters'), /toy\.csv\[0\] has 2 numbers, but \d+ are needed/],
    [enrolling(toy, '--held-out', toy), /toy\.csv: .*19 held-out examples are needed, but there are 4/],
    [enrolling(toy, '--preset', 'paper'), /no trained head/],
    [enrolling(toy, '--keep', 95), /a share between 0 and 1/],
    [['enrol', toy, '--out', toy], /toy\.csv: it is one of the inputs/],
    [['enrol', toy, '--out', at('nowhere', 'x.met')], /nowhere does not exist/],
    [
      ['classify', at('toy.met'), written('wide.csv', 'x,y,z\n1,2,3\n')],
      /wide\.csv\[0\] has 3 numbers, but 2 are needed/,
    ],
    [['classify', at('toy.met'), written('moved.csv', 'y,x_cm\n0,1\n')], /moved\.csv: the column "y" has moved/],
    [['edit', at('toy.met'), '--remove', 'tom', '--out', out], /no example "tom"/],
    [['classify', at('toy.met'), at('queries', 'star.png')], /star\.png is a picture/],
    [
      ['classify', written('cut.met', readFileSync(at('toy.met')).subarray(0, -4)), toyQueries],
      /cut\.met: .*cut short/,
    ],
  ]) {
    const { status, stdout, stderr } = met(...args)
    assert.match(stderr, message)
    const lines = stderr.split('\n').filter((line) => line !== '' && !/ features?: "/.test(line))
    assert.equal([status, stdout, lines.length], [2, '', 1], stderr)
  }
  assert.equal(
    [readdirSync(at('out')), readFileSync(out, 'utf8'), existsSync(at('nowhere'))],
    [['old.met'], 'old', false],
  )
})

test('the Node calls report progress to the end, and a signal stops them with a value', async () => {
  const model = unwrap(await loadModel('characters'))
  const seen = []
  const classifier = unwrap(
    await enrolFiles(at('known'), { model, onProgress: (done, total) => seen.push(done / total) }),
  )
  assert.equal(
    seen,
    seen.toSorted((a, b) => a - b),
  )
  assert.is(seen.at(-1), 1)
  assertRefused(await classifyFiles(classifier, [at('queries')], { signal: AbortSignal.abort() }), { _tag: 'Aborted' })
})

test.run()
