// The one-dimensional transforms of Winograd's F(4, 3) at the points 0, ±1, ±2 and ∞ (Lavin and Gray 2016):
// y = Aᵀ [(G g) ⊙ (Bᵀ d)]. Each acts on whole rows of channels, given by address or by a start and a step.
import { multiplyAdd, splat, storeWithin } from './lanes'

/* inline */
function addScaled(a: v128, factor: f32, b: v128): v128 {
  return multiplyAdd(splat(factor), b, a)
}

/** Bᵀ d: six inputs to six points. */
/* inline */
export function inputStep(
  to: usize,
  step: usize,
  length: usize,
  r0: usize,
  r1: usize,
  r2: usize,
  r3: usize,
  r4: usize,
  r5: usize,
): void {
  for (let at: usize = 0; at < length; at += 16) {
    const d1 = v128.load(r1 + at)
    const d2 = v128.load(r2 + at)
    const d3 = v128.load(r3 + at)
    const d4 = v128.load(r4 + at)
    const even = f32x4.sub(d4, d2)
    const odd = f32x4.sub(d3, d1)
    const nearEven = addScaled(d4, -4, d2)
    const nearOdd = addScaled(d3, -4, d1)
    const twiceOdd = f32x4.add(odd, odd)
    const out = to + at
    v128.store(out, addScaled(even, -4, f32x4.sub(d2, v128.load(r0 + at))))
    v128.store(out + step, f32x4.add(nearEven, nearOdd))
    v128.store(out + 2 * step, f32x4.sub(nearEven, nearOdd))
    v128.store(out + 3 * step, f32x4.add(even, twiceOdd))
    v128.store(out + 4 * step, f32x4.sub(even, twiceOdd))
    v128.store(out + 5 * step, addScaled(f32x4.sub(v128.load(r5 + at), d3), -4, odd))
  }
}

/** Aᵀ m: six points to four outputs. Writes no further than `length`. */
/* inline */
export function outputStep(from: usize, step: usize, length: usize, r0: usize, r1: usize, r2: usize, r3: usize): void {
  for (let at: usize = 0; at < length; at += 16) {
    const source = from + at
    const m1 = v128.load(source + step)
    const m2 = v128.load(source + 2 * step)
    const m3 = v128.load(source + 3 * step)
    const m4 = v128.load(source + 4 * step)
    const nearSum = f32x4.add(m1, m2)
    const nearDifference = f32x4.sub(m1, m2)
    const farSum = f32x4.add(m3, m4)
    const farDifference = f32x4.sub(m3, m4)
    const room = length - at
    storeWithin(r0 + at, f32x4.add(f32x4.add(v128.load(source), nearSum), farSum), room)
    storeWithin(r1 + at, addScaled(nearDifference, 2, farDifference), room)
    storeWithin(r2 + at, addScaled(nearSum, 4, farSum), room)
    storeWithin(r3 + at, addScaled(f32x4.add(nearDifference, v128.load(source + 5 * step)), 8, farDifference), room)
  }
}

/** A y, the transpose of `outputStep`: four gradients to six points. */
/* inline */
export function gradientStep(to: usize, step: usize, length: usize, r0: usize, r1: usize, r2: usize, r3: usize): void {
  for (let at: usize = 0; at < length; at += 16) {
    const y0 = v128.load(r0 + at)
    const y1 = v128.load(r1 + at)
    const y2 = v128.load(r2 + at)
    const y3 = v128.load(r3 + at)
    const nearEven = f32x4.add(y0, y2)
    const nearOdd = f32x4.add(y1, y3)
    const farEven = addScaled(y0, 4, y2)
    const farOdd = addScaled(f32x4.add(y1, y1), 8, y3)
    const out = to + at
    v128.store(out, y0)
    v128.store(out + step, f32x4.add(nearEven, nearOdd))
    v128.store(out + 2 * step, f32x4.sub(nearEven, nearOdd))
    v128.store(out + 3 * step, f32x4.add(farEven, farOdd))
    v128.store(out + 4 * step, f32x4.sub(farEven, farOdd))
    v128.store(out + 5 * step, y3)
  }
}

/** G g: three taps to six points. */
export function filterStep(to: usize, toStep: usize, from: usize, step: usize, length: usize): void {
  for (let at: usize = 0; at < length; at += 16) {
    const g0 = v128.load(from + at)
    const g1 = v128.load(from + at + step)
    const g2 = v128.load(from + at + 2 * step)
    const nearEven = f32x4.add(g0, g2)
    const farEven = addScaled(g0, 4, g2)
    const out = to + at
    v128.store(out, f32x4.mul(g0, splat(0.25)))
    v128.store(out + toStep, f32x4.div(f32x4.add(nearEven, g1), splat(-6)))
    v128.store(out + 2 * toStep, f32x4.div(f32x4.sub(nearEven, g1), splat(-6)))
    v128.store(out + 3 * toStep, f32x4.div(addScaled(farEven, 2, g1), splat(24)))
    v128.store(out + 4 * toStep, f32x4.div(addScaled(farEven, -2, g1), splat(24)))
    v128.store(out + 5 * toStep, g2)
  }
}

/** Gᵀ u, the transpose of `filterStep`: six points to three taps. */
export function tapStep(to: usize, toStep: usize, from: usize, step: usize, length: usize): void {
  for (let at: usize = 0; at < length; at += 16) {
    const source = from + at
    const u1 = f32x4.div(v128.load(source + step), splat(-6))
    const u2 = f32x4.div(v128.load(source + 2 * step), splat(-6))
    const u3 = f32x4.div(v128.load(source + 3 * step), splat(24))
    const u4 = f32x4.div(v128.load(source + 4 * step), splat(24))
    const nearSum = f32x4.add(u1, u2)
    const farSum = f32x4.add(u3, u4)
    v128.store(to + at, addScaled(f32x4.add(nearSum, farSum), 0.25, v128.load(source)))
    v128.store(to + at + toStep, addScaled(f32x4.sub(u1, u2), 2, f32x4.sub(u3, u4)))
    v128.store(to + at + 2 * toStep, addScaled(f32x4.add(nearSum, v128.load(source + 5 * step)), 4, farSum))
  }
}
