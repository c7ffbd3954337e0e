import type { Backend } from '../../core/backend.js'
import { filterNamed, mapNamed, range, type Named } from '../../core/collections.js'
import type { Catalogue } from '../../core/dataset.js'
import type { Episode } from '../../core/episode.js'
import { fail } from '../../core/failure.js'
import type { Model } from '../../core/model.js'
import type { Ops } from '../../core/ops.js'
import type { Watch } from '../../core/progress.js'
import { keyOf, split } from '../../core/random.js'
import { toRows, type Floats, type Tensor } from '../../core/tensor.js'
import { episodeSampler, type Protocol } from '../../data/episodes.js'
import { poolClasses, type ClassPool } from '../../data/pool.js'
import type { Method, Prediction, Table } from '../../core/method.js'
import { unit } from '../../met/prototype-scores.js'
import { rocCurve } from './metrics.js'
import { faultIn, mapPredictions, readPrediction, type EpisodePrediction, type Reader } from './predict.js'
import { metricsOf, sweepEpisode } from './summary.js'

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
    ? fail('BadOptions', 'an evaluation needs at least one episode and one unknown class')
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

export const ROC_STEPS = 25

export interface Points {
  readonly queries: readonly (readonly number[])[]
  readonly prototypes: readonly (readonly number[])[]
}

/** How a method did on one episode. Only the first few have `cosines`, and only the first has `points`. */
export interface Observed {
  readonly episode: Episode
  readonly nearest: readonly number[]
  readonly scores: Floats
  /** Each metric, and the method's details that are single numbers, such as `evr`. */
  readonly figures: Named<number>
  readonly roc: readonly number[]
  readonly cosines?: readonly number[]
  readonly points?: Points
}

export const observed = (episode: Episode, { details, ...answer }: EpisodePrediction): Observed => {
  const sweep = sweepEpisode(episode, answer)
  const scalars = filterNamed(details, (name) => details[name].data.length === 1)
  const figures = { ...mapNamed(scalars, ({ data }) => data[0]), ...metricsOf(sweep) }
  return { episode, ...answer, figures, roc: rocCurve(sweep, ROC_STEPS) }
}

const EPISODES_WITH_COSINES = 50

/** The cosine of each query with its nearest prototype, and the space itself to the four digits that a figure can use. */
const geometryOf = <T>(ops: Ops<T>, { space, nearest }: Prediction<T>, index: number): Partial<Observed> => {
  if (space === undefined || index >= EPISODES_WITH_COSINES) return {}
  const products = ops.mul(unit(ops, space.queries), ops.gather(unit(ops, space.prototypes), nearest))
  const rounded = (x: T): number[][] => toRows(ops.read(x)).map((row) => row.map((v) => Number(v.toPrecision(4))))
  return {
    cosines: Array.from(ops.read(ops.sum(products, -1)).data),
    points: index === 0 ? { queries: rounded(space.queries), prototypes: rounded(space.prototypes) } : undefined,
  }
}

const inRowsOf = (items: readonly number[]): ((episode: Episode) => Episode) => {
  const rows = new Map(items.map((item, row) => [item, row]))
  const rowOfItem = (item: number): number => rows.get(item) as number
  return (episode) => ({ ...episode, support: episode.support.map(rowOfItem), queries: episode.queries.map(rowOfItem) })
}

/** Each contender on each episode of a block. */
export const observe = (
  backend: Backend,
  contenders: readonly Contender[],
  trial: Trial,
  block: Block,
  watch?: Watch,
): Observed[][] => {
  const episodes = episodesOf(trial, block)
  return contenders.map(({ method, model, table, items }) => {
    const reader: Reader<Observed> = (ops, raw, episode, at) => {
      const [prediction, index] = [readPrediction(ops, raw, episode, at), block[0] + at]
      const fault = faultIn(episode, prediction)
      if (fault) fail('BadData', `in episode ${index}, ${method.name} gave ${fault}`)
      const remedy = "check its settings and the features' size"
      if (!prediction.scores.every(Number.isFinite))
        fail('NotFinite', `${method.name} gave a score that is not finite in episode ${index}: ${remedy}`)
      return { ...observed(episodes[at], prediction), ...geometryOf(ops, raw, index) }
    }
    const inTable = items ? episodes.map(inRowsOf(items)) : episodes
    return mapPredictions(backend, method, model, table, inTable, reader, watch)
  })
}
