import { availableParallelism } from 'node:os'
import { setImmediate } from 'node:timers/promises'
import { pMapIterable } from 'p-map'
import { isLarge } from '../../compute/gpu/assist.js'
import type { Backend, Engine } from '../../core/backend.js'
import type { Watch } from '../../core/progress.js'
import { createTally, type Measured } from '../evaluation/tally.js'
import { blocksOf, episodesOf, observe, type Contender, type Observed, type Trial } from '../evaluation/trial.js'
import { openPool, type Pool } from '../../node/pool.js'
import { methods } from '../baselines/methods.js'
import type { EvaluationSetup, EvaluationTask } from './evaluate-worker.js'

export interface TrialOptions extends Watch {
  readonly backend: Backend
  /** A device that is to take each episode's large products. The episodes then run one by one, on this thread. */
  readonly assist?: Engine['assist']
  /** The most worker threads to use; one for each core unless given. The results do not depend on it. */
  readonly threads?: number
  /** Receives each block's outcomes in order, with their predictions, for each contender. */
  readonly onBlock?: (task: EvaluationTask, outcomes: readonly (readonly Observed[])[]) => void
}

/** Queries × width that repay starting one worker: about 2,000 episodes of one method on 64-wide features. */
const WORK_FOR_A_WORKER = 2e7

/** How many workers an evaluation gets; 1 means this thread. A method of the caller's own cannot be sent to one. */
export const workersFor = (contenders: readonly Contender[], trials: readonly Trial[], threads: number): number => {
  const queries = trials.reduce(
    (sum, { episodes, protocol: p }) => sum + episodes * (p.ways + p.unknownWays) * p.queries,
    0,
  )
  const widths = contenders.reduce(
    (sum, { table }) => sum + (table.maps ?? table.features).data.length / table.features.shape[0],
    0,
  )
  const portable = contenders.every(({ method }) => methods.includes(method))
  return portable ? Math.max(1, Math.min(threads, Math.floor((queries * widths) / WORK_FOR_A_WORKER))) : 1
}

/** Whether an episode has so many distances from its queries to its prototypes that a device would take them. */
export const hasLargeEpisodes = (contenders: readonly Contender[], trials: readonly Trial[]): boolean =>
  trials.some(({ protocol: { ways, unknownWays, queries } }) =>
    contenders.some(({ table }) => {
      const [, d] = table.features.shape
      return isLarge([(ways + unknownWays) * queries, d], [d, ways])
    }),
  )

type Runner = Pool<EvaluationTask, Observed[][]>

/** Every contender on every trial, as `[trial][contender]`. All must have passed their checks. */
export const runTrials = async (
  contenders: readonly Contender[],
  trials: readonly Trial[],
  { backend, assist, threads = availableParallelism(), onBlock, onProgress, signal }: TrialOptions,
): Promise<Measured[][]> => {
  const { name } = backend
  const portable = name === 'wasm' || name === 'reference'
  const workers = portable && !assist ? workersFor(contenders, trials, threads) : 1
  const keepPredictions = onBlock !== undefined
  const total = contenders.length * trials.reduce((sum, { episodes }) => sum + episodes, 0)
  let done = 0
  const advance = (episodes: number): void => onProgress?.((done += episodes), total)

  const here: Runner['run'] = async ({ trial, block }) => {
    await setImmediate()
    const episodes = episodesOf(trials[trial], block)
    const options = { from: block[0], keepPredictions, signal, onProgress: () => advance(1) }
    if (!assist) return contenders.map((contender) => observe(backend, contender, episodes, options))
    const outcomes = contenders.map((): Observed[] => [])
    for (const [at, episode] of episodes.entries()) {
      const alone = { from: block[0] + at, keepPredictions, signal }
      for (const [entry, contender] of contenders.entries()) {
        outcomes[entry].push(...(await assist(backend, (assisted) => observe(assisted, contender, [episode], alone))))
        advance(1)
      }
    }
    return outcomes
  }
  const named = contenders.map((contender) => ({ ...contender, method: contender.method.name }))
  const workerData = { backend: name, contenders: named, trials, keepPredictions } as EvaluationSetup
  const { run, close }: Runner =
    workers > 1
      ? await openPool('lab/jobs/evaluate', { threads: workers, workerData })
      : { run: here, close: async () => {} }

  const tasks = trials.flatMap((trial, at) => blocksOf(trial, workers).map((block) => ({ trial: at, block })))
  const tallies = trials.map((trial) => contenders.map(() => createTally(trial)))
  const inFlight = { concurrency: workers, backpressure: 2 * workers - 1 }
  try {
    // Blocks are added in order, whichever ends first, so every sum is the same for any number of threads.
    for await (const { task, outcomes } of pMapIterable(
      tasks,
      async (task) => ({ task, outcomes: await run(task) }),
      inFlight,
    )) {
      signal?.throwIfAborted()
      outcomes.forEach((observed, contender) => observed.forEach(tallies[task.trial][contender].add))
      onBlock?.(task, outcomes)
      if (workers > 1) advance(contenders.length * (task.block[1] - task.block[0]))
    }
  } finally {
    await close()
  }
  return tallies.map((row) => row.map(({ measured }) => measured()))
}
