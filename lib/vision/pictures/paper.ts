import { evenlyLit } from './lighting.js'
import { histogramOf, levelAt, samplesOf, totalOf, type Picture, type Plane } from './picture.js'

/** A larger picture is first shrunk by a whole factor, to about this many pixels. */
const WORKING_PIXELS = 512 * 512

/** Paper is flat if this share of the picture has exactly its colour, and most of the rest is more than faint. */
const [FLAT_SHARE, FAINT] = [1 / 5, 32]

/** The pen's depth is the level under which this share of all the ink lies. A paler pen than `PALEST` is none. */
const [PEN_SHARE, PALEST] = [0.75, 8]

/** The shares of the pen's depth that become no ink and full ink. Uneven paper has rulings, and strokes in shadow. */
const RANGE = { flat: [0, 1], uneven: [0.2, 0.65] }

/** Each corner counts as this share of the picture, so that a bold shape is not taken for the paper. */
const CORNER_SHARE = 0.1

/** The commonest level of each colour channel where there is paper, or nothing if the ink alone is opaque. */
const paperColour = ({ width, height, channels, data }: Picture): number[] | undefined => {
  const colours = channels < 3 ? 1 : 3
  const spread = samplesOf(width * height)
  const corners = [0, width - 1, width * (height - 1), width * height - 1]
  const samples = new Uint32Array(spread.length * (1 + 4 * CORNER_SHARE)).map((_, n) => spread.at(n) ?? corners[n % 4])
  const opaque = samples.filter((at) => channels === colours || data[at * channels + colours] > 0)
  const histograms = Array.from({ length: colours }, (_, c) => histogramOf(opaque.map((at) => data[at * channels + c])))
  const peaks = histograms.map((counts) => Math.max(...counts))
  const isCutOut = opaque.length < samples.length && peaks.every((peak) => peak === opaque.length)
  return isCutOut || 2 * opaque.length < samples.length
    ? undefined
    : histograms.map((counts, c) => counts.indexOf(peaks[c]))
}

/** How much darker and how much lighter than the paper each pixel is, in the channel where it is most so. */
const contrastsOf = (picture: Picture, paper?: readonly number[]): Plane<Int16Array>[] => {
  const { width: columns, height: rows, channels, data } = picture
  const [green, blue] = channels < 3 ? [0, 0] : [1, 2]
  const factor = Math.max(Math.round(Math.sqrt((columns * rows) / WORKING_PIXELS)), 1)
  const [width, height] = [columns, rows].map((side) => Math.ceil(side / factor))
  const [darker, lighter] = [0, 1].map(() => new Int16Array(width * height))
  for (let to = 0, top = 0; top < rows; top += factor) {
    for (let left = 0; left < columns; left += factor, to++) {
      let r = 0
      let g = 0
      let b = 0
      let opacity = 0
      let count = 0
      for (let y = top; y < Math.min(top + factor, rows); y++) {
        const end = (y * columns + Math.min(left + factor, columns)) * channels
        for (let at = (y * columns + left) * channels; at < end; at += channels, count++) {
          const alpha = channels % 2 === 1 ? 255 : data[at + channels - 1]
          r += alpha * data[at]
          g += alpha * data[at + green]
          b += alpha * data[at + blue]
          opacity += alpha
        }
      }
      r = paper ? paper[0] * opacity - r : 255 * opacity
      g = paper ? paper[green] * opacity - g : r
      b = paper ? paper[blue] * opacity - b : r
      darker[to] = Math.max(r, g, b) / (255 * count)
      lighter[to] = -Math.min(r, g, b) / (255 * count)
    }
  }
  return [darker, lighter].map((levels) => ({ width, height, data: levels }))
}

const isFlat = (counts: Float64Array): boolean =>
  counts[0] >= FLAT_SHARE * totalOf(counts) && totalOf(counts.subarray(1, FAINT)) <= totalOf(counts.subarray(FAINT))

/** A picture's ink, from 0 for paper to 255 for the pen's full depth, whatever the colours of the two. */
export const inkOf = (picture: Picture): Plane => {
  const paper = paperColour(picture)
  const [darker, lighter] = contrastsOf(picture, paper)
  const { width, height } = darker
  const distance = new Uint8ClampedArray(width * height).map((_, at) => Math.max(darker.data[at], lighter.data[at]))
  const flat = paper === undefined || isFlat(histogramOf(distance))
  const depth = flat ? distance : evenlyLit(darker, lighter)
  const inkByLevel = histogramOf(depth).map((count, level) => count * level)
  const pen = levelAt(inkByLevel, PEN_SHARE)
  const [none, full] = RANGE[flat ? 'flat' : 'uneven'].map((share) => share * pen)
  return { width, height, data: depth.map((level) => (pen < PALEST ? 0 : (255 * (level - none)) / (full - none))) }
}
