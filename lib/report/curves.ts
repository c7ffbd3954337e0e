import * as Plot from '@observablehq/plot'
import { nameOf } from '../evaluation/record.js'
import { drawGrid, printable, type Figure, type Grid } from './drawing.js'
import { distinct, figureOf, namesOf, runsOf, shotNames, shotsOf, shownAt, sweepsOf, type Study } from './study.js'

/** The paper's Figure 8. */
export const rocFigure = (study: Study): Figure[] => {
  const points = shotsOf(study).flatMap((shots) =>
    shownAt(study, shots).flatMap(({ label, result: { breakdown } }) => {
      const shared = { panel: study.comparison.findIndex((row) => row.label === label), series: `${shots}-shot` }
      const steps = breakdown.roc.length - 1
      return [{ ...shared, x: 0, y: 0 }, ...breakdown.roc.map((y, step) => ({ ...shared, x: step / steps, y }))]
    }),
  )
  const axis = { domain: [0, 1], ticks: [0, 0.5, 1], tickFormat: String }
  const grid = { titles: namesOf(study.comparison), mostColumns: 5, aspect: 0.9, series: shotNames(study) }
  const svg = drawGrid(grid, (place) => ({
    x: { ...axis, label: 'Known queries flagged' },
    y: { ...axis, label: 'Unknown queries flagged', labelAnchor: 'center' },
    marks: [
      Plot.line(points, { ...place, x: 'x', y: 'x', z: 'series', stroke: '#ccc', strokeWidth: 1 }),
      Plot.line(points, { ...place, x: 'x', y: 'y', stroke: 'series' }),
    ],
  }))
  const caption = "The mean of the episodes' curves. Unknown is the positive class."
  return [{ name: 'roc', title: 'ROC curves', caption, svg }]
}

/** The paper's Figures 9 and 10, and the same for any other setting. */
export const sweepFigures = (study: Study): Figure[] =>
  sweepsOf(study).map(([setting, swept]) => {
    const points = swept
      .flatMap((result) => {
        const runs = runsOf(study, nameOf(result), result.shots)
        const { mean, interval } = figureOf(runs, 'auroc') ?? result.auroc
        const where = { panel: shotsOf(study).indexOf(result.shots), series: result.label, x: result.sweep?.value ?? 0 }
        return runs[0] === result ? [{ ...where, mean, low: mean - interval, high: mean + interval }] : []
      })
      .sort((a, b) => a.x - b.x)
    const series = distinct(swept.map(({ label }) => label))
    const svg = drawGrid({ titles: shotNames(study), mostColumns: 2, aspect: 0.7, series }, (place) => ({
      x: { type: 'point', label: printable(setting), tickFormat: String },
      y: { label: 'AUROC', labelAnchor: 'center', inset: 10, grid: true },
      marks: [
        Plot.ruleX(points, { ...place, x: 'x', stroke: 'series', y1: 'low', y2: 'high', strokeOpacity: 0.4 }),
        Plot.line(points, { ...place, x: 'x', stroke: 'series', y: 'mean', marker: 'circle' }),
      ],
    }))
    const caption = 'Every point is measured on the same episodes. The bars are 95% intervals.'
    return { name: `sweep-${setting.replace(/\W/g, '-')}`, title: `AUROC against ${setting}`, caption, svg }
  })

const EPOCH_AXIS = { label: 'Epoch', ticks: 4, tickFormat: (x: number) => (Number.isInteger(x) ? String(x) : '') }

const validationFigure = (curves: Study['curves'], grid: Grid): Figure => {
  const points = curves.flatMap(({ epochs }, panel) =>
    epochs.flatMap(({ epoch, accuracy, auroc }) =>
      Object.entries({ AUROC: auroc, accuracy }).flatMap(([series, y]) =>
        typeof y === 'number' ? [{ panel, epoch, series, y }] : [],
      ),
    ),
  )
  const svg = drawGrid({ ...grid, series: ['AUROC', 'accuracy'] }, (place) => ({
    x: EPOCH_AXIS,
    y: { label: 'Percent', labelAnchor: 'center', inset: 6, ticks: 4 },
    marks: [Plot.line(points, { ...place, x: 'epoch', y: 'y', stroke: 'series' })],
  }))
  const caption = 'On episodes of the validation classes.'
  return { name: 'training-validation', title: 'Validation during training', caption, svg }
}

const lossFigure = (curves: Study['curves'], grid: Grid): Figure => {
  const points = curves.flatMap(({ epochs }, panel) => {
    const known = epochs.flatMap(({ epoch, loss }) => (typeof loss === 'number' ? [{ panel, epoch, loss }] : []))
    const [low, high] = [Math.min, Math.max].map((extreme) => extreme(...known.map(({ loss }) => loss)))
    const span = `${high.toPrecision(3)} … ${low.toPrecision(3)}`
    return known.map((point, at) => ({ ...point, y: (point.loss - low) / (high - low || 1), span: at ? '' : span }))
  })
  const svg = drawGrid(grid, (place) => ({
    x: EPOCH_AXIS,
    y: { axis: null, domain: [-0.05, 1.3] },
    marks: [
      Plot.line(points, { ...place, x: 'epoch', y: 'y', stroke: '#222' }),
      Plot.text(points, { ...place, text: 'span', frameAnchor: 'top-right', dx: -4, dy: 4, fill: '#666' }),
    ],
  }))
  const caption = 'Each panel spans its own highest and lowest loss, given in its corner.'
  return { name: 'training-loss', title: 'Training loss', caption, svg }
}

export const trainingFigures = ({ curves }: Study): Figure[] => {
  const drawn = curves.filter(({ epochs }) => epochs.length > 1)
  if (drawn.length === 0) return []
  const grid = { titles: namesOf(drawn), mostColumns: 4, aspect: 0.55 }
  return [validationFigure(drawn, grid), lossFigure(drawn, grid)]
}
