import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { attempt, unwrap } from '../../lib/core/failure.js'
import { keyOf } from '../../lib/core/random.js'
import { tensor } from '../../lib/core/tensor.js'
import { opponentsByHierarchy, opponentsBySimilarity } from '../../lib/data/opponents.js'
import { decodeSplit } from '../../lib/data/split-file.js'
import { assertRefused } from '../support/classifiers.js'
import { clusters, featuresCsv } from '../support/clusters.js'
import { met } from '../support/command.js'
import { folderOf } from '../support/files.js'

const pairsOf = (result) =>
  unwrap(result)
    .map(({ open, resembles }) => [open, resembles].sort().join())
    .sort()

const opponentsByGroups = (key, groups, count) =>
  opponentsByHierarchy(
    key,
    groups.map((group) => (group === undefined ? [] : [group])),
    count,
  )

test('by similarity, one of each closest pair is an opponent', () => {
  const means = tensor([5, 2], [10, 0, 10, 0.1, -10, 1, -10, -1, 0, 9])
  assert.equal(pairsOf(attempt(() => opponentsBySimilarity(means, 1))), ['0,1'])
  assert.equal(pairsOf(attempt(() => opponentsBySimilarity(means, 2))), ['0,1', '2,3'])
})

test('by hierarchy, siblings come before cousins', () => {
  const lineages = [
    ['animal', 'cat'],
    ['animal', 'cat'],
    ['animal', 'dog'],
    ['plant', 'tree'],
  ]
  assert.equal(pairsOf(attempt(() => opponentsByHierarchy(keyOf(0), lineages, 1))), ['0,1'])
  assert.not.ok(opponentsByHierarchy(keyOf(0), lineages, 2).some(({ open }) => open === 3))
})

test('by groups, each group keeps a class known', () => {
  const groups = ['a', 'b', 'a', 'b', undefined]
  assert.equal(pairsOf(attempt(() => opponentsByGroups(keyOf(0), groups, 2))), ['0,2', '1,3'])
  assertRefused(
    attempt(() => opponentsByGroups(keyOf(0), groups, 3)),
    { most: 2 },
  )
})

const root = folderOf({
  'data.csv': featuresCsv(clusters({ classes: 100, items: 2 })),
  'start.csv': 'class,split\nclass 00,train\nclass 01,train\nclass 02,test\n',
  'list.txt': 'class 01\r\n',
})
const at = (name) => join(root, name)
const written = () => decodeSplit(readFileSync(at('split.csv')))

test("met split deals the paper's Table 5 counts, and says why each open class is open", () => {
  const { status, stdout } = met('split', at('data.csv'), '--counts', 'CIFAR-100', '--out', at('split.csv'))
  assert.is(status, 0)
  const count = (role) =>
    ['train', 'val', 'test'].map((part) => written().filter((row) => row.part === part && row.role === role).length)
  assert.equal(
    [count('closed'), count('open')],
    [
      [35, 10, 15],
      [27, 5, 8],
    ],
  )
  assert.is(stdout.match(/like class \d\d: cosine/g).length, 40)
})

test("met split takes the user's own list", () => {
  assert.is(met('split', '--from', at('start.csv'), '--list', at('list.txt'), '--out', at('split.csv')).status, 0)
  assert.equal(
    written().map(({ role }) => role),
    ['closed', 'open', undefined],
  )
})

test.run()
