import type { Command } from 'commander'
import { range } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { encodeNpz } from '../../data/tables/features.js'
import { fingerprintOf } from '../../models/provenance.js'
import { flawWarnings } from '../../vision/pictures/flaws.js'
import { embedDataset } from '../../node/pictures/embed.js'
import { openEngine } from '../../node/engine.js'
import { writeAtomically } from '../../node/files.js'
import { datasetFrom, withDataOptions, type DataOptions } from '../data-options.js'
import { modelFor, withBackendOptions, withModelOptions, type BackendOptions, type ModelOptions } from '../options.js'
import { checkOutputs, withCacheOption } from '../outputs.js'
import { warn, withProgress } from '../terminal.js'

interface Options extends ModelOptions, BackendOptions, DataOptions {
  readonly out: string
  readonly cache: boolean
}

const run = async (path: string, options: Options): Promise<void> => {
  const { out, threads, cache } = options
  if (!/\.npz$/i.test(out)) fail('BadOptions', `the output is a NumPy archive, so name it .npz, not ${out}`)
  await checkOutputs([out], [path, options.model])
  const dataset = await datasetFrom(path, options)
  const model = await modelFor(dataset, options)
  const { engine } = await openEngine(options.backend)
  const { classes, labels, names, splitFolders } = dataset
  const { features, flaws = [] } = await withProgress('embedding', (watch) =>
    embedDataset(dataset, range(labels.length), model, { engine, threads, cache, ...watch }),
  )
  for (const { message } of flawWarnings(flaws, names)) warn(message)
  const madeBy = dataset.kind === 'images' ? fingerprintOf(model) : dataset.madeBy
  const set = { kind: 'features', features, classes, labels, names, splitFolders, madeBy } as const
  await writeAtomically(out, encodeNpz(set))
  const origin = dataset.kind === 'images' ? `embedded on ${engine.name}` : 'copied as they were'
  console.log(`${out}: ${features.shape.join(' × ')} features of ${classes.length} classes, ${origin}`)
}

export const register = (program: Command): void => {
  const command = program
    .command('embed')
    .description('turn pictures into features that NumPy and every other command can read')
    .argument('<data>', 'a folder of class folders')
    .requiredOption('--out <file>', 'the .npz file to write')
  withBackendOptions(withModelOptions(withDataOptions(withCacheOption(command)))).action(run)
}
