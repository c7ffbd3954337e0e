import { execFile } from 'node:child_process'
import {
  chmodSync,
  copyFileSync,
  cpSync,
  renameSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { basename, join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { listExamples, modelToBytes, renameClass, unwrap } from '../../lib/entries/index.js'
import { writeSamples } from '../../examples/glyphs/samples.js'
import { range } from '../../lib/core/collections.js'
import { addFiles, classifyFiles, enrolFiles, loadModel } from '../../lib/entries/node.js'
import { fingerprintOf } from '../../lib/models/provenance.js'
import { encoderOf } from '../../lib/vision/backbones/embed.js'
import { assertRefused, headModel } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'
import { clusters } from '../support/clusters.js'
import { MAIN, met, scratch } from '../support/command.js'

const folder = scratch()
const at = (...parts) => join(folder, ...parts)
const written = (name, text) => (writeFileSync(at(name), text), at(name))
const succeeded = (...args) => {
  const run = met(...args)
  assert.is(run.status, 0, run.stderr)
  return run
}
const resultsOf = (...args) => JSON.parse(succeeded('classify', ...args, '--json').stdout).results

const listed = (file) => JSON.parse(succeeded('edit', file, '--json').stdout).examples

await writeSamples(folder)
const toy = written('toy.csv', 'label,x,y\ncat,1,0\ncat,0.9,0.1\nunknown,0,1\nunknown,0.1,0.9\n')
const toyQueries = written('queries.csv', 'x,y\n0.95,0.05\n-50,-50\n0,1\n')
const toyRun = met('enrol', toy, '--out', at('toy.met'))

test('features enrol with no model and no warning, and two classes claim no rate for strangers', () => {
  assert.equal([toyRun.status, toyRun.stderr.includes('warning')], [0, false], toyRun.stderr)
  assert.match(toyRun.stdout, /Threshold: +0, for the most probable answer/)
  assert.match(
    toyRun.stdout,
    /Known: +about \d+% kept \(\d+% to \d+%\)[^]*Strangers: +these examples cannot measure it/,
  )
  const results = resultsOf(at('toy.met'), toyQueries)
  assert.equal(
    results.map(({ input, label }) => [basename(input), label]),
    [
      ['queries.csv[0]', 'cat'],
      ['queries.csv[1]', null],
      ['queries.csv[2]', 'unknown'],
    ],
  )
  const fields = ['nearest', 'score', 'threshold', 'vacuity', 'evidence', 'belief', 'probability', 'confidence']
  assert.equal(
    fields.filter((field) => !(field in results[0])),
    [],
  )
})

test('columns are matched by name, or by position where there are no names', () => {
  const labelOf = (text) => resultsOf(at('toy.met'), written('turned.csv', text))[0].label
  assert.equal(['Y,X\n0.05,0.95\n', '0.95,0.05\n'].map(labelOf), ['cat', 'cat'])
})

test('a table whose columns have other names is refused, as a query and as examples', () => {
  const other = written('other.csv', 'label,y_kg,x_m\ncat,0.05,0.95\n')
  for (const args of [
    ['classify', at('toy.met'), other],
    ['edit', at('toy.met'), '--add', other],
  ]) {
    const { status, stderr } = met(...args)
    assert.is(status, 2)
    assert.match(stderr, /other\.csv: .*"[xy]/)
  }
})

test('the table tells a class called unknown from a rejection, and --threshold overrides', () => {
  const tableOf = (...flags) => succeeded('classify', at('toy.met'), toyQueries, ...flags).stdout
  assert.match(tableOf(), /\[1\] +unknown .*\n.*\[2\] +known +unknown /)
  assert.match(tableOf('--threshold', -1000), /\[0\] +unknown /)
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

test('held-out examples give a guarantee, and those that are enrolled too are left out', () => {
  // At 0.001 … 0.1 from the prototype of cat, and the same from that of the other class.
  const rows = range(100, 1).map((n) => (n % 2 ? `cat,0.95,${0.05 + n / 1000}` : `unknown,${0.05 + n / 1000},0.95`))
  const held = written('held.csv', readFileSync(toy, 'utf8') + rows.join('\n'))
  const flags = [
    '--metric',
    'euclidean',
    '--held-out',
    held,
    '--unknown',
    written('far.csv', 'x,y\n5,5\n'),
    '--keep',
    0.9,
  ]
  const { threshold, rates, counterExamples } = JSON.parse(
    succeeded('enrol', toy, ...flags, '--out', at('held.met'), '--json').stdout,
  )
  assertClose(threshold.value, 0.091, 1e-5)
  assert.equal([threshold.guaranteed, threshold.samples, rates.kept, counterExamples], [true, 100, 0.91, 1])
  assert.equal(listed(at('held.met')).at(-1), { id: 'far.csv[0]', label: null, note: 'counter-example' })
  succeeded('edit', at('held.met'), '--remove', 'far.csv[0]')
  assert.is(listed(at('held.met')).length, 4)
})

test('a saved classifier is edited by the ids of its examples, and keeps a threshold set by hand', () => {
  const [file, id] = [at('edited.met'), (row) => `toy.csv[${row}]`]
  succeeded('edit', at('toy.met'), '--threshold', 0.5, '--out', file)
  const more = written('more.csv', 'label,y,x\nemu,0,-1\n')
  const changes = ['--remove', at(id(1)), '--move', id(3), '--to', 'cat', '--rename', 'unknown', 'dog', '--add', more]
  assert.match(succeeded('edit', file, ...changes).stdout, /Threshold: +0\.5, set by hand/)
  const { stdout } = succeeded('edit', file, '--reject', 0.5)
  assert.match(stdout, /Aim: +to reject 50% of strangers[^]*Strangers: +about \d+% rejected \(\d+% to \d+%\)/)
  assert.equal(
    listed(file).map(({ id, label }) => [id, label]),
    [
      [id(3), 'cat'],
      [id(0), 'cat'],
      [id(2), 'dog'],
      ['more.csv[0]', 'emu'],
    ],
  )
  const [{ top, neighbours }] = resultsOf(file, written('one.csv', 'x,y\n-1,0\n'), '--top', 1, '--neighbours', 1)
  assert.equal([top[0].label, neighbours], ['emu', [{ id: 'more.csv[0]', label: 'emu', distance: 0 }]])
})

test('a classifier holds no path that leads out of its data', () => {
  assert.not.ok(readFileSync(at('toy.met'), 'latin1').includes(basename(folder)))
})

test('edits that run at once all land', async () => {
  const [file, labels] = [at('busy.met'), ['emu', 'gnu', 'yak']]
  copyFileSync(at('toy.met'), file)
  const add = (label, n) => [MAIN, 'edit', file, '--add', written(`${label}.csv`, `label,x,y\n${label},${n + 2},5\n`)]
  await Promise.all(labels.map((label, n) => promisify(execFile)(process.execPath, add(label, n))))
  assert.is(listed(file).length, 4 + 3)
  assert.not.ok(existsSync(`${file}.lock`))
})

test('examples are added from a file that is partly enrolled, or one by one, under labels spelt as files spell them', () => {
  const [file, growing] = [at('growing.met'), written('growing.csv', `${readFileSync(toy, 'utf8')}cat,0.8,0.3\n`)]
  const labels = () => listed(file).map(({ label }) => label)
  succeeded('edit', at('toy.met'), '--add', growing, '--rename', 'unknown', 'unknown ', '--out', file)
  assert.equal(labels(), ['cat', 'cat', 'cat', 'unknown', 'unknown'])
  const loose = [5, 6].map((x) => written(`loose${x}.csv`, `x,y\n${x},5\n`))
  succeeded('edit', file, '--add', ...loose, '--to', ' cafe\u0301')
  assert.equal(labels().slice(0, 3), ['caf\u00e9', 'caf\u00e9', 'cat'])
})

test('a folder that is added again brings only what is new, by any path and after any rename', async () => {
  const model = unwrap(await loadModel('drawings'))
  const first = unwrap(await enrolFiles(at('known'), { model }))
  assert.is(listExamples(first)[0].id.split(/[\\/]/)[0], 'known')
  assert.is(unwrap(await addFiles(first, relative('.', at('known')))), first)
  const renamed = unwrap(await renameClass(first, 'star', 'asterisk'))
  cpSync(at('known'), at('elsewhere'), { recursive: true })
  renameSync(at('elsewhere', 'wave', '1.png'), at('elsewhere', 'wave', 'first.png'))
  copyFileSync(at('queries', 'star.png'), at('elsewhere', 'star', 'new.png'))
  const grown = unwrap(await addFiles(renamed, at('elsewhere')))
  const added = listExamples(grown).filter(({ id }) => !listExamples(renamed).some((old) => old.id === id))
  assert.equal(
    added.map(({ id, label }) => [id, label]),
    [[join('elsewhere', 'star', 'new.png'), 'asterisk']],
  )
})

test('--learn takes a move as an example, a new folder as a class and a move into unknown as a counter-example', () => {
  const [file, sorted] = [at('learning.met'), (...parts) => at('sorted', ...parts)]
  succeeded('enrol', at('known'), '--model', 'drawings', '--out', file)
  succeeded('classify', file, at('queries'), '--copy-to', sorted())
  const placeOf = (name) => readdirSync(sorted(), { recursive: true }).find((path) => basename(path) === name)
  for (const [name, label] of [
    ['ladder.png', 'ladder'],
    ['star.png', 'unknown'],
    ['wave.png', 'spiral'],
  ]) {
    mkdirSync(sorted(label), { recursive: true })
    renameSync(sorted(placeOf(name)), sorted(label, name))
  }
  assert.match(succeeded('edit', file, '--learn', sorted()).stderr, /learned 3 new moves/)
  const learned = listed(file).filter(({ id }) => !id.startsWith('known'))
  assert.equal(
    learned.map(({ id, label }) => [basename(id), label]),
    [
      ['ladder.png', 'ladder'],
      ['wave.png', 'spiral'],
      ['star.png', null],
    ],
  )
  const before = readFileSync(file)
  assert.match(succeeded('edit', file, '--learn', sorted()).stderr, /learned 0 new moves/)
  assert.equal(readFileSync(file), before)
})

test('a trained model, a table and a read-only classifier are not replaced', () => {
  const [model, table, locked] = [
    written('trained.safetensors', modelToBytes(headModel('paper', 2))),
    toyQueries,
    at('locked.met'),
  ]
  copyFileSync(at('toy.met'), locked)
  chmodSync(locked, 0o444)
  const contents = () => [model, table, locked].map((path) => readFileSync(path))
  const before = contents()
  for (const [args, cause] of [
    [['enrol', toy, '--out', model], /trained\.safetensors: it is not a classifier/],
    [['edit', at('toy.met'), '--keep', 0.9, '--out', table], /queries\.csv: it is not a classifier/],
    [['edit', locked, '--keep', 0.9], /locked\.met: it is read-only/],
  ]) {
    const { status, stderr } = met(...args)
    assert.match(stderr, cause)
    assert.is(status, 2)
  }
  assert.equal(contents(), before)
})

test('features of cropped pictures and of whole ones are not mixed', async () => {
  const whole = unwrap(await loadModel(fileURLToPath(new URL('../vectors/transformers/narrow', import.meta.url))))
  const cropped = { ...whole, preprocessing: { ...whole.preprocessing, framing: 'centre' } }
  const setOf = (model) => ({ ...clusters({ width: encoderOf(model).width }), madeBy: fingerprintOf(model) })
  for (const model of [undefined, whole]) {
    const classifier = unwrap(await enrolFiles(setOf(cropped), { model }))
    assert.is(classifier.model.preprocessing?.framing, model && 'centre')
    assertRefused(await addFiles(classifier, setOf(whole)), { _tag: 'WrongModel' }, /on whole pictures/)
    assertRefused(await classifyFiles(classifier, [setOf(whole)]), { _tag: 'WrongModel' }, /on whole pictures/)
  }
})

test('code hears the warning of reading that the command prints', async () => {
  const table = 'label,x,y\n0,1,0\n0,0.9,0.1\n1,0,1\n1,0.1,0.9\n-1,0.5,0.5\n'
  const [spoilt, heard] = [written('spoilt.csv', table), []]
  unwrap(await enrolFiles(spoilt, { onWarning: ({ message }) => heard.push(message) }))
  assert.match(heard[0], /means unlabelled/)
  assert.match(succeeded('enrol', spoilt, '--out', at('spoilt.met')).stderr, heard[0])
})

test('bad input gets one message with the file and the cause, exit 2, and leaves the output as it was', () => {
  mkdirSync(at('broken', 'a'), { recursive: true })
  mkdirSync(at('out'))
  const out = written('out/old.met', readFileSync(at('toy.met')))
  const enrolling = (data, ...flags) => ['enrol', data, '--out', out, ...flags]
  written('broken/a/cut.png', readFileSync(at('queries', 'star.png')).subarray(0, 200))
  for (const [args, message] of [
    [enrolling(at('absent')), /absent: no such file/],
    [enrolling(at('broken'), '--model', 'characters'), /cut\.png: the picture cannot be decoded/],
    [enrolling(written('nan.csv', 'label,x,y\ncat,1,NaN\n')), /nan\.csv: .*NaN/],
    [enrolling(toy, '--model', 'characters'), /toy\.csv\[0\] has 2 numbers, but \d+ are needed/],
    [
      enrolling(toy, '--held-out', toy),
      /toy\.csv: .*19 held-out examples are needed that are not enrolled, but there are 0/,
    ],
    [enrolling(toy, '--preset', 'paper'), /no trained head/],
    [enrolling(toy, '--keep', 95), /a share between 0 and 1/],
    [['enrol', toy, '--out', toy], /toy\.csv: it is one of the inputs/],
    [['enrol', toy, '--out', at('nowhere', 'x.met')], /nowhere does not exist/],
    [
      ['classify', at('toy.met'), written('wide.csv', '1.5,2.5,3.5\n')],
      /wide\.csv\[0\] has 3 numbers, but 2 are needed/,
    ],
    [['edit', out, '--move', 'toy.csv[0]', '--to', 'a', '--to', 'b'], /--to .*only once/],
    [['edit', out, '--rename', 'cat', ' '], /a class needs a name/],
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
    [readdirSync(at('out')), readFileSync(out), existsSync(at('nowhere'))],
    [['old.met'], readFileSync(at('toy.met')), false],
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
