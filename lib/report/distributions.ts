import * as Plot from '@observablehq/plot'
import { meanOf, range } from '../core/collections.js'
import { CONFUSION_KEEPS } from '../evaluation/outcome.js'
import { draw, drawGrid, printable, type Figure } from './drawing.js'
import { distinct, featured, namesOf, shotNames, shotsOf, shownAt, type Study } from './study.js'

const ROLES = ['known', 'unknown'] as const

/** The most classes that an axis can name legibly. */
const MOST_CLASSES = 30

const NAME_AXIS = { tickSize: 0, label: null, lineWidth: 15, textOverflow: 'ellipsis-middle' } as const

/** The paper's Figures 1 and 5. */
export const classScoreFigure = (study: Study): Figure[] => {
  const shown = featured(study, 5)
  const scoreOf = (name: string): number =>
    meanOf(shown[0].result.breakdown.classes.flatMap((entry) => (entry.name === name ? [entry.meanScore] : [])))
  const ranked = distinct(shown[0].result.breakdown.classes.map(({ name }) => name))
    .map((name) => ({ name, score: scoreOf(name) }))
    .sort((a, b) => b.score - a.score)
  const count = Math.min(ranked.length, MOST_CLASSES)
  const names = range(count).map((at) => ranked[Math.round((at * (ranked.length - 1)) / Math.max(count - 1, 1))].name)
  const points = shown.flatMap(({ result: { breakdown } }, panel) => {
    const scores = breakdown.classes.map(({ meanScore }) => meanScore)
    const mean = meanOf(scores)
    const deviation = Math.sqrt(meanOf(scores.map((score) => (score - mean) ** 2))) || 1
    return breakdown.classes
      .map(({ name, role, meanScore }) => ({
        panel,
        role,
        row: names.indexOf(name),
        z: (meanScore - mean) / deviation,
      }))
      .filter(({ row }) => row >= 0)
  })
  const svg = drawGrid({ titles: namesOf(shown), mostColumns: 5, aspect: 1, series: ROLES }, (place) => ({
    width: Math.min(1000, 220 + 260 * shown.length),
    height: 110 + 18 * count,
    marginLeft: 200,
    x: { label: 'Mean score, in deviations among the classes', inset: 8, ticks: 4 },
    y: { type: 'point', domain: range(count) },
    marks: [
      Plot.gridY({ stroke: '#000', strokeOpacity: 0.07 }),
      Plot.axisY({ ...NAME_AXIS, tickFormat: (row: number) => printable(names[row]) }),
      Plot.dot(points, { ...place, x: 'z', y: 'row', fill: 'role', r: 4 }),
    ],
  }))
  const chosen = count < ranked.length ? ` ${count} of the ${ranked.length} classes, evenly spaced in that order.` : ''
  const caption = `${shown[0].result.shots}-shot, sorted by ${shown[0].name}. A good method puts every unknown class to the right of every known one.${chosen}`
  return [{ name: 'class-scores', title: 'Score for each class', caption, svg }]
}

/** The paper's Figure 4. */
export const evrFigure = (study: Study): Figure[] => {
  const withEvr = shotsOf(study).flatMap((shots) =>
    shownAt(study, shots).filter(({ result }) => 'evr' in result.breakdown.perEpisode),
  )
  const titles = distinct(namesOf(withEvr))
  if (titles.length === 0) return []
  const values = withEvr.flatMap(({ name, result: { shots, breakdown } }) =>
    breakdown.perEpisode.evr.map(Math.log10).map((x) => ({ panel: titles.indexOf(name), series: `${shots}-shot`, x })),
  )
  const bars = { x: 'x', fill: 'series', fillOpacity: 0.6, thresholds: 80, inset: 0 }
  const tickFormat = (x: number): string => String(Number((10 ** x).toPrecision(3)))
  const svg = drawGrid({ titles, mostColumns: 2, aspect: 0.45, series: shotNames(study) }, (place) => ({
    x: { label: 'EVR, on a logarithmic scale', ticks: 5, tickFormat },
    y: { label: 'Episodes', labelAnchor: 'center', ticks: 4, insetTop: 6 },
    marks: [Plot.rectY(values, Plot.binX({ y2: 'count' }, { ...place, ...bars }))],
  }))
  const caption = 'Eq. 13 for each episode. The paper reads a low value as a hard task.'
  return [{ name: 'evr', title: 'Evidence-to-variance ratio', caption, svg }]
}

