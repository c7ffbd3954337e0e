// The files that a release saves, and the questions that every later version must answer from them as it did.
import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { output, writeFiles } from '../support/consumer.js'

/** Runs the command of the checkout at `root`. */
export const commandOf =
  (root) =>
  (cwd, ...args) =>
    output(cwd, process.execPath, join(root, 'bin/met.js'), ...args)

const PRESETS = ['paper', 'authors', 'practical']
const words = (line) => line.split(' ')
const DATA = 'features.csv --split split.csv --threads 1'
const BRIEFLY = '--set epochs=1 --set episodes=3 --set validationEpisodes=3'

const row = (label, item) =>
  [1, 2, 3, 4].map((k) => (Math.sin((label * 1.7 + 1) * k) + Math.sin(item * k * 2.3 + label) / 2).toFixed(2))
const table = (classes, items) =>
  Array.from(
    { length: classes * items },
    (_, at) => `c${at % classes},${row(at % classes, Math.floor(at / classes))}\n`,
  )
    .join('')
    .replace(/^/, 'label,a,b,c,d\n')

/** Has the command `met` save a model for each preset, two classifiers, an evaluation and a study in `folder`. */
export const saveFiles = (met, folder) => {
  writeFiles(folder, { 'features.csv': table(30, 20), 'examples.csv': table(3, 5), 'queries.csv': table(6, 1) })
  for (const line of [
    'split features.csv --classes 10,10,10 --open 5,5,5 --opponents random --out split.csv',
    ...PRESETS.map((preset) => `train ${DATA} ${BRIEFLY} --preset ${preset} --out ${preset}.safetensors`),
    'enrol examples.csv --out bare.met',
    'enrol examples.csv --model practical.safetensors --out headed.met',
    `evaluate ${DATA} --model practical.safetensors --method met,protonet --shots 5 --episodes 3 --out evaluation.json`,
    `reproduce ${DATA} ${BRIEFLY} --method protonet,paper --experiments none --episodes 3 --out study`,
  ])
    met(folder, ...words(line))
  for (const drawn of ['figures', 'report.html', 'tables.md', 'tables.tex'])
    rmSync(join(folder, 'study', drawn), { recursive: true })
  // Absolute paths mean nothing on another machine.
  for (const path of readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('.json')))
    writeFiles(folder, { [path]: readFileSync(join(folder, path), 'utf8').replaceAll(folder, '.') })
}

const decisionsOf = (text) => JSON.parse(text).results.map(({ label, nearest, score }) => ({ label, nearest, score }))
const figuresOf = (text) => JSON.parse(text).results.map(({ accuracy, auroc }) => [accuracy.mean, auroc.mean])
const estimatesOf = (tables) => tables.match(/[\d.]+ ± [\d.]+/g)

/** For each kind of file, the command that opens it, and what matters in its output. */
export const QUESTIONS = {
  models: [
    `evaluate ${DATA} --method ${PRESETS.map((preset) => `met@${preset}.safetensors`)} --episodes 3 --json`,
    figuresOf,
  ],
  'classifier without a model': ['classify bare.met queries.csv --json', decisionsOf],
  'classifier with a head': ['classify headed.met queries.csv --json', decisionsOf],
  evaluation: ['report evaluation.json practical.safetensors.log.jsonl', estimatesOf],
  study: ['report study', estimatesOf],
}

export const answerOf = (met, folder, [line, read]) => read(met(folder, ...words(line)))
