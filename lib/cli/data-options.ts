import { basename } from 'node:path'
import type { Command } from 'commander'
import type { Annotations, DataOptions, Dataset, Expected, Split } from '../core/dataset.js'
import { quoted } from '../core/messages.js'
import { partNamed } from '../data/split-file.js'
import { namedAs } from '../data/layouts/split-folders.js'
import { openDataset, openQueries } from '../node/data/dataset.js'
import { warn } from './terminal.js'

export type { DataOptions }

const moreNames = (text: string, earlier: readonly string[] = []): string[] => [
  ...earlier,
  ...text.split(',').flatMap((name) => name.trim() || []),
]

export const withDataOptions = (command: Command): Command =>
  command
    .option('--label-column <name>', "the column that names each item's class")
    .option('--ignore-columns <names>', 'columns that are not features, with commas between them', moreNames)
    .option('--skip-bad', 'leave out pictures that cannot be decoded, and list them')

/** Says how a set was read, and what in it was left out. */
const announce = ({ kind, reading, warnings = [] }: Dataset & Annotations): void => {
  if (reading !== undefined) console.error(`met: ${reading}`)
  for (const warning of warnings) warn(kind === 'features' ? `${warning} (--ignore-columns leaves it out)` : warning)
}

/** A slip in typing a label makes a class of its own. */
const warnOfTwins = (classes: readonly string[]): void => {
  const plain = (name: string): string =>
    name
      .normalize('NFKC')
      .toLowerCase()
      .replace(/(?<=\p{L})\.$/u, '')
  const last = new Map(classes.map((name) => [plain(name), name]))
  const twin = classes.find((name) => last.get(plain(name)) !== name)
  if (twin !== undefined) warn(`${quoted(twin)} and ${quoted(last.get(plain(twin)) ?? '')} are read as two classes`)
}

/** `star/train` beside `star/test` is a split under each class, which no maker defines. */
const warnOfInnerSplit = (classes: readonly string[]): void => {
  if (classes.length > 1 && classes.every((name) => name.includes('/') && partNamed(basename(name))))
    warn(
      `${quoted(classes[0])} and ${quoted(classes[1])} are read as two classes: put the split's folders above the classes'`,
    )
}

/** A command's labelled data. Classes under split folders take the names that the command's `split` gives them. */
export const datasetFrom = async (
  path: string,
  options: DataOptions & Expected = {},
  split?: Split,
): Promise<Dataset & Annotations> => {
  const dataset = await openDataset(path, options)
  announce(dataset)
  warnOfTwins(dataset.classes)
  warnOfInnerSplit(dataset.classes)
  return namedAs(dataset, split)
}

export const queriesFrom = async (
  paths: readonly string[],
  options: DataOptions & Expected,
): Promise<readonly Dataset[]> => {
  const datasets = await openQueries(paths, options)
  datasets.forEach(announce)
  return datasets
}
