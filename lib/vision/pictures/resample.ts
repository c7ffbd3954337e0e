import { cubic, sharesOf, type Filter } from '../../core/filters.js'

/** Pillow's fixed point: 32 bits, less 8 for the pixel and 2 for overshoot. */
const PRECISION = 22
const HALF = 1 << (PRECISION - 1)

/** The run of source pixels that one target pixel averages, with fixed-point weights. */
export interface Taps {
  readonly first: number
  readonly weights: Int32Array
}

export const PILLOW_FILTERS = {
  bilinear: { support: 1, height: (x) => Math.max(1 - x, 0) },
  bicubic: /* @__PURE__ */ cubic(-0.5),
} as const satisfies Record<string, Filter>

/** The taps of `count` targets from `start`. */
export const tapsOf = (filter: Filter, from: number, to: number, start: number, count: number): Taps[] =>
  Array.from({ length: count }, (_, target) => {
    const { first, shares } = sharesOf(filter, from, to, start + target)
    const weights = new Int32Array(shares.length)
    for (let at = 0; at < shares.length; at++) weights[at] = (shares[at] < 0 ? -0.5 : 0.5) + shares[at] * 2 ** PRECISION
    return { first, weights }
  })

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
        result[written++] = Math.min(Math.max(sum >> PRECISION, 0), 255)
      }
    }
  }
  return result
}
