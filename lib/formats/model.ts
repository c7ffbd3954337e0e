import * as E from 'fp-ts/lib/Either.js'
import { pipe } from 'fp-ts/lib/function.js'
import * as v from 'valibot'
import type { Named } from '../core/collections.js'
import { attempt, fail, unwrap, type Outcome } from '../core/failure.js'
import { FILTERS, FRAMINGS, PRESET_NAMES, type Model, type Preprocessing } from '../core/model.js'
import type { Tensor } from '../core/tensor.js'
import { quoted } from '../core/messages.js'
import { LIMITS } from '../core/limits.js'
import { decodeSafetensors, encodeSafetensors, type TensorFile } from './safetensors.js'
import { conform, conformJson, Finite, Natural } from '../core/schema.js'

/** The newest model format that this release reads, and the one that it writes. docs/models.md describes it. */
export const MODEL_FORMAT = 1

const BAD = 'BadModel'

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
  }),
  v.check(({ size, resize = size }) => resize >= size, 'Expected a resize that is no smaller than the crop'),
)
const Settings = v.record(v.string(), v.union([Finite, v.string(), v.boolean()]))
const Validation = v.array(v.object({ shots: Natural, evr: Finite, scores: v.array(Finite) }))

/** Checks a picture size, mean and deviation from outside. */
export const preprocessingOf = (value: unknown): Outcome<Preprocessing> =>
  attempt(() => conform('BadPreprocessing', 'the image size, mean or std', PreprocessingSchema, value))

/** FEAT's name for a weight, from those of multi-GPU runs, its pre-trained Conv-4 and a bare encoder. */
const standardName = (name: string): string =>
  name
    .replace(/^(module\.|_orig_mod\.)+/, '')
    .replace(/^encoder\.module\./, 'encoder.')
    .replace(/^encoder\.(?=\d)/, 'encoder.encoder.')

const checkFinite = (name: string, { data }: Tensor): void => {
  for (let at = 0; at < data.length; at++) {
    if (!Number.isFinite(data[at])) fail('NotFinite', `the weight ${quoted(name)} holds ${data[at]}`)
  }
}

const weightsOf = (tensors: Named<Tensor>): Named<Tensor> => {
  const weights = new Map<string, Tensor>()
  for (const [stored, value] of Object.entries(tensors)) {
    if (stored.endsWith('.num_batches_tracked')) continue
    const name = standardName(stored)
    if (weights.has(name)) fail(BAD, `two weights stand for ${quoted(name)}`)
    checkFinite(stored, value)
    weights.set(name, value)
  }
  return Object.fromEntries(weights)
}

const withoutAbsent = <A extends object>(fields: A): A =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as A

/** A model from its file's contents. A checkpoint with no metadata is a model of weights alone. */
export const modelFromFile = ({ tensors, metadata }: TensorFile): Outcome<Model> =>
  attempt(() => {
    const field = <A>(name: string, schema: v.GenericSchema<unknown, A>): A | undefined =>
      name in metadata ? conformJson(BAD, `the metadata ${name}`, schema, metadata[name]) : undefined
    const version = field('met_format', Natural) ?? MODEL_FORMAT
    if (version > MODEL_FORMAT) {
      const remedy = 'update meta-evidential-transformer'
      fail('NewerFormat', `the model has format ${version}, and this release reads up to ${MODEL_FORMAT}: ${remedy}`)
    }
    const [size, mean, std] = ['image_size', 'mean', 'std'].map((name) => field(name, v.unknown()))
    const preparation = { ...field('preparation', v.record(v.string(), v.unknown())), size, mean, std }
    return withoutAbsent({
      weights: weightsOf(tensors),
      preprocessing: (size ?? mean ?? std) === undefined ? undefined : unwrap(preprocessingOf(preparation)),
      method: metadata.method as string | undefined,
      preset: conform(BAD, 'the metadata preset', v.optional(v.picklist(PRESET_NAMES)), metadata.preset),
      settings: field('settings', Settings) ?? {},
      validation: field('validation', Validation),
      training: field('training', Settings),
    })
  })

/** A model as a file's contents. Throws a `MetError` for one that could not be loaded again, such as one with a NaN. */
export const modelToFile = (model: Model): TensorFile => {
  const { weights, preprocessing, method, preset, settings, validation, training } = model
  const { size: image_size, mean, std, ...steps } = preprocessing ?? {}
  const preparation = Object.keys(withoutAbsent(steps)).length > 0 ? steps : undefined
  const values = withoutAbsent({
    met_format: MODEL_FORMAT,
    image_size,
    mean,
    std,
    preparation,
    settings,
    validation,
    training,
  })
  const metadata = Object.fromEntries([
    ...Object.entries(values).map(([name, value]) => [name, JSON.stringify(value)]),
    // `format` tells Hugging Face's loaders that the layout is PyTorch's.
    ...Object.entries(withoutAbsent({ format: 'pt', method, preset })),
  ]) as Named<string>
  const file = { tensors: weights, metadata }
  unwrap(modelFromFile(file))
  return file
}

export const modelFromBytes = (bytes: Uint8Array | ArrayBuffer): Outcome<Model> =>
  pipe(decodeSafetensors(bytes), E.chain(modelFromFile))

/** A model as a safetensors file. `half` nearly halves it, by rounding filters and matrices to 11 significant bits. */
export const modelToBytes = (model: Model, options?: { readonly half?: boolean }): Uint8Array =>
  encodeSafetensors(modelToFile(model), options)
