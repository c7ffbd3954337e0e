import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { inked } from '../../examples/glyphs/ink.js'
import { drawn } from '../../examples/glyphs/shapes.js'
import { meanOf, range } from '../../lib/core/collections.js'
import { preparePicture } from '../../lib/vision/pictures/prepare.js'
import { EXACT_CAPTURES, painted, ROUGH_CAPTURES } from '../../bench/captures.js'

const INK = { size: 32, mean: [1], std: [0.3], framing: 'ink' }
const framed = (picture) => preparePicture(picture, INK)

/** Black rectangles [left, top, width, height] on white. */
const sheet = (width, height, ...rectangles) =>
  painted(width, height, (x, y) => [
    rectangles.some(([left, top, w, h]) => x >= left && x < left + w && y >= top && y < top + h) ? 0 : 255,
  ])

/** The columns, or with `axis` 1 the rows, that hold any ink. */
const inkedLines = (square, axis = 0) =>
  range(32).filter((line) => range(32).some((at) => square[axis ? 32 * line + at : 32 * at + line] < 255))

/** How far two squares differ, as a share of the second one's ink. Another glyph differs by more than 1. */
const difference = (a, b) =>
  meanOf(Array.from(a, (level, at) => Math.abs(level - b[at]))) / meanOf(Array.from(b, (level) => 255 - level))

for (const [name, picture, expected] of [
  ['a square fills 28 pixels', sheet(90, 70, [50, 5, 20, 20]), [2, 2, 28, 28]],
  ['a bar of 4 to 1 is stretched to 2 to 1', sheet(90, 70, [3, 60, 40, 10]), [2, 9, 28, 14]],
  ['a bar of 1 to 14 is stretched only twice', sheet(90, 70, [3, 0, 5, 70]), [14, 2, 4, 28]],
  ['a shape may cover more than the paper does', sheet(50, 50, [5, 5, 40, 40]), [2, 2, 28, 28]],
  ['a far speck is left out', sheet(200, 200, [10, 10, 20, 20], [190, 190, 3, 3]), [2, 2, 28, 28]],
  ['so is a near one, if finer than the pen', sheet(200, 200, [10, 10, 20, 20], [33, 10, 2, 2]), [2, 2, 28, 28]],
]) {
  test(name, () => assert.equal([...framed(picture)], [...sheet(32, 32, expected).data]))
}

test('the dot of an i is kept', () => {
  // The letter is 112 pixels tall, so four pixels become one: the dot is in row 2, and the stem begins in row 9.
  const square = framed(sheet(150, 150, [70, 20, 4, 4], [70, 48, 4, 84]))
  assert.equal(inkedLines(square, 1), [2, 3, ...range(22, 8)])
})

test('both ends of a wide picture are kept', () => {
  const square = framed(sheet(280, 40, [0, 0, 20, 40], [260, 0, 20, 40]))
  assert.equal(inkedLines(square), [2, 3, 4, 27, 28, 29])
})

test('a hairline on a large sheet comes out as dark as a pen stroke', () => {
  const square = framed(sheet(1500, 1200, [100, 600, 1100, 1], [650, 50, 1, 1100]))
  const inkInRow = range(32).reduce((sum, x) => sum + 1 - square[8 * 32 + x] / 255, 0)
  assert.ok(inkInRow > 1 && inkInRow < 1.5, `${inkInRow} pixels wide`)
})

test('a card with transparent corners is paper, and a cut-out of one colour is ink', () => {
  const isCorner = (x, y) => Math.min(x, 59 - x) + Math.min(y, 59 - y) < 8
  const mark = sheet(60, 60, [20, 20, 10, 10]).data
  const card = painted(60, 60, (x, y) => (isCorner(x, y) ? [0, 0] : [mark[60 * y + x], 255]))
  const cutOut = painted(60, 60, (x, y) => [200, Math.min(x, y) < 3 ? 0 : 255])
  for (const picture of [card, cutOut]) assert.equal([...framed(picture)], [...sheet(32, 32, [2, 2, 28, 28]).data])
})

const glyphs = ['house', 'spiral'].map((name) => inked(drawn(name, 1)))

for (const [captures, most] of [
  [EXACT_CAPTURES, 0.01],
  [ROUGH_CAPTURES, 0.3],
]) {
  for (const [name, capture] of Object.entries(captures)) {
    test(`${name}: framed like the clean drawing, to within ${most} of its ink`, () => {
      for (const glyph of glyphs) {
        const found = difference(framed(capture(glyph)), framed(glyph))
        assert.ok(found <= most, `${found}`)
      }
      assert.ok(difference(framed(capture(glyphs[0])), framed(glyphs[1])) > 1)
    })
  }
}

test('empty paper comes out white, however it is lit, and whatever its size', () => {
  const photographs = ['blue pen, uneven light', 'under a hard shadow', 'chalk on a board'].map((name) =>
    ROUGH_CAPTURES[name](sheet(10, 10)),
  )
  const ribbon = painted(100_000, 2, (x) => [x / 400])
  for (const picture of [...photographs, ribbon, sheet(1, 1), sheet(1, 50), painted(9, 9, () => [0, 0, 0, 0])])
    assert.ok(framed(picture).every((level) => level === 255))
})

test('a colour model gets the same square in each channel, and the picture is left as it was', () => {
  const before = glyphs[0].data.slice()
  const colour = preparePicture(glyphs[0], { ...INK, mean: [1, 1, 1], std: [1, 1, 1] })
  assert.equal(
    [...colour],
    [...framed(glyphs[0])].flatMap((level) => [level, level, level]),
  )
  assert.equal(glyphs[0].data, before)
})

test.run()
