import { distinct, largest, meanOf } from '../../core/collections.js'
import { caveatsOf, nameOf, type Caveat } from '../evaluation/record.js'
import type { Search } from '../evaluation/search.js'
import { METRIC_TITLES, type Estimate, type MetricName } from '../evaluation/summary.js'
import { A_SPACE, omissions } from './focus.js'
import { differenceOf, figureOf, runsOf, shotsOf, sweepsOf } from './findings.js'
import type { Row, Section, Study } from './findings.js'

/** Text, or a figure with its interval. `best` is among the rows of its group. */
export type Cell = string | (Estimate & { readonly signed?: boolean; readonly best?: boolean })

/** Columns that share a heading, such as one metric at each number of shots. */
export interface Columns {
  readonly title?: string
  readonly names: readonly string[]
}

/** A table before it is set as HTML, Markdown or LaTeX. The first column names the rows. */
export interface TextTable {
  readonly title: string
  readonly header: readonly Columns[]
  readonly groups: readonly (readonly (readonly Cell[])[])[]
  readonly notes: readonly string[]
  /** What the marks beside the rows' names mean. */
  readonly footnotes: readonly string[]
}

const ABSENT = '–'

/** Some columns of figures, for any group of rows. */
interface Block extends Columns {
  readonly cells: (rows: readonly Row[]) => Cell[][]
}

const shotNames = (study: Study): string[] => shotsOf(study).map((shots) => `${shots}-shot`)

/** Means that print alike are equally good. */
const withBest = (column: readonly (Estimate | undefined)[], metric: MetricName): Cell[] => {
  const merit = ({ mean }: Estimate): number => Number(mean.toFixed(2)) * (metric === 'fpr95' ? -1 : 1)
  const merits = column.flatMap((figure) => (figure ? [merit(figure)] : []))
  const isBest = (figure: Estimate): boolean => merits.length > 1 && merit(figure) === largest(merits)
  return column.map((figure) => (figure ? { ...figure, best: isBest(figure) } : ABSENT))
}

const figures = (study: Study, metric: MetricName, title = METRIC_TITLES[metric]): Block => ({
  title,
  names: shotNames(study),
  cells: (rows) =>
    shotsOf(study)
      .map((shots) => rows.map(({ label }) => figureOf(runsOf(study, label, shots), metric)))
      .map((column) => withBest(column, metric)),
})

/** Each row less `against`, or else less the row above it. */
const differences = (study: Study, metric: MetricName, against?: string): Block => ({
  title: 'Δ',
  names: shotNames(study),
  cells: (rows) =>
    shotsOf(study).map((shots) =>
      rows.map(({ label }, at) => {
        const other = against ?? rows[at - 1]?.label
        if (other === undefined || other === label) return ''
        const difference = differenceOf(runsOf(study, label, shots), runsOf(study, other, shots), metric)
        return difference ? { ...difference, signed: true } : ABSENT
      }),
    ),
})

/** A row is marked if any of its seeds is, and the note then says how many. */
const caveatsFor = (study: Study, { name, label }: Row, place: string): Caveat[] => {
  const byShots = shotsOf(study).map((shots) => runsOf(study, label, shots).map((run) => new Map(caveatsOf(name, run))))
  const seeds = largest(byShots.map(({ length }) => length))
  return [...new Map(byShots.flat().flatMap((caveats) => [...caveats]))].map(([mark, note]) => {
    const count = largest(byShots.map((runs) => runs.filter((caveats) => caveats.has(mark)).length))
    const where = [place, (count < seeds || mark === '§') && seeds > 1 && `${count} of ${seeds} seeds`].filter(Boolean)
    return [mark, where.length > 0 ? `${note.slice(0, -1)} (${where.join(', ')}).` : note]
  })
}

