import { availableParallelism } from 'node:os'
import type { Dataset } from '../core/dataset.js'
import { unwrap } from '../core/failure.js'
import type { Watch } from '../core/progress.js'
import type { Measured } from '../training/gradients.js'
import type { Workbench } from '../training/run.js'
import { measureShard, type Shard } from '../training/shard.js'
import { embedDataset } from '../node/embed.js'
import type { Engines } from '../node/engine.js'
import { openPool, type Pool } from '../node/pool.js'

/** Runs `work` with a workbench whose pre-training shards and embedding share out over worker threads. */
export const withWorkbench = async <A>(
  dataset: Dataset,
  { engine, backend, threads = availableParallelism(), ...watch }: Engines & Watch & { readonly threads?: number },
  work: (workbench: Workbench) => Promise<A>,
): Promise<A> => {
  let pool: Pool<Shard, Measured> | undefined
  const measureShards: Workbench['measureShards'] = async (shards) => {
    const workers = Math.min(threads, shards.length)
    if (workers === 1 || backend.name !== 'wasm') return shards.map((shard) => measureShard(backend, shard))
    const { run } = (pool ??= await openPool('workflows/train', { threads: workers }))
    return Promise.all(shards.map(run))
  }
  const embed: Workbench['embed'] = async (items, model, maps) =>
    unwrap(await embedDataset(dataset, items, model, { engine, threads, maps, cached: true, ...watch }))
  try {
    return await work({ backend, embed, measureShards })
  } finally {
    await pool?.close()
  }
}