/** 1 / cosine has no bound, and no meaning at a cosine of 0 or less, so it is cut off here. */
const LARGEST_INVERSE = 20

/** The paper's Figure 6. */
export const compactnessFigure = (study: Study): Figure[] => {
  const [shots] = shotsOf(study)
  const shown = shownAt(study, shots).filter(({ result }) => result.breakdown.cosines)
  if (shown.length === 0) return []
  const boxes = shown.flatMap(({ result }, row) =>
    ROLES.map((role) => {
      const cosines = result.breakdown.cosines?.[role] ?? []
      const [high, upper, median, lower, low] = cosines.map((cosine) => 1 / Math.max(cosine, 1 / LARGEST_INVERSE))
      return { row, role, high, upper, median, lower, low }
    }),
  )
  const box = { fy: 'row', y: 'role' }
  const axis = { label: '1 / cosine with the nearest prototype', ticks: [1, 1.1, 1.25, 1.5, 2, 3, 5, 10, 20] }
  const svg = draw(ROLES, {
    height: 90 + 30 * shown.length,
    marginLeft: 200,
    x: { ...axis, type: 'log', grid: true, tickFormat: String, inset: 8 },
    y: { axis: null, domain: ROLES },
    fy: { padding: 0.25 },
    marks: [
      Plot.axisFy({ ...NAME_AXIS, anchor: 'left', tickFormat: (row: number) => printable(shown[row].name) }),
      Plot.ruleY(boxes, { ...box, x1: 'low', x2: 'high', stroke: 'role' }),
      Plot.barX(boxes, { ...box, x1: 'lower', x2: 'upper', fill: 'role' }),
      Plot.tickX(boxes, { ...box, x: 'median', stroke: 'white', strokeWidth: 2 }),
    ],
  })
  const caption =
    `${shots}-shot; quartiles, with whiskers at 5% and 95%, cut off at ${LARGEST_INVERSE}. A method that centres its ` +
    'features moves both boxes to the right, so compare the gap between them and not their place.'
  return [{ name: 'compactness', title: 'Compactness', caption, svg }]
}

export const confusionFigure = (study: Study): Figure[] => {
  const [{ name, result }] = featured(study, 1)
  const { classes, confusion } = result.breakdown
  const known = classes.filter(({ role }) => role === 'known')
  const worst = known.toSorted((a, b) => (a.accuracy ?? 0) - (b.accuracy ?? 0)).slice(0, MOST_CLASSES)
  const axis = [...known.filter((entry) => worst.includes(entry)).map((entry) => entry.name), null]
  const totals = axis.map((actual) =>
    confusion.reduce((sum, cell) => sum + (cell.actual === actual ? cell.count : 0), 0),
  )
  const cells = confusion
    .map(({ actual, predicted, count }) => ({ y: axis.indexOf(actual), x: axis.indexOf(predicted), count }))
    .filter(({ x, y }) => x >= 0 && y >= 0)
    .map((cell) => ({ ...cell, percent: (100 * cell.count) / totals[cell.y] }))
  const names = { ...NAME_AXIS, tickFormat: (at: number) => printable(axis[at] ?? '— unknown —') }
  const side = axis.length * Math.min(36, 750 / axis.length)
  const svg = draw([], {
    width: side + 240,
    height: side + 190,
    marginLeft: 200,
    marginBottom: 160,
    marginTop: 30,
    x: { domain: range(axis.length) },
    y: { domain: range(axis.length) },
    color: { type: 'sqrt', scheme: 'blues', domain: [0, 100] },
    marks: [
      Plot.axisX({ ...names, tickRotate: -55 }),
      Plot.axisY(names),
      Plot.cell(cells, { x: 'x', y: 'y', fill: 'percent' }),
      Plot.text(cells, {
        x: 'x',
        y: 'y',
        text: ({ percent }) => (percent < 0.5 ? '' : percent.toFixed(0)),
        fill: ({ percent }) => (percent > 35 ? 'white' : 'black'),
        fontSize: 11,
      }),
    ],
  })
  const caption =
    `${name}, ${result.shots}-shot. Rows are true classes and columns decisions, in percent of the row. Each episode ` +
    `rejects at the score that keeps ${100 * CONFUSION_KEEPS}% of its own known queries.` +
    (worst.length < known.length ? ` The ${worst.length} least accurate of ${known.length} classes.` : '')
  return [{ name: 'confusion', title: 'Confusion matrix', caption, svg }]
}
