// DINOv2's vision transformer (Oquab et al. 2023; registers by Darcet et al. 2024), for inference.
import { mapNamed, range } from '../../core/collections.js'
import type { TransformerSettings } from '../../core/model.js'
import type { Affine, Dense, Ops } from '../../core/ops.js'
import type { Tensor } from '../../core/tensor.js'
import { resizedPositions } from './positions.js'

export interface TransformerBlock {
  readonly norms: readonly [Affine<Tensor>, Affine<Tensor>]
  /** LayerScale's λ₁ and λ₂, each [d]. */
  readonly scales: readonly [Tensor, Tensor]
  readonly layers: Readonly<Record<'query' | 'key' | 'value' | 'output' | 'fc1' | 'fc2', Dense>>
}

export interface VisionTransformer extends TransformerSettings {
  readonly name: 'dinov2'
  readonly channels: number
  /** Filters [d, channels, side, side] and their bias, which turn each square of the picture into a token. */
  readonly patches: { readonly weight: Tensor; readonly bias: Tensor }
  /** [1, d] */
  readonly classToken: Tensor
  /** [1 + grid², d]: the class token's position, then each patch's at the size that the model was trained at. */
  readonly positions: Tensor
  /** [registers, d], which may be none. */
  readonly registers: Tensor
  readonly blocks: readonly TransformerBlock[]
  readonly norm: Affine<Tensor>
}

/** The tokens [n, 1 + registers + patches, d] of images [n, size, size, channels]. Registers have no position. */
export const embedTokens = <T>(ops: Ops<T>, transformer: VisionTransformer, images: T): T => {
  const { add, concat, convolve, gather, reshape, resident, shape } = ops
  const { patches, classToken, positions, registers, antialias } = transformer
  const maps = convolve(images, resident(patches.weight), { stride: patches.weight.shape[2], padding: 0 })
  const [n, side, , d] = shape(maps)
  const stored = resident(positions)
  const leading = concat([add(resident(classToken), gather(stored, [0])), resident(registers)])
  const offsets = add(resident(patches.bias), resizedPositions(ops, stored, side, antialias))
  const placed = reshape(add(reshape(maps, [n, side * side, d]), offsets), [n * side * side, d])
  const [shared] = shape(leading)
  const order = range(n).flatMap((image) => [...range(shared), ...range(side * side, shared + image * side * side)])
  return reshape(gather(concat([leading, placed]), order), [n, shared + side * side, d])
}

/** Each image's class token, [n, 1, d]. */
const classTokens = <T>({ gather, reshape, shape }: Ops<T>, x: T): T => {
  const [n, tokens, d] = shape(x)
  const first = range(n).map((image) => image * tokens)
  return gather(reshape(x, [n * tokens, 1, d]), first)
}

const normalised = <T>({ affineNorm, resident }: Ops<T>, x: T, { scale, shift }: Affine<Tensor>, epsilon: number): T =>
  affineNorm(x, { scale: resident(scale), shift: resident(shift) }, epsilon)

/**
 * One block: y = x + λ₁ · attention(norm₁(x)), then y + λ₂ · fc₂(GELU(fc₁(norm₂(y)))).
 * @param wanted - Picks the tokens whose results are needed. They still attend to all the others.
 */
export const applyBlock = <T>(
  ops: Ops<T>,
  { heads, epsilon, precision }: TransformerSettings,
  { norms, scales, layers: { query, key, value, output, fc1, fc2 } }: TransformerBlock,
  x: T,
  wanted: (tokens: T) => T = (all) => all,
): T => {
  const { add, attend, dense, gelu, mul, resident } = ops
  const u = normalised(ops, x, norms[0], epsilon)
  const projected = { queries: dense(wanted(u), query), keys: dense(u, key), values: dense(u, value) }
  const y = add(wanted(x), mul(dense(attend(projected, heads, precision), output), resident(scales[0])))
  const v = normalised(ops, y, norms[1], epsilon)
  return add(y, mul(dense(gelu(dense(v, fc1)), fc2), resident(scales[1])))
}

/** The features [n, d]: each class token after the last block and the last LayerNorm. */
export const transformerFeatures = <T>(ops: Ops<T>, transformer: VisionTransformer, images: T): T => {
  const { reshape, scope, shape } = ops
  const { blocks, norm, epsilon } = transformer
  const last = blocks.reduce(
    (x, block, at) => {
      const wanted = at === blocks.length - 1 ? (tokens: T): T => classTokens(ops, tokens) : undefined
      return scope(() => [applyBlock(ops, transformer, block, x, wanted)])[0]
    },
    scope(() => [embedTokens(ops, transformer, images)])[0],
  )
  const [n, , d] = shape(last)
  return normalised(ops, reshape(last, [n, d]), norm, epsilon)
}

/** The transformer with each of its dense layers changed. */
export const mapLayers = (transformer: VisionTransformer, change: (layer: Dense) => Dense): VisionTransformer => ({
  ...transformer,
  blocks: transformer.blocks.map((block) => ({
    ...block,
    layers: mapNamed(block.layers, change) as TransformerBlock['layers'],
  })),
})
