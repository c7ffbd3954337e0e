import * as Plot from '@observablehq/plot'
import { chunksOf, distinct, largest, meanOf, range } from '../../core/collections.js'
import { CONFUSION_KEEPS } from '../evaluation/tally.js'
import { dashed, dotKey, fitting, panel, printable, ROLE_COLOURS, spanning, type Figure } from './drawing.js'
import { A_SPACE, highlighted, listing, omissions, without, type Focused } from './focus.js'
import { allShown, shotsOf, shownAt, type Shown, type Study } from './findings.js'

const ROLES = ['known', 'unknown'] as const

const BY_ROLE = { domain: ROLES, range: ROLES.map((role) => ROLE_COLOURS[role]) }

const roleKeys = (): Figure['keys'] => ROLES.map((role) => dotKey(role, ROLE_COLOURS[role]))

/** The most classes that an axis can name legibly. */
const MOST_CLASSES = 30

const NAME_WIDTH = 116
const NAME_AXIS = { tickSize: 0, tickPadding: 6, label: null, ...fitting(NAME_WIDTH - 14) }

/** The paper's Figures 1 and 5. */
export const classScoreFigure = (study: Focused): Figure[] => {
  const shown = highlighted(study)
  if (shown.length === 0) return []
  const [{ name: first, result }] = shown
  const scoreOf = (name: string): number =>
    meanOf(result.breakdown.classes.flatMap((entry) => (entry.name === name ? [entry.meanScore] : [])))
  const ranked = distinct(result.breakdown.classes.map(({ name }) => name))
    .map((name) => ({ name, score: scoreOf(name) }))
    .sort((a, b) => b.score - a.score)
  const count = Math.min(ranked.length, MOST_CLASSES)
  const names = range(count).map((at) => ranked[Math.round((at * (ranked.length - 1)) / Math.max(count - 1, 1))].name)
  const points = shown.map(({ result: { breakdown } }) => {
    const scores = breakdown.classes.map(({ meanScore }) => meanScore)
    const mean = meanOf(scores)
    const deviation = Math.sqrt(meanOf(scores.map((score) => (score - mean) ** 2))) || 1
    return breakdown.classes
      .map(({ name, role, meanScore }) => ({ role, row: names.indexOf(name), z: (meanScore - mean) / deviation }))
      .filter(({ row }) => row >= 0)
  })
  const scores = points.flat().map(({ z }) => z)
  const panels = shown.map(({ name }, at) =>
    panel(name, {
      height: 80 + 15 * count,
      marginLeft: NAME_WIDTH,
      color: BY_ROLE,
      x: { label: 'Mean score, standardised', domain: spanning(scores, 2, Infinity), inset: 8, ticks: 4 },
      y: { type: 'point', domain: range(count) },
      marks: [
        Plot.gridY(),
        Plot.axisY({ ...NAME_AXIS, tickFormat: (row: number) => printable(names[row]) }),
        Plot.dot(points[at], { x: 'z', y: 'row', fill: 'role', r: 4 }),
      ],
    }),
  )
  const caption = [
    `${result.shots}-shot, sorted by ${first}, in deviations among the classes.`,
    'A good method puts every unknown class to the right of every known one.',
    ...(count < ranked.length ? [`${count} of the ${ranked.length} classes, evenly spaced in that order.`] : []),
    ...omissions(study, result.shots, shown),
  ].join(' ')
  return [{ name: 'class-scores', title: 'Score for each class', caption, keys: roleKeys(), panels }]
}

