// Gathers unknown queries that are alike, so that naming a group teaches a class.
import { chunksOf, meanOf, median, range } from '../core/collections.js'
import { directionOf, dot } from '../core/rows.js'
import type { Floats } from '../core/tensor.js'

/** How far a group reaches, from the usual distance to a nearest neighbour (0) to that between unlike things (1). */
const REACH = 0.25

/** As a share of the distance between unlike things. Where nothing is alike, even nearest neighbours are farther. */
const WIDEST = 2 / 3

/** The work is quadratic, so longer lists are grouped in stretches, and only some examples set the scale. */
const [MOST_ROWS, MOST_EXAMPLES] = [2000, 200]

const unit = (row: ArrayLike<number>): Floats => directionOf(Float32Array.from(row))

/** Cosine distances. No row is its own neighbour. */
const distancesAmong = (rows: readonly Floats[]): Float32Array[] => {
  const distances = rows.map(() => new Float32Array(rows.length).fill(Infinity))
  rows.forEach((row, i) => {
    for (let j = 0; j < i; j++) distances[i][j] = distances[j][i] = Math.max(1 - dot(row, rows[j]), 0)
  })
  return distances
}

/** Average linkage up to `cut`, by following nearest neighbours until two are each other's. It uses `distances` up. */
const linked = (distances: readonly Float32Array[], count: number, cut: number): number[][] => {
  const groups = range(count).map((row) => [row])
  const [open, chain] = [new Set(range(count)), [] as number[]]
  while (open.size > 0) {
    const [first] = open
    const a = chain.pop() ?? first
    let b = chain.at(-1) ?? a
    for (const other of open) if (distances[a][other] < distances[a][b]) b = other
    if (distances[a][b] > cut) open.delete(a)
    else if (b !== chain.at(-1)) chain.push(a, b)
    else {
      const share = groups[a].length / (groups[a].length + groups[b].length)
      for (const other of open) {
        distances[b][other] = distances[other][b] = share * distances[a][other] + (1 - share) * distances[b][other]
      }
      groups[b].push(...groups[a].splice(0))
      open.delete(a)
      chain.pop()
    }
  }
  return groups
}

const groupsAmong = (rows: readonly Floats[], known: readonly Floats[]): number[][] => {
  const distances = distancesAmong([...rows, ...known])
  const near = median(distances.map((row) => row.reduce((a, b) => Math.min(a, b))))
  const toUnlike = (row: Float32Array): number[] => [...row.subarray(known.length > 0 ? rows.length : 0)]
  const far = meanOf(distances.slice(0, rows.length).map((row) => meanOf(toUnlike(row).filter(Number.isFinite))))
  return linked(distances, rows.length, Math.min(near + REACH * (far - near), WIDEST * far) || 0)
}

/**
 * Groups of two or more rows of features that are alike, as ascending indices, the largest group first.
 * @param examples - From `listExamples`. They show how far apart unlike things are under this backbone.
 */
export const groupAlike = (
  rows: readonly ArrayLike<number>[],
  examples: readonly { readonly label: string | null; readonly features: ArrayLike<number> }[] = [],
): number[][] => {
  const labelled = examples.filter(({ label }) => label !== null).slice(0, MOST_EXAMPLES)
  const known = labelled.map(({ features }) => unit(features))
  const stretch = Math.ceil(rows.length / Math.ceil(rows.length / MOST_ROWS)) || 1
  return chunksOf(rows, stretch)
    .flatMap((part, at) => groupsAmong(part.map(unit), known).map((group) => group.map((row) => at * stretch + row)))
    .filter(({ length }) => length > 1)
    .map((group) => group.sort((a, b) => a - b))
    .sort((a, b) => b.length - a.length || a[0] - b[0])
}
