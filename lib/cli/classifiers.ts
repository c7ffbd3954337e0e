// What `met enrol` and `met edit` share: the flags that set a threshold, the check on the output, and the summary.
import { statSync } from 'node:fs'
import { Option, type Command } from 'commander'
import type { Calibration } from '../classifier/calibrate.js'
import { METRICS, type Classifier, type ScoreSample, type Threshold } from '../classifier/classifier.js'
import { DEFAULT_KEEP } from '../classifier/threshold.js'
import { percent } from '../classifier/warnings.js'
import type { Dataset, Expected } from '../core/dataset.js'
import { attemptAsync, fail } from '../core/failure.js'
import type { Warning, Watch } from '../core/progress.js'
import { headerIn } from '../models/safetensors.js'
import { readChecked } from '../node/data/heads.js'
import { once, oneOf, share } from './arguments.js'
import { datasetFrom, queriesFrom, type DataOptions } from './data-options.js'
import { printJson, warn, withProgress } from './terminal.js'

export type ThresholdOptions = Calibration<never, readonly string[]> & { readonly heldOut?: string }

const aim = (flag: string, text: string, ...others: string[]): Option => new Option(flag, text).conflicts(others)

export const withThresholdOptions = (command: Command): Command =>
  command
    .option('--metric <name>', `how queries are compared with classes: ${METRICS.join(', ')}`, oneOf(METRICS))
    .option('--keep <share>', 'the share of known queries to keep, such as 0.95', share)
    .option('--reject <share>', 'the share of strangers to turn away', share)
    .addOption(aim('--balanced', 'make the two error rates equal', 'keep', 'reject'))
    .addOption(aim('--likeliest', 'give the most probable answer, as by default', 'keep', 'reject', 'balanced'))
    .option('--held-out <data>', 'other examples of the same classes, which guarantee --keep', once(String))
    .option('--unknown <query...>', 'counter-examples: they and their likes become unknown, and guarantee --reject')
    .addOption(
      aim('--per-class', 'give each class with enough held-out examples its own threshold', 'reject', 'balanced'),
    )

/** The flags of `withThresholdOptions`, with their data opened. */
export const calibrationFrom = async (
  options: ThresholdOptions & DataOptions & Expected,
): Promise<Calibration<Dataset, readonly Dataset[]>> => {
  const { metric, keep, reject, balanced, likeliest, perClass, heldOut, unknown } = options
  return {
    ...{ metric, keep, reject, balanced, likeliest, perClass },
    known: heldOut === undefined ? undefined : await datasetFrom(heldOut, options),
    unknown: unknown && (await queriesFrom(unknown, options)),
  }
}

/** One change, under a bar. The classifier's own warnings wait for the summary, since the next change may end them. */
export const changing = async (label: string, work: (watch: Watch) => Promise<Classifier>): Promise<Classifier> => {
  const heard: Warning[] = []
  const after = await withProgress(label, ({ onProgress }) => work({ onProgress, onWarning: (one) => heard.push(one) }))
  for (const warning of heard) if (!after.warnings.includes(warning)) warn(warning.message)
  return after
}

/** A classifier replaces nothing but another. */
export const checkReplaceable = async (path: string): Promise<void> => {
  if (!statSync(path, { throwIfNoEntry: false })?.size) return
  const header = await attemptAsync(async () =>
    readChecked(path).then((bytes) => (bytes.length > 8 ? headerIn(bytes) : undefined)),
  )
  if (header._tag === 'Left' || header.right?.metadata.classifier_format === undefined)
    fail('Unwritable', `cannot write ${path}: it is not a classifier, and would be lost`, { path })
}

const SOURCES: Readonly<Record<Threshold['source'], string>> = {
  likeliest: 'for the most probable answer',
  'held-out': 'from examples that were held out',
  'leave-one-out': 'from the examples, left out in turn',
  model: "with the help of the score's own validation classes",
  spacing: 'a share of the distance between classes',
  manual: 'set by hand',
  none: 'not fitted',
}

const aimOf = ({ aims: { keep, reject, balanced }, threshold }: Classifier): string => {
  const aims = [keep && `keep ${percent(keep)} of known queries`, reject && `reject ${percent(reject)} of strangers`]
  const standard = balanced ? 'balance the two errors' : `keep ${percent(DEFAULT_KEEP)} of known queries`
  return `to ${aims.filter(Boolean).join(' and ') || standard} (${threshold.guaranteed ? 'guaranteed on average' : 'no guarantee'})`
}

const rateOf = (verb: string, rate?: number, range: readonly number[] = [], from = ''): string => {
  if (rate === undefined) return 'these examples cannot measure it'
  const [whole, low, high] = [rate, ...range].map((part) => Math.round(100 * part))
  return `about ${whole}% ${verb}${high - low > 6 ? ` (${low}% to ${high}%)` : ''}, ${from}`
}

const isGiven = (sample?: ScoreSample): boolean => sample?.source === 'held-out'

/** Prints what a saved classifier is, how well it does, and its warnings. */
export const printSummary = (classifier: Classifier, out: string, json = false): void => {
  const { classes, metric, aims, threshold, rates, known, strangers, tuning, warnings } = classifier
  const counterExamples = classifier.examples.filter(({ label }) => label === null).length
  const examples = classifier.examples.length - counterExamples
  for (const { message } of warnings) warn(message)
  if (json) {
    const sourced = { ...rates, keptFrom: known?.source, rejectedFrom: strangers?.source }
    const settings = { metric, ...aims, threshold, rates: sourced, evr: tuning.evr, ratio: tuning.ratio }
    return printJson({ out, classes, examples, counterExamples, ...settings, warnings })
  }
  const keptFrom = isGiven(known) ? 'of the held-out examples' : 'with each example left out in turn'
  const rejectedFrom = isGiven(strangers) ? 'if like the counter-examples' : 'with each class left out in turn'
  const lines = [
    `Classes:    ${classes.length}`,
    `Examples:   ${examples}${counterExamples > 0 ? `, and ${counterExamples} of what is unknown` : ''}`,
    `Score:      ${metric ?? "the model's trained head"}`,
    `Threshold:  ${Number(threshold.value.toPrecision(4))}, ${SOURCES[threshold.source]}${threshold.perClass?.some((own) => own !== threshold.value) ? ', and one for each class' : ''}`,
    ...(['manual', 'likeliest', 'none'].includes(threshold.source) ? [] : [`Aim:        ${aimOf(classifier)}`]),
    `Known:      ${rateOf('kept', rates.kept, rates.keptRange, keptFrom)}`,
    `Strangers:  ${rateOf('rejected', rates.rejected, rates.rejectedRange, rejectedFrom)}`,
    `Saved to:   ${out}`,
  ]
  console.log(lines.join('\n'))
}
