import * as Plot from '@observablehq/plot'
import { distinct } from '../../core/collections.js'
import { dashed, lineKey, METHOD_COLOURS, panel, svgOf, type Stroke } from './drawing.js'

interface Point {
  readonly operation: string
  readonly backend: string
  readonly swept?: number
  readonly warm: { readonly median: number }
}

/** A panel for each operation of a sweep. Both axes are logarithmic, so a line's slope is the order of its growth. */
export const timingsSvg = (size: string, points: readonly Point[]): string => {
  const backends = distinct(points.map(({ backend }) => backend))
  const strokeOf = (at: number): Stroke => dashed(at, METHOD_COLOURS[at % METHOD_COLOURS.length])
  const panels = distinct(points.map(({ operation }) => operation)).map((operation) =>
    panel(operation, {
      x: { type: 'log', label: size, ticks: distinct(points.map(({ swept = 1 }) => swept)), tickFormat: 'd' },
      y: { type: 'log', label: 'Milliseconds a call', nice: true, ticks: 4, tickFormat: '~g', grid: true },
      marks: backends.map((backend, at) => {
        const line = points.filter((point) => point.operation === operation && point.backend === backend)
        const position = { x: 'swept', y: ({ warm }: Point): number => warm.median }
        return [
          Plot.line(line, { ...position, strokeLinecap: 'butt', ...strokeOf(at) }),
          Plot.dot(line, { ...position, r: 2.5, fill: strokeOf(at).stroke }),
        ]
      }),
    }),
  )
  return svgOf({ keys: backends.map((backend, at) => lineKey(backend, strokeOf(at))), panels })
}
