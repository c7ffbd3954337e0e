import * as v from 'valibot'
import { THRESHOLD_SOURCES, type Classifier, type Group, type Runtime } from '../classifier/classifier.js'
import { runtimeOf } from '../classifier/enrol.js'
import { countOf } from '../classifier/groups.js'
import { LARGEST_FEATURE, type Input } from '../classifier/inputs.js'
import { filterNamed, type Named } from '../core/collections.js'
import { attempt, fail, unwrap, type Outcome } from '../core/failure.js'
import type { Model } from '../core/model.js'
import { concatRows, sliceRows, type Tensor } from '../core/tensor.js'
import { checkHead } from '../met/head.js'
import { quoted } from '../core/messages.js'
import { modelFromFile, modelToFile } from './model.js'
import { decodeSafetensors, encodeSafetensors } from './safetensors.js'
import { conformJson, Finite, Natural } from '../core/schema.js'

/** The newest classifier format that this release reads, and the one that it writes. See docs/classifier.md. */
export const CLASSIFIER_FORMAT = 2

const BAD = 'BadClassifier'
const PREFIX = 'classifier.'
const [EXAMPLES, KNOWN, UNKNOWN] = ['examples', 'held_out.known', 'held_out.unknown'].map((name) => PREFIX + name)

const Share = v.pipe(Finite, v.minValue(0), v.maxValue(1))
const Length = v.pipe(Finite, v.minValue(0))

/** Labels are listed, never used as keys, so `10`, `2` and `constructor` come back as they went in. */
const tally = (fewest: number): v.GenericSchema<{ label: string; count: number }[]> =>
  v.pipe(
    v.array(v.object({ label: v.string(), count: v.pipe(Natural, v.minValue(fewest)) })),
    v.checkItems(({ label }, at, all) => at === 0 || all[at - 1].label < label, 'Expected distinct labels in order'),
  )

const Description = v.object({
  keep: v.pipe(Finite, v.gtValue(0), v.ltValue(1)),
  classes: tally(1),
  heldOutClasses: v.optional(tally(0)),
  threshold: v.object({
    value: Finite,
    source: v.picklist(THRESHOLD_SOURCES),
    guaranteed: v.boolean(),
    samples: Natural,
    knownKept: v.optional(Share),
    unknownSamples: v.optional(Natural),
    unknownAccepted: v.optional(Share),
  }),
  evr: v.optional(Finite),
  ratio: Length,
  reach: Length,
  farLimit: Length,
  warnings: v.array(v.object({ _tag: v.string(), message: v.string() })),
})
type Tally = v.InferOutput<typeof Description>['classes']

const tallyOf = (groups: readonly Group[]): Tally =>
  groups.map((group) => ({ label: group.label, count: countOf(group) }))

const joined = (name: string, groups: readonly Group[] = []): Named<Tensor> =>
  groups.length === 0 ? {} : { [name]: concatRows(groups.map(({ features }) => features)) }

export interface SaveOptions {
  /** Includes the weights of a backbone from the hub, which the file otherwise only names. */
  readonly standalone?: boolean
}

/**
 * A classifier as one safetensors file: its model's weights, preset and preprocessing, its examples' features and its
 * threshold. Equal classifiers give equal bytes.
 */
export const classifierToBytes = <I>(
  classifier: Classifier<I>,
  { standalone }: SaveOptions = {},
): Uint8Array<ArrayBuffer> => {
  const { model, keep, examples, heldOut, threshold, evr, ratio, reach, farLimit, warnings } = classifier
  const { tensors, metadata } = modelToFile(model, standalone === true)
  const [classes, heldOutClasses] = [tallyOf(examples), heldOut && tallyOf(heldOut.known)]
  const description = JSON.stringify({
    keep,
    classes,
    heldOutClasses,
    threshold,
    evr,
    ratio,
    reach,
    farLimit,
    warnings,
  })
  conformJson(BAD, 'the classifier', Description, description)
  return encodeSafetensors({
    tensors: {
      // A classifier's file also loads as a model, which then carries the old examples among its weights.
      ...filterNamed(tensors, (name) => !name.startsWith(PREFIX)),
      ...joined(EXAMPLES, examples),
      ...joined(KNOWN, heldOut?.known),
      ...(heldOut?.unknown && { [UNKNOWN]: heldOut.unknown }),
    },
    metadata: { ...metadata, classifier_format: String(CLASSIFIER_FORMAT), classifier: description },
  })
}

