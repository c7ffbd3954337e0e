// Where a job of pictures runs, and how many go in one pass there.
import type { Engine } from '../../core/backend.js'
import { keyOf, uniforms } from '../../core/random.js'
import { sizeOf } from '../../core/shape.js'
import { tensor, type Tensor } from '../../core/tensor.js'
import { embed, workOf, type Encoder } from './embed.js'

/** A device's batch is the largest of these that has at most 2²⁰ pixels: 16 pictures of 224 × 224. */
const DEVICE_BATCHES = [256, 64, 16, 4]
const PIXELS_ON_A_DEVICE = 2 ** 20

const batchSizeOn = ({ isDevice }: Engine, { batchSize, preprocessing: { size } }: Encoder): number =>
  isDevice ? (DEVICE_BATCHES.find((count) => count * size ** 2 <= PIXELS_ON_A_DEVICE) ?? 1) : batchSize

export interface Placement {
  readonly engine: Engine
  readonly batchSize: number
}

/** @param threads - How many would share the pictures on the CPU. */
export const placementOf = async (
  given: Engine,
  encoder: Encoder,
  pictures: number,
  threads = 1,
): Promise<Placement> => {
  const { size, mean } = encoder.preprocessing
  const sample = (engine: Engine): Promise<Tensor> => {
    const shape = [batchSizeOn(engine, encoder), size, size, mean.length]
    return embed(engine, encoder, tensor(shape, uniforms(keyOf(0), sizeOf(shape))))
  }
  const engine = await given.choose({ kind: encoder, operations: pictures * workOf(encoder), threads, sample })
  return { engine, batchSize: batchSizeOn(engine, encoder) }
}
