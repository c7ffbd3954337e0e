import type { Command } from 'commander'
import type { Classifier, ThresholdSource } from '../../classifier/classifier.js'
import { DEFAULT_KEEP } from '../../classifier/enrol.js'
import { countOf } from '../../classifier/groups.js'
import { unwrap } from '../../core/failure.js'
import { calibrateFiles, enrolFiles, saveClassifier } from '../../node/classifier.js'
import { openEngine } from '../../node/engine.js'
import { isMet } from '../../core/method.js'
import { checkTransform, presetOf } from '../../met/transform-weights.js'
import { share } from '../arguments.js'
import { datasetFrom, queriesFrom, withDataOptions, type DataOptions } from '../data-options.js'
import { modelFor, withBackendOptions, withModelOptions, type BackendOptions, type ModelOptions } from '../options.js'
import { checkOutputs } from '../outputs.js'
import { printJson, warn, withProgress } from '../terminal.js'

interface Options extends ModelOptions, BackendOptions, DataOptions {
  readonly standalone?: boolean
  readonly out: string
  readonly keep: number
  readonly heldOut?: string
  readonly unknown?: readonly string[]
  readonly json?: boolean
}

const SOURCES: Readonly<Record<ThresholdSource, string>> = {
  'held-out': 'the conformal quantile of the held-out examples',
  'leave-one-out': 'the conformal quantile of the examples, each left out in turn',
  model: 'stored in the model for this number of shots',
  margin: 'a margin over the largest leave-one-out score',
  spacing: 'a share of the distance between prototypes',
  manual: 'set by hand',
  none: 'not fitted',
}

const percent = (rate: number): string => `${Number((100 * rate).toFixed(2))}%`

const exampleCount = ({ examples }: Classifier): number => examples.reduce((total, group) => total + countOf(group), 0)

const summaryOf = (classifier: Classifier, out: string): string => {
  const { classes, keep, threshold } = classifier
  const { value, source, guaranteed, samples, knownKept, unknownSamples, unknownAccepted } = threshold
  return [
    `Classes:    ${classes.length}`,
    `Examples:   ${exampleCount(classifier)}`,
    `Threshold:  ${Number(value.toPrecision(4))}, ${SOURCES[source]}`,
    `Aim:        to keep ${percent(keep)} of known queries (${guaranteed ? 'guaranteed on average' : 'no guarantee'})`,
    ...(knownKept === undefined ? [] : [`Known:      ${percent(knownKept)} of ${samples} kept`]),
    ...(unknownAccepted === undefined ? [] : [`Unknown:    ${percent(unknownAccepted)} of ${unknownSamples} accepted`]),
    `Saved to:   ${out}`,
  ].join('\n')
}

const run = async (data: string, options: Options): Promise<void> => {
  const { out, keep, heldOut, standalone, threads } = options
  await checkOutputs([out], [data, options.model, heldOut, ...(options.unknown ?? [])])
  const dataset = await datasetFrom(data, options)
  const model = await modelFor(dataset, options)
  // A preset is a way to read a head, so asking for one without a head is refused, not ignored.
  if (options.preset !== undefined && presetOf(model) === undefined) unwrap(checkTransform(model, 0))
  if (model.method !== undefined && !isMet(model.method))
    warn(`the model was trained for ${model.method}, but a classifier does not use that method's score`)
  const like = dataset.kind === 'features' ? { columns: dataset.columns, width: dataset.features.shape[1] } : {}
  const known = heldOut === undefined ? undefined : await datasetFrom(heldOut, { ...options, ...like })
  const unknown = options.unknown && (await queriesFrom(options.unknown, { ...options, ...like }))
  const engines = unwrap(await openEngine(options.backend))
  const enrolled = unwrap(
    await withProgress('enrolling', (watch) => enrolFiles(dataset, { model, keep, threads, ...engines, ...watch })),
  )
  const classifier =
    (known ?? unknown)
      ? unwrap(
          await withProgress('calibrating', (watch) =>
            calibrateFiles(enrolled, { known, unknown }, { threads, ...watch }),
          ),
        )
      : enrolled
  unwrap(await saveClassifier(out, classifier, { standalone }))
  const { classes, threshold, evr, ratio, warnings } = classifier
  for (const { message } of warnings) warn(message)
  if (options.json)
    printJson({ out, classes, examples: exampleCount(classifier), keep, threshold, evr, ratio, warnings })
  else console.log(summaryOf(classifier, out))
}

export const register = (program: Command): void => {
  const command = program
    .command('enrol')
    .description('build a classifier from a few examples of each class')
    .argument('<data>', 'a folder of class folders of pictures, or labelled features in an .npz or CSV file')
    .requiredOption('--out <file>', 'where to save the classifier')
    .option('--keep <share>', 'the share of known queries that the threshold is meant to keep', share, DEFAULT_KEEP)
    .option('--held-out <data>', 'other examples of the same classes, for a threshold with a guarantee')
    .option('--unknown <query...>', 'examples of no enrolled class, to measure how many the threshold accepts')
    .option('--standalone', 'include the weights of a backbone from the hub, which the file otherwise only names')
    .option('--json', 'print the summary as JSON')
  withBackendOptions(withModelOptions(withDataOptions(command))).action(run)
}
