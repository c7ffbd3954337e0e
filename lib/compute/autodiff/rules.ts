import type { Differentiable } from '../../core/backend.js'
import { range } from '../../core/collections.js'
import { withComposites } from '../../core/composites.js'
import type { Composites, Operand, Ops, Primitives } from '../../core/ops.js'
import { reductionOf, sizeOf, type Shape } from '../../core/shape.js'
import { filled } from '../../core/tensor.js'
import { untracked, type Node, type Tape } from './tape.js'

/** The gradient for one operand, from the result's gradient g, the operands and the result y. */
type BinaryRule<T> = (g: T, a: Operand<T>, b: Operand<T>, y: T) => T

/** The derivative of every primitive. A primitive without a rule does not compile. */
const primitivesOn = <T>(base: Differentiable<T>, { record, scope }: Tape<T>): Primitives<Node<T>> => {
  const { add, sub, mul, div, greater, sum, reshape, shape, matmul, gather, scatter, expand } = base
  const valueOf = (x: Operand<Node<T>>): Operand<T> => (typeof x === 'number' ? x : x.value)

  /** Records a value with one rule for each input, and runs only the rules of tracked inputs. */
  const derive = (value: T, ...rules: readonly (readonly [Node<T>, (g: T) => T])[]): Node<T> =>
    record(
      value,
      rules.map(([input]) => input),
      (g) => rules.map(([input, rule]) => (input.tracked ? rule(g) : undefined)),
    )

  /** Undoes broadcasting: an element that was used many times collects all those gradients. */
  const sumTo = (g: T, target: Shape): T => {
    const added = shape(g).length - target.length
    const summed = shape(g).reduce(
      (total, length, axis) => (length === (target[axis - added] ?? 1) ? total : sum(total, axis, true)),
      g,
    )
    return reshape(summed, target)
  }

  const binary =
    (forward: (a: Operand<T>, b: Operand<T>) => T, ...rules: readonly [BinaryRule<T>, BinaryRule<T>]) =>
    (...operands: readonly [Operand<Node<T>>, Operand<Node<T>>]): Node<T> => {
      const [a, b] = operands.map(valueOf)
      const y = forward(a, b)
      const pulls = operands.flatMap((x, side) =>
        typeof x === 'number' ? [] : [[x, (g: T): T => sumTo(rules[side](g, a, b, y), shape(x.value))] as const],
      )
      return derive(y, ...pulls)
    }

  const unary =
    (forward: (x: T) => T, rule: (g: T, x: T, y: T) => T) =>
    (x: Node<T>): Node<T> => {
      const y = forward(x.value)
      return derive(y, [x, (g) => rule(g, x.value, y)])
    }

  /** A reduction's result, or its gradient, with the reduced axis put back. */
  const kept = (reduced: T, x: T, axis: number): T => reshape(reduced, reductionOf(shape(x), axis, true).shape)

  return {
    precision: base.precision,
    constant: (value) => untracked(base.constant(value)),
    resident: (value) => untracked(base.resident(value)),
    read: (x) => base.read(x.value),
    shape: (x) => shape(x.value),
    scope,

    add: binary(
      add,
      (g) => g,
      (g) => g,
    ),
    sub: binary(
      sub,
      (g) => g,
      (g) => mul(g, -1),
    ),
    mul: binary(
      mul,
      (g, _, b) => mul(g, b),
      (g, a) => mul(g, a),
    ),
    div: binary(
      div,
      (g, _, b) => div(g, b),
      (g, _, b, y) => mul(div(mul(g, y), b), -1),
    ),
    maximum: binary(
      base.maximum,
      (g, a, b) => mul(g, greater(a, b)),
      (g, a, b) => mul(g, sub(1, greater(a, b))),
    ),
    greater: (a, b) => untracked(greater(valueOf(a), valueOf(b))),
    exp: unary(base.exp, (g, _, y) => mul(g, y)),
    log: unary(base.log, (g, x) => div(g, x)),
    sqrt: unary(base.sqrt, (g, _, y) => div(g, mul(y, 2))),

    sum: (x, axis, keep) =>
      derive(sum(x.value, axis, keep), [
        x,
        (g) => add(kept(g, x.value, axis), base.constant(filled(shape(x.value), 0))),
      ]),
    max: (x, axis, keep) => {
      const y = base.max(x.value, axis, keep)
      const shareAmongEquals = (g: T): T => {
        const winners = sub(1, greater(kept(y, x.value, axis), x.value))
        return mul(winners, div(kept(g, x.value, axis), sum(winners, axis, true)))
      }
      return derive(y, [x, shareAmongEquals])
    },

    reshape: (x, target) => derive(reshape(x.value, target), [x, (g) => reshape(g, shape(x.value))]),
    permute: (x, axes) => {
      const inverse = axes.map((_, axis) => axes.indexOf(axis))
      return derive(base.permute(x.value, axes), [x, (g) => base.permute(g, inverse)])
    },
    gather: (x, indices) => derive(gather(x.value, indices), [x, (g) => scatter(g, indices, shape(x.value)[0])]),
    scatter: (x, indices, rows) => derive(scatter(x.value, indices, rows), [x, (g) => gather(g, indices)]),
    concat: (parts) => {
      const lengths = parts.map(({ value }) => shape(value)[0])
      const startOf = (part: number): number => lengths.slice(0, part).reduce((total, rows) => total + rows, 0)
      return derive(
        base.concat(parts.map(({ value }) => value)),
        ...parts.map((part, at) => [part, (g: T): T => gather(g, range(lengths[at], startOf(at)))] as const),
      )
    },

    matmul: (a, b, { transposeA = false, transposeB = false } = {}) => {
      const [A, B] = [a.value, b.value]
      const swapLastTwo = (x: T): T => {
        const rank = shape(x).length
        return base.permute(x, [...range(rank - 2), rank - 1, rank - 2])
      }
      // A factor that all batches share sees them as one tall matrix.
      const stacked = (x: T): T =>
        shape(B).length === 2 ? reshape(x, [sizeOf(shape(x).slice(0, -1)), ...shape(x).slice(-1)]) : x
      const forA = (g: T): T => {
        const gradient = matmul(g, B, { transposeB: !transposeB })
        return transposeA ? swapLastTwo(gradient) : gradient
      }
      const forB = (g: T): T => {
        const [left, right] = [stacked(transposeA ? swapLastTwo(A) : A), stacked(g)]
        return transposeB ? matmul(right, left, { transposeA: true }) : matmul(left, right, { transposeA: true })
      }
      return derive(matmul(A, B, { transposeA, transposeB }), [a, forA], [b, forB])
    },
    squaredDistances: (a, b) =>
      record(base.squaredDistances(a.value, b.value), [a, b], (g) => {
        const pulls = mul(expand(mul(g, 2), -1), sub(expand(a.value, 1), b.value))
        return [sum(pulls, 1), mul(sum(pulls, 0), -1)]
      }),
    convolve: (maps, filters, window) =>
      derive(
        base.convolve(maps.value, filters.value, window),
        [maps, (g) => base.convolveMapsGradient(g, filters.value, shape(maps.value), window)],
        [filters, (g) => base.convolveFiltersGradient(g, maps.value, shape(filters.value), window)],
      ),
    maxPool: unary(base.maxPool, base.maxPoolGradient),
  }
}

