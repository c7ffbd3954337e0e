import { realpath } from 'node:fs/promises'
import { normalize, resolve, sep } from 'node:path'
import type { Command } from 'commander'
import { withThreshold } from '../../classifier/calibrate.js'
import type { Classifier } from '../../classifier/classifier.js'
import { listExamples, moveExample, removeClass, removeExample, renameClass } from '../../classifier/edit.js'
import { classifierFromBytes } from '../../classifier/file.js'
import { attemptAsync, fail } from '../../core/failure.js'
import { className } from '../../data/catalogue.js'
import { expectedBy, loadClassifier, saveClassifier } from '../../node/classifier.js'
import { readChecked } from '../../node/data/heads.js'
import { openEngine } from '../../node/engine.js'
import { learnMoves } from '../../node/inbox/moves.js'
import { withLock } from '../../node/lock.js'
import { addParts, calibrateFiles, type Part } from '../../node/teaching.js'
import { anyNumber, once } from '../arguments.js'
import {
  calibrationFrom,
  changing,
  checkReplaceable,
  printSummary,
  withThresholdOptions,
  type ThresholdOptions,
} from '../classifiers.js'
import { datasetFrom, queriesFrom, withDataOptions, type DataOptions } from '../data-options.js'
import { modelFrom, withBackendOptions, withDownload, type BackendOptions } from '../options.js'
import { checkOutputs, withCacheOption } from '../outputs.js'
import { formatTable, printJson, warn } from '../terminal.js'

interface Options extends BackendOptions, DataOptions, ThresholdOptions {
  readonly remove?: readonly string[]
  readonly removeClass?: readonly string[]
  readonly move?: readonly string[]
  readonly to?: string
  readonly rename?: readonly string[]
  readonly add?: readonly string[]
  readonly learn?: string
  readonly cache?: boolean
  readonly threshold?: number
  readonly model?: string
  readonly out?: string
  readonly json?: boolean
}

/** The id that was typed, or else the longest with which its whole path ends. */
const idFor = (classifier: Classifier, typed: string): string => {
  const ids = listExamples(classifier).map(({ id }) => id)
  const ends = ids.filter((id) => (sep + resolve(typed)).endsWith(sep + normalize(id)))
  return ids.includes(typed) ? typed : (ends.sort((a, b) => b.length - a.length).at(0) ?? typed)
}

/** The classifier after each change that the flags ask for, in the order of the help. */
const edited = async (saved: Classifier, options: Options): Promise<Classifier> => {
  const { remove, move, to, rename, add = [], learn, threshold, threads, cache } = options
  const [reading, idOf] = [{ ...options, ...expectedBy(saved) }, (typed: string): string => idFor(saved, typed)]
  const labelOf = (typed: string): string =>
    saved.classes.includes(typed) ? typed : className(typed) || fail('BadOptions', 'a class needs a name')
  let classifier = saved
  if (remove) classifier = await removeExample(classifier, remove.map(idOf))
  for (const label of options.removeClass ?? []) classifier = await removeClass(classifier, labelOf(label))
  if (move && to !== undefined) classifier = await moveExample(classifier, move.map(idOf), labelOf(to))
  if (rename) classifier = await renameClass(classifier, labelOf(rename[0]), labelOf(rename[1]))
  const parts: Part[] = []
  if (to === undefined || move) for (const path of add) parts.push({ dataset: await datasetFrom(path, reading) })
  else for (const dataset of await queriesFrom(add, reading)) parts.push({ dataset, label: labelOf(to) })
  if (parts.length > 0)
    classifier = await changing('adding', (watch) => addParts(classifier, parts, { threads, cache, ...watch }))
  if (learn !== undefined) {
    const before = new Map(classifier.examples.map(({ id, label }) => [id, label]))
    classifier = await changing('learning', (watch) => learnMoves(classifier, learn, { threads, cache, ...watch }))
    const { length } = classifier.examples.filter(({ id, label }) => before.get(id) !== label)
    console.error(`met: learned ${length} new ${length === 1 ? 'move' : 'moves'} from ${learn}`)
  }
  if (classifier.classes.length === 0 && classifier !== saved) warn('no class is left, so every answer will be unknown')
  const calibration = await calibrationFrom(reading)
  if (Object.values(calibration).some((part) => part !== undefined))
    classifier = await changing('calibrating', (watch) =>
      calibrateFiles(classifier, calibration, { threads, cache, ...watch }),
    )
  return threshold === undefined ? classifier : withThreshold(classifier, threshold)
}

