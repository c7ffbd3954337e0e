import * as Plot from '@observablehq/plot'
import { nameOf } from '../evaluation/record.js'
import { draw, panelsOf, printable, type Figure } from './drawing.js'
import { distinct, figureOf, runsOf, shotsOf, shownAt, type Study } from './study.js'

const shotNames = (study: Study): string[] => shotsOf(study).map((shots) => `${shots}-shot`)

/** The paper's Figure 8. */
export const rocFigure = (study: Study): Figure[] => {
  const { place, options, marks } = panelsOf(
    study.comparison.map(({ name }) => name),
    5,
    0.9,
  )
  const points = shotsOf(study).flatMap((shots) =>
    shownAt(study, shots).flatMap(({ label, result: { breakdown } }) => {
      const shared = { panel: study.comparison.findIndex((row) => row.label === label), series: `${shots}-shot` }
      const steps = breakdown.roc.length - 1
      return [{ ...shared, x: 0, y: 0 }, ...breakdown.roc.map((y, step) => ({ ...shared, x: step / steps, y }))]
    }),
  )
  const axis = { domain: [0, 1], ticks: [0, 0.5, 1], tickFormat: String }
  const svg = draw(
    {
      ...options,
      x: { ...axis, label: 'Known queries flagged' },
      y: { ...axis, label: 'Unknown queries flagged', labelAnchor: 'center' },
      marks: [
        ...marks,
        Plot.line(points, { ...place, x: 'x', y: 'x', z: 'series', stroke: '#ccc', strokeWidth: 1 }),
        Plot.line(points, { ...place, x: 'x', y: 'y', stroke: 'series' }),
      ],
    },
    shotNames(study),
  )
  return [
    {
      name: 'roc',
      title: 'ROC curves',
      caption: "The mean of the episodes' curves. Unknown is the positive class.",
      svg,
    },
  ]
}

/** The paper's Figures 9 and 10, and the same for any other setting. */
export const sweepFigures = (study: Study): Figure[] =>
  distinct(study.results.flatMap(({ sweep }) => sweep?.name ?? [])).map((setting) => {
    const swept = study.results.filter(({ sweep }) => sweep?.name === setting)
    const points = swept
      .filter((result) => runsOf(study, nameOf(result), result.shots)[0] === result)
      .map((result) => ({
        panel: shotsOf(study).indexOf(result.shots),
        series: result.label,
        x: result.sweep?.value ?? 0,
        ...(figureOf(runsOf(study, nameOf(result), result.shots), 'auroc') ?? result.auroc),
      }))
      .sort((a, b) => a.x - b.x)
    const { place, options, marks } = panelsOf(shotNames(study), 2, 0.7)
    const line = { ...place, x: 'x', stroke: 'series' }
    const svg = draw(
      {
        ...options,
        x: { type: 'point', label: printable(setting), tickFormat: String },
        y: { label: 'AUROC', labelAnchor: 'center', inset: 10, grid: true },
        marks: [
          ...marks,
          Plot.ruleX(points, {
            ...line,
            y1: (p) => p.mean - p.interval,
            y2: (p) => p.mean + p.interval,
            strokeOpacity: 0.4,
          }),
          Plot.line(points, { ...line, y: 'mean', marker: 'circle' }),
        ],
      },
      distinct(swept.map(({ label }) => label)),
    )
    const caption = 'Every point is measured on the same episodes. The bars are 95% intervals.'
    return { name: `sweep-${setting.replace(/\W/g, '-')}`, title: `AUROC against ${setting}`, caption, svg }
  })

export const trainingFigures = ({ curves }: Study): Figure[] => {
  const drawn = curves.filter(({ epochs }) => epochs.length > 1)
  if (drawn.length === 0) return []
  const { place, options, marks } = panelsOf(
    drawn.map(({ name }) => name),
    4,
    0.55,
  )
  const x = { label: 'Epoch', ticks: 4, tickFormat: (epoch: number) => (Number.isInteger(epoch) ? String(epoch) : '') }
  const validation = drawn.flatMap(({ epochs }, panel) =>
    epochs.flatMap(({ epoch, accuracy, auroc }) =>
      Object.entries({ AUROC: auroc, accuracy }).flatMap(([series, y]) =>
        typeof y === 'number' ? [{ panel, epoch, series, y }] : [],
      ),
    ),
  )
  const losses = drawn.flatMap(({ epochs }, panel) => {
    const known = epochs.flatMap(({ epoch, loss }) => (typeof loss === 'number' ? [{ panel, epoch, loss }] : []))
    const [low, high] = [Math.min(...known.map(({ loss }) => loss)), Math.max(...known.map(({ loss }) => loss))]
    const span = `${high.toPrecision(3)} … ${low.toPrecision(3)}`
    return known.map((point, at) => ({
      ...point,
      y: (point.loss - low) / (high - low || 1),
      span: at === 0 ? span : '',
    }))
  })
  const validationPlot = draw(
    {
      ...options,
      x,
      y: { label: 'Percent', labelAnchor: 'center', inset: 6, ticks: 4 },
      marks: [...marks, Plot.line(validation, { ...place, x: 'epoch', y: 'y', stroke: 'series' })],
    },
    ['AUROC', 'accuracy'],
  )
  const lossPlot = draw({
    ...options,
    x,
    y: { axis: null, domain: [-0.05, 1.3] },
    marks: [
      ...marks,
      Plot.line(losses, { ...place, x: 'epoch', y: 'y', stroke: '#222' }),
      Plot.text(losses, { ...place, text: 'span', frameAnchor: 'top-right', dx: -4, dy: 4, fill: '#666' }),
    ],
  })
  return [
    {
      name: 'training-validation',
      title: 'Validation during training',
      caption: 'On episodes of the validation classes.',
      svg: validationPlot,
    },
    {
      name: 'training-loss',
      title: 'Training loss',
      caption: 'Each panel spans its own highest and lowest loss, given in its corner.',
      svg: lossPlot,
    },
  ]
}
