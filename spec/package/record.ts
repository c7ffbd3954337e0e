// `npm run record -- NAME [CHECKOUT]` records a built checkout, this one unless another is given, as the release NAME.
import { mkdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { ROOT, writeFiles } from '../support/consumer.js'
import { answerOf, QUESTIONS, saveFiles } from './saved-files.js'
import { commandOf, surfaceOf } from './surface.js'

const [name, checkout = ROOT] = process.argv.slice(2)
if (name === undefined) throw new Error('Name the release: npm run record -- NAME [CHECKOUT]')

const root = resolve(checkout)
const folder = join(ROOT, 'spec/fixtures/releases', name)
const met = commandOf(root)

// This fails if the folder exists: a release's record is never rewritten.
mkdirSync(folder)
saveFiles(met, folder)
const answers = Object.entries(QUESTIONS).map(([kind, question]) => [kind, answerOf(met, folder, question)])
writeFiles(folder, {
  'answers.json': `${JSON.stringify(Object.fromEntries(answers))}\n`,
  'interface.txt': `${(await surfaceOf(root)).join('\n')}\n`,
})
