// A pretrained model in the Hugging Face hub's layout: two JSON files and the weights.
import * as v from 'valibot'
import { encoderOf } from '../vision/backbones/embed.js'
import { BACKBONE_PREFIX, transformerOf } from '../vision/backbones/transformer-weights.js'
import type { Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import { LIMITS } from '../core/limits.js'
import { quoted } from '../core/messages.js'
import type { Model, Origin, Preprocessing, TransformerSettings } from '../core/model.js'
import { conform, conformJson, Finite, Natural } from '../core/schema.js'
import type { Tensor } from '../core/tensor.js'
import { preprocessingOf } from './model-file.js'

export const CONFIG_FILE = 'config.json'
export const PREPROCESSOR_FILE = 'preprocessor_config.json'
export const WEIGHTS_FILE = 'model.safetensors'

const OTHER_MODELS = 'pass a `backbone` function (see "Your own backbone" in the manual), or give its features'

const unsupported = (what: string): never =>
  fail('UnsupportedModel', `${what}, but only DINOv2 and SigLIP of a fixed size run here: for another, ${OTHER_MODELS}`)

const ARCHITECTURES = ['dinov2', 'dinov2_with_registers', 'siglip', 'siglip_vision_model']

const ACTIVATIONS = new Map<string, TransformerSettings['activation']>([
  ['gelu', 'gelu'],
  ['gelu_pytorch_tanh', 'tanhGelu'],
  ['gelu_new', 'tanhGelu'],
])

const Kind = v.object({
  model_type: v.optional(v.string()),
  architecture: v.optional(v.string()),
  vision_config: v.optional(v.unknown()),
})

/** The defaults are those of the transformers library. */
const Config = v.object({
  hidden_size: v.optional(Natural, 768),
  num_hidden_layers: v.optional(Natural, 12),
  num_attention_heads: v.optional(v.pipe(Natural, v.minValue(1)), 12),
  intermediate_size: v.optional(Natural),
  mlp_ratio: v.optional(Finite, 4),
  layer_norm_eps: v.optional(v.pipe(Finite, v.gtValue(0)), 1e-6),
  hidden_act: v.optional(v.string()),
  use_swiglu_ffn: v.optional(v.boolean(), false),
  vision_use_head: v.optional(v.boolean(), true),
})

const jsonOf = (file: string, bytes: Uint8Array): unknown =>
  conformJson('BadModel', file, v.unknown(), new TextDecoder().decode(bytes))

/** Reads `config.json`. It refuses any other architecture, and a model that is too large, before a weight is fetched. */
export const decodeConfig = (bytes: Uint8Array): TransformerSettings => {
  const json = jsonOf(CONFIG_FILE, bytes)
  const { model_type, architecture = 'unnamed', vision_config = {} } = conform('BadModel', CONFIG_FILE, Kind, json)
  const kind = model_type ?? architecture
  if (kind.startsWith('siglip2')) unsupported('it is a SigLIP of variable size (NaFlex)')
  if (!ARCHITECTURES.includes(kind)) unsupported(`its architecture is ${quoted(kind)}`)
  const isSiglip = kind.startsWith('siglip')
  const config = conform('BadModel', CONFIG_FILE, Config, kind === 'siglip' ? vision_config : json)
  if (!config.vision_use_head) fail('UnsupportedModel', 'it has no head to pool its patches into one feature')
  const { hidden_act = isSiglip ? 'gelu_pytorch_tanh' : 'gelu', hidden_size: d, num_hidden_layers: depth } = config
  const named = config.use_swiglu_ffn ? 'swiglu' : hidden_act
  const activation = ACTIVATIONS.get(named) ?? unsupported(`its activation is ${quoted(named)}`)
  const hidden = isSiglip ? (config.intermediate_size ?? 3072) : config.mlp_ratio * d
  // SigLIP's probe weighs as much as a block.
  const weights = (depth + Number(isSiglip)) * (4 * d * d + 2 * d * hidden)
  if (weights > LIMITS.elements) {
    const [found, limit] = [weights, LIMITS.elements].map((count) => Math.round(count / 1e6))
    fail('TooLarge', `it has ${found} million weights, over the limit of ${limit} million: ${OTHER_MODELS}`)
  }
  const { num_attention_heads: heads, layer_norm_eps: epsilon } = config
  return { heads, epsilon, activation, antialias: kind === 'dinov2_with_registers', precision: 'int16' }
}

/** Pillow's numbers for its filters. */
const [BILINEAR, BICUBIC] = [2, 3]

const PerChannel = v.array(Finite)

/** A size in any of its spellings, as the side of a square with as many pixels. */
const Side = v.pipe(
  v.union([Natural, v.object({ shortest_edge: Natural }), v.object({ height: Natural, width: Natural })]),
  v.transform((size) =>
    typeof size === 'number' ? size : 'height' in size ? Math.sqrt(size.height * size.width) : size.shortest_edge,
  ),
  v.transform(Math.round),
)

const Preprocessor = v.object({
  size: Side,
  crop_size: v.nullish(Side),
  resample: v.optional(v.picklist([BILINEAR, BICUBIC]), BICUBIC),
  image_mean: PerChannel,
  image_std: PerChannel,
  rescale_factor: v.optional(v.pipe(Finite, v.gtValue(0)), 1 / 255),
  do_normalize: v.optional(v.boolean(), true),
  do_rescale: v.optional(v.boolean(), true),
  do_resize: v.optional(v.literal(true)),
  do_center_crop: v.nullish(v.boolean(), true),
})

/** Reads `preprocessor_config.json`. The picture is kept whole: a crop gives only the size, and `resize` for a framing that crops. */
export const decodePreprocessor = (bytes: Uint8Array): Preprocessing => {
  const steps = conform('BadModel', PREPROCESSOR_FILE, Preprocessor, jsonOf(PREPROCESSOR_FILE, bytes))
  // Our mean and deviation are of pixel / 255, so any other scale goes into them.
  const white = steps.do_rescale ? Math.fround(255 * steps.rescale_factor) : 255
  const scaled = (values: readonly number[], idle: number): number[] =>
    values.map((value) => (steps.do_normalize ? value : idle) / white)
  return preprocessingOf({
    ...(steps.do_center_crop && steps.crop_size ? { size: steps.crop_size, resize: steps.size } : { size: steps.size }),
    mean: scaled(steps.image_mean, 0),
    std: scaled(steps.image_std, 1),
    filter: steps.resample === BICUBIC ? 'bicubic' : 'bilinear',
    framing: 'whole',
  })
}

/** Whether a stored weight is needed for pictures. SigLIP's file also holds a tower for text. */
export const isTowerWeight = (name: string): boolean => !/^(text_model\.|logit_)/.test(name)

/** The other names that weights are stored under: within a larger model, and DINOv2's newer ones. */
const RENAMINGS = [
  [/^(dinov2|dinov2_with_registers|vision_model)\./, ''],
  ['.attention.q_proj.', '.attention.attention.query.'],
  ['.attention.k_proj.', '.attention.attention.key.'],
  ['.attention.v_proj.', '.attention.attention.value.'],
  ['.attention.o_proj.', '.attention.output.dense.'],
] as const

const standardName = (stored: string): string =>
  BACKBONE_PREFIX + RENAMINGS.reduce((name, [from, to]) => name.replace(from, to), stored)

/** A pretrained backbone from its file's tensors. DINOv2 sees a picture at its own shape, and SigLIP as a square. */
export const pretrainedModel = (
  tensors: Named<Tensor>,
  about: { readonly transformer: TransformerSettings; readonly preprocessing: Preprocessing; readonly origin: Origin },
): Model => {
  const tower = Object.keys(tensors).filter(isTowerWeight)
  const weights = Object.fromEntries(tower.map((name) => [standardName(name), tensors[name]]))
  const { name, patches } = transformerOf(weights, about.transformer)
  const preprocessing = { ...about.preprocessing, ...(name === 'dinov2' && { patch: patches.weight.shape[2] }) }
  return encoderOf({ weights, settings: {}, ...about, preprocessing }).model
}
