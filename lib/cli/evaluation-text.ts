import { nameOf, type EvaluationRecord } from '../evaluation/record.js'
import { formatEstimate, METRIC_NAMES, METRIC_TITLES } from '../evaluation/summary.js'
import { formatTable } from './terminal.js'

/** An evaluation for people: the table, what its figures mean, and what they came from. */
export const describeEvaluation = (record: EvaluationRecord): string => {
  const { results, differences, episodes, ways, unknownWays, queries, part, seed, backend, data, split } = record
  const rows = results.map((result) => {
    const paired = differences.find(({ label, shots }) => label === nameOf(result) && shots === result.shots)
    return [
      nameOf(result),
      String(result.shots),
      ...METRIC_NAMES.map((metric) => formatEstimate(result[metric])),
      paired ? formatEstimate(paired.auroc, { signed: true }) : '',
      'ratio' in result.details ? result.details.ratio.toPrecision(3) : '',
    ]
  })
  const header = [
    'method',
    'shots',
    ...METRIC_NAMES.map((metric) => METRIC_TITLES[metric]),
    'AUROC − first',
    'median r',
  ]
  const used = (_: string, column: number): boolean => rows.some((row) => row[column] !== '')
  const notes = results.flatMap(({ label, transductive, adaptation }) => [
    ...(transductive ? [`${label} is transductive: a query's score depends on the other queries.`] : []),
    ...(adaptation ? [`${label} is adapted: ${adaptation}.`] : []),
  ])
  const sources = [
    { ...data, path: `${data.path}, the items drawn` },
    split,
    ...results.map(({ model }) => model),
  ].flatMap((source) => (source ? [`${source.path}: sha256 ${source.sha256.slice(0, 12)}`] : []))
  return [
    formatTable(
      header.filter(used),
      rows.map((row) => row.filter(used)),
    ),
    '',
    'Percent, with 95% intervals over episodes. Unknown is the positive class, and a lower FPR95 is better.',
    `${episodes} episodes of the ${part} classes, seed ${seed}, on ${backend.heads}: ` +
      `${ways} known and ${unknownWays} unknown classes, ${queries} queries each.`,
    ...new Set([...notes, ...sources]),
  ].join('\n')
}
