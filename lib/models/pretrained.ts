// A pretrained model in the Hugging Face hub's layout: two JSON files and the weights.
import * as v from 'valibot'
import { encoderOf } from '../vision/backbones/embed.js'
import { BACKBONE_PREFIX } from '../vision/backbones/transformer-weights.js'
import { fail } from '../core/failure.js'
import { quoted } from '../core/messages.js'
import type { Model, Origin, Preprocessing, TransformerSettings } from '../core/model.js'
import { conform, conformJson, Finite, Natural } from '../core/schema.js'
import { preprocessingOf } from './model-file.js'
import { decodeSafetensors } from './safetensors.js'

export const CONFIG_FILE = 'config.json'
export const PREPROCESSOR_FILE = 'preprocessor_config.json'
export const WEIGHTS_FILE = 'model.safetensors'

const unsupported = (what: string): never =>
  fail(
    'UnsupportedModel',
    `${what}, but only DINOv2 small, base and large, with or without registers, run here: ` +
      'for any other model, pass a `backbone` function (see "Your own backbone" in the manual), or give its features',
  )

const Kind = v.object({ model_type: v.optional(v.string()), architecture: v.optional(v.string()) })

/** The defaults are those of the transformers library. */
const Config = v.object({
  num_attention_heads: v.optional(v.pipe(Natural, v.minValue(1)), 12),
  layer_norm_eps: v.optional(v.pipe(Finite, v.gtValue(0)), 1e-6),
  hidden_act: v.optional(v.string(), 'gelu'),
  use_swiglu_ffn: v.optional(v.boolean(), false),
})

const jsonOf = (file: string, bytes: Uint8Array): unknown =>
  conformJson('BadModel', file, v.unknown(), new TextDecoder().decode(bytes))

/** Reads `config.json`, and refuses any other architecture by name. */
export const decodeConfig = (bytes: Uint8Array): TransformerSettings => {
  const json = jsonOf(CONFIG_FILE, bytes)
  const { architecture = 'unnamed', model_type: kind = architecture } = conform('BadModel', CONFIG_FILE, Kind, json)
  if (kind !== 'dinov2' && kind !== 'dinov2_with_registers') unsupported(`its architecture is ${quoted(kind)}`)
  const config = conform('BadModel', CONFIG_FILE, Config, json)
  const activation = config.use_swiglu_ffn ? 'swiglu' : config.hidden_act
  if (activation !== 'gelu') unsupported(`its activation is ${quoted(activation)}`)
  const { num_attention_heads: heads, layer_norm_eps: epsilon } = config
  return { heads, epsilon, antialias: kind === 'dinov2_with_registers', precision: 'int16' }
}

/** Pillow's numbers for its filters. */
const [BILINEAR, BICUBIC] = [2, 3]

const Always = v.optional(v.literal(true))
const PerChannel = v.array(Finite)

/** Older files give each size as one number. */
const Preprocessor = v.object({
  size: v.union([
    Natural,
    v.pipe(
      v.object({ shortest_edge: Natural }),
      v.transform((size) => size.shortest_edge),
    ),
  ]),
  crop_size: v.union([
    Natural,
    v.pipe(
      v.object({ height: Natural, width: Natural }),
      v.check(({ height, width }) => height === width, 'Expected a square'),
      v.transform(({ height }) => height),
    ),
  ]),
  resample: v.optional(v.picklist([BILINEAR, BICUBIC]), BICUBIC),
  image_mean: PerChannel,
  image_std: PerChannel,
  rescale_factor: v.optional(v.pipe(Finite, v.gtValue(0)), 1 / 255),
  do_normalize: v.optional(v.boolean(), true),
  do_rescale: v.optional(v.boolean(), true),
  do_resize: Always,
  do_center_crop: Always,
})

/** Reads `preprocessor_config.json`. */
export const decodePreprocessor = (bytes: Uint8Array): Preprocessing => {
  const steps = conform('BadPreprocessing', PREPROCESSOR_FILE, Preprocessor, jsonOf(PREPROCESSOR_FILE, bytes))
  // Our mean and deviation are of pixel / 255, so any other scale goes into them.
  const white = steps.do_rescale ? Math.fround(255 * steps.rescale_factor) : 255
  const scaled = (values: readonly number[], idle: number): number[] =>
    values.map((value) => (steps.do_normalize ? value : idle) / white)
  return preprocessingOf({
    size: steps.crop_size,
    mean: scaled(steps.image_mean, 0),
    std: scaled(steps.image_std, 1),
    resize: steps.size,
    filter: steps.resample === BICUBIC ? 'bicubic' : 'bilinear',
    framing: 'centre-floor',
  })
}

/** A model with a task's head on it has the transformer under one of these. */
const WRAPPER = /^dinov2(_with_registers)?\./

/** A pretrained backbone. Its weights are views on `bytes`, which the caller gives up. */
export const pretrainedModel = (
  bytes: Uint8Array,
  about: { readonly transformer: TransformerSettings; readonly preprocessing: Preprocessing; readonly origin: Origin },
): Model => {
  const { tensors } = decodeSafetensors(bytes, { adopt: true })
  const named = Object.entries(tensors).map(([name, value]) => [BACKBONE_PREFIX + name.replace(WRAPPER, ''), value])
  return encoderOf({ weights: Object.fromEntries(named), settings: {}, ...about }).model
}
