import { Option, type Command } from 'commander'
import { withThreshold } from '../../classifier/calibrate.js'
import { fail, type Failure } from '../../core/failure.js'
import type { Warning } from '../../core/progress.js'
import { counted } from '../../core/wording.js'
import { expectedBy, loadClassifier } from '../../node/classifier.js'
import { openEngine } from '../../node/engine.js'
import { answerEach, type FileDecision } from '../../node/inbox/answers.js'
import type { Fate } from '../../node/inbox/copies.js'
import { checkTarget, sortFiles, type Sorted } from '../../node/inbox/sort.js'
import { isOfOnePicture } from '../../node/pictures/bad-pictures.js'
import { anyNumber, count } from '../arguments.js'
import { queriesFrom, withDataOptions, type DataOptions } from '../data-options.js'
import { decisionPrinter, endJson, type PrintOptions } from '../decisions.js'
import { withHint } from '../hints.js'
import { modelFrom, withBackendOptions, withDownload, type BackendOptions } from '../options.js'
import { withCacheOption } from '../outputs.js'
import { warn, withProgress } from '../terminal.js'

interface Options extends BackendOptions, DataOptions, PrintOptions {
  readonly model?: string
  readonly copyTo?: string
  readonly groupUnknown?: boolean
  readonly cache: boolean
  readonly threshold?: number
}

const SOME_UNREADABLE = 2

const FATES = { copied: 'copied', moved: 'moved to a new answer', unchanged: 'already there', left: 'left to you' }

const summaryOf = (sorted: Sorted, folder: string): string => {
  const fates = (Object.keys(FATES) as Fate[]).filter((fate) => sorted[fate] > 0)
  const files = counted(sorted.copied + sorted.moved + sorted.unchanged + sorted.left, 'file')
  return `sorted ${files} into ${folder}: ${fates.map((fate) => `${sorted[fate]} ${FATES[fate]}`).join(', ')}`
}

const run = async (file: string, paths: readonly string[], options: Options): Promise<void> => {
  const { threads, top, neighbours, cache, copyTo, groupUnknown } = options
  if (copyTo !== undefined) checkTarget(copyTo)
  else if (groupUnknown) fail('BadOptions', '--group-unknown makes folders, so it needs --copy-to')
  const engines = await openEngine(options.backend)
  const model = options.model === undefined ? undefined : await modelFrom({ model: options.model })
  const saved = await withDownload('its model', (hub) => loadClassifier(file, { ...engines, ...hub, model }))
  if (model && (model.origin === undefined || saved.model.origin?.sha256 !== model.origin.sha256)) {
    warn(`--model is not used, since ${file} does not name a backbone from the hub`)
  }
  const classifier = options.threshold === undefined ? saved : withThreshold(saved, options.threshold)
  const unreadable: Failure[] = []
  const onUnreadable = (failure: Failure): void => void unreadable.push(failure)
  const queries = await queriesFrom(paths, { ...options, ...expectedBy(saved), onUnreadable, outside: copyTo })
  const print = decisionPrinter(classifier, queries, { ...options, backend: engines.engine.name })
  const doubts = new Map<string, { readonly message: string; readonly more: number }>()
  const onWarning = ({ _tag, message }: Warning): void => {
    const first = doubts.get(_tag)
    doubts.set(_tag, first ? { ...first, more: first.more + 1 } : { message, more: 0 })
  }
  let hasAnswered = false
  const sorted = await withProgress('classifying', async ({ onProgress, onStep }) => {
    const onDecisions = (decisions: readonly FileDecision[]): Promise<void> => {
      // Another step clears the bar, which shares the screen with the results.
      if (process.stdout.isTTY) onStep('printing', 0, 1)
      const isFirst = !hasAnswered
      hasAnswered = true
      return print(decisions, isFirst)
    }
    const settings = { threads, top, neighbours, cache, onProgress, onWarning, onUnreadable }
    return copyTo === undefined
      ? answerEach(classifier, queries, settings, onDecisions)
      : sortFiles(classifier, queries, copyTo, { ...settings, groupUnknown, onDecisions })
  })
  if (hasAnswered) {
    if (options.json) await endJson(unreadable)
    if (sorted && copyTo !== undefined) console.error(`met: ${summaryOf(sorted, copyTo)}`)
    for (const { message } of classifier.warnings) warn(message)
  }
  for (const { message, more } of doubts.values()) warn(message + (more > 0 ? ` (and ${more} more like it)` : ''))
  for (const failure of unreadable) {
    if (options.skipBad && hasAnswered && isOfOnePicture(failure)) warn(failure.message)
    else {
      console.error(`met: ${withHint(failure)}`)
      process.exitCode = SOME_UNREADABLE
    }
  }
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
    .option('--copy-to <folder>', 'copy each picture into a folder for its label, or into `unknown`; moves stay')
    .option('--group-unknown', 'with --copy-to, gather unknown pictures that are alike into folders inside `unknown`')
    .option('--model <folder>', "a local copy of the hub's backbone that the classifier names")
  withBackendOptions(withDataOptions(withCacheOption(command))).action(run)
}
