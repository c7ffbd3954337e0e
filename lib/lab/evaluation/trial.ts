import type { Backend } from '../../core/backend.js'
import { range } from '../../core/collections.js'
import type { Catalogue } from '../../core/dataset.js'
import type { Episode } from '../../core/episode.js'
import { fail } from '../../core/failure.js'
import type { Model } from '../../core/model.js'
import type { Watch } from '../../core/progress.js'
import { keyOf, split } from '../../core/random.js'
import type { Tensor } from '../../core/tensor.js'
import { episodeSampler, type Protocol } from '../../data/episodes.js'
import { poolClasses, type ClassPool } from '../../data/pool.js'
import type { Method, Table } from '../../core/method.js'
import { nearestCosines, outcomeOf, pointsOf, type EpisodeOutcome, type Points } from './outcome.js'
import { faultIn, mapPredictions, readPrediction, type EpisodePrediction, type Reader } from './predict.js'

/** A run of seeded episodes. Episode i depends on nothing but these and i, so any method and thread sees the same. */
export interface Trial {
  readonly catalogue: Pick<Catalogue, 'classes' | 'labels'>
  readonly pool: ClassPool
  readonly protocol: Protocol
  readonly seed: number
  readonly episodes: number
}

/** The trial, if its classes can fill its episodes. */
export const checkTrial = (trial: Trial): Trial =>
  trial.protocol.unknownWays < 1 || !(Number.isInteger(trial.episodes) && trial.episodes >= 1)
    ? fail('BadProtocol', 'an evaluation needs at least one episode and one unknown class')
    : (episodeSampler(trial.catalogue, trial.pool, trial.protocol), trial)

/** Episodes `from` up to `to`. */
export type Block = readonly [from: number, to: number]

/** The most episodes in memory at once, for each thread. */
const LARGEST_BLOCK = 1000

export const blocksOf = ({ episodes }: Trial, threads = 1): Block[] => {
  const size = Math.ceil(episodes / (threads * Math.ceil(episodes / (threads * LARGEST_BLOCK))))
  return range(Math.ceil(episodes / size)).map((block) => [block * size, Math.min((block + 1) * size, episodes)])
}

export const episodesOf = ({ catalogue, pool, protocol, seed }: Trial, [from, to]: Block): Episode[] => {
  const episodeAt = episodeSampler(catalogue, pool, protocol)
  return range(to - from, from).map((index) => episodeAt(split(keyOf(seed), 'episode', index)))
}

/** The items of these classes, in order. */
export const itemsOfPool = ({ labels }: Pick<Catalogue, 'labels'>, pool: ClassPool): number[] => {
  const classes = new Set(poolClasses(pool))
  return range(labels.length).filter((item) => classes.has(labels[item]))
}

/** The items that some episode of the trials uses, in order: all that needs embedding. The trials share one pool. */
export const itemsUsed = (trials: readonly Trial[]): number[] => {
  const candidates = itemsOfPool(trials[0].catalogue, trials[0].pool)
  const used = new Set<number>()
  for (const trial of trials) {
    for (const block of blocksOf(trial)) {
      if (used.size === candidates.length) return candidates
      for (const { support, queries } of episodesOf(trial, block)) [...support, ...queries].forEach(used.add, used)
    }
  }
  return candidates.filter((item) => used.has(item))
}

/** A method with its model, and a table whose row i holds the catalogue's item `items[i]`, or else item i. */
export interface Contender {
  readonly method: Method
  readonly model: Model
  readonly table: Table<Tensor>
  readonly items?: readonly number[]
}

/** An outcome, with more for the first few episodes, which the figures use, and for those that are exported. */
export interface Observed extends EpisodeOutcome {
  readonly prediction?: Omit<EpisodePrediction, 'details'>
  readonly cosines?: readonly number[]
  readonly points?: Points
}

const EPISODES_WITH_COSINES = 50

const inRowsOf = (items: readonly number[]): ((episode: Episode) => Episode) => {
  const rows = new Map(items.map((item, row) => [item, row]))
  const rowOfItem = (item: number): number => rows.get(item) as number
  return (episode) => ({ ...episode, support: episode.support.map(rowOfItem), queries: episode.queries.map(rowOfItem) })
}

/** One contender's outcome for each episode of a block that begins at episode `from`. */
export const observe = (
  backend: Backend,
  { method, model, table, items }: Contender,
  episodes: readonly Episode[],
  { from, keepPredictions, ...watch }: { readonly from: number; readonly keepPredictions?: boolean } & Watch,
): Observed[] => {
  const renumbered = items ? episodes.map(inRowsOf(items)) : episodes
  const reader: Reader<Observed> = (ops, raw, episode, at) => {
    const index = from + at
    const prediction = readPrediction(ops, raw, episode, at)
    const { nearest, scores } = prediction
    const fault = faultIn(episode, prediction)
    if (fault) fail('BadScores', `in episode ${index}, ${method.name} gave ${fault}`)
    if (!scores.every(Number.isFinite)) {
      const message = `${method.name} gave a score that is not finite in episode ${index}: check its settings and the features' size`
      fail('NotFinite', message)
    }
    return {
      ...outcomeOf(episode, prediction),
      prediction: keepPredictions || index === 0 ? { nearest, scores } : undefined,
      cosines: index < EPISODES_WITH_COSINES ? nearestCosines(ops, raw) : undefined,
      points: index === 0 ? pointsOf(ops, raw) : undefined,
    }
  }
  return mapPredictions(backend, method, model, table, renumbered, reader, watch)
}
