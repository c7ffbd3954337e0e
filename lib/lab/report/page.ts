import { formatEstimate } from '../evaluation/summary.js'
import { rocFigure, sweepFigures, trainingFigures } from './curves.js'
import { classScoreFigure, compactnessFigure, confusionFigure, evrFigure } from './distributions.js'
import { emptyDocument, PANEL_WIDTH, svgOf, type Drawing, type Figure } from './drawing.js'
import type { Focused } from './focus.js'
import type { Hardest } from './hardest.js'
import { runsOf, slugsOf, type Study } from './findings.js'
import { BOLD_NOTE, chaptersOf, INTERVALS_NOTE, withoutRepeats, type Cell, type TextTable } from './tables.js'
import { tsneFigure } from './tsne.js'

const FIGURES = [
  rocFigure,
  classScoreFigure,
  evrFigure,
  compactnessFigure,
  tsneFigure,
  confusionFigure,
  sweepFigures,
  trainingFigures,
]

/** For each study, every figure that it has the data for. Among several studies, a figure's name begins with its own. */
export const figuresOf = (studies: readonly Focused[]): Figure[][] =>
  slugsOf(studies.map(({ name }) => name)).map((slug, at) =>
    FIGURES.flatMap((figure) => figure(studies[at])).map((figure) =>
      studies.length > 1 ? { ...figure, name: `${slug}-${figure.name}` } : figure,
    ),
  )

const SKELETON = `<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Few-shot open-set report</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: white; max-width: 1000px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.7em; line-height: 1.2 } h2 { margin: 2.5em 0 0.4em; font-size: 1.45em } h2, h3, p { overflow-wrap: anywhere }
section > :first-child { margin: 2em 0 0.4em; font-size: 1.2em }
p { margin: 0.4em 0; color: #555 }
nav { margin-top: 1em } nav a { margin-right: 1em; padding: 0.1em 0; display: inline-block } a { color: inherit }
/* The white layer scrolls with the contents, and covers the shade once there is nothing more to the right. */
.scrolls { overflow-x: auto; margin-bottom: 0.8em; background: linear-gradient(white, white) right / 16px 100% no-repeat local,
  linear-gradient(to left, #0003, #0000) right / 12px 100% no-repeat scroll }
.panels { display: grid; grid-template-columns: repeat(auto-fit, minmax(${PANEL_WIDTH}px, 1fr)); align-items: start; row-gap: 12px }
.panels .grows { width: 100%; max-width: 480px; height: auto } .keys img { vertical-align: middle }
table { border-collapse: separate; border-spacing: 0; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: 0.2em 0.8em; text-align: right; border-bottom: 1px solid #e4e4e4 } td { white-space: nowrap }
tbody th { font-weight: 400 } thead th { vertical-align: bottom } th[scope=colgroup] { text-align: center }
thead tr + tr th { white-space: nowrap }
tr:last-child > * { border-bottom-color: #222 }
tr > :first-child { text-align: left; padding-left: 0; position: sticky; left: 0; background: white }
th img { display: block; width: 72px; margin-left: auto } th small { display: block; font-weight: 400 } td small { color: #555 }
@media (max-width: 600px) {
  table { font-size: 13px } th, td { padding: 0.2em 0.45em } td small { display: block; font-size: 11px }
  tbody th { min-width: 7.5em; overflow-wrap: anywhere }
}
</style></head>`

const elements = emptyDocument()

/** Users' text enters the page only here, as text nodes. */
const h = (tag: string, children: readonly (Element | string)[] = [], attributes: object = {}): Element => {
  const element = elements.createElement(tag)
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value))
  element.append(...children)
  return element
}

const paragraphs = (texts: readonly string[]): Element[] => texts.map((text) => h('p', [text]))
const scrolling = (child: Element): Element => h('div', [child], { class: 'scrolls', tabindex: 0 })

type Part = readonly [title: string, ...body: Element[]]

const cellOf = (cell: Cell, column: number): Element => {
  if (typeof cell === 'string') return column === 0 ? h('th', [cell], { scope: 'row' }) : h('td', [cell])
  const [mean, interval] = formatEstimate(cell, cell).split(' ± ')
  return h('td', [cell.best ? h('b', [mean]) : mean, h('small', [` ± ${interval}`])])
}

