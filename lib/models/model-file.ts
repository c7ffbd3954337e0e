import * as v from 'valibot'
import { isBackboneWeight } from '../vision/backbones/backbone.js'
import { filterNamed, mapNamed, withoutAbsent, type Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import { LIMITS } from '../core/limits.js'
import { quoted } from '../core/messages.js'
import { FILTERS, FRAMINGS, POOLINGS, PRESET_NAMES, type Model, type Preprocessing } from '../core/model.js'
import { PRECISIONS } from '../core/ops.js'
import type { Watch } from '../core/progress.js'
import { conform, conformJson, Finite, Natural } from '../core/schema.js'
import { parseSettings } from '../core/settings.js'
import type { Tensor } from '../core/tensor.js'
import { presetOf } from '../met/transform-weights.js'
import { VARIANTS } from '../met/variants.js'
import { fromEarlierFormat } from './earlier-models.js'
import { CHECKSUM, decodeSafetensors, encodeSafetensors, failAsDamaged, type TensorFile } from './safetensors.js'

/** The newest model format that this release reads, and the one that it writes. docs/models.md describes it. */
const MODEL_FORMAT = 3

const perChannel = (value: v.GenericSchema<number>): v.GenericSchema<number[]> =>
  v.pipe(
    v.array(value),
    v.check(({ length }) => length === 1 || length === 3, 'Expected one value for grey or three for RGB'),
  )

const Side = v.pipe(Natural, v.minValue(1), v.maxValue(LIMITS.imageSize))
const PreprocessingSchema = v.pipe(
  v.object({
    size: Side,
    mean: perChannel(Finite),
    std: perChannel(v.pipe(Finite, v.gtValue(0))),
    resize: v.optional(v.pipe(Natural, v.maxValue(2 * LIMITS.imageSize))),
    filter: v.optional(v.picklist(FILTERS)),
    framing: v.optional(v.picklist(FRAMINGS)),
    patch: v.optional(Side),
  }),
  v.check(({ size, resize = size }) => resize >= size, 'Expected a resize that is no smaller than the crop'),
)
const isSetting = (value: unknown): boolean => Number.isFinite(value) || ['string', 'boolean'].includes(typeof value)
const Settings = v.record(v.string(), v.custom<number | string | boolean>(isSetting))

// These become parts of a URL and of a path, so no part may be empty or begin with a dot.
export const REPOSITORY = /^(?!.*--)\w[\w.-]{0,95}\/\w[\w.-]{0,95}$/
export const REVISION = /^(?=.{1,100}$)\w[\w.+-]*(\/\w[\w.+-]*)*$/

const Transformer = v.object({
  heads: v.pipe(Natural, v.minValue(1)),
  epsilon: v.pipe(Finite, v.gtValue(0)),
  activation: v.optional(v.picklist(['gelu', 'tanhGelu']), 'gelu'),
  antialias: v.boolean(),
  precision: v.picklist(PRECISIONS),
})
const Origin = v.object({
  sha256: v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/, 'Expected a SHA-256')),
  repository: v.optional(v.pipe(v.string(), v.regex(REPOSITORY, 'Expected OWNER/NAME'))),
  revision: v.optional(v.pipe(v.string(), v.regex(REVISION, 'Expected a commit, a branch or a tag'))),
})

/** The parts of a model that its metadata hold as JSON, each under its name in snake case. */
const PARTS = {
  pooling: v.picklist(POOLINGS),
  mirror: v.boolean(),
  photographsOnly: v.boolean(),
  columns: v.array(v.string()),
  transformer: Transformer,
  origin: Origin,
  madeBy: v.string(),
  nuisances: v.array(v.array(Finite)),
  settings: Settings,
  validation: v.array(v.object({ shots: Natural, evr: Finite, scores: v.array(Finite) })),
  seen: v.object({ train: v.array(v.string()), val: v.array(v.string()) }),
  training: Settings,
} satisfies { [Part in keyof Model]?: v.GenericSchema<unknown, Model[Part]> }

const keyOf = (part: string): string => part.replace(/[A-Z]/g, '_$&').toLowerCase()

/** Checks a picture size, mean and deviation from outside. */
export const preprocessingOf = (value: unknown): Preprocessing =>
  conform('BadModel', 'the image size, mean or std', PreprocessingSchema, value)

const checkFinite = (name: string, { data }: Tensor): void => {
  for (let at = 0; at < data.length; at++) {
    if (!Number.isFinite(data[at])) fail('NotFinite', `the weight ${quoted(name)} holds ${data[at]}`)
  }
}

