import fc from 'fast-check'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { attempt, unwrap } from '../../lib/core/failure.js'
import { toRows } from '../../lib/core/tensor.js'
import { decodeFeatureTable } from '../../lib/data/tables/feature-table.js'
import { decodeParents, lineageOf } from '../../lib/data/tables/lists.js'
import { decodeSplit, encodeSplit } from '../../lib/data/split-file.js'
import { formatCsv } from '../../lib/data/tables/table.js'
import { assertRefused } from '../support/classifiers.js'
import { bytesOf, fixture } from '../support/files.js'

const read = (file, labelled = true) =>
  attempt(() => decodeFeatureTable(typeof file === 'string' ? bytesOf(file) : file, { labelled }))
const contents = ({ features, labels }) => ({ rows: toRows(features), labels })

const CLEAN = 'label,x,y\ncafé,1.5,-2\ndog,0.25,1000\n'
// prettier-ignore
const EXPECTED = { rows: [[1.5, -2], [0.25, 1000]], labels: ['café', 'dog'] }

const SAVED_AS = {
  'a clean file': CLEAN,
  'semicolons with decimal commas': 'label;x;y\ncafé;1,5;-2\ndog;0,25;1000\n',
  tabs: CLEAN.replaceAll(',', '\t'),
  'a byte-order mark and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
  'old Macintosh line ends': CLEAN.replaceAll('\n', '\r'),
  "Excel's Unicode text": Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le'),
  'blank rows and trailing commas': 'label,x,y,,\n\ncafé,1.5,-2,,\n,,,,\ndog,0.25,1000,,\n\n',
  'a title above the header': `Pets, by size\n\n${CLEAN}`,
  'a padded, capital Label, last': 'x, y, Label \n1.5, -2, café\n0.25, 1e3, dog',
  'a pandas index': ',label,x,y\n0,café,1.5,-2\n1,dog,0.25,1000\n',
  'an index that was read and saved again': 'Unnamed: 0,label,x,y\n0,café,1.5,-2\n1,dog,0.25,1000\n',
  'a column of ids': 'image_id,level_0,label,x,y\n17,0,café,1.5,-2\n18,1,dog,0.25,1000\n',
  'quoted cells and a typeset minus': '"label","x","y"\n"café","1.5","\u22122"\n"dog","0.25","1000"\n',
  'text columns of any name': 'caption,label,x,y,taken\n"Hello, 2",café,1.5,-2,2024-01-02\n,dog,0.25,1000,2024-01-03\n',
  "R's write.table": '"x" "y" "label" "said"\n"1" 1.5 -2 "café" "a, b"\n"2" 0.25 1000 "dog" "c, d"\n',
  'row names with no heading, between tabs': 'x\ty\tlabel\n1\t1.5\t-2\tcafé\n2\t0.25\t1000\tdog\n',
  'savetxt with a header': '# label x y\ncafé 1.5 -2\ndog 0.25 1000\n',
  'a Python list in a cell': 'label,n,v\ncafé,7,"[1.5, -2]"\ndog,9,"[0.25, 1000.0]"\n',
  'a list of NumPy scalars':
    'label,v\ncafé,"[np.float32(1.5), np.float32(-2.0)]"\ndog,"[np.float32(0.25), np.float32(1e3)]"',
  'a printed array': 'label,v\ncafé,[ 1.5 -2. ]\ndog,"[2.5e-01\n 1.0e+03]"\n',
  'a printed tensor': `label\tv\ncafé\ttensor([[1.5, -2.]], device='cuda:0')\ndog\ttensor([[0.25, 1000.]])\n`,
  'pgvector and Postgres arrays': 'id;label;v;tokens\n1;café;[1.5,-2];{1,2}\n2;dog;{0.25,1000};{3,4,5}\n',
  'bare numbers in a cell': 'label,v\ncafé,1.5 -2.0\ndog,0.25 1000.0\n',
  'two files joined': 'label,x,y\ncafé,1.5,-2\nlabel,x,y\ndog,0.25,1000\n',
}
for (const [form, file] of Object.entries(SAVED_AS)) {
  test(`features are read from ${form}`, () => assert.equal(contents(unwrap(read(file))), EXPECTED))
}

test("pandas' own output is read", () => {
  const { rows, labels } = contents(unwrap(read(fixture('pandas.csv'))))
  assert.equal([rows[3], labels[3], rows.length], [[0.125, 0.875, 1024], '猫🐈', 4])
})

test('queries need neither labels nor a header', () => {
  for (const file of [
    '1.5,-2\n0.25,1000\n',
    'x,y\n1.5,-2\n0.25,1000\n',
    CLEAN,
    '1.5e+00 -2.0e+00\n2.5e-01 1.0e+03\n',
    '    1.500   -2.000\n    0.250 1000.000\n',
    '# x y\n1.5 -2\n0.25 1000\n# the end\n',
    '# made on Monday, by hand\n# 2 2 0\n1.5 -2\n0.25 1000\n',
    '# x,y\n1.5,-2\n0.25,1000\n',
    'a.png,1.5,-2\nb.png,0.25,1000\n',
    '"V1" "V2"\n"1" 1.5 -2\n"2" 0.25 1000\n',
    'embedding\n"[1.5, -2]"\n"[0.25, 1000]"\n',
  ]) {
    assert.equal(toRows(unwrap(read(file, false)).features), EXPECTED.rows, file)
  }
})

