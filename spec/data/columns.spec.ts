import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import { attempt, attemptAsync, unwrap } from '../../lib/core/failure.js'
import { tensor, toRows } from '../../lib/core/tensor.js'
import { inOrderOf, withColumns } from '../../lib/data/columns.js'
import { decodeFeatureTable } from '../../lib/data/tables/feature-table.js'
import { decodeLabels } from '../../lib/data/tables/lists.js'
import { openDataset, openQueries } from '../../lib/node/data/dataset.js'
import { assertRefused } from '../support/classifiers.js'
import { met } from '../support/command.js'
import { bytesOf, folderOf } from '../support/files.js'
import { realPath, withRealData } from '../support/real-data.js'

const ROWS = 12
const label = (row) => ['ant', 'bee', 'cow'][row % 3]
const fraction = (row) => row * row + 0.5
const shuffled = (row) => 1 + ((5 * row) % ROWS)
const scattered = (row) => 3 + ((37 * row) % 101)
const repeating = (row) => 20 + (row % 5)
const code = (row) => row % 3

const SERIES = { V1: fraction, V2: fraction, V3: repeating }
const MEASUREMENTS = { length: fraction, width: fraction }

/** A table from each column's cell in each row. */
const read = (columns, options, rows = ROWS) => {
  const lines = range(rows).map((row) => Object.values(columns).map((cell) => cell(row)))
  return attempt(() =>
    decodeFeatureTable(bytesOf([Object.keys(columns), ...lines].join('\n')), { labelled: true, ...options }),
  )
}
const featuresOf = (...args) => unwrap(read(...args)).columns.join()

test('row numbers and codes of the label are not features, whatever they are called', () => {
  for (const name of ['...1', 'X', 'Nr', '']) {
    assert.is(featuresOf({ [name]: shuffled, ...SERIES, label }), 'v1,v2,v3')
    assert.is(featuresOf({ [name]: scattered, ...SERIES, label }, {}, 1), 'v1,v2,v3')
    assert.is(featuresOf({ [name]: shuffled, ...MEASUREMENTS, label }), 'length,width')
  }
  assert.is(featuresOf({ ...SERIES, label, y: code, row: shuffled }), 'v1,v2,v3')
  assert.is(featuresOf({ ...MEASUREMENTS, label, label_idx: code }), 'length,width')
})

test('a column that counts the rows is no feature, wherever it stands', () => {
  assert.is(featuresOf({ length: fraction, n: shuffled, width: fraction, label }), 'length,width')
  assert.is(featuresOf({ label, age: repeating, price: scattered, n: (row) => 100 + row }), 'age,price')
  assert.is(featuresOf({ V0: shuffled, ...SERIES, label }), 'v1,v2,v3')
  const query = { length: fraction, n: (row) => row, width: fraction }
  assert.is(featuresOf(query, { labelled: false, columns: ['length', 'width'] }, 2), 'length,width')
  assert.is(featuresOf(query, { labelled: false, columns: ['length', 'n', 'width'] }), 'length,n,width')
  const bare = bytesOf(
    range(ROWS)
      .map((row) => [row + 5, fraction(row), 0.25])
      .join('\n'),
  )
  const widthOf = (width) => decodeFeatureTable(bare, { labelled: false, width }).features.shape[1]
  assert.equal([widthOf(2), widthOf(3)], [2, 3])
})

test('whole numbers among other measurements are features', () => {
  assert.is(featuresOf({ label, age: repeating, ...MEASUREMENTS, price: scattered }), 'age,length,width,price')
})

test('a doubtful column is named, and either list of columns to ignore settles it', () => {
  for (const [name, columns] of [
    ['fold', { ...SERIES, label, fold: repeating }],
    ['score', { ...SERIES, score: fraction, label }],
    ['y', { ...MEASUREMENTS, label, y: code }],
    ['X', { X: scattered, ...MEASUREMENTS, label }],
    ['index', { index: fraction, ...MEASUREMENTS, label }],
  ]) {
    const isRead = (options) => featuresOf(columns, options).split(',').includes(name.toLowerCase())
    assertRefused(read(columns), { _tag: 'AmbiguousData', field: 'ignoreColumns' }, new RegExp(`column "${name}"`))
    assert.equal([isRead({ ignoreColumns: [name] }), isRead({ ignoreColumns: [] })], [false, true])
  }
  assertRefused(read({ ...SERIES, label }, { ignoreColumns: ['V9'] }), {}, /no column "v9" to ignore/)
})