/** The backbone that a file names in place of holding it. Only its hash matters, not where the caller found it. */
const namedBackbone = ({ origin }: Model, given?: Model): Named<Tensor> => {
  if (origin === undefined) return fail('BadModel', 'it neither holds its transformer nor says where that is')
  const wanted = `${origin.repository ?? 'the backbone'} (SHA-256 ${origin.sha256.slice(0, 12)})`
  if (given === undefined) {
    const remedy = 'pass that as `model`, or open the file with loadClassifier or fetchClassifier'
    return fail('NoModel', `the file names ${wanted} and does not hold it: ${remedy}`, { field: 'model', origin })
  }
  return given?.origin?.sha256 === origin.sha256
    ? filterNamed(given.weights, isBackboneWeight)
    : fail('WrongModel', `the file was made with ${wanted}, and the given model is another`, { field: 'model' })
}

/**
 * @internal A model from its file's contents. A checkpoint with no metadata is a model of weights alone.
 * @param backbone - Supplies the weights of a pretrained backbone that the file only names.
 */
export const modelFromFile = ({ tensors, metadata }: TensorFile, backbone?: Model, watch: Watch = {}): Model => {
  const field = <A>(name: string, schema: v.GenericSchema<unknown, A>): A | undefined =>
    name in metadata ? conformJson('BadModel', `the metadata ${name}`, schema, metadata[name]) : undefined
  const version = field('met_format', Natural) ?? 0
  if (version > MODEL_FORMAT) {
    const remedy = 'update meta-evidential-transformer'
    fail('NewerFormat', `the model has format ${version}, and this release reads up to ${MODEL_FORMAT}: ${remedy}`)
  }
  if (version > 1 && !(CHECKSUM in metadata)) failAsDamaged()
  const [size, mean, std] = ['image_size', 'mean', 'std'].map((name) => field(name, v.unknown()))
  const preparation = { ...field('preparation', v.record(v.string(), v.unknown())), size, mean, std }
  const parts: Partial<Model> = mapNamed<v.GenericSchema, unknown>(PARTS, (schema, part) => field(keyOf(part), schema))
  for (const [name, weight] of Object.entries(tensors)) checkFinite(name, weight)
  const model = withoutAbsent({
    ...parts,
    weights: tensors,
    preprocessing: (size ?? mean ?? std) === undefined ? undefined : preprocessingOf(preparation),
    method: metadata.method as string | undefined,
    preset: conform('BadModel', 'the metadata preset', v.optional(v.picklist(PRESET_NAMES)), metadata.preset),
    settings: parts.settings ?? {},
  })
  const isWhole = model.transformer === undefined || Object.keys(model.weights).some(isBackboneWeight)
  const whole = isWhole ? model : { ...model, weights: { ...namedBackbone(model, backbone), ...model.weights } }
  return version < 3 && 'settings' in metadata ? fromEarlierFormat(whole, watch) : whole
}

/**
 * @internal A model as a file's contents. Throws a `MetError` for one that could not be loaded again, such as one with a NaN.
 * Unless it is to be `standalone`, the file names a backbone from the hub in place of holding it.
 */
export const modelToFile = (model: Model, standalone = true): TensorFile => {
  const { preprocessing, transformer, origin, method, preset } = model
  const read = presetOf(model)
  // Every value is saved, so a later change of a default changes no file's meaning.
  const settings = { ...(read && parseSettings(VARIANTS[read].settings, model.settings)), ...model.settings }
  const isNamed = !standalone && transformer !== undefined && origin?.repository !== undefined
  const weights = filterNamed(model.weights, (name) => !(isNamed && isBackboneWeight(name)))
  const { size: image_size, mean, std, ...steps } = preprocessing ?? {}
  const preparation = Object.keys(withoutAbsent(steps)).length > 0 ? steps : undefined
  const parts = mapNamed<unknown, unknown>(PARTS, (_, part) => model[part as keyof typeof PARTS])
  const values = withoutAbsent({ met_format: MODEL_FORMAT, image_size, mean, std, preparation, ...parts, settings })
  const metadata = Object.fromEntries([
    ...Object.entries(values).map(([name, value]) => [keyOf(name), JSON.stringify(value)]),
    // `format` tells Hugging Face's loaders that the layout is PyTorch's.
    ...Object.entries(withoutAbsent({ format: 'pt', [CHECKSUM]: '', method, preset })),
  ]) as Named<string>
  const file = { tensors: weights, metadata }
  modelFromFile(file, model)
  return file
}

export const modelFromBytes = (bytes: Uint8Array | ArrayBuffer, watch?: Watch): Model =>
  modelFromFile(decodeSafetensors(bytes), undefined, watch)

/** A model as a safetensors file. `half` nearly halves it, by rounding filters and matrices to 11 significant bits. */
export const modelToBytes = (model: Model, options?: { readonly half?: boolean }): Uint8Array<ArrayBuffer> =>
  // Rounded weights are no longer those of their origin.
  encodeSafetensors(modelToFile(options?.half ? { ...model, origin: undefined } : model), options)
