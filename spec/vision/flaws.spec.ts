import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { inked } from '../../examples/glyphs/ink.js'
import { drawn } from '../../examples/glyphs/shapes.js'
import { range } from '../../lib/core/collections.js'
import { keyOf, normals, uniformAt } from '../../lib/core/random.js'
import { flawOf, flawWarnings } from '../../lib/vision/pictures/flaws.js'
import { preparePicture } from '../../lib/vision/pictures/prepare.js'
import { loadModel } from '../../lib/node/model.js'
import { EXACT_CAPTURES, painted, ROUGH_CAPTURES } from '../../bench/captures.js'

const models = [
  await loadModel('characters'),
  await loadModel('photos'),
  { settings: {}, preprocessing: { size: 32, mean: [1], std: [0.3], framing: 'ink' } },
  { settings: {}, preprocessing: { size: 56, resize: 64, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] } },
]
const flawsOf = (picture) =>
  models.map((model) => {
    const { preprocessing } = model
    return flawOf(picture, preparePicture(picture, preprocessing), { model, preprocessing }) ?? '-'
  })

const glyph = inked(drawn('star', 1))
const captured = (name) => ({ ...EXACT_CAPTURES, ...ROUGH_CAPTURES })[name](glyph)
const random = (x, y, c = 0) => uniformAt(keyOf(c), 1000 * y + x)
const gaussian = normals(keyOf(0), 64 * 64)
const scene = (x, y) => [0, 1, 2].map((c) => 120 + 70 * Math.sin(x / 9 + c) * Math.cos(y / 7) + 30 * random(x, y))

test('a model that sees the whole picture loses no ink', () => {
  const [word, model] = [painted(315, 105, (x, y) => [glyph.data[105 * y + (x % 105)]]), {}]
  const preprocessing = { ...models[3].preprocessing, framing: 'whole' }
  assert.is(flawOf(word, preparePicture(word, preprocessing), { model, preprocessing }), undefined)
})

// The flaws under `characters`, `photos`, a model that finds the ink, and a backbone for photographs of any size.
for (const [name, picture, expected] of [
  ['a clean glyph', glyph, '- drawing - -'],
  ['light on dark', captured('light on dark'), 'light-on-dark drawing - -'],
  ['photographed handwriting', captured('blue pen, uneven light'), 'dim-paper - - -'],
  ['a small drawing', captured('small, in a corner'), 'small drawing - -'],
  ['white on transparent', captured('white on transparent'), 'blank blank - blank'],
  ['a word', painted(315, 105, (x, y) => [glyph.data[105 * y + (x % 105)]]), 'cropped cropped long cropped'],
  ['a dash', painted(105, 105, (x, y) => [x > 10 && Math.abs(y - 50) < 3 ? 0 : 255]), '- drawing - -'],
  ['ink that the crop misses', captured('at the end of a wide strip'), 'blank blank - blank'],
  ['a wide scene with no strokes', painted(300, 100, scene), 'dim-paper - blank -'],
  ['a frame of one colour', painted(40, 30, () => [200, 30, 90]), 'blank blank blank blank'],
  ['a covered camera', painted(320, 240, (x, y) => [8 + 8 * random(x, y)]), 'blank blank blank blank'],
  [
    'coloured noise',
    painted(200, 150, (x, y) => range(3).map((c) => 256 * random(x, y, c))),
    'noise noise noise noise',
  ],
  ['black and white noise', painted(28, 28, (x, y) => [random(x, y) < 0.5 ? 0 : 255]), 'noise noise noise noise'],
  ['faint noise', painted(64, 64, (x, y) => [128 + 12 * gaussian[64 * y + x]]), 'noise noise blank noise'],
  ['scattered dots', painted(28, 28, (x, y) => [random(x, y) < 0.04 ? 0 : 255]), '- drawing - -'],
]) {
  test(`${name}: ${expected}`, () => assert.is(flawsOf(picture).join(' '), expected))
}

test('a doubt is a warning when a fifth of the pictures raise it, and names the first of them', () => {
  const names = range(10).map((at) => `${at}.png`)
  const flaws = [undefined, 'small', 'cropped', 'cropped', 'blank', 'blank', ...Array(4).fill(undefined)]
  const [only, ...rest] = flawWarnings(flaws, names)
  assert.match(only.message, /^2\.png, like 1 more, loses ink.*"drawings"/)
  assert.equal(rest, [])
  assert.match(flawWarnings(['small'], ['q.png'])[0].message, /^q\.png is mostly empty/)
})

test.run()
