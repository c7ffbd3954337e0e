// Reads a vision transformer from weights under the names that Hugging Face's transformers library gives them.
import { range, type Named } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import type { TransformerSettings } from '../../core/model.js'
import type { Affine, Dense } from '../../core/ops.js'
import { sameShape, type Shape } from '../../core/shape.js'
import { concatRows, filled, tensor, type Tensor } from '../../core/tensor.js'
import type { Layers, VisionTransformer } from './vision-transformer.js'

/** Those names stand under this prefix, as every backbone's weights do. */
export const BACKBONE_PREFIX = 'encoder.'

/** The parts of a transformer of width `d`, each with its shape checked. */
interface Reader {
  readonly d: number
  readonly count: (ending: string) => number
  readonly stored: (name: string) => Tensor
  readonly shaped: (name: string, shape: Shape) => Tensor
  readonly norm: (name: string) => Affine<Tensor>
  readonly dense: (name: string, outputs?: number, inputs?: number) => Dense
  readonly mlp: (name: string) => Pick<Layers, 'fc1' | 'fc2'>
}

const readerOf = (weights: Named<Tensor>, patches: string, { precision }: TransformerSettings): Reader => {
  const count = (ending: string): number => Object.keys(weights).filter((name) => name.endsWith(ending)).length
  const stored = (name: string): Tensor =>
    weights[BACKBONE_PREFIX + name] ?? fail('BadModel', `the transformer lacks the weight ${name}`)
  const shaped = (name: string, shape: Shape): Tensor =>
    sameShape(stored(name).shape, shape) && !shape.includes(0)
      ? stored(name)
      : fail('BadModel', `${name} has shape [${stored(name).shape.join(', ')}], not [${shape.join(', ')}]`)
  const [d] = stored(`${patches}.weight`).shape
  // As with `qkv_bias: false`.
  const isUnbiased = (name: string): boolean => /\.(query|key|value)$/.test(name) && count('.query.bias') === 0
  const dense = (name: string, outputs = d, inputs = d): Dense => ({
    weight: shaped(`${name}.weight`, [outputs, inputs]),
    bias: isUnbiased(name) ? filled([outputs], 0) : shaped(`${name}.bias`, [outputs]),
    precision,
  })
  const norm: Reader['norm'] = (name) => ({ scale: shaped(`${name}.weight`, [d]), shift: shaped(`${name}.bias`, [d]) })
  const mlp: Reader['mlp'] = (name) => {
    const [hidden] = stored(`${name}.fc1.weight`).shape
    return { fc1: dense(`${name}.fc1`, hidden, d), fc2: dense(`${name}.fc2`, d, hidden) }
  }
  return { d, count, stored, shaped, norm, dense, mlp }
}

type Family = (reader: Reader) => Omit<VisionTransformer, keyof TransformerSettings | 'channels' | 'patches'>

/** The side of the largest square grid that so many positions fill. */
const gridOf = (positions: number): number => Math.floor(Math.sqrt(positions)) || 1

const dinov2: Family = ({ d, count, stored, shaped, norm, dense, mlp }) => {
  const [POSITIONS, REGISTERS] = ['embeddings.position_embeddings', 'embeddings.register_tokens']
  const grid = gridOf(stored(POSITIONS).shape[1])
  const { data: positions } = shaped(POSITIONS, [1, 1 + grid * grid, d])
  const classToken = Float64Array.from(shaped('embeddings.cls_token', [1, 1, d]).data, (x, at) => x + positions[at])
  const registers = count(REGISTERS) && stored(REGISTERS).shape[1]
  const others = registers === 0 ? [] : [tensor([registers, d], shaped(REGISTERS, [1, registers, d]).data)]
  return {
    name: 'dinov2',
    positions: tensor([grid, grid, d], positions.subarray(d)),
    leading: concatRows([tensor([1, d], classToken), ...others]),
    blocks: range(count('.norm1.weight') || 1).map((index) => {
      const at = `encoder.layer.${index}`
      const [query, key, value] = ['query', 'key', 'value'].map((name) => dense(`${at}.attention.attention.${name}`))
      return {
        norms: [norm(`${at}.norm1`), norm(`${at}.norm2`)],
        scales: [shaped(`${at}.layer_scale1.lambda1`, [d]), shaped(`${at}.layer_scale2.lambda1`, [d])],
        layers: { query, key, value, output: dense(`${at}.attention.output.dense`), ...mlp(`${at}.mlp`) },
      }
    }),
    norm: norm('layernorm'),
  }
}

const siglip: Family = ({ d, count, stored, shaped, norm, dense, mlp }) => {
  const POSITIONS = 'embeddings.position_embedding.weight'
  const grid = gridOf(stored(POSITIONS).shape[0])
  const output = dense('head.attention.out_proj')
  // The probe's three projections are stored as one.
  const [W, b] = [shaped('head.attention.in_proj_weight', [3 * d, d]), shaped('head.attention.in_proj_bias', [3 * d])]
  const [query, key, value] = range(3).map((part) => ({
    ...output,
    weight: tensor([d, d], W.data.subarray(part * d * d, (part + 1) * d * d)),
    bias: tensor([d], b.data.subarray(part * d, (part + 1) * d)),
  }))
  return {
    name: 'siglip',
    positions: tensor([grid, grid, d], shaped(POSITIONS, [grid * grid, d]).data),
    blocks: range(count('.layer_norm1.weight') || 1).map((index) => {
      const at = `encoder.layers.${index}`
      const [query, key, value, output] = ['q', 'k', 'v', 'out'].map((name) => dense(`${at}.self_attn.${name}_proj`))
      return {
        norms: [norm(`${at}.layer_norm1`), norm(`${at}.layer_norm2`)],
        layers: { query, key, value, output, ...mlp(`${at}.mlp`) },
      }
    }),
    norm: norm('post_layernorm'),
    probe: {
      token: shaped('head.probe', [1, 1, d]),
      norm: norm('head.layernorm'),
      layers: { query, key, value, output, ...mlp('head.mlp') },
    },
  }
}

const [SIGLIP_PATCHES, DINOV2_PATCHES] = ['embeddings.patch_embedding', 'embeddings.patch_embeddings.projection']

/** A transformer from its weights, whose names give its family and whose shapes give its sizes. */
export const transformerOf = (weights: Named<Tensor>, settings: TransformerSettings): VisionTransformer => {
  const isSiglip = `${BACKBONE_PREFIX}${SIGLIP_PATCHES}.weight` in weights
  const [family, name] = isSiglip ? [siglip, SIGLIP_PATCHES] : [dinov2, DINOV2_PATCHES]
  const reader = readerOf(weights, name, settings)
  const [d, channels, side] = reader.stored(`${name}.weight`).shape
  if (d % settings.heads !== 0) fail('BadModel', `a width of ${d} cannot be shared among ${settings.heads} heads`)
  const weight = reader.shaped(`${name}.weight`, [d, channels, side, side])
  return { ...settings, ...family(reader), channels, patches: { weight, bias: reader.shaped(`${name}.bias`, [d]) } }
}
