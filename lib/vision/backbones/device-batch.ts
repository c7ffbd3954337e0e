// A device compiles its kernels for each shape, so its batches are given few shapes.
import type { Preprocessing } from '../../core/model.js'
import { tensor, type Tensor } from '../../core/tensor.js'
import type { Fitted } from '../pictures/prepare.js'
import { positionsAt } from './positions.js'
import type { VisionTransformer } from './vision-transformer.js'

/** Room for 16 pictures of 224 × 224. */
const PIXELS_ON_A_DEVICE = 2 ** 20

export const deviceBatchesOf = ({ size }: Preprocessing): number[] => [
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
export const stripsOf = (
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
