import { availableParallelism } from 'node:os'
import type { Piscina } from 'piscina'
import type { Dataset } from '../../core/dataset.js'
import { unwrap, type Result } from '../../core/failure.js'
import type { Watch } from '../../core/progress.js'
import type { Measured } from '../../training/gradients.js'
import type { Workbench } from '../../training/run.js'
import { measureShard, type Shard } from '../../training/shard.js'
import { embedDataset } from './embed.js'
import type { Engines } from './engine.js'

/** Workers run built code, also when this module is run from source. */
const WORKER = new URL('../../../dist/io/node/train-worker.js', import.meta.url).href

type Pool = Piscina<Shard, Result<Measured>>

/** Runs `work` with a workbench whose pre-training shards and embedding share out over worker threads. */
export const withWorkbench = async <A>(
  dataset: Dataset,
  { engine, backend, threads = availableParallelism(), ...watch }: Engines & Watch & { readonly threads?: number },
  work: (workbench: Workbench) => Promise<A>,
): Promise<A> => {
  let pool: Pool | undefined
  const measureShards: Workbench['measureShards'] = async (shards) => {
    const workers = Math.min(threads, shards.length)
    if (workers === 1 || backend.name !== 'wasm') return shards.map((shard) => measureShard(backend, shard))
    const { Piscina } = await import('piscina')
    const started = (pool ??= new Piscina({ filename: WORKER, minThreads: workers, maxThreads: workers, execArgv: [] }))
    return Promise.all(shards.map(async (shard) => unwrap(await started.run(shard))))
  }
  const embed: Workbench['embed'] = async (items, model, maps) =>
    unwrap(await embedDataset(dataset, items, model, { engine, threads, maps, cached: true, ...watch }))
  try {
    return await work({ backend, embed, measureShards })
  } finally {
    await pool?.close({ force: true })
  }
}
