/** Decoded pixels, row by row: grey, grey and alpha, RGB, or RGBA as in `ImageData`. */
export interface Picture {
  readonly width: number
  readonly height: number
  readonly channels: 1 | 2 | 3 | 4
  readonly data: Uint8Array | Uint8ClampedArray
}

/** One number for each pixel, row by row. */
export interface Plane<Data = Uint8ClampedArray> {
  readonly width: number
  readonly height: number
  readonly data: Data
}

const MOST_SAMPLES = 4096
const GOLDEN_RATIO = 0.6180339887498949

/** Every one of a few pixels, or of many a sample that falls in step with no row or pattern. */
export const samplesOf = (pixels: number): Uint32Array => {
  const samples = new Uint32Array(Math.min(pixels, MOST_SAMPLES))
  for (let at = 0; at < samples.length; at++)
    samples[at] = pixels > MOST_SAMPLES ? ((at * GOLDEN_RATIO) % 1) * pixels : at
  return samples
}

/** How many of these bytes have each of the 256 values. */
export const histogramOf = (bytes: ArrayLike<number>): Float64Array => {
  const counts = new Float64Array(256)
  for (let at = 0; at < bytes.length; at++) counts[bytes[at]]++
  return counts
}

export const totalOf = (counts: Float64Array): number => counts.reduce((sum, count) => sum + count, 0)

/** The least level at or under which `share` of a histogram lies. */
export const levelAt = (counts: Float64Array, share: number): number => {
  let left = share * totalOf(counts)
  return counts.findIndex((count) => (left -= count) <= 0)
}