const checkedFeatures = (tensors: Named<Tensor>, name: string): Tensor => {
  const features = tensors[name] ?? fail(BAD, `the tensor ${quoted(name)} is missing`)
  const { shape, data } = features
  if (shape.length !== 2 || shape[1] === 0 || shape[1] !== tensors[EXAMPLES]?.shape[1]) {
    fail(BAD, `${quoted(name)} has the shape [${shape.join(', ')}], which does not fit the enrolled features`)
  }
  const at = data.findIndex((value: number) => !(Math.abs(value) <= LARGEST_FEATURE))
  return at < 0 ? features : fail(BAD, `${quoted(name)} holds ${data[at]} in row ${Math.floor(at / shape[1])}`)
}

const groupsOf = (tensors: Named<Tensor>, name: string, classes: Tally): Group[] => {
  if (classes.length === 0) return []
  const features = checkedFeatures(tensors, name)
  const rows = classes.reduce((total, { count }) => total + count, 0)
  if (rows !== features.shape[0]) fail(BAD, `${quoted(name)} has ${features.shape[0]} rows, but its classes ${rows}`)
  let end = 0
  return classes.map(({ label, count }) => ({ label, features: sliceRows(features, end, (end += count)) }))
}

/** What a classifier's file may lack: code, such as your own `backbone`, and weights that it only names. */
export interface OpenOptions<I = Input> extends Partial<Runtime<I>> {
  /** The backbone from the hub that the file names. A file that holds its own does not read this. */
  readonly model?: Model
}

/** The classifier that `classifierToBytes` wrote, in this release or any earlier one. Nothing is fitted again. */
export const classifierFromBytes = <I = Input>(
  bytes: Uint8Array | ArrayBuffer,
  { model: given, ...runtime }: OpenOptions<I> = {},
): Outcome<Classifier<I>> =>
  attempt(() => {
    const { tensors, metadata } = unwrap(decodeSafetensors(bytes))
    if (!('classifier_format' in metadata)) fail(BAD, 'it holds weights but no classifier: make one with `met enrol`')
    const version = conformJson(BAD, 'the metadata classifier_format', Natural, metadata.classifier_format)
    if (version > CLASSIFIER_FORMAT) {
      const reason = `the classifier has format ${version}, and this release reads up to ${CLASSIFIER_FORMAT}`
      fail('NewerFormat', `${reason}: update meta-evidential-transformer`)
    }
    const description = conformJson(BAD, 'the metadata classifier', Description, metadata.classifier)
    const { classes, heldOutClasses, ...fitted } = description
    const weights = filterNamed(tensors, (name) => !name.startsWith(PREFIX))
    const model = unwrap(modelFromFile({ tensors: weights, metadata }, given))
    const examples = groupsOf(tensors, EXAMPLES, classes)
    if (examples.length > 0) unwrap(checkHead(model, examples[0].features.shape[1]))
    const heldOut = heldOutClasses && {
      known: groupsOf(tensors, KNOWN, heldOutClasses),
      ...(UNKNOWN in tensors && { unknown: checkedFeatures(tensors, UNKNOWN) }),
    }
    const labels = classes.map(({ label }) => label)
    return { ...fitted, model, examples, ...(heldOut && { heldOut }), classes: labels, runtime: runtimeOf(runtime) }
  })
