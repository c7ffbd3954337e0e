import { parseHTML } from 'linkedom'
import { rocFigure, sweepFigures, trainingFigures } from './curves.js'
import { classScoreFigure, compactnessFigure, confusionFigure, evrFigure } from './distributions.js'
import type { Figure } from './drawing.js'
import { hardestOf } from './hardest.js'
import type { Study } from './study.js'
import { INTERVALS_NOTE, tablesOf, type TextTable } from './tables.js'
import { tsneFigure } from './tsne.js'

/** Every figure that the study has the data for. */
export const figuresOf = (study: Study): Figure[] =>
  [
    rocFigure,
    classScoreFigure,
    evrFigure,
    compactnessFigure,
    tsneFigure,
    confusionFigure,
    sweepFigures,
    trainingFigures,
  ].flatMap((figure) => figure(study))

/** An item's name, and its picture as a `data:` URL. */
export interface Thumbnail {
  readonly name: string
  readonly url: string
}

const SKELETON = `<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Few-shot open-set report</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: white; max-width: 1000px; margin: 2em auto; padding: 0 1em }
h2 { margin: 2em 0 0.4em; font-size: 1.25em }
p { margin: 0.4em 0; color: #555; overflow-wrap: anywhere }
nav { margin-top: 1em } nav a { margin-right: 1em; display: inline-block } a { color: #0072b2 }
section { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px; margin-bottom: 0.8em }
th, td { padding: 0.2em 0.8em; text-align: right; border-bottom: 1px solid #e4e4e4 } td { white-space: nowrap }
tr > :first-child { text-align: left; padding-left: 0 } thead th { border-bottom-color: #222; vertical-align: bottom }
th img { display: block; width: 72px; margin-left: auto } th small { display: block; font-weight: 400 }
</style></head><body></body></html>`

type Child = Element | string
type Cell = Child | Child[]

/** The report as one HTML file with no script and nothing to fetch. Users' text enters only as text nodes. */
export const pageOf = (
  study: Study,
  figures: readonly Figure[],
  thumbnails?: ReadonlyMap<number, Thumbnail>,
): string => {
  const { document } = parseHTML(SKELETON) as unknown as { readonly document: Document }
  const h = (tag: string, children: readonly Child[] = [], attributes: Record<string, string> = {}): Element => {
    const element = document.createElement(tag)
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
    element.append(...children)
    return element
  }
  const paragraphs = (texts: readonly string[]): Element[] => texts.map((text) => h('p', [text]))
  const row = (tag: string, cells: readonly Cell[]): Element =>
    h(
      'tr',
      cells.map((cell) => h(tag, [cell].flat())),
    )
  const table = (header: readonly Cell[], rows: TextTable['rows']): Element => {
    const body = rows.map((cells) => row('td', cells))
    return h('table', [h('thead', [row('th', header)]), h('tbody', body)])
  }

  const tableSections = tablesOf(study).map(({ title, header, rows, notes }) => ({
    title,
    body: [table(header, rows), ...paragraphs(notes)],
  }))
  // As an image, a figure can run nothing, and the browser can save or copy it.
  const figureSections = figures.map(({ name, title, caption, svg }) => {
    const url = `data:image/svg+xml,${svg.replace(/[%#"&<>\n]/g, encodeURIComponent)}`
    const image = h('img', [], { src: url, alt: name, style: 'max-width: 100%' })
    return {
      title,
      body: [image, h('p', [`${caption} `, h('a', ['Save as SVG'], { href: url, download: `${name}.svg` })])],
    }
  })

  const { methods, knownClasses, queries, unknown, hardest } = hardestOf(study)
  const columns = hardest.map(({ item, class: name }) => {
    const thumbnail = thumbnails?.get(item)
    const picture = thumbnail ? [h('img', [], { src: thumbnail.url, alt: '' })] : []
    return [...picture, name, h('small', [thumbnail?.name ?? `row ${item}`])]
  })
  const ranks = methods.map((method, at) => [method, ...hardest.map((query) => String(query.ranks[at]))])
  const hardestNote =
    `The first episode's unknown queries that look most like its known classes (${knownClasses.join(', ')}), with their ` +
    `rank among its ${queries} queries. 1 is the most unknown; a perfect method ranks them all within ${unknown}.`
  const hardestBody = [table(['Method', ...columns], ranks), h('p', [hardestNote])]

  const sections = [...tableSections, ...figureSections, { title: 'Hardest queries', body: hardestBody }]
  const links = sections.map(({ title }, at) => h('a', [title], { href: `#section-${at}` }))
  document.body.append(
    h('h1', ['Few-shot open-set report']),
    ...paragraphs([...study.facts, INTERVALS_NOTE]),
    h('nav', links),
    ...sections.map(({ title, body }, at) => h('section', [h('h2', [title]), ...body], { id: `section-${at}` })),
  )
  return `${String(document)}\n`
}
