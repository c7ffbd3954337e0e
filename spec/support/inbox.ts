// An inbox whose "pictures" are text that states their features, so that every answer is known beforehand.
import { mkdirSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { enrol, unwrap } from '../../lib/entries/index.js'
import { sortFiles } from '../../lib/entries/node.js'
import { onDisk } from '../../lib/node/names.js'
import { scratch } from './command.js'
import { folderOf } from './files.js'

const THINGS = ['cat', 'dog', 'fox', 'owl', 'eel']

/** `cat 3` lies near the axis of cats. */
const featuresOf = (text) => {
  const [thing, number] = text.split(' ')
  return [...THINGS.map((other) => (other === thing ? 1 : 0)), 0.05 * Math.sin(number), 0.05 * Math.cos(number)]
}

const backbone = (inputs) =>
  inputs.map((input) => featuresOf(/^\w+ \d+$/.test(input) ? input : readFileSync(onDisk(input), 'utf8')))

/** `{ pet: 'cat' }` names cats `pet`. */
export const knowing = async (things) => {
  const examples = Object.entries(things).map(([label, thing]) => [label, [101, 103, 105].map((n) => `${thing} ${n}`)])
  return unwrap(await enrol(examples, { backbone, metric: 'cosine' }))
}

/** Every file's text by its path, hidden ones too if asked for. */
export const treeOf = (root, withHidden = false) =>
  Object.fromEntries(
    readdirSync(root, { recursive: true })
      .filter((path) => statSync(join(root, path)).isFile() && (withHidden || !path.startsWith('.')))
      .map((path) => [path.replaceAll('\\', '/'), readFileSync(join(root, path), 'utf8')]),
  )

export const inboxOf = (files, root = join(scratch(), 'sorted')) => {
  const inbox = folderOf(files)
  const sort = async (classifier, options) => unwrap(await sortFiles(classifier, inbox, root, options))
  const move = (from, to) => {
    mkdirSync(dirname(join(root, to)), { recursive: true })
    renameSync(join(root, from), join(root, to))
  }
  return { inbox, root, sort, move }
}
