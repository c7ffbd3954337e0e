import { withoutAbsent } from '../core/collections.js'
import { fail } from '../core/failure.js'
import { stopIfAborted, type Watch } from '../core/progress.js'
import { greatestOf, stack } from '../core/rows.js'
import { toRows } from '../core/tensor.js'
import { inChunks, stage } from '../core/work.js'
import { opinion } from '../equations/evidence.js'
import { isEmpty } from '../vision/pictures/flaws.js'
import type { Attention, Classifier, Decision, Example, RankedClass } from './classifier.js'
import { embedItems, type Embedded } from './features.js'
import { judgeFor } from './fit.js'
import { itemsOf, type Batch, type Item } from './inputs.js'
import { nearestAmong, type Search } from './neighbours.js'
import { chanceOfStranger } from './samples.js'
import { isCalibrated, vetoOf, type Measure } from './scoring.js'
import { queryWarnings } from './warnings.js'

export interface ClassifyOptions extends Watch {
  /** How many of the classes with the most evidence to give in `top`. */
  readonly top?: number
  /** How many of the nearest examples to give in `neighbours`. */
  readonly neighbours?: number
}

/** A decision, with what lies behind a trained head's score. */
export interface Explanation extends Decision {
  readonly attention?: Attention
  /** Eq. (13), if the score used it. */
  readonly evr?: number
}

type Confidence = Pick<Decision, 'confidence' | 'runnerUp'>
type Opinion = Pick<Decision, 'evidence' | 'belief' | 'probability' | 'vacuity'>

/** Eq. (2). Where beliefs are probabilities, an empty picture has no evidence, whatever its features. */
const opinionsOf = (by: Classifier<never>, found: readonly Measure[], queries: readonly Embedded[]): Opinion[] => {
  const isVoid = (j: number): boolean => isCalibrated(by) && isEmpty(queries[j].flaw)
  const e = stack(found.map(({ evidence }, j) => (isVoid(j) ? evidence.map(() => 0) : evidence)))
  return by.runtime.backend.run((ops) => {
    const view = opinion(ops, ops.constant(e))
    const [b, p] = [view.belief, view.probability].map((x) => toRows(ops.read(x)))
    const u = ops.read(view.vacuity).data
    return toRows(e).map((evidence, j) => ({ evidence, belief: b[j], probability: p[j], vacuity: u[j] }))
  })
}

/** A runner-up is shown when it is at least this share as probable as the answer. */
const CLOSE = 1 / 3

/** @param answer - The place of the class that is given, or N for unknown. */
const believed = (classes: readonly string[], { belief, vacuity }: Opinion, answer: number): Confidence => {
  const chances = [...belief, vacuity]
  let next = answer === 0 ? 1 : 0
  for (let n = 0; n < chances.length; n++) if (n !== answer && chances[n] > chances[next]) next = n
  const runnerUp = { label: classes.at(next) ?? null, confidence: chances[next] }
  return { confidence: chances[answer], ...(chances[next] >= CLOSE * chances[answer] && { runnerUp }) }
}

const decider = (classifier: Classifier<never>, scoreName: string, top = 0) => {
  const { classes, tuning, known } = classifier
  const chanceAt = isCalibrated(classifier) ? undefined : chanceOfStranger(classifier)
  const estimated = (score: number, rejection: Decision['rejection']): number | null => {
    const chance = chanceAt?.(rejection === null || rejection === 'score' ? score : Number.MAX_VALUE) ?? null
    return chance === null || rejection !== null ? chance : (1 - chance) * (known?.accuracy ?? 1)
  }
  const rankedOf = ({ evidence: e, belief: b, probability: p }: Opinion, n: number): RankedClass => ({
    label: classes[n],
    evidence: e[n],
    belief: b[n],
    probability: p[n],
  })
  return (query: Embedded, found: Measure, view: Opinion): Decision => {
    const { score, nearest, distance } = found
    const threshold = classifier.threshold.perClass?.[nearest] ?? classifier.threshold.value
    const rejection = isEmpty(query.flaw) ? 'far' : score <= threshold ? vetoOf(classifier, found) : 'score'
    const ranked = top > 0 ? greatestOf(view.evidence, top) : undefined
    return {
      label: rejection === null ? classes[nearest] : null,
      ...(isCalibrated(classifier)
        ? believed(classes, view, rejection === null ? nearest : classes.length)
        : { confidence: estimated(score, rejection) }),
      ...{ nearest: classes[nearest], rejection, score, scoreName, threshold, distance, ...view },
      ...withoutAbsent({ ratio: tuning.ratio, flaw: query.flaw, top: ranked?.map((n) => rankedOf(view, n)) }),
      warnings: queryWarnings(classifier, query, distance),
    }
  }
}