/** The rows of a table, with the marks that they have in any of the studies. */
const bodyOf = (
  studies: readonly Study[],
  groups: readonly (readonly Row[])[],
  blocks: readonly Block[],
): Omit<TextTable, 'title' | 'notes'> => {
  const caveats = (row: Row): Caveat[] =>
    studies.flatMap((study) => caveatsFor(study, row, studies.length > 1 ? study.name : ''))
  const marked = (row: Row): string => [row.name, ...distinct(caveats(row).map(([mark]) => mark))].join(' ')
  return {
    header: [{ names: ['Method'] }, ...blocks],
    groups: groups.map((rows) => {
      const columns = blocks.flatMap(({ cells }) => cells(rows))
      return rows.map((row, at) => [marked(row), ...columns.map((column) => column[at])])
    }),
    footnotes: distinct(groups.flat().flatMap((row) => caveats(row).map((caveat) => caveat.join(' ')))),
  }
}

const HEADLINES = [
  ['Open-set detection', 'auroc'],
  ['Closed-set accuracy', 'accuracy'],
] as const

const againstReference = (study: Study): TextTable[] => {
  const { comparison, reference } = study
  const name = comparison.find(({ label }) => label === reference)?.name ?? reference
  return HEADLINES.map(([title, metric]) => ({
    title,
    ...bodyOf([study], [comparison], [figures(study, metric), differences(study, metric, reference)]),
    notes: [`Δ is the row less ${name}, paired on the same episodes.`],
  }))
}

/** The paper's Tables 1 and 6: every method on every data set. */
const tablesAcross = (studies: readonly Study[]): TextTable[] => {
  const all = studies.flatMap(({ comparison }) => comparison)
  const rows = all.filter((row, at) => all.findIndex(({ label }) => label === row.label) === at)
  return HEADLINES.map(([title, metric]) => {
    const blocks = studies.map((study) => figures(study, metric, study.name))
    const notes = [`${METRIC_TITLES[metric]}. A dash is a method that was not measured there.`]
    return { title: `${title} across data sets`, ...bodyOf(studies, [rows], blocks), notes }
  })
}

const otherMetrics = (study: Study): TextTable => ({
  title: 'Other measures of detection',
  ...bodyOf([study], [study.comparison], [figures(study, 'aupr'), figures(study, 'fpr95'), figures(study, 'oscr')]),
  notes: ['Unknown is the positive class. FPR95 is the share of known queries flagged, so lower is better.'],
})

const sectionTable = (study: Study, { title, note, paired, against, groups }: Section): TextTable => {
  const blocks = [figures(study, 'auroc'), ...(paired ? [differences(study, 'auroc', against)] : [])]
  return { title, ...bodyOf([study], groups, [...blocks, figures(study, 'accuracy')]), notes: [note] }
}

/** Columns of plain text, from each row's own. */
const texts = (names: readonly string[], of: (row: Row) => readonly string[]): Block => ({
  names,
  cells: (rows) => names.map((_, column) => rows.map((row) => of(row)[column] ?? ABSENT)),
})

/** One table for each swept setting. */
const sweepTables = (study: Study): TextTable[] =>
  sweepsOf(study).map(([setting, swept]) => {
    const values = distinct(swept.flatMap(({ sweep }) => sweep?.value ?? [])).sort((a, b) => a - b)
    const meanAt = (label: string, shots: number, value: number): string =>
      figureOf(runsOf(study, nameOf({ label, sweep: { name: setting, value } }), shots), 'auroc')?.mean.toFixed(2) ??
      ABSENT
    return {
      title: `AUROC against ${setting}`,
      header: [{ names: [setting, ...values.map(String)] }],
      groups: distinct(swept.map(({ label }) => label)).map((label) =>
        shotsOf(study).map((shots) => [
          `${label}, ${shots}-shot`,
          ...values.map((value) => meanAt(label, shots, value)),
        ]),
      ),
      notes: [`Means of ${swept[0].breakdown.perEpisode.auroc.length} episodes.`],
      footnotes: [],
    }
  })

