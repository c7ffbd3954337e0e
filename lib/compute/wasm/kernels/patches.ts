import { addInto } from './elementwise'
import { bytes, copy } from './lanes'

/**
 * Turns a convolution into a matrix product: one row [side, side, channels] for each output pixel of one image.
 * With `fold`, goes the other way, and adds each row of `patches` onto the pixels that it would have come from.
 */
export function patches(
  rows: usize,
  image: usize,
  fold: bool,
  height: usize,
  width: usize,
  channels: usize,
  side: usize,
  stride: usize,
  padding: usize,
  outHeight: usize,
  outWidth: usize,
): void {
  const pixel = bytes(channels)
  const run = side * pixel
  for (let outY: usize = 0; outY < outHeight; outY++) {
    for (let outX: usize = 0; outX < outWidth; outX++) {
      // The patch's columns from `first` to `last` lie inside the image; both count from the padding's edge.
      const left = outX * stride
      const first = max(left, padding)
      const last = max(min(left + side, width + padding), first)
      const skipped = (first - left) * pixel
      for (let tap: usize = 0; tap < side; tap++, rows += run) {
        // A row above the image has wrapped round, so it is past the height too.
        const y = outY * stride - padding + tap
        const length: usize = y < height ? (last - first) * pixel : 0
        const source = image + (y * width + first - padding) * pixel
        if (fold) addInto(source, rows + skipped, length)
        else if (length == run) copy(rows, source, run)
        else {
          for (let at: usize = 0; at < run; at += 4) {
            store<f32>(rows + at, at >= skipped && at < skipped + length ? load<f32>(source + at - skipped) : 0)
          }
        }
      }
    }
  }
}
