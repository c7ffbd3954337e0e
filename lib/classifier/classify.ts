import { fail } from '../core/failure.js'
import type { Ops } from '../core/ops.js'
import { stopIfAborted, type Watch } from '../core/progress.js'
import { toRows } from '../core/tensor.js'
import { opinion } from '../equations/evidence.js'
import { isEmpty } from '../vision/pictures/flaws.js'
import type { Classifier, Decision, RankedClass } from './classifier.js'
import { embedItems } from './features.js'
import { itemsOf, type Batch, type Item } from './inputs.js'
import { leastOf, neighboursOf } from './neighbours.js'
import { measuresOf, observe, wholeTask, withHead, type RawObservation } from './task.js'
import { queryWarnings } from './warnings.js'
import { stage } from '../core/work.js'

export interface ClassifyOptions extends Watch {
  /** How many of the classes with the most evidence to give in `top`. */
  readonly top?: number
  /** How many of the nearest enrolled examples to give in `neighbours`. */
  readonly neighbours?: number
}

/** A decision with the attention behind it. */
export interface Explanation extends Decision {
  /**
   * The attention [N, N] among the prototypes, with the query in the nearest one's place (Eq. 8), before and after
   * Eq. (14). Absent when no trained head gives the score.
   */
  readonly attention?: { readonly before: readonly number[][]; readonly after: readonly number[][] }
}

/** The part of a decision that is read from the head. */
type Reading = Omit<Explanation, 'label' | 'scoreName' | 'warnings'>

type Look = <T>(ops: Ops<T>, classifier: Classifier<never>, seen: RawObservation<T>) => Reading[]

const readingsOf: Look = (ops, { classes, farLimit, ratio, threshold: { value, perClass } }, seen) => {
  const view = opinion(ops, seen.evidence)
  const [evidence, belief, probability] = [seen.evidence, view.belief, view.probability].map((x) => toRows(ops.read(x)))
  const vacuity = ops.read(view.vacuity).data
  return measuresOf(ops, seen, ratio).map(({ score, distance, nearest }, j) => {
    const threshold = perClass?.[nearest] ?? value
    return {
      nearest: classes[nearest],
      rejection: score <= threshold ? (distance <= farLimit ? null : 'far') : 'score',
      score,
      threshold,
      ratio,
      distance,
      vacuity: vacuity[j],
      evidence: evidence[j],
      belief: belief[j],
      probability: probability[j],
    }
  })
}

/** The reading of one query, with its attention if the head has any. */
const withAttention: Look = (ops, classifier, seen) => {
  const [[reading], N] = [readingsOf(ops, classifier, seen), classifier.classes.length]
  const attention = seen.attention?.(classifier.ratio)
  if (attention === undefined) return [reading]
  const [before, after] = [attention.before, attention.after].map((A) => toRows(ops.read(ops.reshape(A, [N, N]))))
  return [{ ...reading, attention: { before, after } }]
}

const topOf = (classes: readonly string[], { evidence, belief, probability }: Reading, count: number): RankedClass[] =>
  leastOf(
    evidence.map((e) => -e),
    count,
  ).map((n) => ({ label: classes[n], evidence: evidence[n], belief: belief[n], probability: probability[n] }))

const NOTHING_ENROLLED: Decision = {
  label: null,
  nearest: null,
  rejection: 'empty',
  score: Infinity,
  scoreName: 'none',
  threshold: 0,
  ratio: 1,
  distance: Infinity,
  vacuity: 1,
  evidence: [],
  belief: [],
  probability: [],
  warnings: [],
}

const checkCount = (field: string, count: number | undefined): void => {
  if (count === undefined || (Number.isInteger(count) && count >= 0)) return
  fail('BadOptions', `${field} is ${count}, but must be a whole number, such as 3`, { field })
}

/** `classifyMany` for queries that have names of their own. Throws a `MetError` for a bad one. */
export const classifyItems = async <I>(
  classifier: Classifier<I>,
  items: readonly Item[],
  options: ClassifyOptions,
  look = readingsOf,
): Promise<Explanation[]> => {
  const { top, neighbours } = options
  checkCount('top', top)
  checkCount('neighbours', neighbours)
  stopIfAborted(options)
  const queries = await embedItems(classifier, items, stage(options, 0, 50))
  if (classifier.classes.length === 0) {
    return queries.map(() => ({ ...NOTHING_ENROLLED, ...(top && { top: [] }), ...(neighbours && { neighbours: [] }) }))
  }
  const rows = queries.map(({ features }) => features)
  const task = await wholeTask(classifier, stage(options, 50, 55))
  const nearby = neighbours ? await neighboursOf(classifier, rows, neighbours, stage(options, 55, 60)) : undefined
  const scoreName = withHead(classifier, (_, head) => head.scoreName)
  const readings = await observe(classifier, task, rows, stage(options, 60, 100), (ops, seen) =>
    look(ops, classifier, seen),
  )
  return readings.map((reading, j) => {
    const { flaw } = queries[j]
    const rejection = classifier.rejectsBlank && isEmpty(flaw) ? 'far' : reading.rejection
    return {
      label: rejection === null ? reading.nearest : null,
      ...reading,
      rejection,
      scoreName,
      ...(flaw && { flaw }),
      ...(top && { top: topOf(classifier.classes, reading, top) }),
      ...(nearby && { neighbours: nearby[j] }),
      warnings: queryWarnings(classifier, queries[j], reading.distance),
    }
  })
}

/** The decision for each query, in order. Each is what `classify` would give: no query affects another. */
export const classifyMany = async <I>(
  classifier: Classifier<I>,
  queries: Batch<NoInfer<I>>,
  options: ClassifyOptions = {},
): Promise<readonly Decision[]> => classifyItems(classifier, itemsOf(queries, 'queries'), options)

const decideOne = async <I>(
  classifier: Classifier<I>,
  input: I,
  options: ClassifyOptions,
  look: Look,
): Promise<Explanation> => (await classifyItems(classifier, [{ input, field: 'query' }], options, look))[0]

/**
 * The label of one query, or null for unknown, with its score and the opinion behind it.
 */
export const classify = async <I>(
  classifier: Classifier<I>,
  query: NoInfer<I>,
  options: ClassifyOptions = {},
): Promise<Decision> => decideOne(classifier, query, options, readingsOf)

/** `classify`, with the attention matrices before and after Eq. (14). */
export const explain = async <I>(
  classifier: Classifier<I>,
  query: NoInfer<I>,
  options: ClassifyOptions = {},
): Promise<Explanation> => decideOne(classifier, query, options, withAttention)
