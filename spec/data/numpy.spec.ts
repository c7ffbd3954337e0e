import fc from 'fast-check'
import { zipSync } from 'fflate'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { attempt, unwrap } from '../../lib/core/failure.js'
import { tensor, toRows } from '../../lib/core/tensor.js'
import { decodeNpy, decodeNpz, encodeNpz } from '../../lib/data/tables/features.js'
import { openDataset } from '../../lib/node/data/dataset.js'
import { encodeNpyNumbers, encodeNpyTexts } from '../../lib/data/tables/npy.js'
import { assertRefused } from '../support/classifiers.js'
import { fixture, fixturePath } from '../support/files.js'

// prettier-ignore
const ROWS = [[1, 0, -2], [0.875, 0.125, 3], [0, 1, 0.5], [0.125, 0.875, 1024]]
const LABELS = ['cat', 'cat', '猫🐈', '猫🐈']
const labelled = { labelled: true }

for (const name of [
  'half.npz',
  'big-endian.npz',
  'fortran.npz',
  'objects.npz',
  'other-names.npz',
  'toy_features.npy',
]) {
  test(`NumPy's ${name} gives the rows and labels that were saved`, async () => {
    const { features, labels, classes } = await openDataset(fixturePath(name))
    assert.equal([toRows(features), labels.map((label) => classes[label])], [ROWS, LABELS])
  })
}

test('integer labels keep every digit', () => {
  const { features, labels } = decodeNpz(fixture('integers.npz'), labelled)
  assert.equal(labels, ['10', '10', '4611686018427387905', '-2'])
  assert.equal(toRows(features)[3], [1, 7, 8192])
  const objects = ['9007199254740992', '9007199254740993', '-1180591620717411303424', '-1099511627776']
  assert.equal(decodeNpz(fixture('large-objects.npz'), labelled).labels, objects)
})

test('a fault names the array and the cause', () => {
  const npz = (features, labels) =>
    zipSync({ 'features.npy': encodeNpyNumbers(features), 'labels.npy': encodeNpyTexts(labels) })
  assertRefused(
    attempt(() => decodeNpz(npz(tensor([1, 2], [1, NaN]), ['a']), labelled)),
    { _tag: 'NotFinite' },
    /\[0, 1\] is NaN/,
  )
  assertRefused(
    attempt(() => decodeNpz(npz(tensor([2, 1], [1, 2]), ['a']), labelled)),
    {},
    /labels: .*each of the 2 rows/,
  )
  assertRefused(
    attempt(() => decodeNpz(fixture('half.npz').subarray(0, 300), labelled)),
    { _tag: 'BadData' },
  )
  assertRefused(
    attempt(() => decodeNpy(fixture('toy_features.npy').subarray(0, 200))),
    {},
    /cut short/,
  )
})

test('arrays with other names are read if only one reading is possible', () => {
  const [matrix, texts] = [encodeNpyNumbers(tensor([4, 3], ROWS.flat())), (text) => encodeNpyTexts([...text])]
  const read = (arrays, options) =>
    attempt(() =>
      decodeNpz(zipSync(Object.fromEntries(Object.entries(arrays).map(([name, bytes]) => [`${name}.npy`, bytes]))), {
        ...labelled,
        ...options,
      }),
    )
  const arrays = { paths: texts('wxyz'), arr_0: matrix, kinds: texts('ab'), y: texts('aabb') }
  assert.equal(unwrap(read(arrays)).labels, [...'aabb'])
  assertRefused(read({ ...arrays, site: texts('cdcd') }), { field: 'labelColumn' }, /could be "y" or "site"/)
  assert.equal(unwrap(read({ ...arrays, site: texts('cdcd') }, { labelColumn: 'site' })).labels, [...'cdcd'])
  assertRefused(read({ ...arrays, logits: matrix }), { field: 'ignoreColumns' }, /could be "arr_0" or "logits"/)
  assert.match(unwrap(read({ ...arrays, logits: matrix }, { ignoreColumns: ['logits'] })).reading, /features: "arr_0"/)
  assertRefused(read({ paths: arrays.paths, x: matrix }), {}, /no array named labels, only "paths"/)
})

test('a shape past the limit is refused from its header', () => {
  const huge = Buffer.from(
    Buffer.from(fixture('toy_features.npy')).toString('latin1').replace('(4, 3), }         ', '(40000, 300000), }'),
    'latin1',
  )
  assertRefused(
    attempt(() => decodeNpy(huge)),
    { _tag: 'TooLarge' },
    /12000000000, over the limit/,
  )
})

test('what is written is read back', () => {
  const label = fc.string({ unit: 'grapheme', minLength: 1 }).filter((text) => text.trim() !== '')
  const row = fc.record({ label, x: fc.float({ min: -1e6, max: 1e6, noNaN: true }) })
  const property = fc.property(fc.array(row, { minLength: 1 }), (rows) => {
    const [classes, data] = [rows.map((item) => item.label), Float32Array.from(rows, ({ x }) => x)]
    const features = tensor([rows.length, 1], data)
    const about = { madeBy: 'conv4 é', splitFolders: classes }
    const file = encodeNpz({ features, classes, labels: [...rows.keys()], names: classes, ...about })
    const { reading, ...read } = decodeNpz(file, labelled)
    assert.equal(read, { features, labels: classes, ...about })
    assert.is(reading, 'label: "labels"; 1 feature: "features"')
  })
  fc.assert(property, { seed: 1 })
})

test.run()
