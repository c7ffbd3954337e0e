import { TSNE } from '@keckelt/tsne'
import * as Plot from '@observablehq/plot'
import { keyOf, normals } from '../core/random.js'
import { drawGrid, type Figure } from './drawing.js'
import { featured, namesOf, type Study } from './study.js'

const STEPS = 400

/** The cost of a step grows as the square of the points, so larger episodes are thinned to about this many queries. */
const MOST_QUERIES = 300

/** Rows as points in the unit square, the same on every run. */
export const embedInPlane = (rows: readonly (readonly number[])[]): number[][] => {
  const tsne = new TSNE({ perplexity: Math.min(20, rows.length / 3), epsilon: 10, dim: 2 })
  // The library starts from Math.random unless its source of normal numbers is replaced.
  const start = normals(keyOf(0), 2 * rows.length).values()
  tsne.gaussRandom = () => start.next().value
  // Its search for each bandwidth starts at 1, and fails where that underflows.
  const size = rows.reduce((largest, row) => Math.max(largest, Math.hypot(...row)), 0) || 1
  tsne.initDataRaw(rows.map((row) => row.map((x) => x / size)))
  for (let step = 0; step < STEPS; step++) tsne.step()
  const points = tsne.getSolution() as number[][]
  const spans = [0, 1].map((axis) => points.map((point) => point[axis])).map((xs) => [Math.min(...xs), Math.max(...xs)])
  return points.map((point) => spans.map(([low, high], axis) => (point[axis] - low) / (high - low || 1)))
}

/** The paper's Figure 7. */
export const tsneFigure = (study: Study): Figure[] => {
  const shown = featured(study, Infinity)
    .flatMap(({ name, result: { shots, breakdown } }) => {
      const { points, unknown } = breakdown.sample
      return points ? [{ name, shots, unknown, ...points }] : []
    })
    .slice(0, 6)
  if (shown.length === 0) return []
  const points = shown.flatMap(({ unknown, queries, prototypes }, panel) => {
    const kept = [...queries.keys()].filter((query) => query % Math.ceil(queries.length / MOST_QUERIES) === 0)
    const kinds = kept.map((query) => (unknown[query] ? 'unknown query' : 'known query'))
    const plane = embedInPlane([...kept.map((query) => queries[query]), ...prototypes])
    return plane.map(([x, y], at) => ({ panel, x, y, kind: kinds.at(at) ?? 'prototype' }))
  })
  const [stars, dots] = [true, false].map((isStar) => points.filter(({ kind }) => (kind === 'prototype') === isStar))
  const [at, series] = [{ x: 'x', y: 'y', fill: 'kind' }, ['known query', 'unknown query', 'prototype']]
  const svg = drawGrid({ titles: namesOf(shown), mostColumns: 3, aspect: 0.85, series }, (place) => ({
    x: { axis: null, inset: 12 },
    y: { axis: null, inset: 12 },
    marks: [
      Plot.dot(dots, { ...place, ...at, r: 2.5, fillOpacity: 0.75 }),
      Plot.dot(stars, { ...place, ...at, r: 7, symbol: 'star', stroke: 'black', strokeWidth: 0.7 }),
    ],
  }))
  const caption = `The first ${shown[0].shots}-shot episode, in each method's own space. Only nearness means anything.`
  return [{ name: 'tsne', title: 't-SNE of prototypes and queries', caption, svg }]
}
