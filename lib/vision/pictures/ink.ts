import { sharesOf } from '../../core/filters.js'
import { drawingIn, type Drawing } from './marks.js'
import { inkOf } from './paper.js'
import type { Picture, Plane } from './picture.js'
import { PILLOW_FILTERS } from './resample.js'

/** The share of the square's side that the longer side of the drawing fills. */
const FILL = 28 / 32

/** The shorter side is stretched by the root of the aspect ratio, up to this much, so that a word keeps some detail. */
const MOST_STRETCH = 2

/** Thinner strokes are darkened until they carry the ink of one this wide, as a share of the square's side. */
const THINNEST_STROKE = 1.2 / 32

const fitted = ({ width, data }: Plane, { left, top, right, bottom, stroke }: Drawing, size: number): Uint8Array => {
  const sides = [right - left, bottom - top]
  const longer = Math.max(...sides)
  const [across, down] = sides.map((side) => {
    const share = (FILL * side * Math.min(Math.sqrt(longer / side), MOST_STRETCH)) / longer
    const margin = Math.min(Math.round((size * (1 - share)) / 2), (size - 1) >> 1)
    const length = size - 2 * margin
    return Array.from({ length }, (_, at) => sharesOf(PILLOW_FILTERS.bilinear, side, length, at))
  })
  const scale = Math.sqrt((across.length * down.length) / (sides[0] * sides[1]))
  const gain = Math.max((THINNEST_STROKE * size) / (stroke * scale), 1)
  const corner = ((size - down.length) * size + size - across.length) / 2
  const square = new Uint8ClampedArray(size * size).fill(255)
  // The sums stay in floating point: in bytes, a hairline on a large sheet would round to nothing before its gain.
  down.forEach((rows, y) =>
    across.forEach((columns, x) => {
      let sum = 0
      for (let j = 0; j < rows.shares.length; j++) {
        const first = (top + rows.first + j) * width + left + columns.first
        for (let i = 0; i < columns.shares.length; i++) sum += rows.shares[j] * columns.shares[i] * data[first + i]
      }
      square[corner + y * size + x] = 255 - gain * sum
    }),
  )
  return new Uint8Array(square.buffer)
}

/** All of a picture's drawing, black on white, in the middle of a grey square [size, size]. White if it has none. */
export const framedInk = (picture: Picture, size: number): Uint8Array => {
  const ink = inkOf(picture)
  const drawing = drawingIn(ink)
  return drawing ? fitted(ink, drawing, size) : new Uint8Array(size * size).fill(255)
}
