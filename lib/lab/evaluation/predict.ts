import type { Backend } from '../../core/backend.js'
import { chunksOf, mapNamed, range, type Named } from '../../core/collections.js'
import { compactEpisodes, type Episode } from '../../core/episode.js'
import { fail } from '../../core/failure.js'
import type { Model } from '../../core/model.js'
import type { Ops } from '../../core/ops.js'
import type { Watch } from '../../core/progress.js'
import { sizeOf } from '../../core/shape.js'
import { concatRows, takeRows, type Floats, type Tensor } from '../../core/tensor.js'
import { headParameters, NORMALISATION, normalised } from '../../core/method.js'
import type { Method, Prediction, Table } from '../../core/method.js'

/** A method's answer for each query of one episode. */
export interface EpisodePrediction {
  readonly nearest: readonly number[]
  readonly scores: Floats
  readonly details: Named<Tensor>
}

/** What keeps a prediction from being an answer to the episode, if anything does. */
export const faultIn = ({ queries, ways }: Episode, { nearest, scores }: EpisodePrediction): string | undefined => {
  if (scores.length !== queries.length || nearest.length !== queries.length)
    return `${scores.length} scores and ${nearest.length} nearest labels for ${queries.length} queries`
  const stray = nearest.findIndex((label) => !(Number.isInteger(label) && label >= 0 && label < ways))
  return stray < 0 ? undefined : `the nearest label ${nearest[stray]}, though labels run from 0 to ${ways - 1}`
}

/** The most numbers of a table that are on a backend at once: 64 MB in float32, before a method's projections. */
const LARGEST_GROUP = 2 ** 24

/** Some rows of a table, on a backend. */
export const rowsOn = <T>(ops: Ops<T>, { features, maps }: Table<Tensor>, rows: readonly number[]): Table<T> => ({
  features: ops.constant(takeRows(features, rows)),
  maps: maps && ops.constant(takeRows(maps, rows)),
})

/** A whole table as a head with this `NORMALISATION` sees it. */
export const normalisedRows = (backend: Backend, table: Table<Tensor>, mean?: Tensor): Table<Tensor> => {
  if (mean === undefined) return table
  const [items, d] = table.features.shape
  if (mean.data.length !== d) fail('WrongWidth', `the features are ${d} wide, but the model takes ${mean.data.length}`)
  const parts = chunksOf(range(items), Math.ceil(LARGEST_GROUP / d)).map((rows) =>
    backend.run((ops) => ops.read(normalised(ops, ops.constant(takeRows(table.features, rows)), ops.constant(mean)))),
  )
  return { ...table, features: concatRows(parts) }
}

/** Takes what it needs of a prediction off the backend, which then frees the rest. */
export type Reader<A> = <T>(ops: Ops<T>, prediction: Prediction<T>, episode: Episode, index: number) => A

export const readPrediction: Reader<EpisodePrediction> = ({ read }, { nearest, score, details = {} }) => ({
  nearest,
  scores: read(score).data,
  details: mapNamed(details, read),
})

/** Runs a method on each episode and keeps what `reader` makes of it. Work per item is shared within each group. */
export const mapPredictions = <A>(
  backend: Backend,
  method: Method,
  model: Model,
  table: Table<Tensor>,
  episodes: readonly Episode[],
  reader: Reader<A>,
  { onProgress, signal }: Watch = {},
): A[] => {
  const { [NORMALISATION]: mean, ...weights } = model.weights
  const { features } = normalisedRows(backend, table, mean)
  const maps = method.readsMaps?.(model) ? table.maps : undefined
  const rowSize = features.shape[1] + (maps ? sizeOf(maps.shape.slice(1)) : 0)
  const [fitting, [{ support, queries }]] = [LARGEST_GROUP / rowSize, episodes.slice(-1)]
  const together = features.shape[0] <= fitting ? episodes.length : fitting / (support.length + queries.length)
  const results: A[] = []
  for (const group of chunksOf(episodes, Math.ceil(together))) {
    const { rows, episodes: renumbered } = compactEpisodes(group)
    backend.run((ops) => {
      const head = headParameters(ops, { ...model, weights })
      const predict = method.bind(ops, head, rowsOn(ops, { features, maps }, rows))
      renumbered.forEach((episode, at) => {
        signal?.throwIfAborted()
        ops.scope(() => {
          results.push(reader(ops, predict(episode), group[at], results.length))
          return []
        })
        onProgress?.(results.length, episodes.length)
      })
    })
  }
  return results
}

/** The predictions of a method, with a model that its `check` has passed, for episodes that point into `table`. */
export const predictEpisodes = (
  backend: Backend,
  method: Method,
  model: Model,
  table: Table<Tensor>,
  episodes: readonly Episode[],
): readonly EpisodePrediction[] => mapPredictions(backend, method, model, table, episodes, readPrediction)
