import { spawnSync } from 'node:child_process'
import { existsSync, linkSync, openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { clusters, featuresCsv } from '../support/clusters.js'
import { MAIN, met } from '../support/command.js'
import { folderOf } from '../support/files.js'

const FILES = { 'data.csv': featuresCsv(clusters()), 'data.npz': 'rows', model: 'weights', 'known/a/1.png': 'pixels' }
const root = folderOf(FILES)
const [data, npz, model, picture, known, link, fresh] = [...Object.keys(FILES), 'known', 'link', 'new'].map((name) =>
  join(root, name),
)
linkSync(data, link)

test('no command writes over one of its inputs', () => {
  for (const args of [
    ['train', data, '--out', data],
    ['train', data, '--out', fresh, '--log', link],
    ['train', data, '--init', model, '--out', model],
    ['split', data, '--out', data],
    ['evaluate', data, '--export-classes', data],
    ['evaluate', data, '--method', `met@${model}`, '--out', model],
    ['report', model, '--out', model],
    ['embed', npz, '--out', npz],
    ['enrol', known, '--out', picture],
  ]) {
    const { status, stderr } = met(...args)
    assert.match(stderr, /it is one of the inputs/, args.join(' '))
    assert.is(status, 2)
  }
  for (const [name, contents] of Object.entries(FILES)) assert.is(readFileSync(join(root, name), 'utf8'), contents)
})

test('two outputs cannot share a file', () => {
  assert.match(met('train', data, '--out', fresh, '--log', fresh).stderr, /named for two outputs/)
  assert.not.ok(existsSync(fresh))
})

if (!existsSync('/dev/full')) console.log('skipped: results that cannot be written (it needs /dev/full)')
else {
  test('results that cannot be written are a failure', () => {
    const stdio = ['ignore', openSync('/dev/full', 'w'), 'pipe']
    const { status, stderr } = spawnSync(process.execPath, [MAIN, 'evaluate', data, '--episodes', '2'], { stdio })
    assert.equal([status, /cannot write the results/.test(stderr)], [2, true])
  })
}

test.run()
