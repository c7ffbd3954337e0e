import { squaredDistancesOn } from '../compute/pairs.js'
import type { Watch } from '../core/progress.js'
import { directionOf, leastOf, stack } from '../core/rows.js'
import { rowOf, type Floats, type Tensor } from '../core/tensor.js'
import { inChunks } from '../core/work.js'
import type { Decision, Example } from './classifier.js'
import type { Setup } from './scorers/scorer.js'
import { WIDE } from './shots.js'

type Neighbours = NonNullable<Decision['neighbours']>

/** The `count` nearest to each row, the first of equals first. */
export type Search = (rows: readonly Floats[], count: number, watch: Watch) => Promise<Neighbours[]>

const EXAMPLES_AT_ONCE = 512

/** Searches examples by distance, at length 1 unless the score reads their lengths. It keeps the copy that it scales. */
export const nearestAmong = (
  { metric, runtime }: Omit<Setup, 'model' | 'tuning'>,
  among: readonly Example[],
): Search => {
  const isRaw = metric === 'euclidean' || (metric === 'evidential' && among[0]?.features.length < WIDE)
  const comparable = (rows: readonly Floats[]): Tensor => stack(isRaw ? rows : rows.map(directionOf))
  const blocks: Tensor[] = []
  return async (rows, count, { signal }) => {
    if (rows.length === 0) return []
    const [queries, best] = [comparable(rows), rows.map((): Neighbours => [])]
    await inChunks(among.length, EXAMPLES_AT_ONCE, { signal }, async (from, to) => {
      const block = (blocks[from / EXAMPLES_AT_ONCE] ??= comparable(among.slice(from, to).map((e) => e.features)))
      const squares = await squaredDistancesOn(runtime, queries, block)
      best.forEach((before, j) => {
        const [row, bound] = [rowOf(squares, j), (before.at(count - 1)?.distance ?? Infinity) ** 2]
        if (!row.some((square: number) => square < bound)) return
        const found = leastOf(row, count).map((at) => {
          const { id, label } = among[from + at]
          return { id, label, distance: Math.sqrt(row[at]) }
        })
        best[j] = [...before, ...found].sort((a, b) => a.distance - b.distance).slice(0, count)
      })
    })
    return best
  }
}