const table = (head: readonly Element[][], groups: TextTable['groups']): Element => {
  const rowsOf = (rows: readonly Element[][]): Element[] => rows.map((cells) => h('tr', cells))
  const bodies = groups.map((rows) => h('tbody', rowsOf(rows.map((cells) => cells.map(cellOf)))))
  return scrolling(h('table', [h('thead', rowsOf(head)), ...bodies]))
}

const tablePart = ({ title, header, groups, notes, footnotes }: TextTable): Part => {
  const titles = header.map(({ title, names: { length: colspan } }) =>
    title === undefined ? h('td', [], { colspan }) : h('th', [title], { colspan, scope: 'colgroup' }),
  )
  const names = header.flatMap((columns) => columns.names.map((name) => h('th', [name])))
  const head = header.some((columns) => columns.title !== undefined) ? [titles, names] : [names]
  return [title, table(head, groups), ...paragraphs([...notes, ...footnotes])]
}

const urlOf = (svg: string): string => `data:image/svg+xml,${svg.replace(/[%#"&<>\n]/g, encodeURIComponent)}`

/** As an image, a drawing can run nothing. One that is no taller than wide may grow, and none shrinks. */
const image = ({ title, width, height, svg }: Drawing, grows = false): Element =>
  h('img', [], { src: urlOf(svg), alt: title, width, height, ...(grows && { class: 'grows' }) })

const figurePart = (figure: Figure): Part => {
  const { name, title, caption, keys, panels } = figure
  if (panels.length === 0) return [title, h('p', [caption])]
  const legend = keys.map((key) => image(key))
  const drawn = panels.map((panel) => image(panel, panel.width === PANEL_WIDTH && panel.height < 1.1 * PANEL_WIDTH))
  const link = h('a', ['Save as SVG'], { href: urlOf(svgOf(figure)), download: `${name}.svg` })
  const sheet = [h('div', legend, { class: 'keys' }), scrolling(h('div', drawn, { class: 'panels' }))]
  return [title, ...sheet, h('p', [`${caption} `, link])]
}

const hardestPart = ({ methods, caption, queries }: Hardest): Part => {
  const columns = queries.map(({ item, class: name, file = `row ${item}`, url }) =>
    h('th', [...(url ? [h('img', [], { src: url, alt: '' })] : []), name, h('small', [file])]),
  )
  const ranks = methods.map((method, at) => [method, ...queries.map((query) => String(query.ranks[at]))])
  return ['Hardest queries', table([[h('th', ['Method']), ...columns]], [ranks]), h('p', [caption])]
}

const linksTo = (titles: readonly string[], prefix: string): Element => {
  const links = titles.map((title, at) => h('a', [title], { href: `#${prefix}-${at}` }))
  return h('nav', links)
}

const sections = (parts: readonly Part[], heading: string, prefix: string): Element[] =>
  parts.map(([title, ...body], at) => h('section', [h(heading, [title]), ...body], { id: `${prefix}-${at}` }))

const SEEDS_NOTE = 'Tables, ROC curves and sweeps average the seeds. The other figures show the first.'

/** The report as one HTML file with no script and nothing to fetch. Each study has its figures and its hardest queries. */
export const pageOf = (studies: readonly Study[], figures: readonly Figure[][], hardest: Hardest[]): string => {
  const body = chaptersOf(studies).flatMap(({ title, study, tables }) => {
    const names = studies.map(({ name }) => name)
    const tabled = withoutRepeats(tables).map(tablePart)
    if (study === undefined) return [linksTo(names, 'data'), ...sections(tabled, 'h2', 'across')]
    const at = studies.indexOf(study)
    const parts = [...tabled, ...figures[at].map(figurePart), hardestPart(hardest[at])]
    const [id, titles] = [`data-${at}`, parts.map(([own]) => own)]
    const hasSeeds = study.results.some(({ label, shots }) => runsOf(study, label, shots).length > 1)
    return [
      ...(title === undefined ? [] : [h('h2', [title], { id })]),
      ...paragraphs([...study.facts, ...(hasSeeds ? [SEEDS_NOTE] : [])]),
      linksTo(titles, id),
      ...sections(parts, title === undefined ? 'h2' : 'h3', id),
    ]
  })
  const opening = [h('h1', ['Few-shot open-set report']), h('p', [`${INTERVALS_NOTE} ${BOLD_NOTE}`])]
  return `${SKELETON}${h('body', [...opening, ...body]).outerHTML}</html>\n`
}
