/** Pillow's fixed point: 32 bits, less 8 for the pixel and 2 for overshoot. */
const PRECISION = 22
const HALF = 1 << (PRECISION - 1)

/** The run of source pixels that one target pixel averages, with fixed-point weights. */
export interface Taps {
  readonly first: number
  readonly weights: Int32Array
}

/** The triangle filter from `from` pixels to `to`, widened when it shrinks, for `count` targets from `start`. */
export const bilinearTaps = (from: number, to: number, start: number, count: number): Taps[] => {
  const scale = from / to
  const reach = Math.max(scale, 1)
  return Array.from({ length: count }, (_, target) => {
    const centre = (start + target + 0.5) * scale
    const first = Math.max(Math.trunc(centre - reach + 0.5), 0)
    const heights = new Float64Array(Math.min(Math.trunc(centre + reach + 0.5), from) - first)
    let total = 0
    for (let at = 0; at < heights.length; at++) {
      heights[at] = Math.max(1 - Math.abs((first + at - centre + 0.5) * (1 / reach)), 0)
      total += heights[at]
    }
    const weights = new Int32Array(heights.length)
    for (let at = 0; at < heights.length; at++) weights[at] = 0.5 + (heights[at] / total) * 2 ** PRECISION
    return { first, weights }
  })
}

/** Filters the middle axis of bytes [outer, length, inner], rounding to bytes as Pillow does after each pass. */
export const resampleAxis = (source: Uint8Array, length: number, inner: number, taps: readonly Taps[]): Uint8Array => {
  const outer = source.length / (length * inner)
  const result = new Uint8Array(outer * taps.length * inner)
  let written = 0
  for (let line = 0; line < outer; line++) {
    for (const { first, weights } of taps) {
      const origin = (line * length + first) * inner
      for (let lane = 0; lane < inner; lane++) {
        let sum = HALF
        for (let tap = 0, at = origin + lane; tap < weights.length; tap++, at += inner) sum += source[at] * weights[tap]
        result[written++] = Math.min(sum >> PRECISION, 255)
      }
    }
  }
  return result
}
