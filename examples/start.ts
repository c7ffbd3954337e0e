// `npm start`: draws sample glyphs, enrols five classes of them, and classifies fresh drawings and strangers.
import { basename, join } from 'node:path'
import { unwrap } from 'meta-evidential-transformer'
import { classifyFiles, enrolFiles, loadModel } from 'meta-evidential-transformer/node'
import { writeSamples } from './glyphs/samples.js'

const folder = process.argv[2] ?? 'samples'
const [known, queries] = [join(folder, 'known'), join(folder, 'queries')]
await writeSamples(folder)

const model = unwrap(await loadModel('characters'))
const classifier = unwrap(await enrolFiles(known, { model }))
const decisions = unwrap(await classifyFiles(classifier, [queries]))

const { classes, keep, threshold } = classifier
const line = (cells: readonly string[]): string =>
  cells.map((cell, column) => (column < 4 ? cell.padEnd(13) : cell.padStart(9))).join('')
const rows = decisions
  .toSorted((a, b) => a.score - b.score)
  .map(({ input, label, nearest, score, vacuity }) => [
    basename(input),
    classes.includes(basename(input, '.png')) ? 'yes' : 'no',
    label ?? 'unknown',
    nearest ?? '',
    score.toFixed(3),
    vacuity.toFixed(3),
  ])

console.log(`Enrolled ${classes.join(', ')} from the pictures in ${known}.
A score over ${threshold.value.toFixed(3)} means unknown; that is meant to keep ${100 * keep}% of known pictures.

${[['picture', 'enrolled?', 'answer', 'nearest', 'score', 'vacuity'], ...rows].map(line).join('\n')}

The same from the command line:
  npx met enrol ${known} --model characters --out ${join(folder, 'glyphs.met')}
  npx met classify ${join(folder, 'glyphs.met')} ${queries}`)
