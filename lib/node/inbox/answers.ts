// Classifies files a few at a time, so that memory does not follow their number.
import type { Classifier, Decision } from '../../classifier/classifier.js'
import { classifyItems, type ClassifyOptions } from '../../classifier/classify.js'
import type { Input, Item } from '../../classifier/inputs.js'
import { stage } from '../../core/work.js'
import { expectedBy, openedQueries, type FileOptions, type Queries } from '../classifier.js'
import type { Bounds } from '../data/folders.js'
import { itemsOfSet } from '../file-items.js'

/** A decision, with the file (and the row, as in `queries.csv[3]`) that it is about. */
export interface FileDecision extends Decision {
  readonly input: string
}

export type AnswerOptions = FileOptions & ClassifyOptions & Pick<Bounds, 'onUnreadable'>

/** Gives `use` the decisions in order, with the features that they were made from, and waits for it each time. */
export const answerEach = async <I>(
  classifier: Classifier<I>,
  queries: string | Queries,
  options: AnswerOptions & Bounds,
  use: (decisions: readonly FileDecision[], items: readonly Item[]) => unknown,
): Promise<void> => {
  const datasets = await openedQueries(queries, { ...expectedBy(classifier), ...options })
  const total = datasets.reduce((count, { names }) => count + names.length, 0)
  let done = 0
  for (const dataset of datasets) {
    const watch = stage(options, done, (done += dataset.names.length), total)
    for await (const items of itemsOfSet(classifier, dataset, { ...options, ...watch })) {
      const decisions = await classifyItems(classifier, items, { ...options, onProgress: undefined })
      const named = decisions.map((decision, at) => ({ input: items[at].field, ...decision }))
      await use(named, items)
    }
  }
}

export const classifyEach = <I extends Input | string = Input>(
  classifier: Classifier<I>,
  paths: string | readonly string[],
  onDecisions: (decisions: readonly FileDecision[]) => unknown,
  options: AnswerOptions = {},
): Promise<void> => answerEach(classifier, paths, options, (decisions) => onDecisions(decisions))

export const classifyFiles = async <I extends Input | string = Input>(
  classifier: Classifier<I>,
  paths: string | readonly string[],
  options: AnswerOptions = {},
): Promise<readonly FileDecision[]> => {
  const all: FileDecision[] = []
  await answerEach(classifier, paths, options, (decisions) => all.push(...decisions))
  return all
}
