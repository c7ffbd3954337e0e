// `npm run record -- NAME [CHECKOUT]` has a built checkout, this one unless another is given, save the files of release NAME.
import { existsSync, mkdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { ROOT, writeFiles } from '../support/consumer.js'
import { answerOf, commandOf, QUESTIONS, saveFiles } from './saved-files.js'

const [name, checkout = ROOT] = process.argv.slice(2)
if (name === undefined) throw new Error('Name the release: npm run record -- NAME [CHECKOUT]')

const folder = join(ROOT, 'spec/fixtures/releases', name)
if (existsSync(join(folder, 'answers.json'))) throw new Error("A release's files are never rewritten.")

const met = commandOf(resolve(checkout))
mkdirSync(folder, { recursive: true })
saveFiles(met, folder)
const answers = Object.entries(QUESTIONS).map(([kind, question]) => [kind, answerOf(met, folder, question)])
writeFiles(folder, { 'answers.json': `${JSON.stringify(Object.fromEntries(answers))}\n` })
