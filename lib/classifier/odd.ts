// Shots that lie far out from the rest of their classes, as a wrong example does.
import { meanOf, median, quantilesOf } from '../core/collections.js'
import type { Watch } from '../core/progress.js'
import { directionOf, meanRow, squaredDistance } from '../core/rows.js'
import { inChunks } from '../core/work.js'
import type { Shot, Support } from './scorers/scorer.js'
import { WIDE } from './shots.js'

/** How many times as far beyond the 80th percentile as that is from the median an odd shot lies. */
const FENCE = 3

/** In many dimensions all shots lie about equally far out, and the fence alone would take a slight excess for odd. */
const LEAST_EXCESS = 1.25

/** A class's spread is drawn towards the common one as if by this many more shots. */
const SPREAD_PRIOR = 3

/** With fewer shots to compare there is no telling what is usual. */
const FEWEST_SHOTS = 6

/** At most one shot in this many is odd. More than that are a second look of the class. */
const ONE_IN = 5

/** What leaving each shot out takes from its class's scatter. Wide features are compared by direction. */
const partsOf = (shots: readonly Shot[]): number[] => {
  const rows = shots.map(([{ features }]) => (features.length < WIDE ? features : directionOf(features)))
  const [mean, K] = [meanRow(rows), rows.length]
  return rows.map((row) => (squaredDistance(row, mean) * K) / (K - 1))
}

/** Each odd shot, with its distance from the rest of its class over their spread, as a multiple of the usual one. */
export const oddShots = async (support: Support, { signal }: Watch): Promise<ReadonlyMap<Shot, number>> => {
  const classes = support.classes.filter(({ length }) => length > 2)
  if (classes.flat().length < FEWEST_SHOTS) return new Map()
  const parts = await inChunks(classes.length, 1, { signal }, (n) => partsOf(classes[n]))
  const common = median(parts.flat())
  const oddness = parts.map((own) => {
    const [K, scatter] = [own.length, meanOf(own) * (own.length - 1)]
    return own.map((part) => Math.sqrt(part / ((scatter - part + SPREAD_PRIOR * common) / (K - 2 + SPREAD_PRIOR))))
  })
  const at = quantilesOf(oddness.flat())
  const limit = Math.max(at(0.8) + FENCE * (at(0.8) - at(0.5)), LEAST_EXCESS * at(0.5))
  const oddestIn = (shots: readonly Shot[], n: number): (readonly [Shot, number])[] =>
    shots
      .flatMap((shot, k) => (oddness[n][k] > limit ? [[shot, oddness[n][k] / at(0.5)] as const] : []))
      .sort((a, b) => b[1] - a[1])
      .slice(0, Math.ceil(shots.length / ONE_IN))
  return new Map(classes.flatMap(oddestIn))
}
