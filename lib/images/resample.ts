/** Pillow's fixed point: 32 bits, less 8 for the pixel and 2 for overshoot. */
const PRECISION = 22
const HALF = 1 << (PRECISION - 1)

/** The run of source pixels that one target pixel averages, with fixed-point weights. */
export interface Taps {
  readonly first: number
  readonly weights: Int32Array
}

/** A filter's height at a distance from its centre, which is 0 from `support` on. */
export interface Filter {
  readonly support: number
  readonly height: (distance: number) => number
}

/** Keys's cubic convolution. Pillow's has a = −0.5. */
export const cubic = (a: number): Filter => ({
  support: 2,
  height: (x) => (x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0),
})

export const PILLOW_FILTERS = {
  bilinear: { support: 1, height: (x) => Math.max(1 - x, 0) },
  bicubic: /* @__PURE__ */ cubic(-0.5),
} as const satisfies Record<string, Filter>

/** The source pixels of one target, and their shares, from `from` pixels to `to`. The filter widens when it shrinks. */
export const sharesOf = (
  { support, height }: Filter,
  from: number,
  to: number,
  target: number,
): { readonly first: number; readonly shares: Float64Array } => {
  const scale = from / to
  const stretch = Math.max(scale, 1)
  const centre = (target + 0.5) * scale
  const first = Math.max(Math.trunc(centre - support * stretch + 0.5), 0)
  const shares = new Float64Array(Math.min(Math.trunc(centre + support * stretch + 0.5), from) - first)
  let total = 0
  for (let at = 0; at < shares.length; at++) {
    total += shares[at] = height(Math.abs((first + at - centre + 0.5) * (1 / stretch)))
  }
  for (let at = 0; at < shares.length; at++) shares[at] /= total
  return { first, shares }
}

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
