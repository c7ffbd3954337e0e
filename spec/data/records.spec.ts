import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { attempt, attemptAsync, unwrap } from '../../lib/core/failure.js'
import { toRows } from '../../lib/core/tensor.js'
import { decodeFeatureJson } from '../../lib/data/tables/feature-table.js'
import { readParquet } from '../../lib/node/data/parquet.js'
import { assertRefused } from '../support/classifiers.js'
import { bytesOf, fixture } from '../support/files.js'

// prettier-ignore
const ROWS = [[1, 0, -2], [0.875, 0.125, 3], [0, 1, 0.5], [0.125, 0.875, 1024]]
const LABELS = ['cat', 'cat', '猫🐈', '猫🐈']

const contents = ({ features, labels }) => [toRows(features), labels]
const read = (value, labelled = true) =>
  attempt(() =>
    decodeFeatureJson(bytesOf(typeof value === 'string' ? value : JSON.stringify(value, null, 1)), { labelled }),
  )

const LABELLED = {
  ...JSON.parse(Buffer.from(fixture('pandas.json'))),
  'numbers as text': ROWS.map((row, at) => ({ label: LABELS[at], vector: row.map(String) })),
  'lists by label': { cat: ROWS.slice(0, 2), '猫🐈': ROWS.slice(2) },
  'rows that end with their label': ROWS.map((row, at) => [...row, LABELS[at]]),
  'pairs of a label and a vector': ROWS.map((row, at) => [LABELS[at], row]),
  'a list for each field': { model: 'm', ids: [4, 5, 6, 7], embeddings: ROWS, labels: LABELS },
  'labels among metadata': ROWS.map((values, at) => ({ id: at, values, metadata: { label: LABELS[at] } })),
}
for (const [form, file] of Object.entries(LABELLED)) {
  test(`JSON is read as ${form}`, () => assert.equal(contents(unwrap(read(file))), [ROWS, LABELS]))
}

test('queries are rows, replies of a service, or one vector', () => {
  const reply = { object: 'list', data: ROWS.map((embedding, index) => ({ index, embedding })), usage: { tokens: 9 } }
  const byName = Object.fromEntries(ROWS.map((row, at) => [`${at}.png`, row]))
  for (const file of [ROWS, reply, byName, { embeddings: ROWS }, ROWS.map((row) => `[${row}]`).join('\r\n')]) {
    assert.equal(toRows(unwrap(read(file, false)).features), ROWS)
  }
  for (const file of [ROWS[1], { label: 'cat', vector: ROWS[1] }]) {
    assert.equal(toRows(unwrap(read(file, false)).features), [ROWS[1]])
  }
})

for (const [file, message] of [
  ['[]', /no rows/],
  ['{"label":"a","v":[1,2]}\n{"label":"a","v":[1,\n', /line 2 is not JSON/],
  ['[{"label":"a","v":[1,null]}]', /record 1, under "v": the number is missing/],
  ['[{"label":"a","v":[1,2]},{"v":[1,2]}]', /record 2 has no label/],
  ['[{"label":9007199254740993,"v":[1,2]}]', /lost digits/],
  ['{"labels":["a"],"v":[[1,2],[3,4]]}', /differ in length/],
  ['[[1,2],[3]]', /record 2 has 1 values/],
  ['[[1.5,2],[3,4]]', /column named label/],
  ['{"0":{"0":1,"1":2},"1":{"0":3,"1":4}}', /rows cannot be told from its columns/],
]) {
  test(`JSON is refused with ${message}`, () => assertRefused(read(file), {}, message))
}

test("pandas' Parquet files are read, and one that is cut short is refused", async () => {
  for (const name of ['lists.parquet', 'columns.parquet']) {
    assert.equal(contents(await readParquet(fixture(name), { labelled: true })), [ROWS, LABELS])
    assertRefused(
      await attemptAsync(() => readParquet(fixture(name).subarray(0, 900), {})),
      { _tag: 'BadData' },
      /cut short/,
    )
  }
})

test('a Parquet file that takes too long is given up', async () => {
  assertRefused(
    await attemptAsync(() => readParquet(fixture('lists.parquet'), {}, 0.001)),
    { _tag: 'BadData' },
    /not read within 0.001 s/,
  )
})

test.run()
