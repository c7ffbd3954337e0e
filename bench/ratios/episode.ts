import { everySecondUnknown } from '../../dist/bench/inputs.js'
import { range } from '../../dist/core/collections.js'
import type { Episode } from '../../dist/core/episode.js'
import { keyOf, sample, split } from '../../dist/core/random.js'

type EpisodeSizes = Readonly<Record<'ways' | 'shots' | 'queries', number>>

/** The `index`-th episode over a table of `rows` rows. Time does not depend on what the rows hold. */
export const randomEpisode = ({ ways, shots, queries }: EpisodeSizes, rows: number, index = 0): Episode => {
  const drawn = sample(split(keyOf(0), 'episode', index), range(rows), ways * shots + queries)
  return {
    ways,
    support: drawn.slice(0, ways * shots),
    supportLabels: range(ways * shots).map((at) => at % ways),
    queries: drawn.slice(ways * shots),
    queryLabels: everySecondUnknown(queries, ways),
    knownClasses: range(ways),
    unknownClasses: range(ways, ways),
  }
}
