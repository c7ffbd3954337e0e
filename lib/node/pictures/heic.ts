// HEIC by libheif's C interface, which alone can decode a phone's grid one tile at a time.
import type { MainModule } from 'libheif-js/libheif-wasm/libheif.js'
import type { Picture } from '../../vision/pictures/prepare.js'
import { optionalModule } from './optional.js'

/** Values of `heif_colorspace`, `heif_chroma` and `heif_channel`. */
const [RGB, INTERLEAVED_RGB, INTERLEAVED_RGBA, INTERLEAVED] = [1, 10, 11, 10]

/** The sums of 16 × 16 levels still fit in 16 bits. */
const WIDEST_BOX = 16

interface Mosaic {
  readonly add: (rows: Uint8Array, stride: number, left: number, top: number, right: number, bottom: number) => void
  readonly picture: () => Picture
}

/** Sums tiles into boxes of `box` × `box` pixels. What does not fill a box at the far edges is left out. */
const mosaic = (fullWidth: number, fullHeight: number, channels: 3 | 4, box: number): Mosaic => {
  const [width, height] = [Math.floor(fullWidth / box), Math.floor(fullHeight / box)]
  const sums = new Uint16Array(width * height * channels)
  const add: Mosaic['add'] = (rows, stride, left, top, right, bottom) => {
    const [first, last] = [Math.max(left, 0), Math.min(right, width * box)]
    for (let y = Math.max(top, 0); y < Math.min(bottom, height * box); y++) {
      const [source, target] = [(y - top) * stride - left * channels, Math.floor(y / box) * width]
      for (let x = first; x < last; x++) {
        const [from, to] = [source + x * channels, (target + ((x / box) | 0)) * channels]
        for (let c = 0; c < channels; c++) sums[to + c] += rows[from + c]
      }
    }
  }
  const picture = (): Picture => {
    const data = new Uint8Array(sums.length)
    for (let at = 0; at < data.length; at++) data[at] = sums[at] / (box * box) + 0.5
    return { width, height, channels, data }
  }
  return { add, picture }
}

/** The primary picture of a HEIC file, upright, and smaller by a whole factor of at most `shrink`. */
export const decodeHeic = (bytes: Uint8Array, shrink: number): Picture => {
  // WebAssembly memory never shrinks, so each picture has an instance of its own, which is collected with all it holds.
  const heif = optionalModule<() => MainModule>('libheif-js/libheif-wasm/libheif.js', 'reading HEIC')()
  const [error, result, file] = [16, 128, bytes.length].map((size) => heif._malloc(size))
  /** Calls a function that gives a `heif_error`, and reads the words that it wrote at `result`. */
  const call = (action: (...words: number[]) => void, ...words: number[]): Uint32Array => {
    action(error, ...words)
    const [code, , message] = heif.HEAPU32.subarray(error / 4)
    if (code !== 0)
      throw new Error(Buffer.from(heif.HEAPU8.subarray(message, heif.HEAPU8.indexOf(0, message))).toString())
    return heif.HEAPU32.slice(result / 4, result / 4 + 9)
  }
  heif.HEAPU8.set(bytes, file)
  const context = heif._heif_context_alloc()
  call(heif._heif_context_read_from_memory_without_copy, context, file, bytes.length, 0)
  const [handle] = call(heif._heif_context_get_primary_image_handle, context, result)
  const [width, height] = [heif._heif_image_handle_get_width(handle), heif._heif_image_handle_get_height(handle)]
  const hasAlpha = heif._heif_image_handle_has_alpha_channel(handle) !== 0
  const chroma = hasAlpha ? INTERLEAVED_RGBA : INTERLEAVED_RGB
  const { add, picture } = mosaic(width, height, hasAlpha ? 4 : 3, Math.min(Math.floor(shrink), WIDEST_BOX))
  const place = ([image]: Uint32Array, left: number, top: number): void => {
    const plane = heif._heif_image_get_plane_readonly(image, INTERLEAVED, result)
    const [across, down] = [heif._heif_image_get_primary_width(image), heif._heif_image_get_primary_height(image)]
    add(heif.HEAPU8.subarray(plane), heif.HEAPU32[result / 4], left, top, left + across, top + down)
    heif._heif_image_release(image)
  }
  const tiling = call(heif._heif_image_handle_get_image_tiling, handle, 1, result)
  const [, columns, rows, tileWidth, tileHeight, gridWidth, gridHeight, topOffset, leftOffset] = tiling
  // Turning may bring the last tiles' padding to the front. libheif's offsets say where it is, but not how wide.
  const [left, top] = [leftOffset && width - columns * tileWidth, topOffset && height - rows * tileHeight]
  // Transparency is a picture of its own, which need not have the same tiles.
  const isPlainGrid = columns * rows > 1 && !hasAlpha && gridWidth === width && gridHeight === height
  if (!isPlainGrid) place(call(heif._heif_decode_image, handle, result, RGB, chroma, 0), 0, 0)
  else {
    for (let at = 0; at < columns * rows; at++) {
      const [x, y] = [at % columns, Math.floor(at / columns)]
      const tile = call(heif._heif_image_handle_decode_image_tile, handle, result, RGB, chroma, 0, x, y)
      place(tile, left + x * tileWidth, top + y * tileHeight)
    }
  }
  return picture()
}
