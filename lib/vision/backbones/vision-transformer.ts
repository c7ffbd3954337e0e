// The vision transformers of DINOv2 (Oquab et al. 2023; registers by Darcet et al. 2024) and of SigLIP (Zhai et al.
// 2023), for inference. They share their blocks, and differ in how the tokens become one feature.
import { mapNamed, range } from '../../core/collections.js'
import type { TransformerSettings } from '../../core/model.js'
import type { Affine, Dense, Ops } from '../../core/ops.js'
import type { Tensor } from '../../core/tensor.js'
import { positionsAt } from './positions.js'

/** An attention and the two-layer network after it. */
export type Layers = Readonly<Record<'query' | 'key' | 'value' | 'output' | 'fc1' | 'fc2', Dense>>

export interface TransformerBlock {
  readonly norms: readonly [Affine<Tensor>, Affine<Tensor>]
  /** LayerScale's λ₁ and λ₂, each [d]. SigLIP has none. */
  readonly scales?: readonly [Tensor, Tensor]
  readonly layers: Layers
}

/** SigLIP's pooling, in which one learned token [1, 1, d] attends to all the patches. */
export interface Probe {
  readonly token: Tensor
  readonly norm: Affine<Tensor>
  readonly layers: Layers
}

export interface VisionTransformer extends TransformerSettings {
  readonly name: 'dinov2' | 'siglip'
  readonly channels: number
  /** Filters [d, channels, side, side] and their bias, which turn each square of the picture into a token. */
  readonly patches: { readonly weight: Tensor; readonly bias: Tensor }
  /** [grid, grid, d]: each patch's position, at the size that the model was trained at. */
  readonly positions: Tensor
  /** The tokens [count, d] before the patches: DINOv2's class token with its position added, then any registers. */
  readonly leading?: Tensor
  readonly blocks: readonly TransformerBlock[]
  readonly norm: Affine<Tensor>
  /** Without one, the feature is the class token. */
  readonly probe?: Probe
}

/** The tokens [n, leading + patches, d] of images [n, height, width, channels], whose patches may have `own` positions. */
export const embedTokens = <T>(ops: Ops<T>, transformer: VisionTransformer, images: T, own?: T): T => {
  const { add, concat, convolve, gather, reshape, resident, shape } = ops
  const { patches, positions, leading, antialias } = transformer
  const maps = convolve(images, resident(patches.weight), { stride: patches.weight.shape[2], padding: 0 })
  const [n, rows, columns, d] = shape(maps)
  const placed = add(
    maps,
    add(resident(patches.bias), own ?? resident(positionsAt(positions, rows, columns, antialias))),
  )
  const count = rows * columns
  if (leading === undefined) return reshape(placed, [n, count, d])
  const [shared] = leading.shape
  const order = range(n).flatMap((image) => [...range(shared), ...range(count, shared + image * count)])
  return reshape(gather(concat([resident(leading), reshape(placed, [n * count, d])]), order), [n, shared + count, d])
}

/** Each image's class token, [n, 1, d]. */
const classTokens = <T>({ gather, reshape, shape }: Ops<T>, x: T): T => {
  const [n, tokens, d] = shape(x)
  const first = range(n).map((image) => image * tokens)
  return gather(reshape(x, [n * tokens, 1, d]), first)
}

const normalised = <T>({ affineNorm, resident }: Ops<T>, x: T, { scale, shift }: Affine<Tensor>, epsilon: number): T =>
  affineNorm(x, { scale: resident(scale), shift: resident(shift) }, epsilon)

const attention = <T>(ops: Ops<T>, settings: TransformerSettings, layers: Layers, asking: T, tokens: T): T => {
  const { attend, dense } = ops
  const { query, key, value, output } = layers
  const projected = { queries: dense(asking, query), keys: dense(tokens, key), values: dense(tokens, value) }
  return dense(attend(projected, settings.heads, settings.precision), output)
}

const mlp = <T>(ops: Ops<T>, { activation }: TransformerSettings, { fc1, fc2 }: Layers, x: T): T =>
  ops.dense(ops[activation](ops.dense(x, fc1)), fc2)

/**
 * One block: y = x + λ₁ · attention(norm₁(x)), then y + λ₂ · fc₂(GELU(fc₁(norm₂(y)))).
 * @param wanted - Picks the tokens whose results are needed. They still attend to all the others.
 */
export const applyBlock = <T>(
  ops: Ops<T>,
  settings: TransformerSettings,
  { norms, scales, layers }: TransformerBlock,
  x: T,
  wanted: (tokens: T) => T = (all) => all,
): T => {
  const { add, mul, resident } = ops
  const scaled = (branch: T, at: 0 | 1): T => (scales ? mul(branch, resident(scales[at])) : branch)
  const u = normalised(ops, x, norms[0], settings.epsilon)
  const y = add(wanted(x), scaled(attention(ops, settings, layers, wanted(u), u), 0))
  return add(y, scaled(mlp(ops, settings, layers, normalised(ops, y, norms[1], settings.epsilon)), 1))
}

/** h = attention(probe, tokens), then h + fc₂(GELU(fc₁(norm(h)))). */
const probed = <T>(ops: Ops<T>, settings: TransformerSettings, { token, norm, layers }: Probe, tokens: T): T => {
  const { add, gather, resident, shape } = ops
  const probes = gather(resident(token), new Array<number>(shape(tokens)[0]).fill(0))
  const h = attention(ops, settings, layers, probes, tokens)
  return add(h, mlp(ops, settings, layers, normalised(ops, h, norm, settings.epsilon)))
}

/** The features [n, d]: after the last block and the last LayerNorm, what the probe finds or else the class token. */
export const transformerFeatures = <T>(ops: Ops<T>, transformer: VisionTransformer, images: T, positions?: T): T => {
  const { reshape, scope, shape } = ops
  const { blocks, norm, probe, epsilon } = transformer
  const last = blocks.reduce(
    (x, block, at) => {
      const wanted = !probe && at === blocks.length - 1 ? (tokens: T): T => classTokens(ops, tokens) : undefined
      return scope(() => [applyBlock(ops, transformer, block, x, wanted)])[0]
    },
    scope(() => [embedTokens(ops, transformer, images, positions)])[0],
  )
  const tokens = normalised(ops, last, norm, epsilon)
  const [n, , d] = shape(tokens)
  return reshape(probe ? probed(ops, transformer, probe, tokens) : tokens, [n, d])
}

/** The transformer with each of its dense layers changed. */
export const mapLayers = (transformer: VisionTransformer, change: (layer: Dense) => Dense): VisionTransformer => {
  const changed = <Part extends { readonly layers: Layers }>(part: Part): Part => ({
    ...part,
    layers: mapNamed(part.layers, change),
  })
  const { blocks, probe } = transformer
  return { ...transformer, blocks: blocks.map(changed), probe: probe && changed(probe) }
}
