// Tasks on which to judge a way of answering, and the figures of its answers.
import { wasm } from '../../lib/compute/wasm/index.js'
import { largest, meanOf, range, type Named } from '../../lib/core/collections.js'
import { keyOf, split } from '../../lib/core/random.js'
import { dot } from '../../lib/core/rows.js'
import { toRows, type Tensor } from '../../lib/core/tensor.js'
import type * as Entry from '../../lib/entries/index.js'
import type { EnrolOptions } from '../../lib/entries/index.js'
import { opinion } from '../../lib/equations/evidence.js'
import { auroc } from '../../lib/lab/evaluation/metrics.js'
import { logEvidence } from '../../lib/met/evidence/index.js'
import { dealt, fitted, matrixOf, STRANGER, type Task } from './episodes.js'
import { diceOf, meanRow, unit } from './pools.js'
import type { Class } from './sources.js'

/** What was said of a query: its nearest class, a score above 0 for "unknown", and the answer's probability. */
export interface Answer {
  readonly truth: number
  readonly nearest: number
  readonly score: number
  readonly confidence?: number
}

export type Library = typeof Entry

/** Classes × examples. */
export const CELLS = [1, 2, 5, 10].flatMap((N) => [1, 2, 3, 5].map((K) => [N, K] as const))

const QUERIES = 20

/** A task with its spare items: the `shots` of each stranger's class that are never asked, and the `rest`. */
export type Trial = Task & { readonly strangers: readonly ReturnType<typeof dealt>[] }

/** Tasks of N classes of K examples, each asked as many strangers of ten other classes as known queries. */
export const trialsOf = (pool: readonly Class[], [N, K]: readonly number[], count: number): Trial[] =>
  range(count).map((at) => {
    const dice = diceOf(split(keyOf(1), N, K, at))
    const cast = dice.some(pool, N + 10).map((own, n) => dealt(dice, own, n < N ? K : 3))
    const truths = range(2 * QUERIES).map((j) => (j < QUERIES ? j % N : STRANGER))
    const queries = truths.map((n, j) => dice.pick(cast[n === STRANGER ? N + (j % (cast.length - N)) : n].rest))
    return {
      classes: cast.slice(0, N).map(({ shots }) => shots),
      strangers: cast.slice(N),
      opponents: [],
      queries,
      truths,
    }
  })

/** The most probable answers under Eq. (2). */
export const byEvidence =
  (weights: Named<Tensor>) =>
  (task: Task): Answer[] => {
    const fit = fitted(task, weights)
    const [beliefs, vacuities] = wasm.run((ops) => {
      const { belief, vacuity } = opinion(ops, ops.exp(logEvidence(ops, fit, matrixOf(task.queries))))
      return [toRows(ops.read(belief)), Array.from(ops.read(vacuity).data)] as const
    })
    return beliefs.map((b, j) => {
      const [best, u] = [largest(b), vacuities[j]]
      return {
        truth: task.truths[j],
        nearest: b.indexOf(best),
        score: Math.log(u / best),
        confidence: Math.max(u, best),
      }
    })
  }

/** The answers of a build of this library, through its public functions. */
export const byLibrary =
  (library: Library, options: EnrolOptions = {}) =>
  async (task: Task): Promise<Answer[]> => {
    const { classifyMany, enrol, unwrap } = library
    const classifier = unwrap(
      await enrol(
        task.classes.map((shots, n) => [`${n}`, shots] as const),
        options,
      ),
    )
    return unwrap(await classifyMany(classifier, task.queries)).map(({ label, nearest, score, threshold }, j) => ({
      truth: task.truths[j],
      nearest: Number(nearest),
      score: label === null && score <= threshold ? Infinity : score - threshold,
    }))
  }

/** Scores by 1 − the cosine with the nearest class's mean direction. */
export const byCosine = ({ classes, queries, truths }: Task): Answer[] => {
  const directions = classes.map((shots) => unit(meanRow(shots.map(unit))))
  return queries.map(unit).map((query, j) => {
    const cosines = directions.map((direction) => dot(direction, query))
    return { truth: truths[j], nearest: cosines.indexOf(largest(cosines)), score: 1 - largest(cosines) }
  })
}

export const shareOf = <A>(items: readonly A[], holds: (item: A) => boolean): number =>
  items.filter((item) => holds(item)).length / items.length

export const isRight = ({ truth, nearest, score }: Answer, threshold = 0): boolean =>
  truth === (score > threshold ? STRANGER : nearest)

/** The threshold under which most answers are right. */
export const tunedThreshold = (answers: readonly Answer[]): number => {
  let [right, best] = [0, { right: 0, threshold: -Infinity }]
  for (const { truth, nearest, score } of answers.toSorted((a, b) => a.score - b.score)) {
    right += Number(truth === nearest) - Number(truth === STRANGER)
    if (right > best.right) best = { right, threshold: score }
  }
  return best.threshold
}

/** The expected gap between an answer's probability and the share right, over ten bins. */
const calibrationError = (answers: readonly Answer[]): number => {
  const bins = range(10).fill(0)
  for (const answer of answers) {
    const { confidence = NaN } = answer
    bins[Math.min(Math.floor(10 * confidence), 9)] += confidence - Number(isRight(answer))
  }
  return bins.reduce((total, gap) => total + Math.abs(gap), 0) / answers.length
}

/** Shares from 0 to 1. `kept` is of known queries both accepted and named rightly. AUROC is the mean over tasks. */
export const figuresOf = (byTask: readonly (readonly Answer[])[]) => {
  const answers = byTask.flat()
  const [known, strangers] = [true, false].map((side) => answers.filter(({ truth }) => (truth !== STRANGER) === side))
  const aurocOf = (own: readonly Answer[]): number =>
    auroc(
      own.map(({ score }) => score),
      own.map(({ truth }) => truth === STRANGER),
    )
  return {
    right: shareOf(answers, isRight),
    kept: shareOf(known, isRight),
    rejected: shareOf(strangers, isRight),
    accuracy: shareOf(known, ({ truth, nearest }) => truth === nearest),
    auroc: meanOf(byTask.map(aurocOf)),
    calibration: calibrationError(answers),
  }
}
