import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import { attemptAsync } from '../../lib/core/failure.js'
import { openDataset } from '../../lib/node/data/dataset.js'
import { assertRefused } from '../support/classifiers.js'
import { classesOf, fixture, folderOf, python2Pickle } from '../support/files.js'

const PNG = fixture('grey.png')
const colour = (size) => ({ size, mean: [0, 0, 0], std: [1, 1, 1] })

test("CIFAR-100's binary files give classes, superclasses and planes of colour", async () => {
  const record = (coarse, fine, ...rgb) => [coarse, fine, ...rgb.flatMap((level) => new Array(1024).fill(level))]
  const files = {
    'cifar-100-binary/train.bin': Uint8Array.from([...record(1, 1, 9, 9, 9), ...record(0, 0, 10, 20, 30)]),
    'cifar-100-binary/test.bin': Uint8Array.from(record(1, 1, 1, 2, 3)),
    'cifar-100-binary/fine_label_names.txt': 'apple\nbee\n',
    'cifar-100-binary/coarse_label_names.txt': 'fruit\ninsects\n',
  }
  const data = await openDataset(folderOf(files))
  assert.equal([classesOf(data), data.groups.get('bee')], [['bee', 'apple', 'bee'], 'insects'])
  assert.equal([...(await data.pixels([1, 2], colour(1)))], [10, 20, 30, 1, 2, 3])
  assertRefused(
    await attemptAsync(() => openDataset(folderOf({ ...files, 'cifar-100-binary/test.bin': new Uint8Array(9) }))),
    {},
    /cut short/,
  )
})

test('Caltech-101 loses its background and its second set of faces', async () => {
  const files = ['BACKGROUND_Google', 'Faces', 'Faces_easy', 'ant'].map((name) => [
    `101_ObjectCategories/${name}/1.png`,
    PNG,
  ])
  assert.equal((await openDataset(folderOf(Object.fromEntries(files)))).classes, ['Faces', 'ant'])
})

const PARTS = ['train', 'val', 'test']

test("miniImageNet's three lists give its classes and parts", async () => {
  const files = PARTS.flatMap((part, n) => [
    [`images/${n}.jpg`, PNG],
    [`${part}.csv`, `filename,label\n${n}.jpg,n0${n}\n`],
  ])
  const data = await openDataset(folderOf(Object.fromEntries(files)))
  assert.equal(
    [classesOf(data), data.split],
    [['n00', 'n01', 'n02'], PARTS.map((part, n) => ({ name: `n0${n}`, part }))],
  )
  assertRefused(
    await attemptAsync(() => openDataset(folderOf(Object.fromEntries(files.slice(1))))),
    {},
    /0\.jpg, which does not exist/,
  )
})

test("tieredImageNet's folders and lists give its parts and categories", async () => {
  const files = PARTS.flatMap((part, n) => [
    [`${part}/n0000000${n}/1.jpg`, PNG],
    [`${part}.csv`, `n0000000${n},n9${n}\n`],
  ])
  const { split } = await openDataset(folderOf(Object.fromEntries(files)))
  assert.equal(
    split,
    PARTS.map((part, n) => ({ name: `n0000000${n}`, part, group: `n9${n}` })),
  )
})

test("miniImageNet's class folders keep their parts, with or without its lists", async () => {
  const lists = PARTS.map((part, n) => [`${part}.csv`, `filename,label\n${n}.jpg,n0000000${n}\n`])
  const under = (folderFor) => PARTS.map((part, n) => [`${folderFor(part)}/n0000000${n}/${n}.jpg`, PNG])
  for (const files of [
    under(String),
    ...[String, () => '.', () => 'images'].map((folder) => [...under(folder), ...lists]),
  ]) {
    const { split } = await openDataset(folderOf(Object.fromEntries(files)))
    assert.equal(
      split,
      PARTS.map((part, n) => ({ name: `n0000000${n}`, part })),
    )
  }
})

test("CIFAR-100's pickles, which Python 2 wrote, give what its binary files do", async () => {
  const batch = (count, ...rgb) => {
    const planes = Uint8Array.from({ length: count * 3072 }, (_, at) => rgb[(at >> 10) % 3])
    const labels = range(count).map((item) => item % 2)
    return python2Pickle({ data: { shape: [count, 3072], bytes: planes }, fine_labels: labels, coarse_labels: labels })
  }
  const meta = python2Pickle({ fine_label_names: ['apple', 'bee'], coarse_label_names: ['fruit', 'insects'] })
  const files = Object.entries({ meta, train: batch(30, 0x80, 0x9f, 0xff), test: batch(1, 0x81, 0x9e, 1) })
  const data = await openDataset(
    folderOf(Object.fromEntries(files.map(([name, bytes]) => [`cifar-100-python/${name}`, bytes]))),
  )
  assert.equal(
    [classesOf(data).slice(28), data.groups.get('bee'), data.split],
    [['apple', 'bee', 'apple'], 'insects', undefined],
  )
  assert.equal([...(await data.pixels([29, 30], colour(1)))], [0x80, 0x9f, 0xff, 0x81, 0x9e, 1])
})

