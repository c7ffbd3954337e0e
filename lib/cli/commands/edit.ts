import { normalize } from 'node:path'
import type { Command } from 'commander'
import { withThreshold } from '../../classifier/calibrate.js'
import type { Classifier } from '../../classifier/classifier.js'
import { moveExample, removeClass, removeExample, renameClass } from '../../classifier/edit.js'
import { withResetWarning } from '../../classifier/fit.js'
import { listExamples } from '../../classifier/groups.js'
import type { Dataset, Expected } from '../../core/dataset.js'
import { attemptAsync, fail } from '../../core/failure.js'
import { className } from '../../data/catalogue.js'
import { classifierFromBytes } from '../../classifier/file.js'
import { addFiles, expectedBy, loadClassifier, saveClassifier } from '../../node/classifier.js'
import { openEngine } from '../../node/engine.js'
import { readBytes } from '../../node/files.js'
import { anyNumber, once } from '../arguments.js'
import {
  calibrated,
  calibrationFrom,
  printSummary,
  withThresholdOptions,
  type ThresholdOptions,
} from '../classifiers.js'
import { datasetFrom, queriesFrom, withDataOptions, type DataOptions } from '../data-options.js'
import { modelFrom, withBackendOptions, withDownload, type BackendOptions } from '../options.js'
import { checkIsNotData, checkOutputs } from '../outputs.js'
import { formatTable, printJson, warn, withProgress } from '../terminal.js'

interface Options extends BackendOptions, DataOptions, ThresholdOptions {
  readonly remove?: readonly string[]
  readonly removeClass?: readonly string[]
  readonly move?: readonly string[]
  readonly to?: string
  readonly rename?: readonly string[]
  readonly add?: string
  readonly threshold?: number
  readonly model?: string
  readonly out?: string
  readonly json?: boolean
}

/** Unlabelled pictures or features, as examples of one class. */
const oneClass = async (path: string, label: string, reading: DataOptions & Expected): Promise<Dataset> => {
  const [dataset] = await queriesFrom([path], reading)
  return { ...dataset, classes: [label], labels: dataset.names.map(() => 0) }
}

/** The classifier after each change that the flags ask for, in the order of the help. */
const edited = async (saved: Classifier, options: Options): Promise<Classifier> => {
  const { remove, move, to, rename, add, threshold, threads } = options
  let classifier = saved
  const ids = new Set(listExamples(saved).map(({ id }) => id))
  const idOf = (typed: string): string => (ids.has(typed) || !ids.has(normalize(typed)) ? typed : normalize(typed))
  const labelOf = (typed: string): string =>
    saved.classes.includes(typed) ? typed : className(typed) || fail('BadArgument', 'a class needs a name')

  if (remove) classifier = await removeExample(classifier, remove.map(idOf))
  for (const label of options.removeClass ?? []) classifier = await removeClass(classifier, labelOf(label))
  if (move && to !== undefined) classifier = await moveExample(classifier, move.map(idOf), labelOf(to))
  if (rename) classifier = await renameClass(classifier, labelOf(rename[0]), labelOf(rename[1]))
  const reading = { ...options, ...expectedBy(saved) }
  if (add !== undefined) {
    const dataset =
      to === undefined || move ? await datasetFrom(add, reading) : await oneClass(add, labelOf(to), reading)
    classifier = await withProgress('adding', (watch) => addFiles(classifier, dataset, { threads, ...watch }))
  }
  if (classifier.classes.length === 0 && classifier !== saved) warn('no class is left, so every answer will be unknown')
  const calibration = await calibrationFrom(reading)
  if (Object.values(calibration).some((part) => part !== undefined))
    classifier = await calibrated(classifier, calibration, threads)
  return threshold === undefined ? classifier : withThreshold(classifier, threshold)
}

const printExamples = (classifier: Classifier, json = false): void => {
  const odd = new Set(classifier.warnings.flatMap(({ _tag, ids = [] }) => (_tag === 'OddExample' ? ids : [])))
  const examples = listExamples(classifier).map(({ id, label, flaw }) => ({
    id,
    label,
    note: odd.has(id) ? 'odd' : flaw,
  }))
  if (json) printJson({ examples })
  else
    console.log(
      formatTable(
        ['id', 'label', 'note'],
        examples.map(({ id, label, note = '' }) => [id, label, note]),
      ),
    )
}

const run = async (file: string, options: Options): Promise<void> => {
  const { out = file, add, heldOut, unknown = [], move, to, rename, json } = options
  if (move ? to === undefined : to !== undefined && add === undefined)
    fail('MissingOption', 'give --to together with --move or --add')
  if (rename && rename.length !== 2) fail('BadArgument', '--rename takes two labels: the old one and the new one')
  const engines = await openEngine(options.backend)
  const model = options.model === undefined ? undefined : await modelFrom({ model: options.model })
  // A file that opens with no help holds its backbone, and is saved with it again.
  const whole = await attemptAsync(async () => classifierFromBytes(await readBytes(file), engines))
  const standalone = whole._tag === 'Right'
  const saved = standalone
    ? whole.right
    : await withDownload('its model', (hub) => loadClassifier(file, { ...engines, ...hub, model }))
  const classifier = await edited(saved, options)
  if (classifier === saved && options.out === undefined) return printExamples(saved, json)
  await checkOutputs([out], [add, heldOut, ...unknown])
  if (out !== file) checkIsNotData(out)
  await saveClassifier(out, classifier, { standalone })
  // Of several changes, only the first sees a threshold that was set by hand, so the last may not say that it is gone.
  printSummary(withResetWarning(saved, classifier), out, json)
}

export const register = (program: Command): void => {
  const command = program
    .command('edit')
    .description("change a classifier's examples, classes or threshold; with no change, list its examples")
    .argument('<classifier>', 'a file from `met enrol`')
    .option('--remove <id...>', 'remove examples, by their paths as they were enrolled')
    .option('--remove-class <label...>', 'remove classes')
    .option('--move <id...>', 'move examples to the class given by --to')
    .option('--to <label>', 'a class, old or new', once(String))
    .option('--rename <label...>', 'give a class a new name, as in --rename OLD NEW')
    .option(
      '--add <data>',
      'add labelled examples that are not yet enrolled; with --to, a picture or a folder of them',
      once(String),
    )
  withThresholdOptions(command)
    .option('--threshold <score>', 'set the threshold by hand', anyNumber)
    .option('--out <file>', 'where to save the result, if not over the classifier')
    .option('--model <folder>', "a local copy of the hub's backbone that the classifier names")
    .option('--json', 'print the summary or the list as JSON')
  withBackendOptions(withDataOptions(command)).action(run)
}
