import { range } from '../../core/collections.js'
import { cubic, sharesOf } from '../../core/filters.js'
import { tensor, type Tensor } from '../../core/tensor.js'

/** The sources of one target, with their shares, in PyTorch's bicubic resize. With `antialias` that is Pillow's. */
const tapsOf = (from: number, to: number, target: number, antialias: boolean): [number, number][] => {
  if (antialias) {
    const { first, shares } = sharesOf(cubic(-0.5), from, to, target)
    return Array.from(shares, (share, at) => [first + at, share])
  }
  const centre = ((target + 0.5) * from) / to - 0.5
  const heightAt = (tap: number): number => cubic(-0.75).height(Math.abs(tap - centre))
  return range(4, Math.floor(centre) - 1).map((tap) => [Math.min(Math.max(tap, 0), from - 1), heightAt(tap)])
}

/** Resizes the first axis of [from, other, d], and gives [other, to, d]. */
const resizedAndTurned = ({ shape: [from, other, d], data }: Tensor, to: number, antialias: boolean): Tensor => {
  const resized = new Float64Array(other * to * d)
  for (const target of range(to)) {
    for (const [source, share] of tapsOf(from, to, target, antialias)) {
      for (const line of range(other)) {
        const [written, read] = [(line * to + target) * d, (source * other + line) * d]
        for (let at = 0; at < d; at++) resized[written + at] += share * data[read + at]
      }
    }
  }
  return tensor([other, to, d], resized)
}

/** Pictures come in few shapes, and a backend keeps weights by their identity, so each shape's positions are made once. */
const made = new WeakMap<Tensor, Map<string, Tensor>>()

/** The positions [rows, columns, d] of a grid of patches, from the stored ones [grid, grid, d]. */
export const positionsAt = (stored: Tensor, rows: number, columns: number, antialias: boolean): Tensor => {
  if (rows === stored.shape[0] && columns === rows) return stored
  const [shapes, shape] = [made.get(stored) ?? new Map<string, Tensor>(), `${rows} ${columns}`]
  const positions = shapes.get(shape) ?? resizedAndTurned(resizedAndTurned(stored, rows, antialias), columns, antialias)
  made.set(stored, shapes.set(shape, positions))
  return positions
}
