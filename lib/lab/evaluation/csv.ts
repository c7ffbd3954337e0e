import type { Catalogue } from '../../core/dataset.js'
import { UNKNOWN } from '../../core/episode.js'
import { nameOf, type EvaluationResult } from './record.js'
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

export const classesCsv = (results: readonly EvaluationResult[]): string =>
  formatCsv([
    ['method', 'shots', 'class', 'role', 'queries', 'accuracy', 'rejected', 'mean_score'],
    ...results.flatMap((result) =>
      result.breakdown.classes.map(({ name, role, queries, accuracy = '', rejected, meanScore }) => [
        ...[nameOf(result), result.shots],
        ...[name, role, queries, accuracy, rejected, meanScore],
      ]),
    ),
  ])

/** The matrix's cells that are not zero. Unknown is a blank, so that it differs from a class named `unknown`. */
export const confusionCsv = (results: readonly EvaluationResult[]): string =>
  formatCsv([
    ['method', 'shots', 'actual', 'predicted', 'count'],
    ...results.flatMap((result) =>
      result.breakdown.confusion.map(({ actual, predicted, count }) => [
        ...[nameOf(result), result.shots],
        ...[actual ?? '', predicted ?? '', count],
      ]),
    ),
  ])
