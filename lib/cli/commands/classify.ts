import { statSync } from 'node:fs'
import { Option, type Command } from 'commander'
import { withThreshold } from '../../classifier/calibrate.js'
import { fail } from '../../core/failure.js'
import { expectedBy, loadClassifier, mapDecisions, type FileDecision } from '../../node/classifier.js'
import { openEngine } from '../../node/engine.js'
import { copyByLabel } from '../../node/sorting.js'
import { anyNumber, count } from '../arguments.js'
import { queriesFrom, withDataOptions, type DataOptions } from '../data-options.js'
import { modelFrom, withBackendOptions, withDownload, type BackendOptions } from '../options.js'
import { formatTable, warn, withProgress } from '../terminal.js'

interface Options extends BackendOptions, DataOptions {
  readonly model?: string
  readonly copyTo?: string
  readonly csv?: boolean
  readonly threshold?: number
  readonly top?: number
  readonly neighbours?: number
  readonly json?: boolean
}

const brief = (value: number): string => String(Number(value.toPrecision(4)))

const HEADER = ['input', 'answer', 'label', 'nearest', 'score', 'threshold', 'vacuity']

/** The answer has a column of its own, so that a class called "unknown" is never taken for a rejection. */
const wordsOf = ({ input, label, nearest, rejection }: FileDecision): string[] => [
  input,
  rejection === null ? 'known' : rejection === 'far' ? 'unknown (far)' : 'unknown',
  label ?? '',
  nearest ?? '',
]

const figuresOf = ({ score, threshold, vacuity }: FileDecision): number[] => [score, threshold, vacuity]

/** The cells for `--top` and `--neighbours`. */
const listsOf = ({ top, neighbours }: FileDecision): string[] =>
  [top?.map(({ label }) => label), neighbours?.map(({ id }) => id)].flatMap((list) => list?.join('; ') ?? [])

const run = async (file: string, paths: readonly string[], options: Options): Promise<void> => {
  const { threads, top, neighbours } = options
  const header = [...HEADER, ...(top ? ['top'] : []), ...(neighbours ? ['neighbours'] : [])]
  const engines = await openEngine(options.backend)
  const model = options.model === undefined ? undefined : await modelFrom({ model: options.model })
  const saved = await withDownload('its model', (hub) => loadClassifier(file, { ...engines, ...hub, model }))
  if (model && (model.origin === undefined || saved.model.origin?.sha256 !== model.origin.sha256)) {
    warn(`--model is not used, since ${file} does not name a backbone from the hub`)
  }
  const queries = await queriesFrom(paths, { ...options, ...expectedBy(saved) })
  if (options.copyTo !== undefined && queries.some(({ kind }) => kind === 'features')) {
    fail('BadOutput', '--copy-to sorts picture files, and some of the queries are features')
  }
  if (options.copyTo !== undefined && statSync(options.copyTo, { throwIfNoEntry: false })?.isFile())
    fail('Unwritable', `cannot copy into ${options.copyTo}: it is a file`)
  const files: Pick<FileDecision, 'input' | 'label'>[] = []
  const classifier = options.threshold === undefined ? saved : withThreshold(saved, options.threshold)
  const doubts: string[] = []
  const decide = async <A>(format: (decision: FileDecision) => A): Promise<readonly A[]> => {
    const keep = (decision: FileDecision): A => {
      for (const { message } of decision.warnings) doubts.push(`${decision.input}: ${message}`)
      if (options.copyTo !== undefined) files.push({ input: decision.input, label: decision.label })
      return format(decision)
    }
    return await withProgress('classifying', (watch) =>
      mapDecisions(classifier, queries, { threads, top, neighbours, ...watch }, keep),
    )
  }
  if (options.json) {
    // One result on each line, because all of them together can be longer than a string may be.
    const lines = await decide((decision) => JSON.stringify(decision))
    const { classes, threshold, rates, warnings } = classifier
    const about = JSON.stringify({ backend: engines.engine.name, classes, threshold, rates, warnings })
    console.log(`${about.slice(0, -1)},"results":[`)
    lines.forEach((line, at) => console.log(at < lines.length - 1 ? `${line},` : line))
    console.log(']}')
  } else if (options.csv) {
    const { formatCsv } = await import('../../data/tables/table.js')
    const rows = await decide((decision) => [...wordsOf(decision), ...figuresOf(decision), ...listsOf(decision)])
    process.stdout.write(formatCsv([header, ...rows]))
  } else {
    console.log(
      formatTable(
        header,
        await decide((decision) => [...wordsOf(decision), ...figuresOf(decision).map(brief), ...listsOf(decision)]),
      ),
    )
  }
  if (options.copyTo !== undefined) {
    await copyByLabel(options.copyTo, classifier.classes, files)
    console.error(`met: sorted ${files.length} ${files.length === 1 ? 'file' : 'files'} into ${options.copyTo}`)
  }
  for (const { message } of classifier.warnings) warn(message)
  if (doubts.length > 0) warn(doubts[0] + (doubts.length > 1 ? ` (and ${doubts.length - 1} more like it)` : ''))
}

export const register = (program: Command): void => {
  const command = program
    .command('classify')
    .description('give each query a label, or say that it is unknown')
    .argument('<classifier>', 'a file from `met enrol`')
    .argument('<query...>', 'pictures, folders of them, or features in an .npz, .npy or CSV file')
    .option('--threshold <score>', "the largest score to accept, in place of the classifier's own", anyNumber)
    .option('--top <k>', 'also give the k classes with the most evidence', count)
    .option('--neighbours <k>', 'also give the k nearest enrolled examples', count)
    .option('--json', 'print the results, with evidence, belief and probability, as JSON')
    .addOption(new Option('--csv', 'print the table as CSV').conflicts('json'))
    .option(
      '--copy-to <folder>',
      'copy each picture into a folder for its label, or into `unknown`; overwrites nothing',
    )
    .option('--model <folder>', "a local copy of the hub's backbone that the classifier names")
  withBackendOptions(withDataOptions(command)).action(run)
}
