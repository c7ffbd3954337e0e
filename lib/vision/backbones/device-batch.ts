// A device compiles its kernels for each shape, so its batches are given few shapes.
import type { Engine } from '../../core/backend.js'
import { range } from '../../core/collections.js'
import type { Preprocessing } from '../../core/model.js'
import { sliceRows, tensor, type Tensor } from '../../core/tensor.js'
import type { Fitted } from '../pictures/prepare.js'
import { embedByShape, isTransformer, standardise, type Batching, type Encoder } from './embed.js'
import { positionsAt } from './positions.js'
import { transformerFeatures, type VisionTransformer } from './vision-transformer.js'

/** Room for 16 pictures of 224 × 224. */
const PIXELS_ON_A_DEVICE = 2 ** 20

const deviceBatchesOf = ({ size }: Preprocessing): number[] => [
  1,
  ...[4, 16, 64, 256].filter((count) => count * size ** 2 <= PIXELS_ON_A_DEVICE),
]

/** What a short batch is filled up to. */
export const countOnDevice = (count: number, preprocessing: Preprocessing): number =>
  deviceBatchesOf(preprocessing).find((batch) => batch >= count) ?? count

/** Added to a score, this leaves its token no attention. */
const HIDDEN = -1e30

interface Strips {
  readonly pixels: Uint8Array
  readonly extent: [height: number, width: number]
  /** [n, patches, 1, d] */
  readonly positions: Tensor
  /** [n, tokens] */
  readonly mask: Tensor
}

/** Pictures of any shapes in one: each is a column of its patches, then blanks that no token attends to. */
const stripsOf = (
  transformer: VisionTransformer,
  preprocessing: Preprocessing,
  pictures: readonly Fitted[],
): Strips => {
  const [d, channels, side] = transformer.patches.weight.shape
  const [count, most] = [countOnDevice(pictures.length, preprocessing), Math.floor(preprocessing.size / side) ** 2]
  const [line, tokens] = [side * channels, most + (transformer.leading?.shape[0] ?? 0)]
  const pixels = new Uint8Array(count * most * side * line)
  const [positions, mask] = [count * most * d, count * tokens].map((size) => new Float32Array(size))
  pictures.forEach(({ height, width, data }, at) => {
    const [rows, columns] = [height, width].map((length) => Math.floor(length / side))
    for (let patch = 0; patch < rows * columns; patch++) {
      const corner = (Math.floor(patch / columns) * width + (patch % columns)) * line
      for (let y = 0; y < side; y++) {
        const from = corner + y * width * channels
        pixels.set(data.subarray(from, from + line), ((at * most + patch) * side + y) * line)
      }
    }
    positions.set(positionsAt(transformer.positions, rows, columns, transformer.antialias).data, at * most * d)
    mask.fill(HIDDEN, (at + 1) * tokens - (most - rows * columns), (at + 1) * tokens)
  })
  return {
    pixels,
    extent: [most * side, side],
    positions: tensor([count, most, 1, d], positions),
    mask: tensor([count, tokens], mask),
  }
}

const embedAsStrips = async (
  engine: Engine,
  encoder: Encoder<VisionTransformer>,
  pictures: readonly Fitted[],
): Promise<Tensor> => {
  const { backbone, preprocessing } = encoder
  const { pixels, extent, positions, mask } = stripsOf(backbone, preprocessing, pictures)
  const images = standardise(pixels, preprocessing, extent)
  const [features] = await engine.evaluate((ops) => {
    const [strips, own, hidden] = [images, positions, mask].map(ops.constant)
    const attend: typeof ops.attend = (of, ...settings) => ops.attend({ ...of, mask: hidden }, ...settings)
    return [transformerFeatures({ ...ops, attend }, backbone, strips, own)]
  })
  return sliceRows(features, 0, pictures.length)
}

export const DEVICE_BATCHING: Batching = {
  sizeOf: ({ preprocessing }) => Math.max(...deviceBatchesOf(preprocessing)),
  embed: async (engine, encoder, pictures, withMaps) => {
    const [{ backbone, preprocessing }, { length }] = [encoder, pictures]
    if (isTransformer(backbone)) return { features: await embedAsStrips(engine, { ...encoder, backbone }, pictures) }
    const filledUp = range(countOnDevice(length, preprocessing)).map((at) => pictures[at % length])
    const { features, maps } = await embedByShape(engine, encoder, filledUp, withMaps)
    return { features: sliceRows(features, 0, length), maps: maps && sliceRows(maps, 0, length) }
  },
}