const NO_OPINION: Opinion = { evidence: [], belief: [], probability: [], vacuity: 1 }
const NO_SCORE = { score: Infinity, scoreName: 'none', threshold: 0, distance: Infinity, ...NO_OPINION, warnings: [] }
const NOTHING_ENROLLED: Decision = { label: null, confidence: 1, nearest: null, rejection: 'empty', ...NO_SCORE }

const checkCount = (field: string, count: number | undefined): void => {
  if (count === undefined || (Number.isInteger(count) && count >= 0)) return
  fail('BadOptions', `${field} is ${count}, but must be a whole number, such as 3`, { field })
}

const searches = new WeakMap<Classifier['examples'], Search>()

const QUERIES_AT_ONCE = 256

/** @internal `classifyMany` for queries that have names of their own. */
export const classifyItems = async <I>(
  classifier: Classifier<I>,
  items: readonly Item[],
  options: ClassifyOptions,
  explains = false,
): Promise<Explanation[]> => {
  const [{ top, neighbours, signal }, { examples, classes, tuning }] = [options, classifier]
  checkCount('top', top)
  checkCount('neighbours', neighbours)
  stopIfAborted(options)
  const queries = await embedItems(classifier, items, stage(options, 0, 50))
  if (classes.length === 0)
    return queries.map(() => ({ ...NOTHING_ENROLLED, ...(top && { top: [] }), ...(neighbours && { neighbours: [] }) }))
  const { name, measure, attention } = await judgeFor(classifier, { signal })
  const teaches = ({ label }: Example): boolean => label !== null || classifier.opponents > 0
  if (!searches.has(examples)) searches.set(examples, nearestAmong(classifier, examples.filter(teaches)))
  const decide = decider(classifier, name, top)
  const decisions = await inChunks(queries.length, QUERIES_AT_ONCE, stage(options, 50, 100), async (from, to) => {
    const some = queries.slice(from, to)
    const rows = some.map(({ features }) => features)
    const nearby = neighbours ? await searches.get(examples)?.(rows, neighbours, { signal }) : undefined
    const found = await measure(rows, { signal })
    return opinionsOf(classifier, found, some).map((view, j): Explanation => {
      const decision = decide(some[j], found[j], view)
      for (const { _tag, message } of decision.warnings)
        options.onWarning?.({ _tag, message: `${some[j].field}: ${message}` })
      const behind = explains && { attention: attention?.(stack([rows[j]])), evr: tuning.evr }
      return Object.assign(decision, withoutAbsent({ neighbours: nearby?.[j], ...behind }))
    })
  })
  return decisions.flat()
}

export const classifyMany = async <I>(
  classifier: Classifier<I>,
  queries: Batch<NoInfer<I>>,
  options: ClassifyOptions = {},
): Promise<readonly Decision[]> => classifyItems(classifier, itemsOf(queries, 'queries'), options)

type One<Answer> = <I>(classifier: Classifier<I>, query: NoInfer<I>, options?: ClassifyOptions) => Promise<Answer>

export const classify: One<Decision> = async (classifier, input, options = {}) =>
  (await classifyItems(classifier, [{ input, field: 'query' }], options))[0]

export const explain: One<Explanation> = async (classifier, input, options = {}) =>
  (await classifyItems(classifier, [{ input, field: 'query' }], options, true))[0]
