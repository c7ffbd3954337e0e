import { range } from '../../core/collections.js'
import { cubic, sharesOf } from '../../core/filters.js'
import type { Ops } from '../../core/ops.js'
import { tensor, type Tensor } from '../../core/tensor.js'

/** PyTorch's bicubic resize as a matrix [to, from]: Pillow's with `antialias`, else four taps with the edges repeated. */
const resizing = (from: number, to: number, antialias: boolean): Tensor => {
  const matrix = new Float64Array(to * from)
  for (const target of range(to)) {
    if (antialias) {
      const { first, shares } = sharesOf(cubic(-0.5), from, to, target)
      matrix.set(shares, target * from + first)
      continue
    }
    const centre = ((target + 0.5) * from) / to - 0.5
    for (const tap of range(4, Math.floor(centre) - 1)) {
      matrix[target * from + Math.min(Math.max(tap, 0), from - 1)] += cubic(-0.75).height(Math.abs(tap - centre))
    }
  }
  return tensor([to, from], matrix)
}

/** The patches' positions [side², d], from the stored ones [1 + grid², d]: resized down, then across. */
export const resizedPositions = <T>(ops: Ops<T>, stored: T, side: number, antialias: boolean): T => {
  const { constant, gather, matmul, permute, reshape, shape } = ops
  const [count, d] = shape(stored)
  const grid = Math.sqrt(count - 1)
  const R = constant(resizing(grid, side, antialias))
  const resizedAndTurned = (x: T): T => {
    const [rows, columns] = shape(x)
    const resized = reshape(matmul(R, reshape(x, [rows, columns * d])), [side, columns, d])
    return permute(resized, [1, 0, 2])
  }
  const square = reshape(gather(stored, range(count - 1, 1)), [grid, grid, d])
  return reshape(resizedAndTurned(resizedAndTurned(square)), [side * side, d])
}
