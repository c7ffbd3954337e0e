import { symlinkSync } from 'node:fs'
import { basename, join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { attemptAsync } from '../../lib/core/failure.js'
import { namedAs } from '../../lib/data/layouts/split-folders.js'
import { openDataset, openQueries } from '../../lib/node/data/dataset.js'
import { assertRefused } from '../support/classifiers.js'
import { classesOf, fixture, folderOf } from '../support/files.js'
import { realPath, withRealData } from '../support/real-data.js'

const PNG = fixture('grey.png')

const pictures = (...paths) => Object.fromEntries(paths.map((path) => [path, PNG]))
const openAt = async (root, options?) => {
  const warnings = []
  return { ...(await openDataset(root, { ...options, onWarning: ({ message }) => warnings.push(message) })), warnings }
}
const open = (files, options?) => openAt(folderOf(files), options)

test("a folder's litter is passed over, and its names are read one way", async () => {
  const litter = ['.DS_Store', 'a b/Thumbs.db', 'a b/notes.txt', 'a b/._1.JPG', '__MACOSX/a b/1.png', '.git/x.png']
  const root = folderOf({
    ...Object.fromEntries(litter.map((name) => [name, 'litter'])),
    ...{ 'a b/1.JPG': fixture('turned.jpg'), 'cafe\u0301/é.png': PNG, 'pets/cat/1.png': PNG, 'loose.png': PNG },
  })
  const { classes, labels, warnings, pixels } = await openAt(root)
  assert.equal(
    [classes, labels],
    [
      ['a b', 'café', 'pets/cat'],
      [0, 1, 2],
    ],
  )
  assert.match(warnings.join(), /loose\.png is in no class folder/)
  assert.is((await pixels([0, 1, 2], { size: 4, mean: [0], std: [1] })).length, 48)
})

test('no pictures, no classes and a loop of links are refused', async () => {
  assertRefused(
    await attemptAsync(() => openDataset(folderOf({ 'dog/': '' }))),
    {},
    /"dog" has 0 pictures, but needs at least 1/,
  )
  assertRefused(await attemptAsync(() => openDataset(folderOf({}))), {}, /0 class folders/)
  const looped = folderOf({ 'cat/1.png': PNG })
  symlinkSync(looped, join(looped, 'cat', 'again'), 'junction')
  assertRefused(await attemptAsync(() => openDataset(looped)), { _tag: 'TooLarge' }, /loop/)
})

test('the decoder says what is a picture, and clutter is counted', async () => {
  const root = folderOf({
    ...pictures('cat/IMG_1', 'cat/2.jpg_large', 'dog/1.png'),
    ...{ 'cat/3.xml': '<a/>', 'notes/a.txt': 'a', 'notes/b': '', 'dog/old/': '' },
  })
  symlinkSync(join(root, 'gone'), join(root, 'dog', '2.png'), 'junction')
  const data = await openAt(root)
  assert.equal(classesOf(data), ['cat', 'cat', 'dog'])
  assert.match(data.warnings[0], /old and 1 more are folders with 0 pictures/)
  assert.match(data.warnings[1], /3\.xml and 2 more are not pictures/)
  assert.match(data.warnings[2], /2\.png is a link to nothing/)
  assert.is((await openQueries([join(root, 'cat', 'IMG_1')]))[0].kind, 'images')
})

test('split folders are no part of a class, unless a split file names them so', async () => {
  for (const [first, second] of [
    ['test', 'train'],
    ['Training', 'Validation'],
    ['seg_test', 'seg_train'],
    ['data/dev', 'data/train'],
  ]) {
    const data = await open(pictures(`${first}/cat/1.png`, `${second}/cat/1.png`, `${second}/dog/pug/1.png`))
    assert.equal([classesOf(namedAs(data, [{ name: 'cat' }])), data.split], [['cat', 'cat', 'dog/pug'], undefined])
    assert.equal(classesOf(namedAs(data, [{ name: `${first}/cat` }])), [
      `${first}/cat`,
      `${second}/cat`,
      `${second}/dog/pug`,
    ])
  }
  const { classes, warnings } = await open(pictures('train/cat/1.png', 'test/1.png'))
  assert.equal(classes, ['cat'])
  assert.match(warnings.join(), /1\.png is in no class folder/)
})

test('split folders inside each class are no classes of their own', async () => {
  const data = await open(pictures('cat/test/1.png', 'cat/train/1.png', 'dog/pug/train/1.png'))
  assert.equal(
    [classesOf(data), data.splitFolders],
    [
      ['cat', 'cat', 'dog/pug'],
      ['test', 'train', 'train'],
    ],
  )
})

test('a class may be called train, but the parts of a split are not classes', async () => {
  assert.equal((await open(pictures('car/1.png', 'train/1.png'))).classes, ['car', 'train'])
  assert.equal((await open(pictures('car/van/1.png', 'train/steam/1.png'))).classes, ['car/van', 'train/steam'])
  assert.equal((await open(pictures('real/train/1.png', 'toy/train/1.png'))).classes, ['real/train', 'toy/train'])
  for (const files of [
    pictures('test/1.png', 'train/1.png'),
    { 'train/1.png': PNG, 'labels.csv': 'id,breed\n1,pug\n' },
  ])
    assertRefused(
      await attemptAsync(() => open(files)),
      { _tag: 'AmbiguousData' },
      /only classes would be .*"train".*metadata.csv/,
    )
})

test("Hugging Face's and Roboflow's tables label the pictures", async () => {
  const records = ['{"file_name":"a.png","label":"dog"}', '{"file_name":"in/b.png","label":"cat"}']
  for (const [table, options] of [
    [{ 'train/metadata.csv': 'file_name,label\na.png,dog\n./in/b.png,cat\nc.png,\n' }],
    [{ 'train/metadata.csv': 'file_name,label\na.png,dog\nin/b.png,cat\nc.png,-1\n' }],
    [{ 'train/metadata.parquet': fixture('metadata.parquet') }],
    [{ 'train/metadata.jsonl': records.join('\n') }],
    [{ 'metadata.csv': 'kind;file_name\ndog;train/a.png\ncat;train\\in\\b.png\n' }, { labelColumn: 'kind' }],
    [{ 'train/_classes.csv': 'filename, Unlabeled, cat, dog\na.png, 0, 0, 1\nin/b.png, 0, 1, 0\nc.png, 1, 0, 0\n' }],
  ]) {
    const data = await open({ ...pictures('train/a.png', 'train/in/b.png', 'train/c.png'), ...table }, options)
    assert.equal(
      data.names.map((name, at) => `${basename(name)} ${classesOf(data)[at]}`),
      ['a.png dog', 'b.png cat'],
    )
    assert.match(data.warnings.join(), /^[^,]*c\.png is given no class by a table, and is left out$/)
  }
  const captions = 'file_name,text\ncat/1.png,a cat\ndog/1.png,a dog\n'
  assert.equal((await open({ ...pictures('cat/1.png', 'dog/1.png'), 'metadata.csv': captions })).classes, [
    'cat',
    'dog',
  ])
})

test('a table that gives two classes, or names a file that is absent or outside, is refused', async () => {
  for (const [name, table, message] of [
    ['_classes.csv', 'filename,cat,dog\na.png,1,1\n', /"a.png" is of the classes "cat" and "dog"/],
    ['metadata.csv', 'file_name,label\na.png,cat\na.png,dog\n', /both "cat" and "dog"/],
    ['metadata.csv', 'file_name,label\na.png,cat\nb.png,dog\n', /b\.png: no such file/],
    ['metadata.csv', 'file_name,label\n../a.png,cat\n', /not a file inside the folder/],
  ]) {
    assertRefused(await attemptAsync(() => openDataset(folderOf({ 'a.png': PNG, [name]: table }))), {}, message)
  }
})

withRealData(test)('exported layouts give their three classes, and damaged pictures their results', async () => {
  const path = (name) => realPath(`faults/pictures/${name}`)
  for (const name of ['split-folders/data', 'metadata-csv/data', 'metadata-csv/roboflow']) {
    const data = await openDataset(path(name))
    assert.equal([data.classes, data.names.length], [['arrow', 'house', 'star'], 15])
    assert.ok(classesOf(data).every((label, at) => data.names[at].includes(label)))
  }
  const damaged = [path('noeoi.jpg'), path('truncated.png')]
  assertRefused(await attemptAsync(() => openQueries(damaged)), {}, /^[^;]*truncated\.png: [^;]*damaged/)
  assert.equal((await openQueries(damaged, { skipBad: true }))[0].names, [damaged[0]])
})

test('text that holds some SVG is left out, and not taken for a damaged picture', async () => {
  const data = await open({ ...pictures('cat/1.png', 'dog/1.png'), 'cat/icon.tsx': 'const a = () => <svg>{b}</g>' })
  assert.is(data.names.length, 2)
  assert.match(data.warnings.join(), /icon\.tsx is not a picture/)
})

test.run()
