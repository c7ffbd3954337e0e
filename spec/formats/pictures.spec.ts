import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import sharp from 'sharp'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import { unwrap } from '../../lib/core/failure.js'
import { preparePicture } from '../../lib/images/prepare.js'
import { openDataset } from '../../lib/node/dataset.js'
import { decodePicture } from '../../lib/node/picture.js'
import { assertRefused } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'
import { bytesOf, fixture, folderOf } from '../support/files.js'

const grey = (size) => ({ size, mean: [0], std: [1] })
const colour = (size) => ({ size, mean: [0, 0, 0], std: [1, 1, 1] })
const PNG = fixture('grey.png')

test("resizing and cropping give Pillow's bytes exactly", () => {
  for (const { width, height, size, ...expected } of JSON.parse(Buffer.from(fixture('pillow.json')))) {
    const data = new Uint8Array(width * height * 3).map((_, at) => ((at * at * 7) % 251) + (at % 5))
    const hex = (preprocessing) =>
      Buffer.from(preparePicture({ width, height, channels: 3, data }, preprocessing)).toString('hex')
    assert.equal({ grey: hex(grey(size)), rgb: hex(colour(size)) }, expected)
  }
})

// JPEG is lossy, and CMYK ink passes through a printing profile, which makes 80% black a little lighter.
const LEVELS = { 'turned.jpg': 2, 'cmyk.jpg': 40 }
for (const name of [
  'grey.png',
  'rgb.webp',
  'palette.png',
  'sixteen-bit.png',
  'grey-alpha.png',
  'transparent.png',
  ...Object.keys(LEVELS),
]) {
  test(`${name} is dark on its left and white on its right`, async () => {
    const pixels = preparePicture(unwrap(await decodePicture(fixture(name))), colour(16))
    const expected = range(16 * 16 * 3).map((at) => (at % 48 < 24 ? 51 : 255))
    assertClose({ data: pixels }, expected, (LEVELS[name] ?? 0) / 255)
  })
}

test('an empty, foreign, cut, floating-point or enormous picture is refused', async () => {
  const enormous = Buffer.from(PNG)
  for (const at of [16, 20]) enormous.writeUInt32BE(20_000, at)
  enormous.writeUInt32BE(crc32(enormous.subarray(12, 29)), 29)
  assertRefused(await decodePicture(new Uint8Array()), {}, /empty/)
  assertRefused(await decodePicture(bytesOf('<html>Not found</html>')), {}, /not a PNG/)
  assertRefused(await decodePicture(PNG.subarray(0, 50)), {}, /cannot be decoded/)
  const floats = await sharp(PNG).toColourspace('scrgb').tiff({ compression: 'none' }).toBuffer()
  assertRefused(await decodePicture(floats), {}, /floating-point/)
  assertRefused(await decodePicture(enormous), { _tag: 'TooLarge' })
})

test("a folder's litter is passed over, and its names are read one way", async () => {
  const litter = ['.DS_Store', 'a b/Thumbs.db', 'a b/notes.txt', 'a b/._1.JPG', '__MACOSX/a b/1.png', '.git/x.png']
  const root = folderOf({
    ...Object.fromEntries(litter.map((name) => [name, 'litter'])),
    ...{ 'a b/1.JPG': fixture('turned.jpg'), 'cafe\u0301/é.png': PNG, 'pets/cat/1.png': PNG, 'loose.png': PNG },
  })
  const { classes, labels, warnings, pixels } = unwrap(await openDataset(root))
  assert.equal(
    [classes, labels],
    [
      ['a b', 'café', 'pets/cat'],
      [0, 1, 2],
    ],
  )
  assert.match(warnings.join(), /loose\.png is in no class folder/)
  assert.is((await pixels([0, 1, 2], grey(4))).length, 48)
})

test('an empty class, no classes and a loop of links are refused', async () => {
  assertRefused(
    await openDataset(folderOf({ 'cat/1.png': PNG, 'dog/': '' })),
    {},
    /"dog" has 0 pictures, but needs at least 1/,
  )
  assertRefused(await openDataset(folderOf({})), {}, /0 class folders/)
  const looped = folderOf({ 'cat/1.png': PNG })
  symlinkSync(looped, join(looped, 'cat', 'again'))
  assertRefused(await openDataset(looped), { _tag: 'TooLarge' }, /loop/)
})

const listed = ({ classes, labels }) => labels.map((label) => classes[label])

test("CIFAR-100's binary files give classes, superclasses and planes of colour", async () => {
  const record = (coarse, fine, ...rgb) => [coarse, fine, ...rgb.flatMap((level) => new Array(1024).fill(level))]
  const files = {
    'cifar-100-binary/train.bin': Uint8Array.from([...record(1, 1, 9, 9, 9), ...record(0, 0, 10, 20, 30)]),
    'cifar-100-binary/test.bin': Uint8Array.from(record(1, 1, 1, 2, 3)),
    'cifar-100-binary/fine_label_names.txt': 'apple\nbee\n',
    'cifar-100-binary/coarse_label_names.txt': 'fruit\ninsects\n',
  }
  const data = unwrap(await openDataset(folderOf(files)))
  assert.equal([listed(data), data.groups.get('bee')], [['bee', 'apple', 'bee'], 'insects'])
  assert.equal([...(await data.pixels([1, 2], colour(1)))], [10, 20, 30, 1, 2, 3])
  assertRefused(
    await openDataset(folderOf({ ...files, 'cifar-100-binary/test.bin': new Uint8Array(9) })),
    {},
    /cut short/,
  )
})

test('Caltech-101 loses its background and its second set of faces', async () => {
  const files = ['BACKGROUND_Google', 'Faces', 'Faces_easy', 'ant'].map((name) => [
    `101_ObjectCategories/${name}/1.png`,
    PNG,
  ])
  assert.equal(unwrap(await openDataset(folderOf(Object.fromEntries(files)))).classes, ['Faces', 'ant'])
})

const PARTS = ['train', 'val', 'test']

test("miniImageNet's three lists give its classes and parts", async () => {
  const files = PARTS.flatMap((part, n) => [
    [`images/${n}.jpg`, PNG],
    [`${part}.csv`, `filename,label\n${n}.jpg,n0${n}\n`],
  ])
  const data = unwrap(await openDataset(folderOf(Object.fromEntries(files))))
  assert.equal([listed(data), data.split], [['n00', 'n01', 'n02'], PARTS.map((part, n) => ({ name: `n0${n}`, part }))])
  assertRefused(await openDataset(folderOf(Object.fromEntries(files.slice(1)))), {}, /0\.jpg, which does not exist/)
})

test("tieredImageNet's folders and lists give its parts and categories", async () => {
  const files = PARTS.flatMap((part, n) => [
    [`${part}/n0000000${n}/1.jpg`, PNG],
    [`${part}.csv`, `n0000000${n},n9${n}\n`],
  ])
  const { split } = unwrap(await openDataset(folderOf(Object.fromEntries(files))))
  assert.equal(
    split,
    PARTS.map((part, n) => ({ name: `n0000000${n}`, part, group: `n9${n}` })),
  )
})

test.run()
