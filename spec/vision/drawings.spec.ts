import { readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { painted, ROUGH_CAPTURES } from '../../bench/captures.js'
import { inked } from '../../examples/glyphs/ink.js'
import { drawn, KNOWN } from '../../examples/glyphs/shapes.js'
import { mapNamed, range } from '../../lib/core/collections.js'
import { keyOf } from '../../lib/core/random.js'
import { classify, classifyMany, enrol, unwrap } from '../../lib/entries/index.js'
import { classifyFiles, enrolFiles, loadModel, readPicture } from '../../lib/entries/node.js'
import { augment } from '../../lib/lab/training/augment.js'
import { realPath, withRealData } from '../support/real-data.js'

const [model, characters] = [unwrap(await loadModel('drawings')), unwrap(await loadModel('characters'))]
const examples = mapNamed(KNOWN, (_, name) => range(5, 1).map((copy) => inked(drawn(name, copy))))
const glyphs = unwrap(await enrol(examples, { model }))

test('glyphs enrolled from a screen are known from photographs', async () => {
  const queries = Object.values(ROUGH_CAPTURES).map((capture) => capture(examples.house[0]))
  for (const { label, warnings } of unwrap(await classifyMany(glyphs, queries)))
    assert.equal([label, warnings], ['house', []])
})

test('a photograph of empty paper is no example, and is unknown as a query', async () => {
  const empty = ROUGH_CAPTURES['blue pen, uneven light'](painted(9, 9, () => [255]))
  assert.is((await enrol({ ...examples, empty: [empty] }, { model })).left._tag, 'BlankPicture')
  const { label, flaw } = unwrap(await classify(glyphs, empty))
  assert.equal([label, flaw], [null, 'blank'])
})

test('thicken greys the four neighbours of a dot, by at most its share, in about half the pictures', () => {
  const dot = Uint8Array.from(range(9), (at) => (at === 4 ? 0 : 250))
  const settings = { flip: false, shift: 0, warp: 0, jitter: 0, thicken: 0.5 }
  const results = range(100).map((seed) => [...augment(keyOf(seed), dot, { size: 3, mean: [1] }, settings)])
  for (const result of results) {
    const grey = result[1]
    assert.equal(result, [250, grey, 250, grey, 0, grey, 250, grey, 250])
    assert.ok(grey >= 125)
  }
  assert.ok(Math.abs(results.filter((result) => result[1] < 250).length - 50) < 15)
})

const captured = (kind, part) => realPath(`faults/pictures/${kind}/${part}`)
const isUnlike = ({ _tag }) => _tag === 'UnlikePictures'

/** How many of the 12 known queries get their label, and how many of the 12 strangers get none. */
const countsOf = (known, strangers) => [
  known.filter(({ label, input }) => label === basename(dirname(input))).length,
  strangers.filter(({ label }) => label === null).length,
]

const countsFor = async (kind) => {
  const classifier = unwrap(await enrolFiles(captured(kind, 'known'), { model, threads: 1 }))
  assert.not.ok(classifier.warnings.some(isUnlike))
  const decide = (part) => classifyFiles(classifier, captured(kind, part), { threads: 1 }).then(unwrap)
  return countsOf(await decide('queries'), await decide('strangers'))
}

/** The same for the drawings as Omniglot has them, black on white, which the transparent ones hold in their alpha. */
const cleanCounts = async () => {
  const read = async (part) => {
    const folder = captured('white-ink-transparent', part)
    const inputs = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.png'))
    const pictures = await Promise.all(inputs.map((file) => readPicture(join(folder, file)).then(unwrap)))
    return pictures.map(({ width, height, data }, at) => ({
      input: inputs[at],
      picture: painted(width, height, (x, y) => [255 - data[4 * (y * width + x) + 3]]),
    }))
  }
  const known = {}
  for (const { input, picture } of await read('known')) (known[dirname(input)] ??= []).push(picture)
  const classifier = unwrap(await enrol(known, { model }))
  const decide = async (part) =>
    Promise.all(
      (await read(part)).map(async ({ input, picture }) => ({ ...unwrap(await classify(classifier, picture)), input })),
    )
  return countsOf(await decide('queries'), await decide('strangers'))
}

withRealData(test)('with drawings, each way of capturing is within one picture of the clean drawings', async () => {
  const clean = await cleanCounts()
  assert.ok(
    clean.every((count) => count > 6),
    `clean: ${clean}`,
  )
  for (const kind of ['dark-mode', 'small-drawings', 'photographed-handwriting', 'white-ink-transparent']) {
    const counts = await countsFor(kind)
    assert.ok(
      counts.every((count, at) => count >= clean[at] - 1),
      `${kind}: ${counts}, clean: ${clean}`,
    )
  }
})

withRealData(test)('with drawings, words that share their middle are told apart, with a warning', async () => {
  // The plain cosine judges the features alone.
  const options = { model, metric: 'cosine', threads: 1 }
  const classifier = unwrap(await enrolFiles(captured('wide-pictures', 'known'), options))
  assert.match(classifier.warnings.find(isUnlike).message, 'like a word')
  for (const { input, nearest } of unwrap(await classifyFiles(classifier, captured('wide-pictures', 'queries'))))
    assert.is(nearest, basename(dirname(input)))
})

withRealData(test)('with characters, those pictures draw a warning, or are refused as blank', async () => {
  const enrolled = (kind) => enrolFiles(captured(kind, 'known'), { model: characters, threads: 1 })
  for (const kind of ['dark-mode', 'small-drawings', 'photographed-handwriting', 'wide-pictures'])
    assert.ok(unwrap(await enrolled(kind)).warnings.some(isUnlike), kind)
  assert.is((await enrolled('white-ink-transparent')).left._tag, 'BlankPicture')
})

test.run()
