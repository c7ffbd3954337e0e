// Where a job of pictures runs, and how many go in one pass there.
import type { Engine } from '../../core/backend.js'
import { range } from '../../core/collections.js'
import { keyOf, uniforms } from '../../core/random.js'
import type { Tensor } from '../../core/tensor.js'
import type { Fitted } from '../pictures/prepare.js'
import { deviceBatchesOf } from './device-batch.js'
import { embedFitted, workOf, type Encoder } from './embed.js'

const batchSizeOn = ({ isDevice }: Engine, { batchSize, preprocessing }: Encoder): number =>
  isDevice ? Math.max(...deviceBatchesOf(preprocessing)) : batchSize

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
  const sample = async (engine: Engine): Promise<Tensor> => {
    const noise = range(batchSizeOn(engine, encoder)).map((at): Fitted => {
      const data = Uint8Array.from(uniforms(keyOf(at), size * size * mean.length), (share) => 256 * share)
      return { width: size, height: size, channels: mean.length as 1 | 3, data }
    })
    return (await embedFitted(engine, encoder, noise)).features
  }
  const engine = await given.choose({ kind: encoder, operations: pictures * workOf(encoder), threads, sample })
  return { engine, batchSize: batchSizeOn(engine, encoder) }
}
