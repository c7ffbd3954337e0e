import { basename, join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { crc32 } from 'node:zlib'
import sharp from 'sharp'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { wasm } from '../../lib/compute/wasm/index.js'
import { range } from '../../lib/core/collections.js'
import { attemptAsync } from '../../lib/core/failure.js'
import { preparePicture } from '../../lib/vision/pictures/prepare.js'
import { byteBudget } from '../../lib/node/pictures/byte-budget.js'
import { openDataset, openQueries } from '../../lib/node/data/dataset.js'
import { embedDataset } from '../../lib/node/pictures/embed.js'
import { loadModel } from '../../lib/node/model.js'
import { decodeFor, decodePicture } from '../../lib/node/pictures/picture.js'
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
    const pixels = preparePicture(await decodePicture(fixture(name)), colour(16))
    const expected = range(16 * 16 * 3).map((at) => (at % 48 < 24 ? 51 : 255))
    assertClose({ data: pixels }, expected, (LEVELS[name] ?? 0) / 255)
  })
}

test('an empty, foreign, cut, floating-point or enormous picture is refused', async () => {
  const enormous = Buffer.from(PNG)
  for (const at of [16, 20]) enormous.writeUInt32BE(20_000, at)
  enormous.writeUInt32BE(crc32(enormous.subarray(12, 29)), 29)
  assertRefused(await attemptAsync(() => decodePicture(new Uint8Array())), {}, /empty/)
  assertRefused(await attemptAsync(() => decodePicture(bytesOf('<html>Not found</html>'))), {}, /not a PNG/)
  assertRefused(await attemptAsync(() => decodePicture(PNG.subarray(0, 50))), {}, /cannot be decoded/)
  const floats = await sharp(PNG).toColourspace('scrgb').tiff({ compression: 'none' }).toBuffer()
  assertRefused(await attemptAsync(() => decodePicture(floats)), {}, /floating-point/)
  assertRefused(await attemptAsync(() => decodePicture(enormous)), { _tag: 'TooLarge' })
})

/** Smooth waves of colour with a grain, which compress as a photograph does. */
const scene = (width, height) => {
  const data = new Uint8Array(width * height * 3)
  for (let at = 0; at < data.length; at++) {
    const [x, y] = [((at / 3) % width) / width, at / 3 / width / height]
    data[at] = 120 + 100 * Math.sin(9 * x + (at % 3)) * Math.cos(14 * y * x) + ((at * at) % 13)
  }
  return sharp(data, { raw: { width, height, channels: 3 } })
}

test('a JPEG that lacks only its end marker is read, and one that lacks more is refused', async () => {
  for (const progressive of [false, true]) {
    const jpeg = await scene(64, 48).jpeg({ progressive }).toBuffer()
    assert.equal(
      await attemptAsync(() => decodePicture(jpeg.subarray(0, -2))),
      await attemptAsync(() => decodePicture(jpeg)),
    )
    assertRefused(
      await attemptAsync(() => decodePicture(jpeg.subarray(0, -30))),
      { _tag: 'BadPicture' },
      /damaged or cut short/,
    )
  }
})

test('a large picture is shrunk while it is decoded, to nearly the same prepared bytes', async () => {
  const jpeg = await scene(1900, 1111).withMetadata({ orientation: 6 }).jpeg().toBuffer()
  const whole = await decodePicture(jpeg)
  const dino = { ...colour(224), resize: 256, filter: 'bicubic', framing: 'centre-floor' }
  for (const [target, width] of [
    [colour(32), 256],
    [dino, 512],
  ]) {
    const shrunk = await decodeFor(jpeg, target)
    const [actual, expected] = [shrunk, whole].map((picture) => preparePicture(picture, target))
    assert.is(shrunk.width, width)
    assert.ok(actual.every((level, at) => Math.abs(level - expected[at]) <= 3))
  }
  assert.is((await decodeFor(jpeg, { ...grey(32), framing: 'ink' })).width, 1024)
  const small = await scene(1200, 900).jpeg().toBuffer()
  assert.is((await decodeFor(small, colour(32))).width, 1200)
})

test('tasks run together only within their budget of bytes, and one past it runs alone', async () => {
  const [budget, running, seen] = [byteBudget(10), new Set(), []]
  const task = (bytes) =>
    budget(bytes, async () => {
      seen.push([...running.add(bytes)].join('+'))
      await setImmediate()
      running.delete(bytes)
      if (bytes === 30) throw new Error('a failure frees its bytes too')
    })
  await Promise.allSettled([4, 6, 30, 1].map(task))
  assert.equal(seen, ['4', '4+6', '30', '1'])
})

/** It ends as a PNG should, so only decoding shows the damage. */
const SPOILT = PNG.map((byte, at) => (at > 45 && at < 55 ? 0 : byte))

test('a refusal names every bad picture before any work, and skipBad lists them instead', async () => {
  const cut = Object.fromEntries(range(11).map((n) => [`b/cut${n}.png`, PNG.subarray(0, 50)]))
  const root = folderOf({
    'a/good.png': PNG,
    'a/page.jpg': '<html>',
    'a/spoilt.png': SPOILT,
    'b/good.png': PNG,
    ...cut,
  })
  const named =
    /^13 of the 15 pictures cannot be read: .*page\.jpg: it is not a PNG.*spoilt\.png: [^;]*damaged.*and 3 more$/
  assertRefused(await attemptAsync(() => openDataset(root)), { _tag: 'BadPicture', field: 'skipBad' }, named)
  assertRefused(await attemptAsync(() => openQueries([root])), { _tag: 'BadPicture' }, named)
  const warnings = []
  const { names, labels } = await openDataset(root, {
    skipBad: true,
    onWarning: ({ message }) => warnings.push(message),
  })
  assert.equal([names.map((name) => basename(name)), labels, warnings.length], [['good.png', 'good.png'], [0, 1], 14])
  assertRefused(await attemptAsync(() => openQueries([join(root, 'a', 'page.jpg')], { skipBad: true })), {
    _tag: 'TooLittleData',
  })
})

test('damage that shows only in decoding is refused with the rest of its kind', async () => {
  const data = await openDataset(folderOf({ 'a/1.png': SPOILT, 'a/2.png': PNG, 'a/3.png': SPOILT }))
  const all = /2 of the 3 pictures cannot be read: .*1\.png.*3\.png/
  assert.match(await data.pixels([0], grey(4)).catch(({ message }) => message), all)
  assertRefused(
    await attemptAsync(async () => embedDataset(data, [0], await loadModel('characters'), { engine: wasm })),
    {},
    all,
  )
})

test.run()
