import { range } from '../core/collections.js'
import { NORM_EPSILON } from '../core/composites.js'
import type { Ops, PreciseFunction } from '../core/ops.js'
import { digamma, logGamma } from '../core/special.js'
import { filled, tensor, toRows } from '../core/tensor.js'
import type { Case, Trace } from './case.js'
import { tapped, type Reading } from './trace.js'

/** A way in which ports are known to differ, as a change to the inputs, the equations or the results. */
export interface KnownDeparture {
  readonly name: string
  /** Completes "the values are those of …". */
  readonly description: string
  readonly inputs?: Partial<Case>
  readonly reading?: Partial<Reading>
  readonly results?: (trace: Trace) => Partial<Trace>
}

type Deviation = <T>(ops: Ops<T>, variance: T, d: number) => T

const withLayerNorm = (name: string, description: string, deviation: Deviation): KnownDeparture => {
  const layerNorm = <T>(ops: Ops<T>, x: T): T =>
    ops.div(ops.sub(x, ops.mean(x, -1, true)), deviation(ops, ops.variance(x, -1, true), ops.shape(x).slice(-1)[0]))
  return {
    name: `layer-norm-${name}`,
    description: `a LayerNorm ${description}`,
    reading: { ops: (ops) => ({ ...ops, layerNorm: (x) => layerNorm(ops, x) }) },
  }
}

/** Slips in the standard operations of Eq. (6). */
export const OPERATION_SLIPS: readonly KnownDeparture[] = [
  {
    name: 'softmax-axis',
    description: 'a softmax down each column, where Eq. 6 takes it along each row',
    reading: {
      ops: (ops) => ({
        ...ops,
        softmax: (x) => {
          const rank = ops.shape(x).length
          const swapped = [...range(rank - 2), rank - 1, rank - 2]
          return ops.permute(ops.softmax(ops.permute(x, swapped)), swapped)
        },
      }),
    },
  },
  withLayerNorm('variance', 'with the sample variance (divisor d − 1)', ({ add, mul, sqrt }, variance, d) =>
    sqrt(add(mul(variance, d / Math.max(d - 1, 1)), NORM_EPSILON)),
  ),
  ...[1e-6, 1e-3, 1e-12].map((epsilon) =>
    withLayerNorm('epsilon', `whose ε is about ${epsilon.toExponential()}, not 1e-5`, ({ add, sqrt }, variance) =>
      sqrt(add(variance, epsilon)),
    ),
  ),
  withLayerNorm('epsilon', 'that adds ε outside the root', ({ add, sqrt }, variance) =>
    add(sqrt(variance), NORM_EPSILON),
  ),
]

const sumOver = (values: readonly number[], f = (x: number): number => x): number =>
  values.reduce((sum, x) => sum + f(x), 0)

/** KL[Dir(a) ‖ Dir(b)], as printed. */
const divergence = (a: readonly number[], b: readonly number[]): number => {
  const logBeta = (x: readonly number[]): number => sumOver(x, logGamma) - logGamma(sumOver(x))
  return logBeta(b) - logBeta(a) + sumOver(a.map((ak, k) => (ak - b[k]) * (digamma(ak) - digamma(sumOver(a)))))
}

/** These are told by the loss's value, so their gradient is NaN, which fits no port. */
const withDivergence = (
  name: string,
  description: string,
  of: (alpha: number[], ones: number[]) => number,
): KnownDeparture => {
  const ofRow = (e: readonly number[]): number => {
    const alpha = e.map((x) => x + 1)
    return of(alpha, new Array<number>(e.length).fill(1))
  }
  const slip: PreciseFunction = {
    value: (e) => tensor([e.shape[0]], toRows(e).map(ofRow)),
    gradient: ({ shape }) => filled(shape, NaN),
  }
  return { name: `kl-${name}`, description, reading: { open: ({ precisely, total }, e) => total(precisely(slip, e)) } }
}

/** Slips in the divergence of Eq. (11). */
export const DIVERGENCE_SLIPS: readonly KnownDeparture[] = [
  withDivergence(
    'constant',
    'a divergence without its term − ln Γ(N)',
    (alpha, ones) => divergence(alpha, ones) + logGamma(ones.length),
  ),
  withDivergence('reversed', 'the reverse divergence, KL[Dir(1) ‖ Dir(α)]', (alpha, ones) => divergence(ones, alpha)),
  withDivergence(
    'alpha',
    'a divergence that weights its digammas by α, not by α − 1',
    (alpha, ones) => divergence(alpha, ones) + sumOver(alpha, (ak) => digamma(ak) - digamma(sumOver(alpha))),
  ),
  withDivergence('evidence', 'the divergence of Dir(e), not of Dir(e + 1)', (alpha, ones) =>
    divergence(
      alpha.map((ak) => ak - 1),
      ones,
    ),
  ),
]

const detached = (name: string, reading: Partial<Reading>): KnownDeparture => ({
  name: `detached-${name}`,
  description: `a gradient that never reaches \`${name}\`, as after a stray detach`,
  reading,
})

export const strayDetaches = (reading: Reading): KnownDeparture[] => [
  detached('transformed', {
    ops: (ops) => ({ ...ops, squaredDistances: (X, P) => ops.squaredDistances(X, ops.detach(P)) }),
  }),
  detached('queries', {
    ops: (ops) => ({ ...ops, squaredDistances: (X, P) => ops.squaredDistances(ops.detach(X), P) }),
  }),
  ...['attention', 'prototypes'].map((cut) =>
    detached(cut, { transform: tapped(reading, ({ detach }, x, name) => (name === cut ? detach(x) : x)) }),
  ),
  detached('support', { ops: (ops) => ({ ...ops, scatter: (x, ...rest) => ops.scatter(ops.detach(x), ...rest) }) }),
]
