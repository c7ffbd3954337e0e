// A limit on the size of files acts as a disk that fills: one write falls short with no error, and the next fails.
import { spawnSync } from 'node:child_process'
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { attemptAsync } from '../../lib/core/failure.js'
import { writeAtomically } from '../../lib/node/files.js'
import { clusters, featuresCsv } from '../support/clusters.js'
import { MAIN, met, scratch } from '../support/command.js'
import { folderOf } from '../support/files.js'
import { onlyIf } from '../support/skip.js'

const OLD = 'the old file'
const inputs = folderOf({ 'data.csv': featuresCsv(clusters({ classes: 30 })) })
const [data, classifier, results, split] = ['data.csv', 'c.met', 'r.json', 's.csv'].map((name) => join(inputs, name))
const EVALUATE = ['evaluate', data, '--episodes', 2]
const TRAIN = ['train', data, '--epochs', 1, '--episodes', 2, '--set', 'validationEpisodes=2']

/** Runs the command in `cwd` with room for 512 bytes in each file. */
const cramped = (cwd, args, redirection = '') =>
  spawnSync(
    'sh',
    ['-c', `ulimit -f 1 && exec "$@" ${redirection}`, 'sh', process.execPath, MAIN, ...args.map(String)],
    {
      cwd,
      encoding: 'utf8',
    },
  )

const withShell = onlyIf(process.platform !== 'win32', test, 'it needs a POSIX shell')

test.before(() => {
  met('enrol', data, '--out', classifier)
  met(...EVALUATE, '--out', results)
  met('split', data, '--classes', '10,10,10', '--opponents', 'fresh', '--out', split)
})

for (const [file, ...args] of [
  ['c.met', 'enrol', data, '--out', 'c.met'],
  ['f.npz', 'embed', data, '--out', 'f.npz'],
  ['m.safetensors', ...TRAIN, '--out', 'm.safetensors'],
  ['r.json', ...EVALUATE, '--out', 'r.json'],
  ['q.csv', ...EVALUATE, '--export-queries', 'q.csv'],
  ['s.csv', 'split', data, '--out', 's.csv'],
  ['r.html', 'report', results, '--out', 'r.html'],
  ['paper-seed0-1.json', 'cases', '--out', '.'],
  ['study.json', 'reproduce', data, '--split', split, '--out', '.', '--list', 'models'],
]) {
  withShell(`met ${args[0]} leaves ${file} whole when a write falls short`, () => {
    // A classifier replaces nothing but another.
    const old = file === 'c.met' ? readFileSync(classifier) : Buffer.from(OLD)
    const folder = folderOf({ [file]: old })
    const { status, stderr } = cramped(folder, args)
    assert.match(stderr, /^met: cannot write .*: the file is larger than this system allows\n$/m)
    assert.equal([status, readFileSync(join(folder, file)).equals(old)], [2, true])
    assert.not.ok(readdirSync(folder).some((name) => name.endsWith('.part')))
  })
}

withShell('results that stop short are a failure', () => {
  const { status, stderr } = cramped(scratch(), ['classify', classifier, data], '> out.txt')
  assert.equal([status, /cannot write the results/.test(stderr)], [2, true])
})

withShell('a new file keeps the mode of the old one, and a link stays a link', async () => {
  const [file, link] = ['file', 'link'].map((name) => join(inputs, name))
  writeFileSync(file, OLD)
  chmodSync(file, 0o660)
  symlinkSync(file, link)
  await attemptAsync(() => writeAtomically(link, 'new'))
  assert.equal(
    [readFileSync(file, 'utf8'), statSync(file).mode & 0o777, lstatSync(link).isSymbolicLink()],
    ['new', 0o660, true],
  )
})

test.run()
