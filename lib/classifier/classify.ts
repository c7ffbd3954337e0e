import { attemptAsync, type Outcome } from '../core/failure.js'
import type { Ops } from '../core/ops.js'
import type { Watch } from '../core/progress.js'
import { toRows } from '../core/tensor.js'
import { opinion } from '../equations/evidence.js'
import type { Classifier, Decision } from './classifier.js'
import { featuresOf } from './features.js'
import { itemsOf, type Batch, type Item } from './inputs.js'
import { measuresOf, observe, prototypesOf, withHead, type Sight } from './task.js'
import { queryWarnings } from './warnings.js'
import { stage, stopIfAborted } from './work.js'

/** A decision with the attention behind it. */
export interface Explanation extends Decision {
  /**
   * The attention [N, N] among the prototypes, with the query in the nearest one's place (Eq. 8), before and after
   * Eq. (14). Absent when the model has no trained head.
   */
  readonly attention?: { readonly before: readonly number[][]; readonly after: readonly number[][] }
}

type Verdict = Omit<Explanation, 'scoreName' | 'warnings'>

const verdictsOf = <T>(ops: Ops<T>, classifier: Classifier<never>, sight: Sight<T>): Verdict[] => {
  const { classes, farLimit, ratio } = classifier
  const threshold = classifier.threshold.value
  const view = opinion(ops, sight.evidence)
  const [evidence, belief, probability] = [sight.evidence, view.belief, view.probability].map((x) =>
    toRows(ops.read(x)),
  )
  const vacuity = ops.read(view.vacuity).data
  return measuresOf(ops, sight, ratio).map(({ score, distance }, j) => {
    const nearest = classes[sight.nearest[j]]
    const rejection = score <= threshold ? (distance <= farLimit ? null : 'far') : 'score'
    return {
      label: rejection === null ? nearest : null,
      nearest,
      rejection,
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

const attentionOf = <T>(
  { read, reshape }: Ops<T>,
  { classes, ratio }: Classifier<never>,
  sight: Sight<T>,
): Explanation['attention'] => {
  const attention = sight.attention?.(ratio)
  const matrix = (A: T): number[][] => toRows(read(reshape(A, [classes.length, classes.length])))
  return attention && { before: matrix(attention.before), after: matrix(attention.after) }
}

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

const decide = async <I>(
  classifier: Classifier<I>,
  items: readonly Item[],
  watch: Watch,
  look: <T>(ops: Ops<T>, sight: Sight<T>) => Verdict[],
): Promise<Explanation[]> => {
  stopIfAborted(watch)
  const rows = await featuresOf(classifier, items, stage(watch, 0, 50))
  if (classifier.classes.length === 0) return rows.map(() => NOTHING_ENROLLED)
  const P = await prototypesOf(classifier, stage(watch, 50, 55))
  const scoreName = withHead(classifier, (_, head) => head.scoreName)
  const verdicts = await observe(classifier, P, rows, stage(watch, 55, 100), look)
  return verdicts.map((verdict, j) => ({
    ...verdict,
    scoreName,
    warnings: queryWarnings(classifier, rows[j], verdict.distance),
  }))
}

/** `classifyMany` for queries that have names of their own. Throws a `MetError` for a bad one. */
export const classifyItems = <I>(
  classifier: Classifier<I>,
  items: readonly Item[],
  watch: Watch,
): Promise<Decision[]> => decide(classifier, items, watch, (ops, sight) => verdictsOf(ops, classifier, sight))

/** The decision for each query, in order. Each is what `classify` would give: no query affects another. */
export const classifyMany = <I>(
  classifier: Classifier<I>,
  queries: Batch<NoInfer<I>>,
  watch: Watch = {},
): Promise<Outcome<readonly Decision[]>> =>
  attemptAsync(() => classifyItems(classifier, itemsOf(queries, 'queries'), watch))

const decideOne = <I>(
  classifier: Classifier<I>,
  input: I,
  watch: Watch,
  look: <T>(ops: Ops<T>, sight: Sight<T>) => Verdict[],
): Promise<Outcome<Explanation>> =>
  attemptAsync(async () => (await decide(classifier, [{ input, field: 'query' }], watch, look))[0])

/**
 * The label of one query, or null for unknown, with its score and the opinion behind it.
 * @example
 * const { label, score, vacuity } = unwrap(await classify(pets, [0.95, 0.05]))
 */
export const classify = <I>(
  classifier: Classifier<I>,
  query: NoInfer<I>,
  watch: Watch = {},
): Promise<Outcome<Decision>> => decideOne(classifier, query, watch, (ops, sight) => verdictsOf(ops, classifier, sight))

/** `classify`, with the attention matrices before and after Eq. (14). */
export const explain = <I>(
  classifier: Classifier<I>,
  query: NoInfer<I>,
  watch: Watch = {},
): Promise<Outcome<Explanation>> =>
  decideOne(classifier, query, watch, (ops, sight) => {
    const [[verdict], attention] = [verdictsOf(ops, classifier, sight), attentionOf(ops, classifier, sight)]
    return [{ ...verdict, ...(attention && { attention }) }]
  })