type BatchNorm<T> = Composites<Node<T>>['batchNorm']

/** One step of the tape if the backend has its gradients as one kernel, and otherwise as it is `defined`. */
const batchNormOn =
  <T>(base: Differentiable<T>, { record }: Tape<T>, defined: BatchNorm<T>): BatchNorm<T> =>
  (maps, { scale, shift }, { residual, slope, pool }) => {
    const { batchNormGradients } = base
    if (batchNormGradients === undefined) {
      const { output, mean, variance } = defined(maps, { scale, shift }, { residual, slope, pool })
      return { output, mean: untracked(mean.value), variance: untracked(variance.value) }
    }
    const affine = { scale: scale.value, shift: shift.value }
    const activation = { residual: residual?.value, slope, pool }
    const forward = base.batchNorm(maps.value, affine, activation)
    const output = record(forward.output, [maps, scale, shift, ...(residual ? [residual] : [])], (g) => {
      const gradients = batchNormGradients(g, maps.value, affine, activation, forward)
      return [gradients.maps, gradients.scale, gradients.shift, ...(residual ? [gradients.residual] : [])]
    })
    return { output, mean: untracked(forward.mean), variance: untracked(forward.variance) }
  }

/** The same operations as `base`, each of which also records its derivative. */
export const opsOn = <T>(base: Differentiable<T>, tape: Tape<T>): Ops<Node<T>> => {
  const defined = withComposites(primitivesOn(base, tape))
  return {
    ...defined,
    batchNorm: batchNormOn(base, tape, defined.batchNorm),
    recomputed: tape.recomputed,
    detach: ({ value }) => untracked(value),
    precisely: (f, x) =>
      tape.record(base.precisely(f, x.value), [x], (g) => [
        base.constant(f.gradient(base.read(x.value), base.read(g))),
      ]),
  }
}
