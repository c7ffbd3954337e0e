import { parseHTML } from 'linkedom'
import { formatEstimate } from '../evaluation/summary.js'
import { rocFigure, sweepFigures, trainingFigures } from './curves.js'
import { classScoreFigure, compactnessFigure, confusionFigure, evrFigure } from './distributions.js'
import { PANEL_WIDTH, svgOf, type Drawing, type Figure } from './drawing.js'
import type { Focused } from './focus.js'
import { hardestOf } from './hardest.js'
import { runsOf, slugsOf, type Study, type Thumbnail } from './findings.js'
import {
  BOLD_NOTE,
  INTERVALS_NOTE,
  tablesAcross,
  tablesOf,
  withoutRepeats,
  type Cell,
  type TextTable,
} from './tables.js'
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

/** What the page shows of one data set. */
export interface Chapter {
  readonly study: Study
  readonly figures: readonly Figure[]
  readonly thumbnails?: ReadonlyMap<number, Thumbnail>
}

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
</style></head><body></body></html>`

type Child = Element | string

interface Part {
  readonly title: string
  readonly body: readonly Element[]
}

const urlOf = (svg: string): string => `data:image/svg+xml,${svg.replace(/[%#"&<>\n]/g, encodeURIComponent)}`

const SEEDS_NOTE = 'Tables, ROC curves and sweeps average the seeds. The other figures show the first.'

/** The report as one HTML file with no script and nothing to fetch. Users' text enters only as text nodes. */
export const pageOf = (chapters: readonly Chapter[]): string => {
  const { document } = parseHTML(SKELETON) as unknown as { readonly document: Document }
  const h = (
    tag: string,
    children: readonly Child[] = [],
    attributes: Record<string, string | number> = {},
  ): Element => {
    const element = document.createElement(tag)
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value))
    element.append(...children)
    return element
  }
  const paragraphs = (texts: readonly string[]): Element[] => texts.map((text) => h('p', [text]))
  const scrolling = (child: Element): Element => h('div', [child], { class: 'scrolls', tabindex: 0 })

  const cellOf = (cell: Cell, column: number): Element => {
    if (typeof cell === 'string') return column === 0 ? h('th', [cell], { scope: 'row' }) : h('td', [cell])
    const [mean, interval] = formatEstimate(cell, cell).split(' ± ')
    return h('td', [cell.best ? h('b', [mean]) : mean, h('small', [` ± ${interval}`])])
  }
  const table = (head: readonly (readonly Element[])[], groups: TextTable['groups']): Element => {
    const bodies = groups.map((rows) =>
      h(
        'tbody',
        rows.map((cells) => h('tr', cells.map(cellOf))),
      ),
    )
    return scrolling(
      h('table', [
        h(
          'thead',
          head.map((cells) => h('tr', cells)),
        ),
        ...bodies,
      ]),
    )
  }
  const tablePart = ({ title, header, groups, notes, footnotes }: TextTable): Part => {
    const titles = header.map(({ title, names }) =>
      title === undefined
        ? h('td', [], { colspan: names.length })
        : h('th', [title], { colspan: names.length, scope: 'colgroup' }),
    )
    const names = header.flatMap((columns) => columns.names.map((name) => h('th', [name])))
    const head = header.some((columns) => columns.title !== undefined) ? [titles, names] : [names]
    return { title, body: [table(head, groups), ...paragraphs([...notes, ...footnotes])] }
  }

  // As an image, a drawing can run nothing. One that is no taller than wide may grow, and none shrinks.
  const image = ({ title, width, height, svg }: Drawing, grows = false): Element =>
    h('img', [], { src: urlOf(svg), alt: title, width, height, ...(grows && { class: 'grows' }) })
  const figurePart = (figure: Figure): Part => {
    const { name, title, caption, keys, panels } = figure
    if (panels.length === 0) return { title, body: paragraphs([caption]) }
    const drawn = panels.map((panel) => image(panel, panel.width === PANEL_WIDTH && panel.height < 1.1 * PANEL_WIDTH))
    const link = h('a', ['Save as SVG'], { href: urlOf(svgOf(figure)), download: `${name}.svg` })
    const legend = h(
      'div',
      keys.map((key) => image(key)),
      { class: 'keys' },
    )
    return { title, body: [legend, scrolling(h('div', drawn, { class: 'panels' })), h('p', [`${caption} `, link])] }
  }

  const hardestPart = ({ study, thumbnails }: Chapter): Part => {
    const { methods, caption, hardest } = hardestOf(study)
    const columns = hardest.map(({ item, class: name }) => {
      const thumbnail = thumbnails?.get(item)
      const picture = thumbnail ? [h('img', [], { src: thumbnail.url, alt: '' })] : []
      return h('th', [...picture, name, h('small', [thumbnail?.name ?? `row ${item}`])])
    })
    const ranks = methods.map((method, at) => [method, ...hardest.map((query) => String(query.ranks[at]))])
    return { title: 'Hardest queries', body: [table([[h('th', ['Method']), ...columns]], [ranks]), h('p', [caption])] }
  }

  const sections = (parts: readonly Part[], heading: string, prefix: string): Element[] => [
    h(
      'nav',
      parts.map(({ title }, at) => h('a', [title], { href: `#${prefix}-${at}` })),
    ),
    ...parts.map(({ title, body }, at) => h('section', [h(heading, [title]), ...body], { id: `${prefix}-${at}` })),
  ]
  const contents = (chapter: Chapter, heading: string, prefix: string): Element[] => {
    const { study, figures } = chapter
    const hasSeeds = study.results.some(({ label, shots }) => runsOf(study, label, shots).length > 1)
    const parts = [...withoutRepeats(tablesOf(study)).map(tablePart), ...figures.map(figurePart), hardestPart(chapter)]
    return [...paragraphs([...study.facts, ...(hasSeeds ? [SEEDS_NOTE] : [])]), ...sections(parts, heading, prefix)]
  }

  const studies = chapters.map(({ study }) => study)
  const body =
    chapters.length === 1
      ? contents(chapters[0], 'h2', 'section')
      : [
          h(
            'nav',
            studies.map(({ name }, at) => h('a', [name], { href: `#data-${at}` })),
          ),
          ...sections(withoutRepeats(tablesAcross(studies)).map(tablePart), 'h2', 'across').slice(1),
          ...chapters.flatMap((chapter, at) => [
            h('h2', [chapter.study.name], { id: `data-${at}` }),
            ...contents(chapter, 'h3', `data-${at}`),
          ]),
        ]
  document.body.append(h('h1', ['Few-shot open-set report']), h('p', [`${INTERVALS_NOTE} ${BOLD_NOTE}`]), ...body)
  return `${String(document)}\n`
}
