import { median } from '../core/collections.js'
import type { Floats } from '../core/tensor.js'
import { fenceOf } from './quantiles.js'
import { lengthOf, meanRow, squaredDistance } from './rows.js'
import { WIDE, type Shot, type Support } from './shots.js'

/** The constants of this file were chosen on validation classes, to miss few wrong examples and to name few right ones. */
const FENCE = 3

/** In many dimensions all shots lie about equally far out, and the fence alone would take a slight excess for odd. */
const LEAST_EXCESS = 1.25

/** A class's spread is drawn towards the common one as if by this many more shots. */
const SPREAD_PRIOR = 3

/** With fewer shots to compare there is no telling what is usual. */
const FEWEST_SHOTS = 6

/** At most one shot in this many is odd. More than that are a second look of the class. */
const ONE_IN = 5

const CENTRING = 0.6

/** A row less `share` of `origin`, at length 1. */
const directionOf = (row: Floats, origin = row, share = 0): Floats => {
  const direction = new Float32Array(row.length)
  for (let at = 0; at < row.length; at++) direction[at] = row[at] - share * origin[at]
  const scale = 1 / (lengthOf(direction) || 1)
  for (let at = 0; at < row.length; at++) direction[at] *= scale
  return direction
}

/** Wide features tell a class by their direction from the centre, and their lengths would only blur that. */
const comparable = (classes: readonly (readonly Floats[])[]): readonly (readonly Floats[])[] => {
  if (classes[0][0].length < WIDE) return classes
  const units = classes.map((rows) => rows.map((row) => directionOf(row)))
  const centre = meanRow(units.flat())
  return units.map((rows) => rows.map((row) => directionOf(row, centre, CENTRING)))
}

/** For each shot, its distance from the rest of its class in units of their own spread. */
const oddnessOf = (classes: readonly (readonly Floats[])[]): number[][] => {
  // Leaving a row out takes K / (K − 1) times its squared offset from the class's scatter.
  const parts = classes.map((rows) => {
    const [mean, K] = [meanRow(rows), rows.length]
    return rows.map((row) => (squaredDistance(row, mean) * K) / (K - 1))
  })
  const common = median(parts.flat())
  return parts.map((own) => {
    const K = own.length
    const scatter = (own.reduce((total, part) => total + part) * (K - 1)) / K
    return own.map((part) => Math.sqrt(part / ((scatter - part + SPREAD_PRIOR * common) / (K - 2 + SPREAD_PRIOR))))
  })
}

/** The shots that lie far out from the rest of their classes, the oddest first. It takes three in a class to tell. */
export const oddShots = (all: readonly Support[]): Shot[] => {
  const classes = all.map(({ shots }) => shots).filter((shots) => shots.length > 2)
  if (classes.flat().length < FEWEST_SHOTS) return []
  const oddness = oddnessOf(comparable(classes.map((shots) => shots.map(({ rows }) => rows[0]))))
  const limit = Math.max(fenceOf(oddness.flat(), FENCE), LEAST_EXCESS * median(oddness.flat()))
  const oddestFirst = <A extends { readonly z: number }>(items: A[]): A[] => items.sort((a, b) => b.z - a.z)
  const odd = classes.flatMap((shots, n) =>
    oddestFirst(shots.map((shot, at) => ({ shot, z: oddness[n][at] })).filter(({ z }) => z > limit)).slice(
      0,
      Math.ceil(shots.length / ONE_IN),
    ),
  )
  return oddestFirst(odd).map(({ shot }) => shot)
}
