import { histogramOf, levelAt, type Plane } from './picture.js'

type Levels = Plane<Int16Array>

/** What is wider than this share of the picture's longer side is light or shadow, and not a stroke. */
const WIDEST_STROKE = 1 / 4

/** Paper's grain and a camera's noise reach about this many times their own median, and JPEG adds a few levels. */
const [GRAIN, RINGING] = [2, 4]

/** Whether strokes are darker than their surroundings. A slope or an edge is its own median, so it has no vote. */
const isDarkInk = ({ width, height, data }: Levels, reach: number): boolean => {
  const standsOut = (at: number, step: number): number => {
    const low = Math.min(data[at - step], data[at + step])
    const high = Math.max(data[at - step], data[at + step])
    const excess = data[at] - Math.min(Math.max(data[at], low), high)
    return excess * excess * excess
  }
  let vote = 0
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      if (x >= reach && x + reach < width) vote += standsOut(y * width + x, reach)
      if (y >= reach && y + reach < height) vote += standsOut(y * width + x, reach * width)
    }
  }
  return vote >= 0
}

/** Averages 2 × 2 pixels, which halves the noise and keeps the strokes. */
const smoothed = ({ width, height, data }: Levels): Levels => ({
  width,
  height,
  data: data.map((level, at) => {
    const right = (at + 1) % width === 0 ? 0 : 1
    const down = at + width < data.length ? width : 0
    return (level + data[at + right] + data[at + down] + data[at + right + down] + 2) >> 2
  }),
})

/** The lesser of a whole number and 0, without a branch that noise would make unpredictable. */
const belowZero = (difference: number): number => difference & (difference >> 31)

const erode = (levels: Int16Array, step: number): void => {
  for (let at = step; at < levels.length; at++) levels[at - step] += belowZero(levels[at] - levels[at - step])
}

const dilate = (levels: Int16Array, step: number): void => {
  for (let at = levels.length - 1; at >= step; at--) levels[at] -= belowZero(levels[at] - levels[at - step])
}

/**
 * What stands above the plane's opening by a square: all that is narrower than `side`. Squares may hang over the
 * border, so a strip of desk beside the sheet goes too. Each pass doubles the run that a pixel has seen.
 */
const topHat = ({ width, height, data }: Levels, side: number): Uint8ClampedArray => {
  const row = width + side
  const paper = new Int16Array(row * (height + side)).fill(255)
  const placeOf = (y: number): number => (y + side) * row + side
  for (let y = 0; y < height; y++) paper.set(data.subarray(y * width, (y + 1) * width), placeOf(y))
  const steps: number[] = []
  for (let seen = 1; seen < side; seen *= 2) steps.push(...[1, row].map((unit) => unit * Math.min(seen, side - seen)))
  for (const step of steps) erode(paper, step)
  for (const step of steps) dilate(paper, step)
  const depth = new Uint8ClampedArray(data.length)
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) depth[y * width + x] = data[y * width + x] - paper[placeOf(y) + x]
  }
  return depth
}

/** The depth of the strokes on unevenly lit paper, from how much darker and lighter than one colour each pixel is. */
export const evenlyLit = (darker: Levels, lighter: Levels): Uint8ClampedArray => {
  const { width, height } = darker
  const side = Math.min(Math.ceil(WIDEST_STROKE * Math.max(width, height)), width, height)
  const difference = { ...darker, data: darker.data.map((level, at) => level - lighter.data[at]) }
  const depth = topHat(smoothed(isDarkInk(difference, Math.ceil(side / 4)) ? darker : lighter), side)
  const floor = GRAIN * levelAt(histogramOf(depth), 0.5) + RINGING
  return depth.map((level) => level - floor)
}
