import type { Ops } from '../../core/ops.js'
import { uniformAt, type Key } from '../../core/random.js'
import { sizeOf } from '../../core/shape.js'
import { tensor } from '../../core/tensor.js'

/** DropBlock's rate rises from 0 to its full value over this many steps. */
const RAMP_STEPS = 40_000

/**
 * DropBlock (Ghiasi et al. 2018) as FEAT uses it: zeroes whole squares of each channel and scales up the rest.
 * A square is cut down to the map's side when the map is smaller.
 */
export const dropBlock = <T>(ops: Ops<T>, maps: T, blockSide: number, rate: number, step: number, key: Key): T => {
  const shape = ops.shape(maps)
  const [, height, width, channels] = shape
  const side = Math.min(blockSide, height, width)
  const dropped = rate * Math.min(step / RAMP_STEPS, 1)
  const gamma = (dropped * height * width) / (side * side * (height - side + 1) * (width - side + 1))
  const mask = new Float32Array(sizeOf(shape)).fill(1)
  for (let corner = 0; corner < mask.length; corner++) {
    const pixel = Math.floor(corner / channels)
    const fits = pixel % width <= width - side && Math.floor(pixel / width) % height <= height - side
    if (!fits || uniformAt(key, corner) >= gamma) continue
    for (let at = 0; at < side * side; at++) mask[corner + (Math.floor(at / side) * width + (at % side)) * channels] = 0
  }
  const kept = mask.reduce((count, value) => count + value, 0)
  return ops.mul(maps, ops.mul(ops.constant(tensor(shape, mask)), mask.length / Math.max(kept, 1)))
}
