import type { Named } from '../core/collections.js'
import type { Operand } from '../core/ops.js'

/** Items after the head's per-item work. `rows` are the features as the head compares them; every part is [items, …]. */
export type Encoded<T> = Named<T> & {
  readonly rows: T
  /** [items, 1]. `practical` takes this off a query's cosine with every prototype. */
  readonly handicap?: T
}

/** What a task sees in Q queries. No query affects another. */
export interface Observation<T> {
  /** P′, [N, d]. */
  readonly transformed: T
  /** To the transformed prototypes, [Q, N]. */
  readonly squaredDistances: T
  /** Eq. (12), [Q, N]. */
  readonly evidence: T
  readonly nearest: readonly number[]
  /** The head's score [Q] for a factor r of Eq. (14). Its working memory grows as Q · N · (N + d). */
  readonly score: (r: Operand<T>) => T
  /** The attention of each altered set before and after Eq. (14), [Q, N, N]; none without a transform. */
  readonly attention?: (r: Operand<T>) => { readonly before: T; readonly after: T }
}

/** MET from features to scores, for whatever preset and weights a model has. Classifiers and evaluation share it. */
export interface Head<T> {
  readonly scoreName: string
  readonly encode: (features: T) => Encoded<T>
  /** The last step of `encode` again, for items whose `rows` have been changed. */
  readonly project: (items: Encoded<T>) => Encoded<T>
  /** Transforms the prototypes once, for any number of calls with queries. */
  readonly task: (P: Encoded<T>) => (queries: Encoded<T>) => Observation<T>
  /** Eq. (13) */
  readonly evr: (e: T) => T
  /** r = ε / EVR */
  readonly ratio: (evr: Operand<T>) => T
}