/** What Eq. (13) and (14) did, and how near queries lie to their prototypes. */
const geometry = (study: Study): TextTable => {
  const [shots] = shotsOf(study)
  const rows = study.comparison.filter(({ label }) => runsOf(study, label, shots).at(0)?.breakdown.cosines)
  const block = texts(['Cosine, known', 'Cosine, unknown', 'Gap', 'EVR', 'r = ε / EVR'], ({ label }) => {
    const [{ breakdown, details }] = runsOf(study, label, shots)
    const [known, unknown] = [breakdown.cosines?.known[2] ?? 0, breakdown.cosines?.unknown[2] ?? 0]
    return [
      ...[known, unknown, known - unknown].map((cosine) => cosine.toFixed(3)),
      ...['evr', 'ratio'].map((name) => (name in details ? String(Number(details[name].toPrecision(3))) : '')),
    ]
  })
  const note = "Medians. The cosine is between a query and its nearest prototype, in the method's own space."
  const notes = [note, ...omissions(study, shots, rows, [A_SPACE, rows])]
  return { title: `Compactness and EVR, ${shots}-shot`, ...bodyOf([study], [rows], [block]), notes }
}

/** How much was tried for each row on the validation classes, so that unequal effort shows. */
const searchTable = (study: Study): TextTable => {
  const searchesOf = ({ label }: Row): Search[] =>
    runsOf(study, label, shotsOf(study)[0]).flatMap(({ search }) => search ?? [])
  const block = texts(['Trainings', 'Test-time settings', 'Start', 'End', 'Kept'], (row) => {
    const searches = searchesOf(row)
    const mean = (name: 'start' | 'end'): string => {
      const values = searches.flatMap((search) => search[name] ?? [])
      return values.length > 0 ? meanOf(values).toFixed(2) : ''
    }
    return searches
      .slice(0, 1)
      .flatMap(({ trainings, choices, kept = '' }) => [`${trainings}`, `${choices}`, mean('start'), mean('end'), kept])
  })
  const rows = study.comparison.some((row) => searchesOf(row).length > 0) ? study.comparison : []
  const note =
    'What was tried for each seed. Start and end are the mean of accuracy and AUROC there, before and after training, ' +
    'over the seeds. What was kept is that of the first seed. A dash is a method whose search is not recorded.'
  return { title: 'Search on the validation classes', ...bodyOf([study], [rows], [block]), notes: [note] }
}

const tablesOf = (study: Study): TextTable[] =>
  [
    ...againstReference(study),
    ...study.sections.map((section) => sectionTable(study, section)),
    ...sweepTables(study),
    searchTable(study),
    geometry(study),
    otherMetrics(study),
  ].filter(({ groups }) => groups.flat().length > 0)

/** A part of a report, in any format. */
export interface Chapter {
  readonly title?: string
  readonly study?: Study
  readonly tables: readonly TextTable[]
}

/** A chapter for each study. Several have titles, and come after a chapter of the tables across them. */
export const chaptersOf = (studies: readonly Study[]): Chapter[] =>
  studies.length === 1
    ? [{ study: studies[0], tables: tablesOf(studies[0]) }]
    : [
        { tables: tablesAcross(studies) },
        ...studies.map((study) => ({ title: study.name, study, tables: tablesOf(study) })),
      ]

export const INTERVALS_NOTE =
  'Figures are percentages with 95% intervals. An interval covers the draw of episodes and, where there are several, ' +
  'the training seeds; it does not cover the choice of classes or of backbone.'

export const BOLD_NOTE = 'The best mean is in bold, whether or not its lead is beyond the intervals.'

/** The tables of one document, in which a footnote stands only where its mark is first used. */
export const withoutRepeats = (tables: readonly TextTable[]): TextTable[] =>
  tables.map((table, at) => {
    const earlier = tables.slice(0, at).flatMap(({ footnotes }) => footnotes)
    return { ...table, footnotes: table.footnotes.filter((note) => !earlier.includes(note)) }
  })