const printExamples = (classifier: Classifier, json = false): void => {
  const odd = new Set(classifier.warnings.flatMap(({ _tag, ids = [] }) => (_tag === 'OddExample' ? ids : [])))
  const examples = listExamples(classifier).map(({ id, label, flaw }) => {
    return { id, label, note: label === null ? 'counter-example' : odd.has(id) ? 'odd' : flaw }
  })
  const rows = examples.map(({ id, label, note }) => [id, label ?? '', note ?? ''])
  return json ? printJson({ examples }) : console.log(formatTable(['id', 'label', 'note'], rows))
}

/** A file that opens with no help holds its backbone, and is saved with it again. */
const open = async (file: string, options: Options): Promise<{ saved: Classifier; standalone: boolean }> => {
  const engines = await openEngine(options.backend)
  const whole = await attemptAsync(async () => classifierFromBytes(await readChecked(file), engines))
  if (whole._tag === 'Right') return { saved: whole.right, standalone: true }
  const model = options.model === undefined ? undefined : await modelFrom({ model: options.model })
  const saved = await withDownload('its model', (hub) => loadClassifier(file, { ...engines, ...hub, model }))
  return { saved, standalone: false }
}

const CHANGES =
  /^(remove|removeClass|move|rename|add|learn|metric|keep|reject|balanced|likeliest|heldOut|unknown|perClass|threshold|out)$/

const run = async (file: string, options: Options): Promise<void> => {
  const { out = file, add, heldOut, unknown = [], move, to, rename, json } = options
  if (move ? to === undefined : to !== undefined && add === undefined)
    fail('BadOptions', 'give --to together with --move or --add')
  if (rename && rename.length !== 2) fail('BadOptions', '--rename takes two labels: the old one and the new one')
  if (!Object.keys(options).some((flag) => CHANGES.test(flag)))
    return printExamples((await open(file, options)).saved, json)
  await checkOutputs([out], [...(add ?? []), heldOut, ...unknown])
  if (out !== file) await checkReplaceable(out)
  // Reading is inside the lock, so that a second edit starts from what the first has saved.
  await withLock(await realpath(out).catch(() => out), {}, async () => {
    const { saved, standalone } = await open(file, options)
    const classifier = await edited(saved, options)
    await saveClassifier(out, classifier, { standalone })
    printSummary(classifier, out, json)
  })
}

export const register = (program: Command): void => {
  const command = program
    .command('edit')
    .description("change a classifier's examples, classes or threshold; with no change, list its examples")
    .argument('<classifier>', 'a file from `met enrol`')
    .option('--remove <id...>', 'remove examples or counter-examples, by their paths as they were enrolled')
    .option('--remove-class <label...>', 'remove classes')
    .option('--move <id...>', 'move examples to the class given by --to')
    .option('--to <label>', 'a class, old or new', once(String))
    .option('--rename <label...>', 'give a class a new name, as in --rename OLD NEW')
    .option(
      '--add <data...>',
      'add labelled examples that are not yet enrolled; with --to, pictures or folders of them',
    )
    .option(
      '--learn <folder>',
      'learn the moves made by hand in a folder that `met classify --copy-to` wrote',
      once(String),
    )
  withThresholdOptions(command)
    .option('--threshold <score>', 'set the threshold by hand', anyNumber)
    .option('--out <file>', 'where to save the result, if not over the classifier')
    .option('--model <folder>', "a local copy of the hub's backbone that the classifier names")
    .option('--json', 'print the summary or the list as JSON')
  withBackendOptions(withCacheOption(withDataOptions(command))).action(run)
}
