import type { Ops } from '../core/ops.js'
import { distanceFrom, flooredSquare } from './floors.js'

/**
 * Eq. (7) and (12), the evidence of query j for class n: e_jn = 1 / ‖F(x_j) − p′_n‖.
 * @param squaredDistances - From the untransformed queries to the transformed prototypes, [Q, N].
 */
export const evidence = <T>(ops: Ops<T>, squaredDistances: T): T => ops.div(1, distanceFrom(ops, squaredDistances))

/** Eq. (7) and (12) in the authors' code: e_jn = scale / ‖F(x_j) − p′_n‖²; the scale is 1 in training, 64 at test. */
export const inverseSquareEvidence = <T>(ops: Ops<T>, squaredDistances: T, scale: number): T =>
  ops.div(scale, flooredSquare(ops, squaredDistances))

/** A subjective opinion about each of Q queries. Its beliefs and its vacuity sum to 1, and so do its probabilities. */
export interface Opinion<T> {
  /** The Dirichlet parameters α = e + 1, [Q, N]. */
  readonly alpha: T
  /** S = Σ α_k, [Q]. */
  readonly strength: T
  /** b_k = e_k / S, [Q, N]. */
  readonly belief: T
  /** u = N / S, [Q]. */
  readonly vacuity: T
  /** The expected probability α_k / S, [Q, N]. */
  readonly probability: T
}

/** Eq. (2), the opinion that evidence [Q, N] supports. Leading axes, such as one for tasks, are kept. */
export const opinion = <T>({ add, div, expand, shape, sum }: Ops<T>, e: T): Opinion<T> => {
  const [N] = shape(e).slice(-1)
  const alpha = add(e, 1)
  const S = sum(alpha, -1)
  return {
    alpha,
    strength: S,
    belief: div(e, expand(S, -1)),
    vacuity: div(N, S),
    probability: div(alpha, expand(S, -1)),
  }
}
