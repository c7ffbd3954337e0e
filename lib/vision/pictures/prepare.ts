import type { Preprocessing } from '../../core/model.js'
import { framedInk } from './ink.js'
import type { Picture, Plane } from './picture.js'
import { PILLOW_FILTERS, resampleAxis, tapsOf, type Taps } from './resample.js'

export type { Picture }

/** The colour channels, with any transparency flattened onto white. */
const opaque = ({ channels, data }: Picture): Uint8Array => {
  if (channels === 1 || channels === 3) return new Uint8Array(data.buffer, data.byteOffset, data.length)
  const colours = channels - 1
  const result = new Uint8Array((data.length / channels) * colours)
  for (let from = 0, to = 0; from < data.length; from += channels) {
    const alpha = data[from + colours]
    for (let c = 0; c < colours; c++) result[to++] = (data[from + c] * alpha + 255 * (255 - alpha) + 127) / 255
  }
  return result
}

/** Pillow's mode `L`: ITU-R 601 luma in 16-bit fixed point. */
const greyOf = (rgb: Uint8Array): Uint8Array => {
  const grey = new Uint8Array(rgb.length / 3)
  for (let to = 0, at = 0; to < grey.length; to++, at += 3) {
    grey[to] = (rgb[at] * 19595 + rgb[at + 1] * 38470 + rgb[at + 2] * 7471 + 0x8000) >> 16
  }
  return grey
}

const rgbOf = (grey: Uint8Array): Uint8Array => new Uint8Array(grey.length * 3).map((_, at) => grey[(at / 3) | 0])

/** A picture more oblong than this is squeezed to it. */
const WIDEST_SHAPE = 16 / 9

type Extent = Pick<Picture, 'width' | 'height'>

/** The width and height that a picture is resized to, before any crop. */
export const resizedSize = ({ width, height }: Extent, preprocessing: Preprocessing): [number, number] => {
  const { size, resize = size, framing, patch } = preprocessing
  const shorter = Math.min(width, height)
  if (framing !== 'whole') return [Math.trunc((resize * width) / shorter), Math.trunc((resize * height) / shorter)]
  if (patch === undefined) return [size, size]
  const side = Math.floor(size / patch)
  const fewer = Math.round(side / Math.sqrt(Math.min(Math.max(width, height) / shorter, WIDEST_SHAPE)))
  const more = Math.floor((side * side) / fewer)
  return width < height ? [fewer * patch, more * patch] : [more * patch, fewer * patch]
}

/** Half of a margin. With `centre`, a tie goes to the even side, as in Python's `round`. */
const cropOffset = (margin: number, framing: Preprocessing['framing'] = 'centre'): number =>
  (margin >> 1) + (framing === 'centre' && margin % 4 === 3 ? 1 : 0)

/** Resizes and crops in one, filtering only the pixels that the crop keeps. */
const resampled = (pixels: Uint8Array, { width, height }: Extent, preprocessing: Preprocessing): Plane<Uint8Array> => {
  const { size, filter = 'bilinear', framing } = preprocessing
  const resized = resizedSize({ width, height }, preprocessing)
  const [columns, rows] = framing === 'whole' ? resized : [size, size]
  const isFitted = [width, height, ...resized].every((length, at) => length === (at % 2 === 0 ? columns : rows))
  if (isFitted) return { width, height, data: pixels.slice() }
  const channels = pixels.length / (width * height)
  const tapsAlong = (from: number, to: number, kept: number): Taps[] =>
    tapsOf(PILLOW_FILTERS[filter], from, to, cropOffset(to - kept, framing), kept)
  const across = tapsAlong(width, resized[0], columns)
  const down = width === height ? across : tapsAlong(height, resized[1], rows)
  const [top, bottom] = [down[0].first, down[rows - 1].first + down[rows - 1].weights.length]
  const band = pixels.subarray(top * width * channels, bottom * width * channels)
  const downBand = down.map(({ first, weights }) => ({ first: first - top, weights }))
  const data = resampleAxis(resampleAxis(band, width, channels, across), bottom - top, columns * channels, downBand)
  return { width: columns, height: rows, data }
}

/** A picture as a backbone sees it: grey if the model has one mean, else RGB. */
export interface Fitted extends Picture {
  readonly data: Uint8Array
}

/** Unless the framing is `ink`, the bytes are those of Pillow's `convert` and `resize`, and torchvision's `CenterCrop`. */
export const fitPicture = (picture: Picture, preprocessing: Preprocessing): Fitted => {
  const { width, height, channels, data } = picture
  if (data.length === 0 || data.length !== width * height * channels) {
    throw new RangeError(`${data.length} bytes are not a picture of ${width} × ${height} × ${channels}`)
  }
  const { size, mean, framing } = preprocessing
  const isGrey = mean.length === 1
  const fitted =
    framing === 'ink'
      ? { width: size, height: size, data: framedInk(picture, size) }
      : resampled(isGrey && channels >= 3 ? greyOf(opaque(picture)) : opaque(picture), picture, preprocessing)
  const lacksColours = !isGrey && fitted.data.length === fitted.width * fitted.height
  return { ...fitted, channels: isGrey ? 1 : 3, data: lacksColours ? rgbOf(fitted.data) : fitted.data }
}

/** The bytes [size, size, channels] of a picture that is fitted to a square, as a batch for training needs. */
export const preparePicture = (picture: Picture, preprocessing: Preprocessing): Uint8Array =>
  fitPicture(picture, { ...preprocessing, patch: undefined }).data
