import { availableParallelism } from 'node:os'
import { setImmediate } from 'node:timers/promises'
import { pMapIterable } from 'p-map'
import type { Backend } from '../../core/backend.js'
import type { Watch } from '../../core/progress.js'
import { openPool, type Pool } from '../../node/pool.js'
import { methods } from '../baselines/methods.js'
import { queriesIn } from './protocol.js'
import { blocksOf, observe, type Block, type Contender, type Observed, type Trial } from './trial.js'

/** What each worker is given once. Functions cannot cross to a thread, so methods go by name. */
export interface EvaluationSetup {
  readonly backend: 'wasm' | 'reference'
  readonly contenders: readonly (Omit<Contender, 'method'> & { readonly method: string })[]
  readonly trials: readonly Trial[]
}

export interface EvaluationTask {
  readonly trial: number
  readonly block: Block
}

/** Queries × width that repay starting one worker: about 2,000 episodes of one method on 64-wide features. */
const WORK_FOR_A_WORKER = 2e7

/** How many workers an evaluation gets; 1 means this thread. A method of the caller's own cannot be sent to one. */
export const workersFor = (contenders: readonly Contender[], trials: readonly Trial[], threads: number): number => {
  const widths = contenders.map(({ table: { features, maps = features } }) => maps.data.length / maps.shape[0])
  const work = queriesIn(trials) * widths.reduce((sum, width) => sum + width, 0)
  const portable = contenders.every(({ method }) => methods.includes(method))
  return portable ? Math.max(1, Math.min(threads, Math.floor(work / WORK_FOR_A_WORKER))) : 1
}

/** Every contender on every block of the trials. `onBlock` gets them in order, so sums are the same on any threads. */
export const runTrials = async (
  backend: Backend,
  contenders: readonly Contender[],
  trials: readonly Trial[],
  { threads = availableParallelism(), onProgress, signal }: Watch & { readonly threads?: number },
  onBlock: (task: EvaluationTask, outcomes: Observed[][]) => void,
): Promise<void> => {
  const workers = workersFor(contenders, trials, threads)
  const total = contenders.length * trials.reduce((sum, { episodes }) => sum + episodes, 0)
  let count = 0
  const advance = (episodes: number): void => onProgress?.((count += episodes), total)
  const named = contenders.map((contender) => ({ ...contender, method: contender.method.name }))
  const workerData = { backend: backend.name, contenders: named, trials } as EvaluationSetup
  const pool: Pool<EvaluationTask, Observed[][]> | undefined =
    workers > 1 ? await openPool('lab/evaluation/evaluate', { threads: workers, workerData }) : undefined
  const run = async (task: EvaluationTask): Promise<readonly [EvaluationTask, Observed[][]]> => {
    if (pool) return [task, await pool.run(task)]
    await setImmediate()
    const watch = { signal, onProgress: () => advance(1) }
    return [task, observe(backend, contenders, trials[task.trial], task.block, watch)]
  }
  const tasks = trials.flatMap((trial, at) => blocksOf(trial, workers).map((block) => ({ trial: at, block })))
  const done = pMapIterable(tasks, run, { concurrency: workers, backpressure: 2 * workers - 1 })
  try {
    for await (const [task, outcomes] of done) {
      signal?.throwIfAborted()
      onBlock(task, outcomes)
      if (pool) advance(outcomes.flat().length)
    }
  } finally {
    await pool?.close()
  }
}
