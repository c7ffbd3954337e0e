// `npm start`: draws sample glyphs, enrols five classes of them, and classifies fresh drawings and strangers.
import { basename, join } from 'node:path'
import { classifyMany, unwrap } from 'meta-evidential-transformer'
import { classifyFiles, enrolFiles, loadModel } from 'meta-evidential-transformer/node'
import { inked } from './glyphs/ink.js'
import { FIRST_QUERY, writeSamples } from './glyphs/samples.js'
import { drawn, KNOWN, LOOK_ALIKES, STRANGERS } from './glyphs/shapes.js'

/** A steadier hand draws what any classifier gets right. */
const TREMOR = 1.5

const folder = process.argv[2] ?? 'samples'
const [known, queries] = [join(folder, 'known'), join(folder, 'queries')]
await writeSamples(folder, TREMOR)

const model = unwrap(await loadModel('drawings'))
const classifier = unwrap(await enrolFiles(known, { model }))
const decisions = unwrap(await classifyFiles(classifier, [queries]))

for (const { message } of classifier.warnings) console.warn(`Warning: ${message}`)

const { classes } = classifier
const line = (cells: readonly string[]): string =>
  cells.map((cell, column) => (column < 4 ? cell.padEnd(13) : cell.padStart(10))).join('')
const rows = decisions
  .toSorted((a, b) => a.score - b.score)
  .map(({ input, label, nearest, confidence }) => [
    basename(input),
    classes.includes(basename(input, '.png')) ? 'yes' : 'no',
    label ?? 'unknown',
    nearest ?? '',
    `${Math.round(100 * (confidence ?? 0))}%`,
  ])

const DRAWINGS_EACH = 40

/** How many fresh drawings of some glyphs get the right answer: their name if it is enrolled, or else unknown. */
const rateOf = async (glyphs: object): Promise<string> => {
  const names = Object.keys(glyphs).flatMap((name) => Array<string>(DRAWINGS_EACH).fill(name))
  const pictures = names.map((name, at) => inked(drawn(name, FIRST_QUERY + (at % DRAWINGS_EACH), TREMOR)))
  const answers = unwrap(await classifyMany(classifier, pictures))
  const right = answers.filter(({ label }, at) => label === (classes.includes(names[at]) ? names[at] : null)).length
  return `${((100 * right) / names.length).toFixed(0).padStart(3)}% (${right} of ${names.length})`
}

console.log(`Enrolled ${classes.join(', ')} from the pictures in ${known}.
Each answer is the most probable one, and its confidence is that probability.

${[['picture', 'enrolled?', 'answer', 'nearest', 'confidence'], ...rows].map(line).join('\n')}

Over the next ${DRAWINGS_EACH} drawings of each glyph:
  known glyphs kept, with the right label  ${await rateOf(KNOWN)}
  strangers rejected                       ${await rateOf(STRANGERS)}
  look-alikes rejected                     ${await rateOf(LOOK_ALIKES)}: ${Object.keys(LOOK_ALIKES).join(', ')}
A program drew these. docs/models.md has figures on real handwriting.

The same from the command line:
  npx met enrol ${known} --model drawings --out ${join(folder, 'glyphs.met')}
  npx met classify ${join(folder, 'glyphs.met')} ${queries}`)