test("a classifier's own columns settle those of its queries", () => {
  const query = { age: repeating, ...SERIES, fold: repeating }
  assert.is(featuresOf(query, { labelled: false, columns: ['v1', 'v2', 'v3', 'age'] }, 1), 'age,v1,v2,v3')
})

test('every read says what became of each column', () => {
  const { reading } = unwrap(read({ X: shuffled, ...SERIES, label, said: () => 'hello' }))
  assert.is(reading, 'label: "label"; 3 features: "V1", "V2" and "V3"; passed over: "X", "said"')
})

test('measurements among words are refused, and a stray number among text is passed over', () => {
  const withNumbers = (count) => ({
    ...MEASUREMENTS,
    label,
    lead: (row) => (row < count ? fraction(row) : `n.d.${row}`),
  })
  assertRefused(read(withNumbers(4)), { field: 'ignoreColumns' }, /"lead" holds both numbers and text/)
  assert.is(featuresOf(withNumbers(4), { ignoreColumns: ['lead'] }), 'length,width')
  assert.is(featuresOf(withNumbers(1)), 'length,width')
})

test('columns go by name, by position only where a table has no names, and other names are refused', () => {
  const set = (columns) => ({ kind: 'features', names: ['q.csv[0]'], features: tensor([1, 2], [1, 2]), columns })
  const asked = (known, columns) => attempt(() => toRows(inOrderOf({ columns: known }, set(columns)))[0])
  const BODY = ['height', 'weight']
  assert.equal(unwrap(asked(BODY, ['weight', 'height'])), [2, 1])
  assert.equal(unwrap(asked(['v1', 'v2'], ['v2', 'v1'])), [2, 1])
  for (const bare of [undefined, ['0', '1'], ['v1', 'v2']]) {
    assert.equal([...unwrap(asked(BODY, bare)), ...unwrap(asked(bare, BODY))], [1, 2, 1, 2])
    assert.equal(withColumns({ columns: bare }, set(BODY)).columns, BODY)
    assert.equal(withColumns({ columns: BODY }, set(bare)).columns, BODY)
  }
  for (const other of [
    ['weight_kg', 'height_m'],
    ['height', 'mass'],
    ['x1', 'x2'],
    ['height', 'height'],
  ]) {
    assertRefused(asked(BODY, other), { _tag: 'WrongColumns' }, /^q.csv: .*"height" and "weight": rename them/)
    assert.throws(() => withColumns({ columns: BODY }, set(other)), /rename them/)
  }
})

test('the label is the column so named, or the one asked for, or the only text that repeats', () => {
  const split = (row) => (row < 6 ? 'train' : 'test')
  const labelsOf = (...args) => unwrap(read(...args)).labels.slice(0, 3)
  assert.equal(labelsOf({ ...SERIES, part: split, species: label, said: (row) => `s${row}` }), ['ant', 'bee', 'cow'])
  assert.equal(labelsOf({ ...SERIES, label, Y: code }, { labelColumn: 'y' }), ['0', '1', '2'])
  assert.equal(labelsOf({ ...SERIES, y: code, species: label }), ['ant', 'bee', 'cow'])
  assertRefused(read({ ...SERIES, species: label, y: repeating }), { field: 'labelColumn' }, /"species" or "y"/)
})

test("TensorBoard's vectors take their labels from the file beside them", async () => {
  const open = async (name, labels, options) =>
    attemptAsync(() =>
      openDataset(join(folderOf({ 'tensors.tsv': '0.5\t1\n2\t3\n', [name]: labels }), 'tensors.tsv'), options),
    )
  for (const file of [
    ['metadata.tsv', 'a, b\nc\n'],
    ['labels.txt', 'label\na, b\nc\n'],
    ['metadata.tsv', 'Name\tClass\nx\ta, b\ny\tc\n'],
    ['meta.tsv', 'word\tkind\nx\ta, b\ny\tc\n', { labelColumn: 'kind' }],
  ]) {
    const { classes, features } = unwrap(await open(...file))
    assert.equal([classes, toRows(features).join(' ')], [['a, b', 'c'], '0.5,1 2,3'])
  }
  assertRefused(await open('metadata.tsv', 'word\na\nc\n'), {}, /metadata.tsv: it has 3 labels for 2 rows/)
})

