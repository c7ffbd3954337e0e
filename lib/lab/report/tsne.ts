import { TSNE } from '@keckelt/tsne'
import * as Plot from '@observablehq/plot'
import { keyOf, normals } from '../../core/random.js'
import { dotKey, FAINT, INK, panel, ROLE_COLOURS, type Figure } from './drawing.js'
import { A_SPACE, highlighted, omissions, type Focused } from './focus.js'
import { shotsOf, shownAt } from './findings.js'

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
export const tsneFigure = (study: Focused): Figure[] => {
  const [shots] = shotsOf(study)
  const able = shownAt(study, shots).filter(({ result }) => result.breakdown.sample.points)
  if (able.length === 0) return []
  const shown = highlighted(study)
  const panels = shown.flatMap(({ name, result: { breakdown } }) => {
    const { points, unknown } = breakdown.sample
    if (points === undefined) return []
    const { queries, prototypes } = points
    const kept = [...queries.keys()].filter((query) => query % Math.ceil(queries.length / MOST_QUERIES) === 0)
    const plane = embedInPlane([...kept.map((query) => queries[query]), ...prototypes])
    const fill = kept.map((query) => ROLE_COLOURS[unknown[query] ? 'unknown' : 'known'])
    return panel(name, {
      ...{ height: 290, marginLeft: 4, marginRight: 4, marginBottom: 8 },
      x: { axis: null, inset: 14 },
      y: { axis: null, inset: 14 },
      marks: [
        Plot.frame({ stroke: FAINT }),
        Plot.dot(plane.slice(0, kept.length), { fill, r: 2.5, fillOpacity: 0.75 }),
        Plot.dot(plane.slice(kept.length), { fill: INK, r: 6, symbol: 'star', stroke: 'white', strokeWidth: 0.7 }),
      ],
    })
  })
  const keys = [
    ...Object.entries(ROLE_COLOURS).map(([role, colour]) => dotKey(`${role} query`, colour)),
    dotKey('prototype', INK, 'star'),
  ]
  const caption = [
    `The first ${shots}-shot episode, in each method's own space. Only nearness means anything, so there are no axes.`,
    ...omissions(study, shots, shown, [A_SPACE, able]),
  ].join(' ')
  return [{ name: 'tsne', title: 't-SNE of prototypes and queries', caption, keys, panels }]
}
