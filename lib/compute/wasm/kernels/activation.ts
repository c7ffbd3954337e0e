// y = pool(leaky(x · scale + shift + residual)) and its gradient, on one image. A residual at address 0 is none.
import { bytes, multiplyAdd, splat, storeWithin } from './lanes'

/* inline */
function sumAt(x: usize, residual: usize, at: usize, scale: v128, shift: v128): v128 {
  const scaled = multiplyAdd(v128.load(x + at), scale, shift)
  return residual != 0 ? f32x4.add(scaled, v128.load(residual + at)) : scaled
}

/* inline */
function leaky(z: v128, slope: v128): v128 {
  return f32x4.pmax(z, f32x4.mul(z, slope))
}

/* inline */
function throughLeaky(gradient: v128, z: v128, slope: v128): v128 {
  return v128.bitselect(gradient, f32x4.mul(gradient, slope), f32x4.gt(z, splat(0)))
}

export function activate(
  out: usize,
  x: usize,
  residual: usize,
  scales: usize,
  shifts: usize,
  slope: f32,
  pool: bool,
  height: usize,
  width: usize,
  channels: usize,
): void {
  const pixel = bytes(channels)
  const down = width * pixel
  const slopes = splat(slope)
  const side: usize = pool ? 2 : 1
  for (let y: usize = 0; y + side <= height; y += side) {
    for (let column: usize = 0; column + side <= width; column += side, out += pixel) {
      const corner = y * down + column * pixel
      for (let c: usize = 0; c < pixel; c += 16) {
        const scale = v128.load(scales + c)
        const shift = v128.load(shifts + c)
        const at = corner + c
        let z = sumAt(x, residual, at, scale, shift)
        // The activation never decreases, so it can follow the pooling and run a quarter as often.
        if (pool) {
          z = f32x4.pmax(z, sumAt(x, residual, at + pixel, scale, shift))
          z = f32x4.pmax(z, sumAt(x, residual, at + down, scale, shift))
          z = f32x4.pmax(z, sumAt(x, residual, at + down + pixel, scale, shift))
        }
        v128.store(out + c, leaky(z, slopes))
      }
    }
  }
}

/** The gradient for the sum inside the activation. In a pooled square it goes to the first largest element. */
export function activationGradient(
  out: usize,
  upstream: usize,
  x: usize,
  residual: usize,
  scales: usize,
  shifts: usize,
  slope: f32,
  pool: bool,
  height: usize,
  width: usize,
  channels: usize,
): void {
  const pixel = bytes(channels)
  const down = width * pixel
  const slopes = splat(slope)
  const side: usize = pool ? 2 : 1
  if (height % side != 0 || width % side != 0) memory.fill(out, 0, height * down)
  for (let y: usize = 0; y + side <= height; y += side) {
    for (let column: usize = 0; column + side <= width; column += side, upstream += pixel) {
      const corner = y * down + column * pixel
      for (let c: usize = 0; c < pixel; c += 16) {
        const scale = v128.load(scales + c)
        const shift = v128.load(shifts + c)
        const at = corner + c
        const room = pixel - c
        const first = sumAt(x, residual, at, scale, shift)
        if (!pool) {
          storeWithin(out + at, throughLeaky(v128.load(upstream + c), first, slopes), room)
          continue
        }
        const second = sumAt(x, residual, at + pixel, scale, shift)
        const third = sumAt(x, residual, at + down, scale, shift)
        const fourth = sumAt(x, residual, at + down + pixel, scale, shift)
        const upper = f32x4.pmax(first, second)
        const lower = f32x4.pmax(third, fourth)
        const gradient = throughLeaky(v128.load(upstream + c), f32x4.pmax(upper, lower), slopes)
        const lowerWins = f32x4.gt(lower, upper)
        const secondWins = f32x4.gt(second, first)
        const fourthWins = f32x4.gt(fourth, third)
        const toUpper = v128.andnot(gradient, lowerWins)
        const toLower = v128.and(gradient, lowerWins)
        storeWithin(out + at, v128.andnot(toUpper, secondWins), room)
        storeWithin(out + at + pixel, v128.and(toUpper, secondWins), room)
        storeWithin(out + at + down, v128.andnot(toLower, fourthWins), room)
        storeWithin(out + at + down + pixel, v128.and(toLower, fourthWins), room)
      }
    }
  }
}
