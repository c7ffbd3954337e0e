import { bytes, multiplyAdd, splat, storeWithin } from './lanes'

/** Rows that are summed in float32 before their sum joins a float64 total. */
const RUN: usize = 32

/* inline */
function addToTotals(totals: usize, sums: v128): void {
  const high = v128.shuffle<f32>(sums, sums, 2, 3, 2, 3)
  v128.store(totals, f64x2.add(v128.load(totals), f64x2.promote_low_f32x4(sums)))
  v128.store(totals, f64x2.add(v128.load(totals, 16), f64x2.promote_low_f32x4(high)), 16)
}

/** For each channel, adds Σ (a − aCentre) to `sums` and Σ (a − aCentre)(b − bCentre) to `products`, both float64. */
export function channelSums(
  sums: usize,
  products: usize,
  a: usize,
  aCentres: usize,
  b: usize,
  bCentres: usize,
  rows: usize,
  channels: usize,
): void {
  const pixel = bytes(channels)
  for (let first: usize = 0; first < rows; first += RUN) {
    const end = min(first + RUN, rows) * pixel
    for (let c: usize = 0; c < pixel; c += 16) {
      const aCentre = v128.load(aCentres + c)
      const bCentre = v128.load(bCentres + c)
      let sum = splat(0)
      let product = sum
      for (let at = first * pixel + c; at < end; at += pixel) {
        const offset = f32x4.sub(v128.load(a + at), aCentre)
        sum = f32x4.add(sum, offset)
        product = multiplyAdd(offset, f32x4.sub(v128.load(b + at), bCentre), product)
      }
      addToTotals(sums + 2 * c, sum)
      addToTotals(products + 2 * c, product)
    }
  }
}

/** out = a · aFactor + b · bFactor + offset, with one of each per channel. `out` may be `a`. */
export function combineChannels(
  out: usize,
  a: usize,
  aFactors: usize,
  b: usize,
  bFactors: usize,
  offsets: usize,
  rows: usize,
  channels: usize,
): void {
  const pixel = bytes(channels)
  for (let row: usize = 0; row < rows; row++, out += pixel, a += pixel, b += pixel) {
    for (let c: usize = 0; c < pixel; c += 16) {
      const rest = multiplyAdd(v128.load(b + c), v128.load(bFactors + c), v128.load(offsets + c))
      storeWithin(out + c, multiplyAdd(v128.load(a + c), v128.load(aFactors + c), rest), pixel - c)
    }
  }
}
