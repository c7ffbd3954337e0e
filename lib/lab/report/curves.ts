import * as Plot from '@observablehq/plot'
import { distinct, meanOf } from '../../core/collections.js'
import { nameOf } from '../evaluation/record.js'
import { dashed, FAINT, lineKey, METHOD_COLOURS, panel, printable, spanning } from './drawing.js'
import type { Figure, Stroke } from './drawing.js'
import { highlighted, listing, omissions, without, type Focused } from './focus.js'
import { figureOf, runsOf, shotsOf, shownAt, sweepsOf, type Curve, type Row, type Study } from './findings.js'

const CHANCE = { stroke: '#777777', strokeDasharray: '1 3' }

/** The paper's Figure 8. */
export const rocFigure = (study: Focused): Figure[] => {
  const strokeOf = ({ label }: Row): Stroke => {
    const at = study.highlight.indexOf(label)
    return dashed(at, METHOD_COLOURS[at])
  }
  const coloured = study.highlight.flatMap((label) => study.comparison.filter((row) => row.label === label))
  const others = without(study.comparison, coloured)
  const axis = { domain: [0, 1], ticks: 5, tickFormat: String }
  const panels = shotsOf(study).map((shots) => {
    const curve = ({ label }: Row, stroke: Plot.LineOptions): Plot.Line => {
      const seeds = runsOf(study, label, shots).map(({ breakdown }) => breakdown.roc)
      const points = seeds[0].map((_, step, { length }) => [step / (length - 1), meanOf(seeds.map((roc) => roc[step]))])
      return Plot.line([[0, 0], ...points], { strokeLinecap: 'butt', ...stroke })
    }
    return panel(`${shots}-shot`, {
      height: 326,
      x: { ...axis, label: 'Known queries flagged (FPR)' },
      y: { ...axis, label: 'Unknown queries flagged (TPR)' },
      marks: [
        Plot.frame({ stroke: FAINT }),
        Plot.lineY([0, 1], CHANCE),
        without(shownAt(study, shots), coloured).map((row) => curve(row, { stroke: FAINT, strokeWidth: 0.8 })),
        highlighted(study, shots)
          .reverse()
          .map((row) => curve(row, strokeOf(row))),
      ],
    })
  })
  const keys = [
    ...coloured.map((row) => lineKey(row.name, strokeOf(row))),
    ...(others.length > 0 ? [lineKey('other methods', { stroke: FAINT })] : []),
    lineKey('chance', CHANCE),
  ]
  const caption = [
    "The mean of the episodes' curves. Unknown is the positive class.",
    ...listing('In grey', others),
    ...shotsOf(study).flatMap((shots) => omissions(study, shots, study.comparison)),
  ].join(' ')
  return [{ name: 'roc', title: 'ROC curves', caption, keys, panels }]
}

/** In points of AUROC or of accuracy. */
const LEAST_SPAN = 5

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 6 })

/** The paper's Figures 9 and 10, and the same for any other setting. */
export const sweepFigures = (study: Study): Figure[] =>
  sweepsOf(study).map(([setting, swept]) => {
    const points = swept
      .filter((result) => runsOf(study, nameOf(result), result.shots)[0] === result)
      .map((result) => {
        const { label, shots, sweep } = result
        const { mean, interval } = figureOf(runsOf(study, nameOf(result), shots), 'auroc') ?? result.auroc
        return { label, shots, x: sweep?.value ?? 0, mean, low: mean - interval, high: mean + interval }
      })
      .sort((a, b) => a.x - b.x)
    const [values, allShots] = [distinct(points.map(({ x }) => x)), distinct(swept.map(({ shots }) => shots))]
    const ends = points.flatMap(({ low, high }) => [low, high])
    const ticks = values.filter((_, at) => at % Math.ceil(values.length / 7) === 0)
    const panels = distinct(swept.map(({ label }) => label)).map((label) =>
      panel(study.comparison.find((row) => row.label === label)?.name ?? label, {
        x: { type: 'point', domain: values, ticks, label: printable(setting), tickFormat: (x) => compact.format(x) },
        y: { label: 'AUROC (%)', domain: spanning(ends, LEAST_SPAN), nice: 4, ticks: 4, grid: true },
        marks: allShots.map((shots, at) => {
          const line = points.filter((point) => point.label === label && point.shots === shots)
          return [
            Plot.ruleX(line, { x: 'x', y1: 'low', y2: 'high' }),
            Plot.line(line, { x: 'x', y: 'mean', strokeLinecap: 'butt', ...dashed(at) }),
            Plot.dot(line, { x: 'x', y: 'mean', r: 2.5, fill: 'currentColor' }),
          ]
        }),
      }),
    )
    return {
      name: `sweep-${setting.replace(/\W/g, '-')}`,
      title: `Sweep of ${setting}`,
      caption: 'The values tried are evenly spaced, and all met the same episodes. The bars are 95% intervals.',
      keys: allShots.map((shots, at) => lineKey(`${shots}-shot`, dashed(at))),
      panels,
    }
  })

const MEASURES = ['auroc', 'accuracy'] as const

type Measure = 'loss' | (typeof MEASURES)[number]

const valuesOf = ({ epochs }: Curve, name: Measure): [number, number][] =>
  epochs.flatMap(({ epoch, [name]: value }) => (typeof value === 'number' ? [[epoch, value] as [number, number]] : []))

export const trainingFigures = ({ curves }: Study): Figure[] => {
  if (curves.length === 0) return []
  const drawn = curves.filter(({ epochs }) => epochs.length > 1)
  const short = curves.filter((curve) => !drawn.includes(curve))
  const left = listing('Not shown, with nothing to learn or only one epoch', short)
  const figures = drawn.flatMap((curve) => MEASURES.flatMap((name) => valuesOf(curve, name).map(([, y]) => y)))
  const panelsOf = (y: Plot.ScaleOptions, names: readonly Measure[]): Figure['panels'] =>
    drawn.map((curve) =>
      panel(curve.name, {
        height: 180,
        x: { label: 'Epoch', ticks: Math.min(curve.epochs.length - 1, 5), tickFormat: 'd' },
        y: { nice: 3, ticks: 3, grid: true, ...y },
        marks: names.map((name, at) => Plot.line(valuesOf(curve, name), { strokeLinecap: 'butt', ...dashed(at) })),
      }),
    )
  const validation = {
    name: 'training-validation',
    title: 'Validation during training',
    caption: ['On episodes of the validation classes. Epoch 0 is the start.', ...left].join(' '),
    keys: ['AUROC', 'accuracy'].map((name, at) => lineKey(name, dashed(at))),
    panels: panelsOf({ label: 'Percent', domain: spanning(figures, LEAST_SPAN) }, MEASURES),
  }
  const loss = {
    name: 'training-loss',
    title: 'Training loss',
    caption: ['Each method has its own loss, so each panel has its own axis, which includes zero.', ...left].join(' '),
    keys: [],
    panels: panelsOf({ label: 'Loss', zero: true, tickFormat: (y) => compact.format(y) }, ['loss']),
  }
  return drawn.length > 0 ? [validation, loss] : [validation]
}
