import type { Command } from 'commander'
import type { Annotations, DataOptions, Dataset, Expected, Split } from '../core/dataset.js'
import { namedAs } from '../data/layouts/split-folders.js'
import { openDataset, openQueries } from '../node/data/dataset.js'
import type { Bounds } from '../node/data/folders.js'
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

const heard = <Options extends DataOptions>(options: Options): Options => ({
  onWarning: ({ message }) => warn(message),
  ...options,
})

const announce = ({ reading }: Annotations): void => {
  if (reading !== undefined) console.error(`met: ${reading}`)
}

/** A command's labelled data. Classes under split folders take the names that the command's `split` gives them. */
export const datasetFrom = async (
  path: string,
  options: DataOptions & Expected = {},
  split?: Split,
): Promise<Dataset & Annotations> => {
  const dataset = await openDataset(path, heard(options))
  announce(dataset)
  return namedAs(dataset, split)
}

export const queriesFrom = async (
  paths: readonly string[],
  options: DataOptions & Expected & Bounds,
): Promise<readonly Dataset[]> => {
  const datasets = await openQueries(paths, heard(options))
  datasets.forEach(announce)
  return datasets
}
