import type { Catalogue } from '../../core/dataset.js'
import { UNKNOWN } from '../../core/episode.js'
import { nameOf, type EvaluationResult } from './record.js'
import type { Breakdown } from './tally.js'
import type { Observed } from './trial.js'
import { formatCsv } from '../../data/tables/table.js'

export const QUERY_COLUMNS = ['method', 'shots', 'episode', 'input', 'class', 'role', 'nearest', 'score']

/** One row for each query of some consecutive episodes, under `QUERY_COLUMNS`. */
export const queryRows = (
  { classes, labels, names }: Catalogue,
  method: string,
  from: number,
  outcomes: readonly Observed[],
): string =>
  formatCsv(
    outcomes.flatMap(({ episode, nearest, scores }, at) => {
      const { ways, support, queries, queryLabels, knownClasses } = episode
      return queries.map((item, query) => [
        method,
        support.length / ways,
        from + at,
        names[item],
        classes[labels[item]],
        queryLabels[query] === UNKNOWN ? 'unknown' : 'known',
        classes[knownClasses[nearest[query]]],
        scores[query],
      ])
    }),
  )

const csvOf =
  (columns: readonly string[], rowsOf: (breakdown: Breakdown) => (string | number)[][]) =>
  (results: readonly EvaluationResult[]): string =>
    formatCsv([
      ['method', 'shots', ...columns],
      ...results.flatMap((result) => rowsOf(result.breakdown).map((row) => [nameOf(result), result.shots, ...row])),
    ])

export const classesCsv = csvOf(['class', 'role', 'queries', 'accuracy', 'rejected', 'mean_score'], ({ classes }) =>
  classes.map((one) => [one.name, one.role, one.queries, one.accuracy ?? '', one.rejected, one.meanScore]),
)

/** The matrix's cells that are not zero. Unknown is a blank, so that it differs from a class named `unknown`. */
export const confusionCsv = csvOf(['actual', 'predicted', 'count'], ({ confusion }) =>
  confusion.map(({ actual, predicted, count }) => [actual ?? '', predicted ?? '', count]),
)
