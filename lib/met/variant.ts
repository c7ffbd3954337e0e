import type { Named } from '../core/collections.js'
import type { HeadParameters } from '../core/method.js'
import type { Operand, Ops } from '../core/ops.js'
import type { Schema, SettingValues } from '../core/settings.js'
import type { Tensor } from '../core/tensor.js'
import type { WeightLayout } from '../core/weights.js'
import type { Recognition } from '../equations/algorithm-2.js'

/** Items after the head's per-item work. `rows` are the features as the head compares them; every part is [items, …]. */
export type Encoded<T> = Named<T> & {
  readonly rows: T
  /** [items, 1]. `practical` takes this off a query's cosine with every prototype. */
  readonly densityPenalty?: T
}

/** What a task sees in Q queries. No query affects another. */
export interface Observation<T> extends Omit<Recognition<T>, 'scores'> {
  /** P′, [N, d]. */
  readonly transformed: T
  /** The head's score [Q] for a factor r of Eq. (14). */
  readonly score: (r: Operand<T>) => T
  /** The attention of each altered set before and after Eq. (14), [Q, N, N]. */
  readonly attention: (r: Operand<T>) => { readonly before: T; readonly after: T }
}

/** MET from features to scores, for whatever preset and weights a model has. Classifiers and evaluation share it. */
export interface Head<T> {
  readonly scoreName: string
  /**
   * Whether the score needs the altered sets of Eq. (8), whose memory grows as Q · N · (N + d).
   * If not, it takes Q · N, does not depend on r, and `encode` leaves out the projections of Eq. (6).
   */
  readonly altersSets: boolean
  readonly encode: (features: T) => Encoded<T>
  /** Adds the projections of Eq. (6) for `rows` as they now are. Prototypes that serve many tasks can keep them. */
  readonly project: (items: Encoded<T>) => Encoded<T>
  /** Transforms the prototypes once, for any number of calls with queries. */
  readonly task: (P: Encoded<T>) => (queries: Encoded<T>) => Observation<T>
  /** Eq. (13) */
  readonly evr: (e: T) => T
  /** r = ε / EVR */
  readonly ratio: (evr: Operand<T>) => T
}

/** One preset of MET at test time. How it learns is a `Training` beside it, which a classifier does not load. */
export interface Variant<S = SettingValues> {
  readonly settings: Schema<S>
  /** Its weights for features of width d, with those of the optional ones that are among `weights`. */
  readonly layout: (d: number, weights: Named<Tensor>) => WeightLayout
  head<T>(ops: Ops<T>, parameters: HeadParameters<T, S>): Head<T>
}
