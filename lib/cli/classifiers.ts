// What `met enrol` and `met edit` share: the flags that set a threshold, and the summary.
import { Option, type Command } from 'commander'
import type { CalibrationSettings } from '../classifier/calibrate.js'
import { METRICS, type Classifier, type ScoreSample, type ThresholdSource } from '../classifier/classifier.js'
import { totalOf } from '../classifier/groups.js'
import { DEFAULT_KEEP } from '../classifier/options.js'
import { sizeOfSample } from '../classifier/rates.js'
import { percent } from '../classifier/warnings.js'
import type { Dataset, Expected } from '../core/dataset.js'
import { calibrateFiles } from '../node/classifier.js'
import { once, oneOf, share } from './arguments.js'
import { datasetFrom, queriesFrom, type DataOptions } from './data-options.js'
import { printJson, warn, withProgress } from './terminal.js'

export interface ThresholdOptions extends CalibrationSettings {
  readonly heldOut?: string
  readonly unknown?: readonly string[]
}

export const withThresholdOptions = (command: Command): Command =>
  command
    .option('--metric <name>', `how queries are compared with classes: ${METRICS.join(', ')}`, oneOf(METRICS))
    .option('--keep <share>', `the share of known queries to keep (${DEFAULT_KEEP} unless another aim is given)`, share)
    .option('--reject <share>', 'the share of strangers to turn away', share)
    .addOption(new Option('--balanced', 'make the two error rates equal').conflicts(['keep', 'reject']))
    .option('--held-out <data>', 'other examples of the same classes, which guarantee --keep', once(String))
    .option('--unknown <query...>', 'examples of no enrolled class, which measure rejection and guarantee --reject')
    .addOption(
      new Option('--per-class', 'give each class with enough held-out examples its own threshold').conflicts([
        'reject',
        'balanced',
      ]),
    )

type OpenCalibration = CalibrationSettings & { readonly known?: Dataset; readonly unknown?: readonly Dataset[] }

/** The flags of `withThresholdOptions`, with their data opened. */
export const calibrationFrom = async (options: ThresholdOptions & DataOptions & Expected): Promise<OpenCalibration> => {
  const { metric, keep, reject, balanced, perClass, heldOut, unknown } = options
  return {
    ...{ metric, keep, reject, balanced, perClass },
    known: heldOut === undefined ? undefined : await datasetFrom(heldOut, options),
    unknown: unknown && (await queriesFrom(unknown, options)),
  }
}

export const calibrated = async (
  classifier: Classifier,
  calibration: OpenCalibration,
  threads?: number,
): Promise<Classifier> =>
  withProgress('calibrating', (watch) => calibrateFiles(classifier, calibration, { threads, ...watch }))

const SOURCES: Readonly<Record<ThresholdSource, string>> = {
  'held-out': 'from the held-out examples',
  'leave-one-out': 'from the examples, left out in turn',
  model: 'stored in the model for this number of shots',
  margin: 'a margin over the largest leave-one-out score',
  spacing: 'a share of the distance between prototypes',
  manual: 'set by hand',
  none: 'not fitted',
}

const aimOf = ({ aim = 'keep', keep, reject = 0, threshold }: Classifier): string => {
  const [keeping, rejecting] = [`keep ${percent(keep)} of known queries`, `reject ${percent(reject)} of strangers`]
  const aims = {
    keep: keeping,
    reject: rejecting,
    both: `${keeping} and ${rejecting}`,
    balanced: 'balance the two errors',
  }
  return `to ${aims[aim]} (${threshold.guaranteed ? 'guaranteed on average' : 'no guarantee'})`
}

const rateOf = (verb: string, estimate: string, rate?: number, sample?: ScoreSample): string => {
  if (rate === undefined || sample === undefined) return 'these examples cannot measure it'
  if (sample.source === 'model')
    return `about ${percent(rate)} ${verb} (an estimate, from the model's validation classes)`
  return sample.source === 'held-out'
    ? `${percent(rate)} of ${sizeOfSample(sample)} ${verb}`
    : `about ${percent(rate)} ${verb} (an estimate from ${sizeOfSample(sample)} scores, with ${estimate})`
}

const summaryOf = (classifier: Classifier, out: string): string => {
  const { classes, examples, metric, threshold, rates, known, strangers } = classifier
  return [
    `Classes:    ${classes.length}`,
    `Examples:   ${totalOf(examples)}`,
    `Score:      ${metric ?? "the model's trained head"}`,
    `Threshold:  ${Number(threshold.value.toPrecision(4))}, ${SOURCES[threshold.source]}${threshold.perClass?.some((own) => own !== threshold.value) ? ', and one for each class' : ''}`,
    ...(threshold.source === 'manual' ? [] : [`Aim:        ${aimOf(classifier)}`]),
    `Known:      ${rateOf('kept', 'each example left out in turn', rates?.kept, known)}`,
    `Strangers:  ${rateOf('rejected', 'each class as the stranger in turn', rates?.rejected, strangers)}`,
    `Saved to:   ${out}`,
  ].join('\n')
}

/** Prints what a saved classifier is, how well it does, and its warnings. */
export const printSummary = (classifier: Classifier, out: string, json = false): void => {
  const {
    classes,
    examples,
    metric,
    aim = 'keep',
    keep,
    reject,
    threshold,
    known,
    strangers,
    evr,
    ratio,
    warnings,
  } = classifier
  for (const { message } of warnings) warn(message)
  if (!json) return console.log(summaryOf(classifier, out))
  const rates = { ...classifier.rates, keptFrom: known?.source, rejectedFrom: strangers?.source }
  printJson({
    out,
    classes,
    examples: totalOf(examples),
    metric,
    aim,
    keep,
    reject,
    threshold,
    rates,
    evr,
    ratio,
    warnings,
  })
}