/** The bytes of the second and third of the fixtures' 2 × 2 pictures. */
const LAST_TWO = range(24, 132)

for (const protocol of [2, 4, 5]) {
  test(`a miniImageNet cache in pickle protocol ${protocol} gives its pictures, classes and part`, async () => {
    const root = folderOf({ 'mini-imagenet-cache-validation.pkl': fixture(`cache-${protocol}.pkl`) })
    const data = await openDataset(root)
    assert.equal([classesOf(data), data.split[1]], [['n01', 'n02', 'n01'], { name: 'n02', part: 'val' }])
    assert.equal([...(await data.pixels([1, 2], colour(2)))], LAST_TWO)
    assert.equal((await openDataset(join(root, 'mini-imagenet-cache-validation.pkl'))).classes, data.classes)
  })
}

test("tieredImageNet's arrays keep apart the classes that each part numbers from 0", async () => {
  const [stored, numbers] = [fixture('tiered-images.npz'), fixture('tiered-labels.pkl')]
  const files = {
    ...{ 'train_images.npz': stored, 'train_labels.pkl': numbers },
    ...{ 'val_images.npz': fixture('tiered-images-compressed.npz'), 'val_labels.pkl': numbers },
    ...{ 'test_images.npz': stored, 'test_labels.pkl': fixture('tiered-named-labels.pkl') },
  }
  const data = await openDataset(folderOf(files))
  assert.is(classesOf(data).join(' '), 'train-1 train-0 train-1 val-1 val-0 val-1 pug robin pug')
  assert.equal(data.split.at(-1), { name: 'robin', part: 'test', group: 'bird' })
  assert.equal([...(await data.pixels([1, 2, 4, 5], colour(2)))], [...LAST_TWO, ...LAST_TWO])
  assertRefused(
    await attemptAsync(() => openDataset(folderOf({ ...files, 'test_images.npz': stored.subarray(0, 200) }))),
    {},
    /cut short/,
  )
})

test("miniImageNet's lists are read under each of their headers", async () => {
  for (const list of [(n) => `filename,class\n${n}.jpg,n0${n}\n`, (n) => `class_name,image_name\nn0${n},${n}.jpg\n`]) {
    for (const folder of [() => 'images', (n) => `images/n0${n}`]) {
      const files = PARTS.flatMap((part, n) => [
        [`${folder(n)}/${n}.jpg`, PNG],
        [`${part}.csv`, list(n)],
      ])
      const { split } = await openDataset(folderOf(Object.fromEntries(files)))
      assert.equal(
        split,
        PARTS.map((part, n) => ({ name: `n0${n}`, part })),
      )
    }
  }
})

test("the authors' tieredImageNet has its true colours, as PNG files and as OpenCV's arrays", async () => {
  const trueColours = range(8).flatMap((pixel) => [2, 1, 0].map((channel) => 132 + 3 * pixel + channel))
  for (const [name, images] of [
    ['val_images_png.pkl', 'tiered-png-2.pkl'],
    ['val_images_png.pkl', 'tiered-png-4.pkl'],
    ['val_images.npz', 'tiered-images.npz'],
  ]) {
    const data = await openDataset(
      folderOf({ [name]: fixture(images), 'val_labels.pkl': fixture('tiered-dictionary-labels.pkl') }),
    )
    assert.equal(
      [classesOf(data), ...data.groups],
      [
        ['pug', 'robin', 'pug'],
        ['pug', 'dog'],
        ['robin', 'bird'],
      ],
    )
    assert.equal([...(await data.pixels([1, 2], colour(2)))], trueColours, images)
  }
})

test('PNG files are found across the blocks in which their pickle is read', async () => {
  const list = fixture('tiered-png-4.pkl')
  const long = Buffer.concat([new Uint8Array(2 ** 24 - Math.floor(list.length * 0.7)), list, new Uint8Array(99)])
  const open = (images) =>
    openDataset(folderOf({ 'val_images_png.pkl': images, 'val_labels.pkl': fixture('tiered-named-labels.pkl') }))
  assert.equal(
    await (await open(long)).pixels([0, 1, 2], colour(2)),
    await (await open(list)).pixels([0, 1, 2], colour(2)),
  )
  assertRefused(await attemptAsync(() => open(list.subarray(0, -60))), {}, /has 2 pictures, but 3 labels/)
})

test('groups whose numbers run past their list are left out, and the classes are read', async () => {
  const heard = []
  const files = { 'val_images.npz': fixture('tiered-images.npz'), 'val_labels.pkl': fixture('tiered-first-labels.pkl') }
  const data = await openDataset(folderOf(files), { onWarning: ({ message }) => heard.push(message) })
  assert.equal([data.classes, data.groups], [['pug', 'robin'], undefined])
  assert.match(heard.join(), /groups are left out/)
})

test.run()
