// Ways of capturing a drawing. Each takes a clean picture, dark on white, and gives the same drawing as a user might.
import { keyOf, normals, uniformAt } from '../lib/core/random.js'
import type { Picture } from '../lib/vision/pictures/picture.js'

/** One to four levels: grey or RGB, and perhaps alpha. */
type Colour = readonly number[]
type Field<A> = (x: number, y: number) => A
type Capture = (clean: Picture) => Picture

/** The colour at a point of the unit square, from the colour that the sheet has there. */
type Scene = (colour: Colour, x: number, y: number) => Colour

export const painted = (width: number, height: number, colourAt: Field<Colour>): Picture => {
  const channels = colourAt(0, 0).length as Picture['channels']
  const data = new Uint8ClampedArray(width * height * channels)
  for (let at = 0; at < width * height; at++) data.set(colourAt(at % width, Math.floor(at / width)), at * channels)
  return { width, height, channels, data }
}

/** How much of a point is inked, from 0 to 1, with the clean picture enlarged by `scale` and moved to `left`, `top`. */
const coverOf =
  ({ width, height, channels, data }: Picture, scale = 1, left = 0, top = 0): Field<number> =>
  (x, y) => {
    const [u, v] = [Math.floor((x - left) / scale), Math.floor((y - top) / scale)]
    return u < 0 || v < 0 || u >= width || v >= height ? 0 : 1 - data[(v * width + u) * channels] / 255
  }

const mix = (paper: Colour, pen: Colour, cover: number): Colour =>
  paper.map((level, c) => level + cover * (pen[c] - level))

const recoloured =
  (paper: Colour, pen: Colour): Capture =>
  (clean) => {
    const cover = coverOf(clean)
    return painted(clean.width, clean.height, (x, y) => mix(paper, pen, cover(x, y)))
  }

const placed =
  (wider: number, taller: number): Capture =>
  (clean) => {
    const cover = coverOf(clean, 1, (wider - 1) * clean.width, (taller - 1) * clean.height)
    return painted(wider * clean.width, taller * clean.height, (x, y) => [255 * (1 - cover(x, y))])
  }

const SHEET = 280
const GRAIN = normals(keyOf(1), 9973)

/** A noisy photograph. */
const photographed =
  (paper: Colour, pen: Colour, scene: Scene): Capture =>
  (clean) => {
    const cover = coverOf(clean, 210 / clean.width, 40, 30)
    return painted(SHEET, SHEET, (x, y) =>
      scene(mix(paper, pen, cover(x, y)), x / SHEET, y / SHEET).map(
        (level) => level + 4 * GRAIN[(y * SHEET + x) % 9973],
      ),
    )
  }

const lit =
  (lightAt: Field<number>): Scene =>
  (colour, x, y) =>
    colour.map((level) => level * lightAt(x, y))
const CREAM = [235, 228, 205]
const BLUE = [40, 60, 150]
const slope = lit((x, y) => 1 - 0.3 * x - 0.15 * y)

/** Those that keep every level of the drawing, so that nothing but the frame or the colours has changed. */
export const EXACT_CAPTURES: Readonly<Record<string, Capture>> = {
  'light on dark': recoloured([0], [255]),
  'yellow on white': recoloured([255, 255, 255], [255, 255, 0]),
  'red on green': recoloured([0, 130, 0], [255, 0, 0]),
  'white on transparent': recoloured([255, 255, 255, 0], [255, 255, 255, 255]),
  'black on transparent': recoloured([0, 0], [0, 255]),
  'small, in a corner': placed(4, 4),
  'at the end of a wide strip': placed(5, 1),
}

export const ROUGH_CAPTURES: Readonly<Record<string, Capture>> = {
  'blue pen, uneven light': photographed(CREAM, BLUE, slope),
  'faint pencil': photographed(CREAM, [175, 170, 160], slope),
  'under a hard shadow': photographed(
    CREAM,
    BLUE,
    lit((x, y) => (x + 0.4 * y > 0.8 ? 0.6 : 1)),
  ),
  'a sheet on a desk': photographed(CREAM, BLUE, (colour, x, y) =>
    x < 0.1 * y || y > 0.95 + 0.03 * x ? [90, 60, 40] : slope(colour, x, y),
  ),
  'ruled paper': photographed(
    CREAM,
    BLUE,
    lit((_, y) => (Math.round(y * SHEET) % 35 === 0 ? 0.85 : 1)),
  ),
  'chalk on a board': photographed(
    [50, 80, 60],
    [230, 230, 220],
    lit((x, y) => 1 - (x - 0.5) ** 2 - (y - 0.5) ** 2),
  ),
  'with specks': (clean) => {
    const cover = coverOf(clean, 210 / clean.width, 40, 30)
    const isSpeck: Field<boolean> = (x, y) => uniformAt(keyOf(2), (y >> 1) * SHEET + (x >> 1)) < 0.001
    return painted(SHEET, SHEET, (x, y) => [isSpeck(x, y) ? 0 : 255 * (1 - cover(x, y))])
  },
}