test('a file of labels may have several columns and no header', () => {
  const labelsIn = (line, count = 6) =>
    attempt(() => decodeLabels(bytesOf(range(count).map(line).join('\n')), count, {}))
  const classesIn = (...given) => [...new Set(unwrap(labelsIn(...given)))].join('|')
  assert.is(
    classesIn((row) => `${code(row)},./aligned/${row}.png`),
    '0|1|2',
  )
  assert.is(
    classesIn((row) => `${row}.png ${label(row)}`),
    'ant|bee|cow',
  )
  assert.is(
    classesIn((row) => `${code(row)};${label(row)}`),
    'ant|bee|cow',
  )
  assert.is(
    classesIn((row) => `${label(row)}, an animal`),
    'ant, an animal|bee, an animal|cow, an animal',
  )
  assert.is(
    classesIn((row) => `red ${label(row)}`, 3),
    'red ant|red bee|red cow',
  )
  assert.equal(decodeLabels(bytesOf('a,1.png\nb,2.png\na,3.png\nb,4.png\n,\n'), 4, {}), ['a', 'b', 'a', 'b'])
  assertRefused(
    labelsIn((row) => `${label(row)},${row}.png`, 3),
    { field: 'labelColumn' },
    /"column 1" and "column 2"/,
  )
})

test('rows labelled −1 are left out and counted, unless −1 is one of two sides or of several negative numbers', async () => {
  const open = async (...labels) => {
    const [heard, root] = [
      [],
      folderOf({ 'a.csv': ['label,x', ...labels.map((one, row) => `${one},${row}.5`)].join('\n') }),
    ]
    const data = await openDataset(join(root, 'a.csv'), { onWarning: ({ message }) => heard.push(message) })
    return { ...data, heard: heard.join() }
  }
  const { classes, names, features, heard } = await open(0, -1, 1, -1)
  assert.equal(
    [classes, names.map((name) => name.slice(-3)), toRows(features)],
    [
      ['0', '1'],
      ['[0]', '[2]'],
      [[0.5], [2.5]],
    ],
  )
  assert.match(heard, /-1 means unlabelled, which leaves out 2 rows/)
  assert.equal(
    [(await open(1, -1)).classes, (await open(-2, -1, 0)).classes],
    [
      ['-1', '1'],
      ['-1', '-2', '0'],
    ],
  )
  assertRefused(await attemptAsync(() => open(-1, -1)), {}, /there are no others/)
})

test('the command says how it read a table, warns of doubts, and names the flag that settles one', () => {
  const root = folderOf({ 'a.csv': 'V1,V2,V3,fold,kind\n0.5,1,2,7,cat\n1.5,1,2,7,cat\n2.5,1,2,7,Cat\n3.5,1,2,9,Cat\n' })
  const embed = (...flags) =>
    met('embed', join(root, 'a.csv'), '--out', join(root, 'a.npz'), '--label-column', 'kind', ...flags)
  const [refused, settled] = [embed(), embed('--ignore-columns', 'fold')]
  assert.equal([refused.status, settled.status], [2, 0])
  assert.match(refused.stderr, /"fold" holds whole numbers.*--ignore-columns/)
  assert.match(settled.stderr, /label: "kind"; 3 features: .*passed over: "fold"/)
  assert.match(settled.stderr, /warning: "Cat" and "cat" are read as different classes/)
})

withRealData(test)('tables as pandas, R and NumPy export them equal the clean one', async () => {
  const path = (name) => realPath(`faults/tables/${name}`)
  const lines = ({ features, classes, labels }) =>
    toRows(features).map((row, at) => `${[...row].map((x) => x.toFixed(3))} ${classes[labels[at]]}`)
  const clean = lines(await openDataset(path('pd_noindex.csv')))
  const tables = ['readr_dots.csv', 'label_and_idx.csv', 'file_name.csv', 'openai_list.csv', 'r_write_table.txt']
  for (const name of [...tables, 'emb.json', 'emb.jsonl', 'emb.npz']) {
    assert.equal(lines(await openDataset(path(name))).sort(), clean.toSorted(), name)
  }
  const queries = await openQueries([path('q_savetxt_f.txt'), path('q_one.txt')])
  assert.equal(
    queries.flatMap(lines),
    [...clean, clean[0]].map((line) => line.replace(/\w+$/, '')),
  )
})

test.run()
