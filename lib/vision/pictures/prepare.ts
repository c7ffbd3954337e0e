import type { Preprocessing } from '../../core/model.js'
import { framedInk } from './ink.js'
import type { Picture } from './picture.js'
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

/** Half of a margin. With `centre`, a tie goes to the even side, as in Python's `round`. */
const cropOffset = (margin: number, framing: Preprocessing['framing'] = 'centre'): number =>
  (margin >> 1) + (framing === 'centre' && margin % 4 === 3 ? 1 : 0)

/** Resizes and crops in one, filtering only the pixels that the crop keeps. */
const centralSquare = (pixels: Uint8Array, width: number, height: number, preprocessing: Preprocessing): Uint8Array => {
  const { size, resize = size, filter = 'bilinear', framing } = preprocessing
  if (width === size && height === size && resize === size) return pixels.slice()
  const channels = pixels.length / (width * height)
  const tapsAlong = (length: number): Taps[] => {
    const resized = Math.trunc((resize * length) / Math.min(width, height))
    return tapsOf(PILLOW_FILTERS[filter], length, resized, cropOffset(resized - size, framing), size)
  }
  const across = tapsAlong(width)
  const down = width === height ? across : tapsAlong(height)
  const [top, bottom] = [down[0].first, down[size - 1].first + down[size - 1].weights.length]
  const band = pixels.subarray(top * width * channels, bottom * width * channels)
  const downBand = down.map(({ first, weights }) => ({ first: first - top, weights }))
  return resampleAxis(resampleAxis(band, width, channels, across), bottom - top, size * channels, downBand)
}

/**
 * A picture as a backbone's bytes [size, size, channels]: grey if the model has one mean, else RGB.
 * Unless the framing is `ink`, the bytes are those of Pillow's `convert`, then torchvision's `Resize(resize)` and `CenterCrop(size)`.
 */
export const preparePicture = (picture: Picture, preprocessing: Preprocessing): Uint8Array => {
  const { width, height, channels, data } = picture
  if (data.length === 0 || data.length !== width * height * channels) {
    throw new RangeError(`${data.length} bytes are not a picture of ${width} × ${height} × ${channels}`)
  }
  const [isGrey, wantsGrey] = [channels < 3, preprocessing.mean.length === 1]
  if (preprocessing.framing === 'ink') {
    const square = framedInk(picture, preprocessing.size)
    return wantsGrey ? square : rgbOf(square)
  }
  const colours = opaque(picture)
  const square = centralSquare(wantsGrey && !isGrey ? greyOf(colours) : colours, width, height, preprocessing)
  return isGrey && !wantsGrey ? rgbOf(square) : square
}
