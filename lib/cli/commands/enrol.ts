import type { Command } from 'commander'
import { unwrap } from '../../core/failure.js'
import { checkTrainedHead } from '../../met/head.js'
import { presetOf } from '../../met/transform-weights.js'
import { saveClassifier } from '../../node/classifier.js'
import { openEngine } from '../../node/engine.js'
import { calibrateFiles, enrolFiles } from '../../node/teaching.js'
import {
  calibrationFrom,
  changing,
  checkReplaceable,
  printSummary,
  withThresholdOptions,
  type ThresholdOptions,
} from '../classifiers.js'
import { datasetFrom, withDataOptions, type DataOptions } from '../data-options.js'
import { modelFor, withBackendOptions, withModelOptions, type BackendOptions, type ModelOptions } from '../options.js'
import { checkOutputs, withCacheOption } from '../outputs.js'

interface Options extends ModelOptions, BackendOptions, DataOptions, ThresholdOptions {
  readonly standalone?: boolean
  readonly cache?: boolean
  readonly out: string
  readonly json?: boolean
}

const run = async (data: string, options: Options): Promise<void> => {
  const { out, keep, reject, balanced, metric, heldOut, standalone, threads, cache } = options
  await checkOutputs([out], [data, options.model, heldOut, ...(options.unknown ?? [])])
  await checkReplaceable(out)
  const dataset = await datasetFrom(data, options)
  const model = await modelFor(dataset, options)
  // A preset is a way to read a head, so asking for one without a head is refused, not ignored.
  if (options.preset !== undefined && presetOf(model) === undefined) unwrap(checkTrainedHead(model, 0))
  const like = dataset.kind === 'features' ? { columns: dataset.columns, width: dataset.features.shape[1] } : {}
  const calibration = await calibrationFrom({ ...options, ...like })
  const engines = await openEngine(options.backend)
  const settings = { model, metric, keep, reject, balanced, threads, cache, ...engines }
  const enrolled = await changing('enrolling', (watch) => enrolFiles(dataset, { ...settings, ...watch }))
  const { known, unknown, perClass } = calibration
  const classifier =
    (known ?? unknown ?? perClass)
      ? await changing('calibrating', (watch) => calibrateFiles(enrolled, calibration, { threads, cache, ...watch }))
      : enrolled
  await saveClassifier(out, classifier, { standalone })
  printSummary(classifier, out, options.json)
}

export const register = (program: Command): void => {
  const command = program
    .command('enrol')
    .description('build a classifier from a few examples of each class')
    .argument('<data>', 'a folder of class folders of pictures, or labelled features in an .npz or CSV file')
    .requiredOption('--out <file>', 'where to save the classifier')
    .option('--standalone', 'include the weights of a backbone from the hub, which the file otherwise only names')
    .option('--json', 'print the summary as JSON')
  withBackendOptions(withModelOptions(withDataOptions(withThresholdOptions(withCacheOption(command))))).action(run)
}
