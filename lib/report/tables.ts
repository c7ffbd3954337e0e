import { caveatsOf, type Caveat } from '../evaluation/record.js'
import { formatEstimate, METRIC_TITLES, type Estimate, type MetricName } from '../evaluation/summary.js'
import {
  differenceOf,
  distinct,
  figureOf,
  runsOf,
  shotsOf,
  sweepsOf,
  type Row,
  type Section,
  type Study,
} from './study.js'

/** A table as plain text. The first column names the rows. */
export interface TextTable {
  readonly title: string
  readonly header: readonly string[]
  readonly rows: readonly (readonly string[])[]
  readonly notes: readonly string[]
}

const cell = (value: Estimate | undefined, signed = false): string => (value ? formatEstimate(value, { signed }) : '–')

const headings = (study: Study, title: string): string[] => shotsOf(study).map((shots) => `${title}, ${shots}-shot`)

const figures = (study: Study, label: string, metric: MetricName): string[] =>
  shotsOf(study).map((shots) => cell(figureOf(runsOf(study, label, shots), metric)))

const differences = (study: Study, label: string, against: string | undefined, metric: MetricName): string[] =>
  shotsOf(study).map((shots) =>
    against === undefined || against === label
      ? ''
      : cell(differenceOf(runsOf(study, label, shots), runsOf(study, against, shots), metric), true),
  )

const caveatsFor = ({ results }: Study, { name, label }: Row): Caveat[] =>
  caveatsOf(name, results.find((result) => result.label === label) ?? {})

const marked = (study: Study, row: Row): string => [row.name, ...caveatsFor(study, row).map(([mark]) => mark)].join(' ')

const footnotes = (study: Study): string[] =>
  distinct(study.comparison.flatMap((row) => caveatsFor(study, row).map((caveat) => caveat.join(' '))))

const againstReference = (study: Study, title: string, metric: MetricName, notes: readonly string[]): TextTable => {
  const { comparison, reference } = study
  const name = comparison.find(({ label }) => label === reference)?.name ?? reference
  return {
    title,
    header: ['Method', ...headings(study, METRIC_TITLES[metric]), ...headings(study, 'Δ')],
    rows: comparison.map((row) => [
      marked(study, row),
      ...figures(study, row.label, metric),
      ...differences(study, row.label, reference, metric),
    ]),
    notes: [`Δ is the row less ${name}, paired on the same episodes.`, ...notes],
  }
}

const otherMetrics = (study: Study): TextTable => {
  const metrics = ['aupr', 'fpr95', 'oscr'] as const
  return {
    title: 'Other measures of detection',
    header: ['Method', ...metrics.flatMap((metric) => headings(study, METRIC_TITLES[metric]))],
    rows: study.comparison.map((row) => [
      marked(study, row),
      ...metrics.flatMap((metric) => figures(study, row.label, metric)),
    ]),
    notes: ['Unknown is the positive class. FPR95 is the share of known queries flagged, so lower is better.'],
  }
}

const sectionTable = (study: Study, { title, note, paired, against, groups }: Section): TextTable => ({
  title,
  header: ['', ...headings(study, 'AUROC'), ...(paired ? headings(study, 'Δ') : []), ...headings(study, 'Accuracy')],
  rows: groups.flatMap((rows) =>
    rows.map(({ name, label }, at) => [
      name,
      ...figures(study, label, 'auroc'),
      ...(paired ? differences(study, label, against ?? rows[at - 1]?.label, 'auroc') : []),
      ...figures(study, label, 'accuracy'),
    ]),
  ),
  notes: [note],
})

/** One table for each swept setting. */
const sweepTables = (study: Study): TextTable[] =>
  sweepsOf(study).map(([setting, swept]) => {
    const values = distinct(swept.flatMap(({ sweep }) => sweep?.value ?? [])).sort((a, b) => a - b)
    const meanAt = (label: string, shots: number, value: number): string =>
      figureOf(runsOf(study, `${label} ${setting}=${value}`, shots), 'auroc')?.mean.toFixed(2) ?? '–'
    return {
      title: `AUROC against ${setting}`,
      header: [setting, ...values.map(String)],
      rows: distinct(swept.map(({ label }) => label)).flatMap((label) =>
        shotsOf(study).map((shots) => [
          `${label}, ${shots}-shot`,
          ...values.map((value) => meanAt(label, shots, value)),
        ]),
      ),
      notes: [`Means of ${swept[0].breakdown.perEpisode.auroc.length} episodes.`],
    }
  })

/** What Eq. (13) and (14) did, and how near queries lie to their prototypes. */
const geometry = (study: Study): TextTable => {
  const [shots] = shotsOf(study)
  const rows = study.comparison.flatMap(({ name, label }) => {
    const [result] = runsOf(study, label, shots)
    const { known, unknown } = result?.breakdown.cosines ?? {}
    if (known === undefined || unknown === undefined) return []
    const details = ['evr', 'ratio'].map((detail) =>
      detail in result.details ? String(Number(result.details[detail].toPrecision(3))) : '',
    )
    return [[name, ...[known[2], unknown[2], known[2] - unknown[2]].map((cosine) => cosine.toFixed(3)), ...details]]
  })
  return {
    title: `Compactness and EVR, ${shots}-shot`,
    header: ['Method', 'Cosine, known', 'Cosine, unknown', 'Gap', 'EVR', 'r = ε / EVR'],
    rows,
    notes: ["Medians. The cosine is between a query and its nearest prototype, in the method's own space."],
  }
}

export const tablesOf = (study: Study): TextTable[] =>
  [
    againstReference(study, 'Open-set detection', 'auroc', footnotes(study)),
    againstReference(study, 'Closed-set accuracy', 'accuracy', []),
    ...study.sections.map((section) => sectionTable(study, section)),
    ...sweepTables(study),
    geometry(study),
    otherMetrics(study),
  ].filter(({ rows }) => rows.length > 0)

export const INTERVALS_NOTE =
  'Figures are percentages with 95% intervals. An interval covers the draw of episodes and, where there are several, ' +
  'the training seeds; it does not cover the choice of classes or of backbone.'

const markdownText = (text: string): string => text.replace(/\p{Cc}/gu, ' ').replace(/[\\`*_[\]<>|&~#]/g, '\\$&')

const markdownTable = ({ title, header, rows, notes }: TextTable): string => {
  const line = (cells: readonly string[]): string => `| ${cells.map(markdownText).join(' | ')} |`
  const rule = header.map((_, column) => (column === 0 ? '---' : '--:'))
  const table = [header, rule, ...rows].map(line).join('\n')
  return [`## ${markdownText(title)}`, table, ...notes.map(markdownText)].join('\n\n')
}

/** The report's tables as Markdown. */
export const markdownOf = (study: Study): string =>
  `${[...study.facts.map(markdownText), INTERVALS_NOTE, ...tablesOf(study).map(markdownTable)].join('\n\n')}\n`
