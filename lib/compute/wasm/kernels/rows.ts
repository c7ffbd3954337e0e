// What a transformer does between its matrix products, each in one kernel.
import { bytes, loadWithin, multiplyAdd, splat, storeWithin, sumOfLanes, WHOLE_NUMBER_SHIFT } from './lanes'

/** 2ˣ for x < 127, to 2 parts in 10⁷: the whole part goes into the exponent's bits, and a polynomial takes the rest. */
/* inline */
function powerOfTwo(x: v128): v128 {
  const bounded = f32x4.pmax(x, splat(-100))
  const shifted = f32x4.add(bounded, splat(WHOLE_NUMBER_SHIFT))
  const rest = f32x4.sub(bounded, f32x4.sub(shifted, splat(WHOLE_NUMBER_SHIFT)))
  let power = multiplyAdd(rest, splat(0.0013264727), splat(0.0096715131))
  power = multiplyAdd(rest, power, splat(0.055507337))
  power = multiplyAdd(rest, power, splat(0.24022242))
  power = multiplyAdd(rest, power, splat(0.69314698))
  power = multiplyAdd(rest, power, splat(1))
  return f32x4.mul(power, i32x4.add(i32x4.shl(shifted, 23), splat(1)))
}

/** Replaces each row x with softmax(scale · x), for a positive scale. */
export function softmaxRows(x: usize, rows: usize, columns: usize, scale: f32): void {
  const length = bytes(columns)
  const whole = length & ~15
  const factor = splat(scale * <f32>Math.LOG2E)
  for (const end = x + rows * length; x < end; x += length) {
    const rest = loadWithin(x + whole, length - whole, splat(-Infinity))
    let largest = rest
    for (let at: usize = 0; at < whole; at += 16) largest = f32x4.pmax(largest, v128.load(x + at))
    largest = f32x4.pmax(largest, v128.shuffle<f32>(largest, largest, 2, 3, 0, 1))
    largest = f32x4.pmax(largest, v128.shuffle<f32>(largest, largest, 1, 0, 3, 2))
    const last = powerOfTwo(f32x4.mul(f32x4.sub(rest, largest), factor))
    let total = last
    for (let at: usize = 0; at < whole; at += 16) {
      const weight = powerOfTwo(f32x4.mul(f32x4.sub(v128.load(x + at), largest), factor))
      v128.store(x + at, weight)
      total = f32x4.add(total, weight)
    }
    const share = splat(1 / sumOfLanes(total))
    for (let at: usize = 0; at < whole; at += 16) v128.store(x + at, f32x4.mul(v128.load(x + at), share))
    if (whole < length) storeWithin(x + whole, f32x4.mul(last, share), length - whole)
  }
}

/** The formula of `gelu` in core/composites.ts. */
export function gelu(out: usize, x: usize, count: usize): void {
  for (let at: usize = 0; at < bytes(count); at += 16) {
    const value = v128.load(x + at)
    const size = f32x4.abs(value)
    const t = f32x4.div(splat(1), multiplyAdd(size, splat(0.2316419), splat(1)))
    let series = multiplyAdd(t, splat(0.53070271), splat(-0.72657601))
    series = multiplyAdd(t, series, splat(0.71070687))
    series = multiplyAdd(t, series, splat(-0.14224837))
    series = multiplyAdd(t, series, splat(0.1274148))
    const bell = powerOfTwo(f32x4.mul(f32x4.mul(value, value), splat(<f32>(-Math.LOG2E / 2))))
    const tail = f32x4.mul(f32x4.mul(series, t), bell)
    v128.store(out + at, f32x4.sub(f32x4.pmax(value, splat(0)), f32x4.mul(size, tail)))
  }
}

/** The formula of `tanhGelu` in core/composites.ts. */
export function tanhGelu(out: usize, x: usize, count: usize): void {
  const linear = <f32>(-2 * Math.LOG2E * Math.sqrt(2 / Math.PI))
  for (let at: usize = 0; at < bytes(count); at += 16) {
    const held = f32x4.pmax(v128.load(x + at), splat(-9))
    const exponent = f32x4.mul(held, multiplyAdd(f32x4.mul(held, held), splat(0.044715 * linear), splat(linear)))
    v128.store(out + at, f32x4.div(held, f32x4.add(powerOfTwo(exponent), splat(1))))
  }
}

/** LayerNorm with a gain and a bias. Rows are written in order, so the next one mends what a row's last vector spills. */
export function normaliseRows(
  out: usize,
  x: usize,
  rows: usize,
  columns: usize,
  gain: usize,
  bias: usize,
  epsilon: f32,
): void {
  const length = bytes(columns)
  const whole = length & ~15
  for (const end = x + rows * length; x < end; x += length, out += length) {
    let total = loadWithin(x + whole, length - whole, splat(0))
    for (let at: usize = 0; at < whole; at += 16) total = f32x4.add(total, v128.load(x + at))
    const mean = splat(sumOfLanes(total) / <f32>columns)
    let offset = f32x4.sub(loadWithin(x + whole, length - whole, mean), mean)
    let squares = f32x4.mul(offset, offset)
    for (let at: usize = 0; at < whole; at += 16) {
      offset = f32x4.sub(v128.load(x + at), mean)
      squares = multiplyAdd(offset, offset, squares)
    }
    const factor = splat(1 / sqrt(sumOfLanes(squares) / <f32>columns + epsilon))
    for (let at: usize = 0; at < length; at += 16) {
      const standard = f32x4.mul(f32x4.sub(v128.load(x + at), mean), factor)
      v128.store(out + at, multiplyAdd(standard, v128.load(gain + at), v128.load(bias + at)))
    }
  }
}
