import * as Plot from '@observablehq/plot'
import { parseHTML } from 'linkedom'

/** A figure as one SVG document that needs nothing outside itself. `name` is safe as a file name. */
export interface Figure {
  readonly name: string
  readonly title: string
  readonly caption: string
  readonly svg: string
}

/** Okabe and Ito's colours, which readers with any common colour blindness can tell apart. */
const COLOURS = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#000000']

const WIDTH = 1000

/** Users' text as it can stand in XML, which has no way to write most control characters. */
export const printable = (text: string): string => text.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD')

/** Draws a plot. Plot's own legends are HTML, so the colours of `series` are named inside the SVG instead. */
export const draw = (series: readonly string[], options: Plot.PlotOptions): string => {
  const { document } = parseHTML('<!doctype html><html></html>') as unknown as { readonly document: Document }
  const svg = Plot.plot({
    document,
    width: WIDTH,
    marginTop: 44,
    marginBottom: 42,
    marginLeft: 50,
    color: { domain: series, range: COLOURS },
    ...options,
  })
  const element = (tag: string, attributes: Record<string, string | number>, text = ''): Element => {
    const made = document.createElementNS('http://www.w3.org/2000/svg', tag)
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value))
    made.textContent = text
    return made
  }
  const legend = element('text', { x: (options.width ?? WIDTH) - 20, y: 16, 'text-anchor': 'end' })
  legend.append(
    ...series.map((name, at) =>
      element('tspan', { dx: 16, fill: COLOURS[at % COLOURS.length] }, `● ${printable(name)}`),
    ),
  )
  svg.append(legend)
  svg.setAttribute('style', 'font-size: 12px; background: white; color: #222')
  svg.setAttribute('xmlns', 'http://www.w3.org/2000/svg')
  return svg.outerHTML
}

/** A grid of small plots with shared scales, one for each title. */
export interface Grid {
  readonly titles: readonly string[]
  readonly mostColumns: number
  readonly aspect: number
  readonly series?: readonly string[]
}

/** The facet channels of marks whose data have a `panel` number. */
type Place = Readonly<Record<'fx' | 'fy', (datum: { panel: number }) => number>>

export const drawGrid = (
  { titles, mostColumns, aspect, series = [] }: Grid,
  plot: (place: Place) => Plot.PlotOptions,
): string => {
  const columns = Math.min(mostColumns, titles.length)
  const side = Math.min((WIDTH - 70) / columns, 420)
  const place: Place = { fx: ({ panel }) => panel % columns, fy: ({ panel }) => Math.floor(panel / columns) }
  const panels = titles.map((title, panel) => ({ title: printable(title), panel }))
  const heading = { frameAnchor: 'top-left', dy: -16, fontWeight: 600, textOverflow: 'ellipsis-middle' } as const
  const { marks, ...own } = plot(place)
  const layout = {
    width: Math.round(columns * side + 70),
    height: Math.round(Math.ceil(titles.length / columns) * (side * aspect + 26) + 86),
    marginTop: 60,
    fx: { axis: null, padding: 0.1 },
    fy: { axis: null, paddingInner: 32 / (side * aspect + 26), paddingOuter: 0 },
  }
  const backdrop = Plot.rect(panels, { ...place, fill: '#f6f6f6' })
  const headings = Plot.text(panels, { ...place, ...heading, text: 'title', lineWidth: side / 13 })
  return draw(series, { ...layout, ...own, marks: [backdrop, headings, marks] })
}
