import type { Lazy } from '../compute/gpu/graph.js'
import { lazyOps } from '../compute/gpu/ops.js'
import type { Differentiable } from '../core/backend.js'
import { withComposites } from '../core/composites.js'
import { productOf, sizeOf } from '../core/shape.js'
import { filled } from '../core/tensor.js'
import type { Call } from './operations.js'

const ELEMENTWISE = ['add', 'sub', 'mul', 'div', 'maximum', 'greater', 'exp', 'log', 'sqrt'] as const

/**
 * The floating-point operations of a call as it is written: a multiply-add is 2, any other arithmetic or comparison 1,
 * and a move 0. Short cuts such as Winograd's are not taken off, so every backend is credited with the same work.
 * The GPU backend's values are shapes without numbers, so counting on them computes nothing.
 */
export const flopsOf = (call: Call): number => {
  let flops = 0
  const size = ({ shape }: Lazy): number => sizeOf(shape)
  const counted =
    <Operands extends readonly unknown[]>(
      operation: (...operands: Operands) => Lazy,
      cost?: (result: Lazy, ...operands: Operands) => number,
    ) =>
    (...operands: Operands): Lazy => {
      const result = operation(...operands)
      flops += cost?.(result, ...operands) ?? size(result)
      return result
    }
  const convolving = (pixels: Lazy, filters: Lazy): number => 2 * sizeOf(pixels.shape.slice(0, -1)) * size(filters)

  const primitives: Differentiable<Lazy> = {
    ...lazyOps,
    ...Object.fromEntries(ELEMENTWISE.map((name) => [name, counted<[Lazy, Lazy]>(lazyOps[name])])),
    read: ({ shape }) => filled(shape, 1),
    sum: counted(lazyOps.sum, (_, x) => size(x)),
    max: counted(lazyOps.max, (_, x) => size(x)),
    scatter: counted(lazyOps.scatter, (_, x) => size(x)),
    maxPool: counted(lazyOps.maxPool, (y) => 3 * size(y)),
    matmul: counted(lazyOps.matmul, (y, a, b, transposes) => 2 * size(y) * productOf(a.shape, b.shape, transposes).k),
    squaredDistances: counted(lazyOps.squaredDistances, (y, a) => 3 * size(y) * a.shape[1]),
    convolve: counted(lazyOps.convolve, (y, _, filters) => convolving(y, filters)),
    convolveMapsGradient: counted(lazyOps.convolveMapsGradient, (_, y, filters) => convolving(y, filters)),
    convolveFiltersGradient: counted(lazyOps.convolveFiltersGradient, (filters, y) => convolving(y, filters)),
  }
  call({ ...primitives, ...withComposites(primitives) })
  return flops
}
