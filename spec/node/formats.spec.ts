import { readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import sharp from 'sharp'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { attemptAsync } from '../../lib/core/failure.js'
import { openDataset } from '../../lib/node/data/dataset.js'
import { decodeFor, decodePicture, readPicture } from '../../lib/node/pictures/picture.js'
import { assertRefused } from '../support/classifiers.js'
import { fixture, folderOf } from '../support/files.js'

const FOLDER = fileURLToPath(new URL('../fixtures/pictures', import.meta.url))
const stored = (name) => readFileSync(join(FOLDER, name))

/** The colours that `make.py` gave the quarters, row by row. */
const QUARTERS = [200, 40, 40, 40, 200, 40, 40, 40, 200, 120, 120, 120]

/** The pixels at some distance from the middle, and so in each quarter, as shares of the sides. */
const around = ({ width, height, channels, data }, distance) =>
  [0, 1, 2, 3].flatMap((quarter) => {
    const [x, y] = [quarter % 2, quarter >> 1].map((side) => 0.5 + (side ? distance : -distance))
    const at = channels * (Math.floor(y * height) * width + Math.floor(x * width))
    return [...data.subarray(at, at + channels)]
  })

const assertQuarters = (picture, expected, levels) => {
  // Near the middle and at the corners, so that tiles which are out of place by a few pixels show.
  for (const found of [around(picture, 0.06), around(picture, 0.499)]) {
    assert.is(found.length, expected.length)
    assert.ok(
      expected.every((level, at) => level === undefined || Math.abs(found[at] - level) <= levels),
      `${found}`,
    )
  }
}

for (const name of readdirSync(FOLDER).filter((name) => /^(?!alpha|large).*\.(heic|bmp)$/.test(name))) {
  test(`${name} is upright, in its own colours`, async () => {
    const picture = await decodePicture(stored(name))
    assert.ok(picture.width > picture.height)
    const opaque = QUARTERS.flatMap((level, at) => (at % 3 === 2 ? [level, 255] : level))
    assertQuarters(picture, picture.channels === 4 ? opaque : QUARTERS, name.endsWith('heic') ? 6 : 0)
  })
}

test('a HEIC keeps its transparency', async () => {
  const expected = [200, 40, 40, 255, 40, 200, 40, 255, 40, 40, 200, 255, undefined, undefined, undefined, 0]
  assertQuarters(await decodePicture(stored('alpha.heic')), expected, 6)
})

test('a large HEIC is shrunk tile by tile', async () => {
  const picture = await decodeFor(stored('large.heic'), { size: 32, mean: [0], std: [1] })
  assert.equal([picture.width, picture.height], [256, 336])
  assertQuarters(picture, QUARTERS, 6)
})

test('10, 12 or 14 bits in 16 fill the range, and a dark picture of 16 bits stays dark', async () => {
  const fifths = [51, 102, 153, 255].flatMap((level) => [level, level, level])
  for (const name of ['10-in-16.png', '12-in-16.tif', '14-in-16.png', 'stuck-12-in-16.png', 'white-is-zero.tif']) {
    assertQuarters(await decodePicture(stored(name)), fifths, 1)
  }
  assert.equal([...(await decodePicture(stored('12-bit-alpha.tif'))).data.subarray(0, 4)], [51, 51, 51, 255])
  const raw = { width: 1, height: 1, channels: 3 }
  const dark = await sharp(Uint16Array.of(2570, 1285, 0), { raw })
    .toColourspace('rgb16')
    .png()
    .toBuffer()
  assert.equal([...(await decodePicture(dark)).data], [10, 5, 0])
})

test('a sound file of a kind that is not read is not called damaged, and a cut one is', async () => {
  const refusal = (bytes) => attemptAsync(() => decodePicture(bytes))
  for (const name of ['zstd.tif', 'ycbcr.tif'])
    assertRefused(await refusal(stored(name)), { _tag: 'BadPicture' }, /a kind that is not read/)
  assertRefused(await refusal(stored('32-bit.tif')), { _tag: 'BadPicture' }, /do not say what white is/)
  for (const name of ['grid-1.heic', 'turned.heic', 'rgb.bmp']) {
    assertRefused(await refusal(stored(name).subarray(0, -100)), { _tag: 'BadPicture' }, /damaged or cut short/)
  }
  const raw = join(folderOf({ 'a.DNG': await sharp(fixture('grey.png')).tiff().toBuffer() }), 'a.DNG')
  assertRefused(await attemptAsync(() => readPicture(raw)), {}, /a\.DNG: camera RAW is a kind that is not read/)
})

test("a drive's own folders are no classes, and a picture's companions are no examples", async () => {
  const PNG = fixture('grey.png')
  const paths = ['#recycle/a/1.png', '@Recycle/1.png', '$Recycle.Bin/1.png', '.Trash-1000/1.png', 'trash/1.png']
  const companions = { 'a/1.NEF': PNG, 'a/1.AAE': '<plist/>', 'a/1.png.xmp': '<x/>' }
  const root = folderOf({ ...Object.fromEntries(paths.map((path) => [path, PNG])), 'a/1.png': PNG, ...companions })
  const { classes, names } = await openDataset(root, { onWarning: ({ message }) => assert.unreachable(message) })
  assert.equal(
    [classes, names.map((name) => basename(name))],
    [
      ['a', 'trash'],
      ['1.png', '1.png'],
    ],
  )
})

test.run()