/** Round numbers that enclose a span on a logarithmic axis, as its ticks: at most six, and as fine as that allows. */
export const roundTicks = (low: number, high: number): number[] => {
  const between = (ladder: readonly number[]): number[] =>
    ladder.slice(
      ladder.findLastIndex((tick) => tick <= low),
      ladder.findIndex((tick) => tick >= high && tick > low) + 1,
    )
  const [from, to] = [Math.floor(Math.log10(low)) - 1, Math.ceil(Math.log10(high)) + 1]
  const ladder = (digits: readonly number[], step = 1): number[] =>
    range(Math.ceil((to - from) / step) + 1).flatMap((at) =>
      digits.map((digit) => Number(`${digit}e${from + at * step}`)),
    )
  const ladders = [ladder([1, 1.1, 1.2, 1.3, 1.5, 2, 3, 4, 5, 7]), ladder([1, 2, 5]), ladder([1, 3]), ladder([1])]
  return ladders.map(between).find(({ length }) => length <= 6) ?? between(ladder([1], Math.ceil((to - from) / 5)))
}

const shortly = (x: number): string => (x >= 1e5 || x < 1e-3 ? x.toExponential().replace('+', '') : String(x))

const logAxis = (label: string, values: readonly number[]): Plot.ScaleOptions => {
  const ticks = roundTicks(-largest(values.map((value) => -value)), largest(values))
  return { type: 'log', label, domain: [ticks[0], ticks.at(-1)], ticks, tickFormat: shortly }
}

const BINS = 50

/** The paper's Figure 4. */
export const evrFigure = (study: Study): Figure[] => {
  const shown = allShown(study).filter(({ result }) => result.breakdown.perEpisode.evr?.every((evr) => evr > 0))
  if (shown.length === 0) return []
  const panels = shown.map(({ name, result: { shots, breakdown } }) => {
    const { evr, ratio = [] } = breakdown.perEpisode
    // Eq. 14 has r = ε / EVR.
    const epsilon = ratio.slice(0, 1).flatMap((r) => (r > 0 ? [Number((r * evr[0]).toPrecision(3))] : []))
    const x = logAxis('EVR, on a logarithmic scale', [...evr, ...epsilon])
    const [low, high] = x.domain as number[]
    const thresholds = range(BINS + 1).map((at) => low * (high / low) ** (at / BINS))
    const bins = { thresholds, domain: [low, high] as [number, number], fill: '#999999', inset: 0 }
    const onRight = epsilon[0] ** 2 > low * high
    const label = { frameAnchor: 'top', textAnchor: onRight ? 'end' : 'start', dx: onRight ? -4 : 4 } as const
    return panel(`${name}, ${shots}-shot`, {
      height: 200,
      marginRight: 22,
      x,
      y: { label: 'Episodes', ticks: 3, tickFormat: (y) => (Number.isInteger(y) ? String(y) : ''), insetTop: 16 },
      marks: [
        Plot.rectY(evr, Plot.binX<Plot.RectYOptions>({ y: 'count' }, bins)),
        Plot.ruleY([0]),
        Plot.ruleX(epsilon, dashed(1)),
        Plot.text(epsilon, { ...label, x: (e: number) => e, text: (e: number) => `ε = ${shortly(e)}` }),
      ],
    })
  })
  const caption = [
    'Eq. 13 for each episode. The paper reads a low value as a hard task. Left of ε the factor r = ε / EVR of Eq. 14 is above 1.',
    ...listing('Not shown, for want of an EVR', without(study.comparison, shown)),
  ].join(' ')
  return [{ name: 'evr', title: 'Evidence-to-variance ratio', caption, keys: [], panels }]
}

/** 1 / cosine has no bound, and no meaning at a cosine of 0 or less, so it is cut off here. */
const LARGEST_INVERSE = 20

const BOXES_IN_A_PANEL = 7

type Box = Record<'y' | 'y1' | 'y2' | 'high' | 'upper' | 'median' | 'lower' | 'low', number> & { readonly role: string }

