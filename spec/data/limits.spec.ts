// Each file is a header and a hole, so it costs no disk. Reading one whole would show in the memory held.
import { truncateSync } from 'node:fs'
import { join } from 'node:path'
import { zipSync } from 'fflate'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { attemptAsync } from '../../lib/core/failure.js'
import { openDataset } from '../../lib/node/data/dataset.js'
import { readChecked } from '../../lib/node/data/heads.js'
import { assertRefused } from '../support/classifiers.js'
import { bytesOf, fixture, folderOf } from '../support/files.js'

const SIZE = 600_000_000
const NPY = Buffer.from(
  Buffer.from(fixture('toy_features.npy')).toString('latin1').replace('(4, 3), }         ', '(300000, 1000), } '),
  'latin1',
)
const HEADER = bytesOf(JSON.stringify({ w: { dtype: 'F16', shape: [300000, 1000], data_offsets: [0, SIZE] } }))
const safetensors = (length) => Buffer.concat([new Uint8Array(BigUint64Array.of(BigInt(length)).buffer), HEADER])

const inFolder = (name) => (root) => openDataset(join(root, name))

for (const [kind, files, open] of [
  ['a table', { 'a.csv': 'label,x\n' }, inFolder('a.csv')],
  ['JSON', { 'a.json': '[' }, inFolder('a.json')],
  ['an array', { 'a.npy': NPY }, inFolder('a.npy')],
  [
    'an archive',
    { 'a.npz': zipSync({ 'labels.npy': fixture('toy_labels.npy'), 'features.npy': NPY }, { level: 0 }) },
    inFolder('a.npz'),
  ],
  ['a compressed archive', { 'a.npz': zipSync({ 'arr_0.npy': NPY }) }, inFolder('a.npz')],
  ['a file of labels', { 'labels.txt': 'a\n', 'features.npy': fixture('toy_features.npy') }, inFolder('features.npy')],
  ["a table of pictures' classes", { 'metadata.csv': 'file_name,label\n' }, inFolder('')],
  ["a model's tensors", { m: safetensors(HEADER.length) }, (root) => readChecked(join(root, 'm'))],
  ["a model's header", { m: safetensors(SIZE - 8) }, (root) => readChecked(join(root, 'm'))],
] as const) {
  test(`${kind} past the limit is refused before it is read`, async () => {
    const [root, before] = [folderOf(files), process.resourceUsage().maxRSS]
    truncateSync(join(root, Object.keys(files)[0]), SIZE)
    assertRefused(await attemptAsync(() => open(root)), { _tag: 'TooLarge' }, /over the limit/)
    assert.ok(1024 * process.resourceUsage().maxRSS < 1024 * before + SIZE / 4)
  })
}

test.run()
