import type { Plane } from './picture.js'

/** Bounds in pixels. `right` and `bottom` lie just outside. */
interface Box {
  readonly left: number
  readonly top: number
  readonly right: number
  readonly bottom: number
}

/** Connected ink, with its area in fully inked pixels. */
interface Mark extends Box {
  readonly area: number
}

/** Where a drawing is, and how many pixels wide its strokes are. */
export interface Drawing extends Box {
  readonly stroke: number
}

/** Fainter ink makes no mark: it is a smudge, a ruling or the ringing of JPEG. */
const FAINTEST = 64

/** A mark with less than this share of the largest one's area is a speck, unless it is a dot near the others. */
const SMALL = 0.1

const marksOf = ({ width, height, data }: Plane): Mark[] => {
  const unseen = data.slice()
  const marks: Mark[] = []
  for (let first = 0; first < data.length; first++) {
    if (unseen[first] < FAINTEST) continue
    let [left, top, right, bottom, area] = [width, height, 0, 0, 0]
    const found = [first]
    unseen[first] = 0
    for (const at of found) {
      const x = at % width
      const y = (at - x) / width
      left = Math.min(left, x)
      top = Math.min(top, y)
      right = Math.max(right, x + 1)
      bottom = Math.max(bottom, y + 1)
      area += data[at] / 255
      for (let row = Math.max(y - 1, 0); row < Math.min(y + 2, height); row++) {
        for (let next = row * width + Math.max(x - 1, 0); next < row * width + Math.min(x + 2, width); next++) {
          if (unseen[next] >= FAINTEST) found.push(next)
          unseen[next] = 0
        }
      }
    }
    marks.push({ left, top, right, bottom, area })
  }
  return marks
}

const boxAround = (boxes: readonly Box[]): Box =>
  boxes.reduce((a, b) => ({
    left: Math.min(a.left, b.left),
    top: Math.min(a.top, b.top),
    right: Math.max(a.right, b.right),
    bottom: Math.max(a.bottom, b.bottom),
  }))

const extentOf = ({ left, top, right, bottom }: Box): number => Math.max(right - left, bottom - top)

const gapBetween = (a: Box, b: Box): number =>
  Math.max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom)

/** A stroke has two long sides, so its width is twice its area over its outline, which is the sum of its slopes. */
const strokeIn = ({ width, data }: Plane, { left, top, right, bottom }: Box): number => {
  const inkAt = (x: number, y: number): number =>
    x < left || x >= right || y < top || y >= bottom ? 0 : data[y * width + x]
  let [area, outline] = [0, 0]
  for (let y = top; y <= bottom; y++) {
    for (let x = left; x <= right; x++) {
      const ink = inkAt(x, y)
      area += ink
      outline += Math.sqrt((ink - inkAt(x - 1, y)) ** 2 + (ink - inkAt(x, y - 1)) ** 2)
    }
  }
  return (2 * area) / outline
}

/** The box around the large marks and the dots that belong to them. Specks of dirt do not widen it. */
export const drawingIn = (ink: Plane): Drawing | undefined => {
  const marks = marksOf(ink)
  if (marks.length === 0) return undefined
  const largest = marks.reduce((most, { area }) => Math.max(most, area), 0)
  const body = boxAround(marks.filter(({ area }) => area >= SMALL * largest))
  const stroke = strokeIn(ink, body)
  const dots = marks.filter((mark) => mark.area >= stroke ** 2 / 2 && gapBetween(mark, body) <= extentOf(body) / 2)
  return { ...boxAround([body, ...dots]), stroke }
}
