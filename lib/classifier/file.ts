import * as v from 'valibot'
import { filterNamed, range, withoutAbsent, type Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import { quoted } from '../core/messages.js'
import type { Model } from '../core/model.js'
import { rowsOf, stack } from '../core/rows.js'
import { conform, conformJson, Finite, Natural } from '../core/schema.js'
import type { Tensor } from '../core/tensor.js'
import { checkHead } from '../met/head.js'
import { modelFromFile, modelToFile } from '../models/model-file.js'
import { decodeSafetensors, encodeSafetensors } from '../models/safetensors.js'
import { describeFlaw, type Flaw } from '../vision/pictures/flaws.js'
import { METRICS, SCORE_SOURCES, THRESHOLD_SOURCES, type Classifier, type Example, type Runtime } from './classifier.js'
import { classesOf, groupedBy, withIds } from './examples.js'
import { LARGEST_FEATURE, type Input } from './inputs.js'
import { migrated } from './migration.js'
import { aimsOf, runtimeOf } from './options.js'

/** The newest classifier format that this release reads, and the one that it writes. See docs/classifier.md. */
export const CLASSIFIER_FORMAT = 3

const BAD = 'BadClassifier'
const [PREFIX, EVIDENCE] = ['classifier.', 'evidence.']

const Size = v.pipe(Finite, v.minValue(0))
const Share = v.pipe(Size, v.maxValue(1))
const [Maybe, Flag, Texts] = [v.optional(Finite), v.optional(v.boolean()), v.optional(v.array(v.string()))]
const Range = v.optional(v.strictTuple([Share, Share]))

/** Labels are listed, never used as keys, so `10`, `2` and `constructor` come back as they went in. */
const Classes = v.pipe(
  v.array(
    v.object({
      label: v.nullable(v.string()),
      count: v.pipe(Natural, v.minValue(1)),
      ids: Texts,
      flaws: v.optional(v.array(v.nullable(v.custom<Flaw>((name) => typeof describeFlaw(name as Flaw) === 'string')))),
    }),
  ),
  v.check((all) => new Set(all.map(({ label }) => label)).size === all.length, 'Expected distinct labels'),
  v.check(
    (all) => all.every(({ count, ids, flaws }) => [ids, flaws].every((list) => (list?.length ?? count) === count)),
    'Expected an entry for each example',
  ),
)
type Classes = v.InferOutput<typeof Classes>

const Sample = v.object({
  source: v.picklist(SCORE_SOURCES),
  scores: v.array(Finite),
  weights: v.optional(v.array(Size)),
  far: Size,
  count: Size,
  accuracy: v.optional(Share),
})

const Description = v.object({
  metric: v.optional(v.picklist(METRICS)),
  backboneName: v.optional(v.string()),
  aims: v.object({ keep: Maybe, reject: Maybe, balanced: Flag, perClass: Flag }),
  classes: Classes,
  heldOutClasses: Classes,
  threshold: v.object({
    value: Finite,
    source: v.picklist(THRESHOLD_SOURCES),
    guaranteed: v.boolean(),
    samples: Natural,
    perClass: v.optional(v.array(Finite)),
  }),
  rates: v.object({ kept: v.optional(Share), rejected: v.optional(Share), keptRange: Range, rejectedRange: Range }),
  known: v.optional(Sample),
  strangers: v.optional(Sample),
  tuning: v.object({ evr: Maybe, ratio: v.optional(Size) }),
  opponents: Natural,
  reach: Size,
  warnings: v.array(v.object({ _tag: v.string(), message: v.string(), ids: Texts, labels: Texts })),
})

const tallyOf = (examples: readonly Example[]): Classes =>
  [...groupedBy(examples, ({ label }) => label)].map(([label, own]) => {
    const flaws = own.some(({ flaw }) => flaw) ? own.map(({ flaw }) => flaw ?? null) : undefined
    return { label, count: own.length, ids: own.map(({ id }) => id), flaws }
  })

/** The tensors whose names begin with `from`, which becomes `to`. */
const renamed = (tensors: Named<Tensor | undefined>, from: string, to: string): Named<Tensor> => {
  const chosen = Object.entries(tensors).filter(([name]) => name.startsWith(from))
  return Object.fromEntries(chosen.flatMap(([name, x]) => (x ? [[to + name.slice(from.length), x]] : [])))
}

export interface SaveOptions {
  /** Includes the weights of a backbone from the hub, which the file otherwise only names. */
  readonly standalone?: boolean
}

/** A classifier as one safetensors file, with all that its answers depend on. Equal classifiers give equal bytes. */
export const classifierToBytes = <I>(classifier: Classifier<I>, options: SaveOptions = {}): Uint8Array<ArrayBuffer> => {
  const { model, runtime, tuning } = classifier
  const { tensors, metadata } = modelToFile(model, options.standalone === true)
  const parts = [classifier.examples, classifier.heldOut]
  const [classes, heldOutClasses] = parts.map(tallyOf)
  const [examples, held_out] = parts.map((own) => (own.length > 0 ? stack(own.map((e) => e.features)) : undefined))
  const fields = { ...classifier, classes, heldOutClasses, backboneName: runtime.backboneName }
  const description = JSON.stringify(conform(BAD, 'the classifier', Description, fields))
  return encodeSafetensors({
    tensors: {
      // A classifier's file also loads as a model, which then carries the old examples among its weights.
      ...filterNamed(tensors, (name) => !name.startsWith(PREFIX)),
      ...renamed({ examples, held_out, ...renamed(tuning.evidenceWeights ?? {}, '', EVIDENCE) }, '', PREFIX),
    },
    metadata: { ...metadata, classifier_format: String(CLASSIFIER_FORMAT), classifier: description },
  })
}

const examplesIn = (tensors: Named<Tensor>, name: string, classes: Classes): Example[] => {
  if (classes.length === 0) return []
  const refuse = (reason: string): never => fail(BAD, `the tensor ${quoted(PREFIX + name)} ${reason}`)
  const { shape, data } = tensors[name] ?? refuse('is missing')
  if (shape.length !== 2 || shape[1] === 0 || shape[1] !== tensors.examples?.shape[1])
    refuse(`has the shape [${shape.join(', ')}], which does not fit the enrolled features`)
  const at = data.findIndex((value: number) => !(Math.abs(value) <= LARGEST_FEATURE))
  if (at >= 0) refuse(`holds ${data[at]} in row ${Math.floor(at / shape[1])}`)
  const [rows, total] = [rowsOf(tensors[name]), classes.reduce((sum, { count }) => sum + count, 0)]
  if (total !== rows.length) refuse(`has ${rows.length} rows, but its classes ${total}`)
  const entries = classes.flatMap(({ label, count, ids, flaws }) =>
    range(count).map((k) => ({ id: ids?.[k], label, flaw: flaws?.[k] ?? undefined })),
  )
  return withIds(entries.map((entry, row) => ({ ...entry, features: rows[row] })))
}

/** What a classifier's file may lack: code, such as your own `backbone`, and weights that it only names. */
export interface OpenOptions<I = Input> extends Partial<Runtime<I>> {
  /** The backbone from the hub that the file names. A file that holds its own does not read this. */
  readonly model?: Model
}

const withName = <I>(runtime: Runtime<I>, saved = runtime.backboneName): Runtime<I> => {
  const { backbone, backboneName: given } = runtime
  if (given === saved || (given ?? backbone) === undefined) return { ...runtime, backboneName: saved }
  const fault = given === undefined ? 'pass that as backboneName' : `the one given is ${quoted(given)}`
  const message = `the file was made with the backbone ${quoted(saved ?? '')}: ${fault}`
  return fail('WrongModel', message, { field: 'backboneName' })
}

export const classifierFromBytes = <I = Input>(
  bytes: Uint8Array | ArrayBuffer,
  options: OpenOptions<I> = {},
): Classifier<I> => {
  const { tensors: all, metadata } = decodeSafetensors(bytes)
  if (!('classifier_format' in metadata)) fail(BAD, 'it holds weights but no classifier: make one with `met enrol`')
  const version = conformJson(BAD, 'the metadata classifier_format', Natural, metadata.classifier_format)
  if (version > CLASSIFIER_FORMAT) {
    const reason = `the classifier has format ${version}, and this release reads up to ${CLASSIFIER_FORMAT}`
    fail('NewerFormat', `${reason}: update meta-evidential-transformer`)
  }
  const [what, runtime] = ['the metadata classifier', runtimeOf(options)]
  const weights = filterNamed(all, (name) => !name.startsWith(PREFIX))
  const model = modelFromFile({ tensors: weights, metadata }, options.model)
  const json = conformJson(BAD, what, v.unknown(), metadata.classifier)
  const stored = { description: json, tensors: renamed(all, PREFIX, '') }
  const [rows, width] = stored.tensors.examples?.shape ?? []
  if (rows > 0 && width > 0) checkHead(model, width)
  const { description, tensors } = version < CLASSIFIER_FORMAT ? migrated(stored, model, runtime) : stored
  const described = conform(BAD, what, Description, description)
  const { classes, heldOutClasses, backboneName, aims, tuning, ...fitted } = described
  const [examples, evidenceWeights] = [examplesIn(tensors, 'examples', classes), renamed(tensors, EVIDENCE, '')]
  const isEvidential = fitted.metric === 'evidential' && classesOf(examples).length > 0
  if (isEvidential && Object.keys(evidenceWeights).length === 0) fail(BAD, 'the weights of its evidence are missing')
  return withoutAbsent({
    ...{ ...fitted, model, examples, aims: aimsOf(aims), classes: classesOf(examples) },
    heldOut: examplesIn(tensors, 'held_out', heldOutClasses),
    tuning: withoutAbsent({ ...tuning, evidenceWeights: isEvidential ? evidenceWeights : undefined }),
    runtime: withName(runtime, backboneName),
  })
}
