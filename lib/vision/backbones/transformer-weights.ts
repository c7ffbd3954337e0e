import { range, type Named } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import type { TransformerSettings } from '../../core/model.js'
import type { Affine, Dense } from '../../core/ops.js'
import { sameShape, type Shape } from '../../core/shape.js'
import { filled, tensor, type Tensor } from '../../core/tensor.js'
import type { TransformerBlock, VisionTransformer } from './vision-transformer.js'

/** Hugging Face's names stand under this prefix, as every backbone's weights do. */
export const BACKBONE_PREFIX = 'encoder.'

/** A transformer from its weights, whose shapes give its sizes and are all checked. */
export const transformerOf = (weights: Named<Tensor>, settings: TransformerSettings): VisionTransformer => {
  const has = (name: string): boolean => BACKBONE_PREFIX + name in weights
  const stored = (name: string): Tensor =>
    weights[BACKBONE_PREFIX + name] ?? fail('BadWeights', `the transformer lacks the weight ${name}`)
  const shaped = (name: string, shape: Shape): Tensor =>
    sameShape(stored(name).shape, shape) && !shape.includes(0)
      ? stored(name)
      : fail('BadWeights', `${name} has shape [${stored(name).shape.join(', ')}], not [${shape.join(', ')}]`)

  const PATCHES = 'embeddings.patch_embeddings.projection'
  const [d, channels, side] = stored(`${PATCHES}.weight`).shape
  if (d % settings.heads !== 0) fail('BadWeights', `a width of ${d} cannot be shared among ${settings.heads} heads`)

  /** Tokens are stored with a leading axis for the batch. */
  const tokens = (name: string, count = stored(name).shape[1]): Tensor =>
    tensor([count, d], shaped(name, [1, count, d]).data)
  const norm = (name: string): Affine<Tensor> => ({
    scale: shaped(`${name}.weight`, [d]),
    shift: shaped(`${name}.bias`, [d]),
  })
  const dense = (name: string, outputs: number, inputs: number): Dense => ({
    weight: shaped(`${name}.weight`, [outputs, inputs]),
    bias: shaped(`${name}.bias`, [outputs]),
    precision: settings.precision,
  })
  const block = (at: string): TransformerBlock => {
    const [hidden] = stored(`${at}.mlp.fc1.weight`).shape
    return {
      norms: [norm(`${at}.norm1`), norm(`${at}.norm2`)],
      scales: [shaped(`${at}.layer_scale1.lambda1`, [d]), shaped(`${at}.layer_scale2.lambda1`, [d])],
      layers: {
        query: dense(`${at}.attention.attention.query`, d, d),
        key: dense(`${at}.attention.attention.key`, d, d),
        value: dense(`${at}.attention.attention.value`, d, d),
        output: dense(`${at}.attention.output.dense`, d, d),
        fc1: dense(`${at}.mlp.fc1`, hidden, d),
        fc2: dense(`${at}.mlp.fc2`, d, hidden),
      },
    }
  }

  const [POSITIONS, REGISTERS] = ['embeddings.position_embeddings', 'embeddings.register_tokens']
  const grid = Math.max(Math.floor(Math.sqrt(stored(POSITIONS).shape[1])), 1)
  const depth = Object.keys(weights).filter((name) => name.endsWith('.norm1.weight')).length
  return {
    ...settings,
    name: 'dinov2',
    channels,
    patches: { weight: shaped(`${PATCHES}.weight`, [d, channels, side, side]), bias: shaped(`${PATCHES}.bias`, [d]) },
    classToken: tokens('embeddings.cls_token', 1),
    positions: tokens(POSITIONS, 1 + grid * grid),
    registers: has(REGISTERS) && stored(REGISTERS).data.length > 0 ? tokens(REGISTERS) : filled([0, d], 0),
    blocks: range(Math.max(depth, 1)).map((at) => block(`encoder.layer.${at}`)),
    norm: norm('layernorm'),
  }
}