test('a first row with one stray word is not taken for a header', () =>
  assertRefused(read('about 1.5,2\n3,4\n5,6\n', false), {}, /line 1, under "column 1": "about 1.5"/))

test('one number on each line is one query, unless items have one feature', () => {
  const shapeOf = (file, width) => decodeFeatureTable(bytesOf(file), { labelled: false, width }).features.shape
  assert.equal([shapeOf('1.5\n-2\n'), shapeOf('1.5\n-2\n', 2), shapeOf('# x\n1.5\n-2\n', 2)].join(' '), '1,2 1,2 1,2')
  assert.equal([shapeOf('1.5\n-2\n', 1), shapeOf('x\n1.5\n-2\n')].join(' '), '2,1 2,1')
})

const REFUSED = [
  ['', /empty/],
  ['x,y\n1,2\n', /column named label/],
  ['label,x\n', /no rows/],
  ['label,x,y\ncat,1,\n', /line 2, under "y": the number is missing/],
  ['label,x\ncat,1\ndog,NaN\n', /line 3.*"NaN" is not a finite number/],
  ['label,x\ncat,1,2\n', /line 2 has 3 cells, but the header has 2/],
  ['label,x,y\ncat,1,12%\ndog,2,15%\n', /line 2, under "y": "12%"/],
  ['label,x,y\ncat,1,5,7\ndog,2,5,8\n', /line 2 has 4 cells/],
  ['label,v\ncat,[1. 2. ... 8. 9.]\n', /middle left out/],
  ['label,v\ncat,"[1.5, 2]"\ndog,"[1, 2, 3]"\n', /line 3, under "v": there are 3 numbers, but the first row has 2/],
  ['label,a,b\ncat,"[1.5, 2]","[0.5, 2]"\n', /could be in "a", or in "b"/],
  ['label x y\ncat 1 2\ndog 3\n', /line 3 has 2 cells/],
  ['label,x\n,1\n', /line 2 has no label/],
  ['label;x\ncat;1.234\n', /"1.234" on line 2 could be a fraction or thousands/],
  ['label;x\ncat;1.5\ndog;2,5\n', /disagree/],
  ['label,x\n"cat,1\ndog,2\n', /line 2 has a quotation mark/],
  ['label,x,label\ncat,1,dog\n', /two columns named label/],
  ['label,x\ncat,1\ndog,2\nTotal,3\n', /total of the others/],
  [Buffer.from(CLEAN, 'latin1'), /line 2 is not UTF-8/],
]
for (const [file, message] of REFUSED)
  test(`a table is refused with ${message}`, () => assertRefused(read(file), {}, message))

test('any numbers survive any delimiter and line end', () => {
  const rows = fc.array(
    fc.array(
      fc.double({ min: -1e15, max: 1e15, noNaN: true }).map((x) => x + 0),
      { minLength: 3, maxLength: 3 },
    ),
    { minLength: 1 },
  )
  const property = fc.property(
    rows,
    fc.constantFrom(',', '\t', ';'),
    fc.constantFrom('\n', '\r\n'),
    (matrix, delimiter, end) => {
      const cell = (x) => (delimiter === ';' ? String(x).replace('.', ',') : String(x))
      const lines = [['label', 'a', 'b', 'c'], ...matrix.map((row) => ['cat', ...row.map(cell)])]
      assert.equal(toRows(unwrap(read(lines.map((line) => line.join(delimiter)).join(end))).features), matrix)
    },
  )
  fc.assert(property, { seed: 1 })
})

test('a split is read in any case and order, and written so that a spreadsheet runs no name', () => {
  const split = [
    { name: '=1+1', part: 'train', role: 'open', group: 'a, b' },
    { name: 'dog', part: 'val' },
  ]
  assert.equal(decodeSplit(bytesOf('Role;Class;Split;Group\nOPEN;=1+1;Training;a, b\n;dog;validation;\n')), split)
  assert.is(encodeSplit(split), `class,split,role,group\n"'=1+1",train,open,"a, b"\ndog,val,,\n`)
  assert.equal(decodeSplit(bytesOf(encodeSplit(split))), split)
  assert.is(formatCsv([[-1, '-1']]), `-1,"'-1"\n`)
})

test('a doubtful split is refused by line', () => {
  assertRefused(
    attempt(() => decodeSplit(bytesOf('class,split\ncat,tran\n'))),
    {},
    /line 2: the split is "tran"/,
  )
  assertRefused(
    attempt(() => decodeSplit(bytesOf('class,split\ncat,train\ncat,test\n'))),
    {},
    /both line 2 and line 3/,
  )
  assertRefused(
    attempt(() => decodeSplit(bytesOf('class,role\ncat,open\n'))),
    {},
    /columns class and split/,
  )
})

test('a hierarchy gives ancestors from the root, and a loop is refused', () => {
  const parents = decodeParents(bytesOf('class,parent\ncat,feline\nfeline,animal\na,b\nb,a\n'))
  assert.equal(lineageOf(parents, 'cat'), ['animal', 'feline'])
  assertRefused(
    attempt(() => lineageOf(parents, 'a')),
    { _tag: 'TooLarge' },
    /loop/,
  )
})

test.run()
