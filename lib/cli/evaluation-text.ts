import { caveatsOf, describeProtocol, nameOf, type EvaluationRecord } from '../lab/evaluation/record.js'
import { formatEstimate, METRIC_NAMES, METRIC_TITLES } from '../lab/evaluation/summary.js'
import { formatTable } from './terminal.js'

/** An evaluation for people: the table, what its figures mean, and what they came from. */
export const describeEvaluation = (record: EvaluationRecord): string => {
  const { results, differences, backend, data, split } = record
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
  const header = ['method', 'shots', ...Object.values(METRIC_TITLES), 'AUROC − first', 'median r']
  const used = (cells: readonly string[]): string[] => cells.filter((_, at) => rows.some((row) => row[at] !== ''))
  const notes = results.flatMap((result) => caveatsOf(result.label, result).map(([, note]) => note))
  const files = [
    { ...data, path: `${data.path}, the items drawn` },
    split,
    ...results.map((one) => one.model ?? one.imported),
  ]
  const sources = files.flatMap((source) => (source ? [`${source.path}: sha256 ${source.sha256.slice(0, 12)}`] : []))
  return [
    formatTable(used(header), rows.map(used)),
    '',
    'Percent, with 95% intervals over episodes. Unknown is the positive class, and a lower FPR95 is better.',
    `${describeProtocol(record)} Heads ran on ${backend.heads}.`,
    ...new Set([...notes, ...sources]),
  ].join('\n')
}
