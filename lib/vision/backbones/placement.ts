// Where a job of pictures runs, and how many go in one pass there.
import type { Engine } from '../../core/backend.js'
import { batchingOf, type Encoder } from './embed.js'

export interface Placement {
  readonly engine: Engine
  readonly batchSize: number
}

/** What `auto` has beyond an engine. @param threads - How many would share the pictures on the CPU. */
export interface Placing {
  readonly place: (encoder: Encoder, pictures: number, threads?: number) => Promise<Engine>
}

export const placementOf = async (
  given: Engine & Partial<Placing>,
  ...job: Parameters<Placing['place']>
): Promise<Placement> => {
  const engine = (await given.place?.(...job)) ?? given
  return { engine, batchSize: batchingOf(engine).sizeOf(job[0]) }
}
