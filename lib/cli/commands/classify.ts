import type { Command } from 'commander'
import { withThreshold } from '../../classifier/enrol.js'
import { unwrap } from '../../core/failure.js'
import { loadClassifier, mapDecisions, type FileDecision } from '../../node/classifier.js'
import { openEngine } from '../../node/engine.js'
import { anyNumber } from '../arguments.js'
import { withBackendOptions, type BackendOptions } from '../options.js'
import { formatTable, warn, withProgress } from '../terminal.js'

interface Options extends BackendOptions {
  readonly threshold?: number
  readonly json?: boolean
}

const brief = (value: number): string => String(Number(value.toPrecision(4)))

const HEADER = ['input', 'answer', 'label', 'nearest', 'score', 'threshold', 'vacuity']

/** The answer has a column of its own, so that a class called "unknown" is never taken for a rejection. */
const cellsOf = ({ input, label, nearest, rejection, score, threshold, vacuity }: FileDecision): string[] => [
  input,
  rejection === null ? 'known' : rejection === 'far' ? 'unknown (far)' : 'unknown',
  label ?? '',
  nearest ?? '',
  ...[score, threshold, vacuity].map(brief),
]

const run = async (file: string, queries: readonly string[], options: Options): Promise<void> => {
  const engines = unwrap(await openEngine(options.backend))
  const saved = unwrap(await loadClassifier(file, engines))
  const classifier = options.threshold === undefined ? saved : unwrap(withThreshold(saved, options.threshold))
  const doubts: string[] = []
  const decide = async <A>(format: (decision: FileDecision) => A): Promise<readonly A[]> => {
    const keep = (decision: FileDecision): A => {
      for (const { message } of decision.warnings) doubts.push(`${decision.input}: ${message}`)
      return format(decision)
    }
    return unwrap(
      await withProgress('classifying', (watch) =>
        mapDecisions(classifier, queries, { threads: options.threads, ...watch }, keep),
      ),
    )
  }
  if (options.json) {
    // One result on each line, because all of them together can be longer than a string may be.
    const lines = await decide((decision) => JSON.stringify(decision))
    const { classes, threshold, warnings } = classifier
    const about = JSON.stringify({ backend: engines.engine.name, classes, threshold, warnings })
    console.log(`${about.slice(0, -1)},"results":[`)
    lines.forEach((line, at) => console.log(at < lines.length - 1 ? `${line},` : line))
    console.log(']}')
  } else console.log(formatTable(HEADER, await decide(cellsOf)))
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
    .option('--json', 'print the results, with evidence, belief and probability, as JSON')
  withBackendOptions(command).action(run)
}
