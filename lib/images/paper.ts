import { evenlyLit } from './lighting.js'
import { histogramOf, levelAt, samplesOf, totalOf, type Picture, type Plane } from './picture.js'

/** A larger picture is first shrunk by a whole factor, to about this many pixels. */
const WORKING_PIXELS = 512 * 512

/** Paper is flat if this share of the picture has exactly its colour, and most of the rest is more than faint. */
const [FLAT_SHARE, FAINT] = [1 / 4, 32]

/** The pen's depth is the level under which this share of all the ink lies. A paler pen than `PALEST` is none. */
const [PEN_SHARE, PALEST] = [0.75, 8]

/** The commonest level of each colour channel where there is paper, or nothing if the ink alone is opaque. */
const paperColour = ({ width, height, channels, data }: Picture): number[] | undefined => {
  const colours = channels < 3 ? 1 : 3
  const samples = samplesOf(width * height)
  const opaque = samples.filter((at) => channels === colours || data[at * channels + colours] > 0)
  const histograms = Array.from({ length: colours }, (_, c) => histogramOf(opaque.map((at) => data[at * channels + c])))
  const peaks = histograms.map((counts) => Math.max(...counts))
  const isCutOut = opaque.length < samples.length && peaks.every((peak) => peak === opaque.length)
  return isCutOut || 2 * opaque.length < samples.length
    ? undefined
    : histograms.map((counts, c) => counts.indexOf(peaks[c]))
}

/** How much darker and how much lighter than the paper each pixel is, in the channel where it is most so. */
const contrastsOf = (picture: Picture): Plane<Float32Array>[] => {
  const { channels, data } = picture
  const paper = paperColour(picture)
  const factor = Math.max(Math.round(Math.sqrt((picture.width * picture.height) / WORKING_PIXELS)), 1)
  const [width, height] = [picture.width, picture.height].map((side) => Math.ceil(side / factor))
  const [darker, lighter, counts] = [0, 1, 2].map(() => new Float32Array(width * height))
  for (let y = 0, from = 0; y < picture.height; y++) {
    const row = Math.floor(y / factor) * width
    for (let x = 0; x < picture.width; x++, from += channels) {
      let most = paper ? -255 : 255
      let least = 255
      for (let c = 0; paper && c < paper.length; c++) {
        most = Math.max(most, paper[c] - data[from + c])
        least = Math.min(least, paper[c] - data[from + c])
      }
      const opacity = channels % 2 === 1 ? 1 : data[from + channels - 1] / 255
      const to = row + ((x / factor) | 0)
      darker[to] += opacity * most
      lighter[to] -= opacity * least
      counts[to]++
    }
  }
  return [darker, lighter].map((sums) => ({ width, height, data: sums.map((sum, at) => sum / counts[at]) }))
}

const isFlat = (counts: Float64Array): boolean =>
  counts[0] >= FLAT_SHARE * totalOf(counts) && totalOf(counts.subarray(1, FAINT)) <= totalOf(counts.subarray(FAINT))

/** A picture's ink, from 0 for paper to 255 for the pen's full depth, whatever the colours of the two. */
export const inkOf = (picture: Picture): Plane => {
  const [darker, lighter] = contrastsOf(picture)
  const { width, height } = darker
  const distance = new Uint8ClampedArray(width * height).map((_, at) => Math.max(darker.data[at], lighter.data[at]))
  const depth = isFlat(histogramOf(distance)) ? distance : evenlyLit(darker, lighter)
  const inkByLevel = histogramOf(depth).map((count, level) => count * level)
  const pen = levelAt(inkByLevel, PEN_SHARE)
  return { width, height, data: depth.map((level) => (pen < PALEST ? 0 : (255 * level) / pen)) }
}
