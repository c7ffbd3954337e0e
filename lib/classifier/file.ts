import * as v from 'valibot'
import {
  AIMS,
  METRICS,
  SCORE_SOURCES,
  THRESHOLD_SOURCES,
  type Classifier,
  type Group,
  type Runtime,
} from './classifier.js'
import { countOf, identified } from './groups.js'
import { defaultMetric } from './heads.js'
import { LARGEST_FEATURE, type Input } from './inputs.js'
import { runtimeOf } from './options.js'
import { filterNamed, mapNamed, type Named } from '../core/collections.js'
import { fail, unwrap } from '../core/failure.js'
import type { Model } from '../core/model.js'
import { concatRows, sliceRows, type Tensor } from '../core/tensor.js'
import { describeFlaw, type Flaw } from '../vision/pictures/flaws.js'
import { checkHead } from '../met/head.js'
import { quoted } from '../core/messages.js'
import { modelFromFile, modelToFile } from '../models/model-file.js'
import { decodeSafetensors, encodeSafetensors } from '../models/safetensors.js'
import { conformJson, Finite, Natural } from '../core/schema.js'

/** The newest classifier format that this release reads, and the one that it writes. See docs/classifier.md. */
export const CLASSIFIER_FORMAT = 2

const BAD = 'BadClassifier'
const PREFIX = 'classifier.'
const [EXAMPLES, KNOWN, UNKNOWN] = ['examples', 'held_out.known', 'held_out.unknown'].map((name) => PREFIX + name)

const Share = v.pipe(Finite, v.minValue(0), v.maxValue(1))
const Length = v.pipe(Finite, v.minValue(0))

const Aimed = v.pipe(Finite, v.gtValue(0), v.ltValue(1))
const Texts = v.optional(v.array(v.string()))

/** A group without its features. */
type Tally = readonly (Omit<Group, 'features'> & { readonly count: number })[]

/** Labels are listed, never used as keys, so `10`, `2` and `constructor` come back as they went in. */
const tally = (fewest: number): v.GenericSchema<Tally> =>
  v.pipe(
    v.array(
      v.object({
        label: v.string(),
        count: v.pipe(Natural, v.minValue(fewest)),
        ids: Texts,
        flaws: v.optional(
          v.array(v.nullable(v.custom<Flaw>((name) => typeof describeFlaw(name as Flaw) === 'string'))),
        ),
      }),
    ),
    v.checkItems(({ label }, at, all) => at === 0 || all[at - 1].label < label, 'Expected distinct labels in order'),
    v.checkItems(
      ({ count, ids, flaws }) => [ids, flaws].every((list) => (list?.length ?? count) === count),
      'Expected an entry for each example',
    ),
  )

const Sample = v.optional(v.object({ source: v.picklist(SCORE_SOURCES), scores: v.array(Finite), far: Natural }))

const Description = v.object({
  keep: Aimed,
  reject: v.optional(Aimed),
  aim: v.optional(v.picklist(AIMS)),
  perClass: v.optional(v.boolean()),
  metric: v.optional(v.picklist(METRICS)),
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
    perClass: v.optional(v.array(Finite)),
  }),
  rates: v.optional(v.object({ kept: v.optional(Share), rejected: v.optional(Share) })),
  known: Sample,
  strangers: Sample,
  evr: v.optional(Finite),
  ratio: Length,
  reach: Length,
  farLimit: Length,
  rejectsBlank: v.optional(v.boolean()),
  warnings: v.array(v.object({ _tag: v.string(), message: v.string(), ids: Texts, labels: Texts })),
})

const tallyOf = (groups: readonly Group[]): Tally =>
  groups.map((group) => ({ label: group.label, count: countOf(group), ids: group.ids, flaws: group.flaws }))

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
  const { model, examples, heldOut } = classifier
  const { tensors, metadata } = modelToFile(model, standalone === true)
  const fields: Named<unknown> = {
    ...classifier,
    classes: tallyOf(examples),
    heldOutClasses: heldOut && tallyOf(heldOut.known),
  }
  const description = JSON.stringify(mapNamed(Description.entries, (_, name) => fields[name]))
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
  return classes.map(({ count, ...group }) => ({ ...group, features: sliceRows(features, end, (end += count)) }))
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
): Classifier<I> => {
  const { tensors, metadata } = decodeSafetensors(bytes)
  if (!('classifier_format' in metadata)) fail(BAD, 'it holds weights but no classifier: make one with `met enrol`')
  const version = conformJson(BAD, 'the metadata classifier_format', Natural, metadata.classifier_format)
  if (version > CLASSIFIER_FORMAT) {
    const reason = `the classifier has format ${version}, and this release reads up to ${CLASSIFIER_FORMAT}`
    fail('NewerFormat', `${reason}: update meta-evidential-transformer`)
  }
  const description = conformJson(BAD, 'the metadata classifier', Description, metadata.classifier)
  const { classes, heldOutClasses, ...fitted } = description
  const weights = filterNamed(tensors, (name) => !name.startsWith(PREFIX))
  const model = modelFromFile({ tensors: weights, metadata }, given)
  const examples = identified(groupsOf(tensors, EXAMPLES, classes))
  const metric = fitted.metric ?? defaultMetric(model)
  if (examples.length > 0) unwrap(checkHead(model, examples[0].features.shape[1]))
  const heldOut = heldOutClasses && {
    known: groupsOf(tensors, KNOWN, heldOutClasses),
    ...(UNKNOWN in tensors && { unknown: checkedFeatures(tensors, UNKNOWN) }),
  }
  const labels = classes.map(({ label }) => label)
  return {
    ...fitted,
    ...(metric && { metric }),
    model,
    examples,
    ...(heldOut && { heldOut }),
    classes: labels,
    runtime: runtimeOf(runtime),
  }
}
