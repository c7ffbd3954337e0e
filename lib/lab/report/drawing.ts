import * as Plot from '@observablehq/plot'
import { parseHTML } from 'linkedom'
import { largest } from '../../core/collections.js'

/** One SVG document that needs nothing outside itself. */
export interface Drawing {
  readonly title: string
  readonly width: number
  readonly height: number
  readonly svg: string
}

/** A legend's keys, and panels that each have their own axes, so that a page can set as many in a row as fit. */
export interface Sheet {
  readonly keys: readonly Drawing[]
  readonly panels: readonly Drawing[]
}

/** `name` is safe as a file name. With no panels, the caption says why there are none. */
export interface Figure extends Sheet {
  readonly name: string
  readonly title: string
  readonly caption: string
}

/** A phone's width less its margins, and one column of a two-column paper at 96 pixels an inch. */
export const PANEL_WIDTH = 320

// Each colour has one meaning in a report: blue is known, vermilion unknown, and the six others are methods.
// They are from Okabe and Ito's and from Tol's sets, which suit the common kinds of colour blindness.
export const ROLE_COLOURS = { known: '#0072b2', unknown: '#d55e00' }
export const METHOD_COLOURS = ['#332288', '#117733', '#ddaa33', '#aa4499', '#44aa99', '#882255']
export const INK = '#222222'
export const FAINT = '#c4c4c4'

/** Lines differ in these too, so that they can be told apart in grey print. */
const DASHES = ['none', '7 3', '2 2', '9 3 2 3', '4 4', '12 3']

export interface Stroke {
  readonly stroke: string
  readonly strokeDasharray?: string
}

export const dashed = (at: number, stroke = INK): Stroke => ({ stroke, strokeDasharray: DASHES[at % DASHES.length] })

/** Users' text as it can stand in XML, which has no way to write most control characters. */
export const printable = (text: string): string => text.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD')

const XMLNS = 'http://www.w3.org/2000/svg'
const FONT_SIZE = 12

export const emptyDocument = (): Document =>
  (parseHTML('<!doctype html><html></html>') as unknown as { readonly document: Document }).document

const drawing = (title: string, options: Plot.PlotOptions & Record<'width' | 'height', number>): Drawing => {
  const svg = Plot.plot({ document: emptyDocument(), ...options })
  // Programs that turn SVG into PDF read attributes more surely than CSS.
  svg.querySelector('style')?.remove()
  const attributes = { xmlns: XMLNS, color: INK, 'font-size': FONT_SIZE, 'font-family': 'Helvetica, Arial, sans-serif' }
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, String(value))
  return { title, width: options.width, height: options.height, svg: svg.outerHTML }
}

/** Text of at most so many pixels, shortened in its middle. */
export const fitting = (pixels: number): Plot.TextOptions => ({
  lineWidth: pixels / FONT_SIZE,
  textOverflow: 'ellipsis-middle',
})

export const panel = (title: string, { marks, x, y, ...options }: Plot.PlotOptions): Drawing => {
  const layout = { width: PANEL_WIDTH, height: 220, marginTop: 32, marginRight: 16, marginBottom: 42, marginLeft: 52 }
  const { width, marginLeft } = { ...layout, ...options }
  const place = { frameAnchor: 'top-left', dx: 4 - marginLeft, dy: -24, fontWeight: 'bold' } as const
  const axis = { labelAnchor: 'center', labelArrow: 'none', tickSize: 4 } as const
  return drawing(title, {
    ...layout,
    ...options,
    x: { ...axis, ...x },
    y: { ...axis, ...y },
    marks: [marks, Plot.text([printable(title)], { ...place, ...fitting(0.9 * width) })],
  })
}

const keyWith = (name: string, swatch: Plot.Markish): Drawing => {
  const text = printable(name)
  const width = Math.min(PANEL_WIDTH, Math.ceil(52 + (FONT_SIZE * textWidth(text)) / 100))
  const label = Plot.text([text], { frameAnchor: 'left', dx: 34, ...fitting(PANEL_WIDTH - 50) })
  return drawing(name, { width, height: 20, margin: 0, x: { type: 'identity', axis: null }, marks: [swatch, label] })
}

/** In hundredths of the font's size, and on the wide side. */
const textWidth = (text: string): number =>
  [...text].reduce((total, letter) => total + (letter > '\u2e7f' ? 100 : /[a-z ]/.test(letter) ? 54 : 70), 0)

export const lineKey = (name: string, stroke: Stroke): Drawing =>
  keyWith(name, Plot.ruleY([0], { y: null as never, x1: () => 4, x2: () => 30, strokeWidth: 2, ...stroke }))

export const dotKey = (name: string, fill: string, symbol: 'circle' | 'star' = 'circle'): Drawing =>
  keyWith(name, Plot.dot([22], { x: (x: number) => x, fill, symbol, r: 4.5 }))

/** An axis over these values that spans at least `least`, so that a slight change looks slight. */
export const spanning = (values: readonly number[], least: number, ceiling = 100): [number, number] => {
  const [low, high] = [-largest(values.map((value) => -value)), largest(values)]
  const span = Math.max(high - low, least)
  const top = Math.min((low + high + span) / 2, Math.max(ceiling, high))
  return [top - span, top]
}

interface Placed extends Drawing {
  readonly x: number
  readonly y: number
}

const bottomOf = (placed: readonly Placed[], top = 0): number => largest([top, ...placed.map((p) => p.y + p.height)])

/** Sets drawings like words, in lines of this width. */
const flow = (drawings: readonly Drawing[], width: number, top: number, gap = 0): Placed[] =>
  drawings.reduce<Placed[]>((placed, next) => {
    const { x, y, width: taken } = placed.at(-1) ?? { x: 0, y: top, width: 0 }
    const fits = x + taken + next.width <= width
    return [...placed, { ...next, ...(fits ? { x: x + taken, y } : { x: 0, y: bottomOf(placed, top) + gap }) }]
  }, [])

/** A whole figure as one SVG document. Two panels fill the width of a paper, and more than four go in threes. */
export const svgOf = ({ keys, panels }: Sheet): string => {
  const columns = panels.length > 4 || panels.length === 3 ? 3 : Math.min(panels.length, 2)
  const width = columns * largest(panels.map((drawn) => drawn.width))
  const legend = flow(keys, width, 4)
  const placed = [...legend, ...flow(panels, width, bottomOf(legend), 12)]
  const height = bottomOf(placed)
  return [
    `<svg xmlns="${XMLNS}" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
    `<rect width="${width}" height="${height}" fill="white"/>`,
    ...placed.map(({ x, y, svg }) => `<g transform="translate(${x},${y})">${svg}</g>`),
    '</svg>\n',
  ].join('')
}
