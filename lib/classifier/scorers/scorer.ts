import type { Ops } from '../../core/ops.js'
import type { Watch } from '../../core/progress.js'
import { meanRow } from '../../core/rows.js'
import { tensor, type Floats, type Tensor } from '../../core/tensor.js'
import { inChunks } from '../../core/work.js'
import { evidence } from '../../equations/evidence.js'
import type { Attention, Enrolment, Example, Tuning } from '../classifier.js'
import type { Quantiles } from '../samples.js'

/** Examples of one class that are copies, or nearly so, of the first of them: one look at it, such as a burst of frames. */
export type Shot = readonly Example[]

/** What a score is fitted to: the shots of each class, and the counter-examples. */
export interface Support {
  readonly classes: readonly (readonly Shot[])[]
  readonly opponents: readonly Shot[]
}

export type Setup = Pick<Enrolment<never>, 'model' | 'metric' | 'runtime'> & { readonly tuning: Tuning }

/** What a score says of Q queries. No query affects another. */
export interface Scores<T = Tensor> {
  /** [Q, N] */
  readonly evidence: T
  /** [Q]. Higher means more likely unknown. */
  readonly score: T
  readonly nearest: readonly number[]
}

export interface Fitted {
  readonly name: string
  /** Scores queries [Q, d], given their squared distances from the means of the classes' raw features [Q, N]. */
  readonly score: (queries: Tensor, squaredDistances: Tensor) => Scores | Promise<Scores>
  /** The most queries to give `score`, if each is dear. */
  readonly queriesAtOnce?: number
  readonly attention?: (query: Tensor) => Attention
}

/** One way to compare queries with classes. */
export interface Scorer {
  readonly fit: (setup: Setup, support: Support, watch: Watch) => Promise<Fitted>
  /** Fixes what `fit` reads of `tuning`. `leftOut` gives the evidence for each example that can be left out. */
  readonly tune?: (setup: Setup, support: Support, leftOut: () => Promise<Floats[]>) => Tuning | Promise<Tuning>
  /** The scores that it gave on its validation classes, which help out where examples are few. */
  readonly usual?: (setup: Setup, support: Support) => Partial<Record<'known' | 'strangers', Quantiles>>
  /** Whether it was trained on these examples. */
  readonly hasSeen?: (setup: Setup, support: Support) => boolean
  /** Only where beliefs are probabilities, and so all is weighed in the score: the threshold of the most probable answer. */
  readonly likeliest?: number
}

export const readScores = <T>({ read }: Ops<T>, seen: Scores<T>): Scores => ({
  evidence: read(seen.evidence),
  score: read(seen.score),
  nearest: seen.nearest,
})

/** Eq. (7) on squared distances [Q, N], with a score that is made of each query's least. */
export const byNearest = (on: Setup['runtime'], squares: Tensor, scoreOf: <T>(ops: Ops<T>, least: T) => T): Scores =>
  on.backend.run((ops) => {
    const x = ops.constant(squares)
    return readScores(ops, { evidence: evidence(ops, x), score: scoreOf(ops, ops.min(x, -1)), nearest: ops.argmin(x) })
  })

export const rowsIn = (shots: readonly Shot[]): Floats[] => shots.flat().map(({ features }) => features)

/** Eq. (4) in float64, on what `encode` makes of each example. */
export const meansOf = async ({ classes }: Support, watch: Watch, encode = (row: Floats) => row): Promise<Tensor> => {
  const means = await inChunks(classes.length, 1, watch, (n) => meanRow(rowsIn(classes[n]).map(encode)))
  const data = new Float64Array(means.length * means[0].length)
  means.forEach((mean, n) => data.set(mean, n * mean.length))
  return tensor([means.length, means[0].length], data)
}