/** The paper's Figure 6. */
export const compactnessFigure = (study: Study): Figure[] => {
  const [shots] = shotsOf(study)
  const shown = shownAt(study, shots).filter(({ result }) => result.breakdown.cosines)
  if (shown.length === 0) return []
  const boxesOf = ({ result }: Shown, row: number): Box[] =>
    ROLES.map((role, at) => {
      const cosines = result.breakdown.cosines?.[role] ?? []
      const [high, upper, median, lower, low] = cosines.map((cosine) => 1 / Math.max(cosine, 1 / LARGEST_INVERSE))
      const y = row + 0.5 + 0.25 * at
      return { y, y1: y - 0.1, y2: y + 0.1, role, high, upper, median, lower, low }
    })
  const whiskers = shown.flatMap(boxesOf).flatMap(({ low, high }) => [low, high])
  const x = logAxis('1 / cosine with the nearest prototype', whiskers)
  const size = Math.ceil(shown.length / Math.ceil(shown.length / BOXES_IN_A_PANEL))
  const panels = chunksOf(shown, size).map((rows, at) => {
    const [boxes, across] = [rows.flatMap(boxesOf), { y1: 'y1', y2: 'y2' }]
    const names = { y: (_: Shown, row: number) => row + 0.2, frameAnchor: 'left', dx: 3, ...fitting(270) } as const
    return panel(`${shots}-shot${at > 0 ? ', continued' : ''}`, {
      height: 74 + 44 * size,
      marginLeft: 16,
      color: BY_ROLE,
      x: { ...x, grid: true },
      y: { axis: null, domain: [size, 0] },
      marks: [
        Plot.text(rows, { ...names, text: ({ name }: Shown) => printable(name) }),
        Plot.ruleY(boxes, { y: 'y', x1: 'low', x2: 'high', stroke: 'role' }),
        Plot.rect(boxes, { ...across, x1: 'lower', x2: 'upper', fill: 'role', fillOpacity: 0.6, stroke: 'role' }),
        Plot.ruleX(boxes, { ...across, x: 'median', strokeWidth: 1.5 }),
      ],
    })
  })
  const caption = [
    `Quartiles, with whiskers at 5% and 95%, cut off at ${LARGEST_INVERSE}. A method that centres its features moves`,
    'both boxes to the right, so compare the gap between them and not their place.',
    ...omissions(study, shots, shown, [A_SPACE, shown]),
  ].join(' ')
  return [{ name: 'compactness', title: 'Compactness', caption, keys: roleKeys(), panels }]
}

const CELL = 21

export const confusionFigure = (study: Focused): Figure[] => {
  const all = shotsOf(study).flatMap((shots) => [...highlighted(study, shots), ...shownAt(study, shots)])
  const { name, result } =
    all.find(({ label }) => label === study.confusion) ?? all.find((row) => row.result.method === 'met') ?? all[0]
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
  const side = Math.max(CELL * axis.length, 200)
  const matrix = panel(`${name}, ${result.shots}-shot`, {
    ...{ width: NAME_WIDTH + side + 4, marginLeft: NAME_WIDTH, marginRight: 4 },
    ...{ height: NAME_WIDTH + side + 32, marginBottom: NAME_WIDTH },
    x: { domain: range(axis.length), padding: 0.04 },
    y: { domain: range(axis.length), padding: 0.04 },
    color: { type: 'sqrt', range: ['white', 'black'], domain: [0, 100] },
    marks: [
      Plot.axisX({ ...names, tickRotate: -90 }),
      Plot.axisY(names),
      Plot.cell(cells, { x: 'x', y: 'y', fill: 'percent' }),
      Plot.text(cells, {
        x: 'x',
        y: 'y',
        text: ({ percent }) => (percent < 0.5 ? '' : percent.toFixed(0)),
        fill: ({ percent }) => (percent > 28 ? 'white' : 'black'),
        fontSize: 11,
      }),
    ],
  })
  const caption =
    `For ${name} alone. Rows are true classes and columns decisions, in percent of the row. Each episode ` +
    `rejects at the score that keeps ${100 * CONFUSION_KEEPS}% of its own known queries.` +
    (worst.length < known.length ? ` The ${worst.length} least accurate of ${known.length} classes.` : '')
  return [{ name: 'confusion', title: 'Confusion matrix', caption, keys: [], panels: [matrix] }]
}
