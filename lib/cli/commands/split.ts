import { InvalidArgumentError, Option, type Command } from 'commander'
import { PARTS } from '../../core/dataset.js'
import { partCounts, TABLE_5, type PartCounts } from '../../data/make-split.js'
import { encodeSplit } from '../../data/split-file.js'
import { writeAtomically } from '../../node/files.js'
import { loadSplit } from '../../node/data/split.js'
import { makeSplit, ROUTES, type SplitOptions } from '../../lab/split.js'
import { listOf, wholeNumber, type Parser } from '../arguments.js'
import { datasetFrom, withDataOptions, type DataOptions } from '../data-options.js'
import { modelFrom, withBackendOptions, withModelOptions, type ModelOptions } from '../options.js'
import { checkOutputs } from '../outputs.js'
import { explainSplit } from '../split-summary.js'
import { withProgress } from '../terminal.js'

interface Options extends Omit<SplitOptions, 'from' | 'model'>, ModelOptions, DataOptions {
  readonly out?: string
  readonly from?: string
  readonly counts?: Pick<SplitOptions, 'classes' | 'open'>
}

const perPart: Parser<PartCounts> = (text) => {
  const [train, val = 0, test = 0, ...rest] = listOf(wholeNumber)(text)
  if (rest.length > 0) throw new InvalidArgumentError('Expected counts for train,val,test.')
  return partCounts(train, val, test)
}

const table5: Parser<Options['counts']> = (text) => {
  const row = Object.entries(TABLE_5).find(([name]) => name === text.toLowerCase().replace(/[-_ ]/g, ''))
  if (row === undefined) throw new InvalidArgumentError(`Expected one of ${Object.keys(TABLE_5).join(', ')}.`)
  const { closed, open } = row[1]
  const [train, val, test] = PARTS.map((part) => closed[part] + open[part])
  return { classes: partCounts(train, val, test), open }
}

const run = async (path: string | undefined, options: Options): Promise<void> => {
  await checkOutputs(
    [options.out],
    [path, options.from, options.list, options.groups, options.hierarchy, options.model],
  )
  const from = options.from === undefined ? undefined : await loadSplit(options.from)
  const data = path === undefined ? undefined : await datasetFrom(path, options, from)
  const model = options.model === undefined ? undefined : await modelFrom(options)
  const { split, reasons } = await withProgress('embedding', (watch) =>
    makeSplit({ ...options, ...options.counts, data, from, model, ...watch }),
  )
  if (options.out !== undefined) await writeAtomically(options.out, encodeSplit(split, reasons))
  console.log(explainSplit(split, reasons))
}

export const register = (program: Command): void => {
  const command = program
    .command('split')
    .description('divide classes into train, val and test, choose the open ones, and explain the result')
    .argument('[data]', 'a folder of class folders, or a feature file')
    .option('--out <file>', 'the split file to write; without it the split is only explained')
    .addOption(new Option('--from <file>', 'start from this split file').conflicts(['counts', 'classes']))
    .addOption(
      new Option('--counts <name>', `the paper's Table 5 for ${Object.keys(TABLE_5).join(', ')}`)
        .argParser(table5)
        .conflicts(['classes', 'open']),
    )
    .option(
      '--classes <train,val,test>',
      "classes in each part (default: the data's own parts, or 60%, 20%, 20%)",
      perPart,
    )
    .option('--open <train,val,test>', 'how many of them are open (default: a third of train)', perPart)
    .addOption(
      new Option('--opponents <route>', 'how open classes are chosen (default: by what is given)').choices(ROUTES),
    )
    .addOption(
      new Option('--list <file>', 'the open classes, one on each line').conflicts([
        'opponents',
        'open',
        'counts',
        'model',
      ]),
    )
    .addOption(new Option('--groups <file>', 'a CSV of class,group').conflicts('hierarchy'))
    .option('--hierarchy <file>', 'a CSV of class,parent, in which parents may have parents')
    .option('--seed <number>', 'for every random choice', wholeNumber, 0)
  withBackendOptions(withModelOptions(withDataOptions(command))).action(run)
}
