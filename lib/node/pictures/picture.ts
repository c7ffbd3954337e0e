import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import * as E from 'fp-ts/lib/Either.js'
import type { Metadata, Sharp as Pipeline } from 'sharp'
import { fail, MetError, ifAccepted } from '../../core/failure.js'
import type { Preprocessing } from '../../core/model.js'
import type { Picture } from '../../vision/pictures/prepare.js'
import { causeOf, within } from '../../core/messages.js'
import { LIMITS } from '../../core/limits.js'
import { startsWith } from '../../core/bytes/numbers.js'
import { byteBudget } from './byte-budget.js'
import { unreadable } from '../files.js'

type Sharp = typeof import('sharp').default

/** `require` loads it in half the time of `import`. */
const loadSharp = (): Sharp => {
  try {
    return createRequire(import.meta.url)('sharp') as Sharp
  } catch (error) {
    const absent = (error as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND'
    const state = absent ? 'is not installed' : `does not load (${causeOf(error)})`
    return fail(
      'NoImageDecoder',
      `reading pictures needs the optional package sharp, which ${state}: run \`npm install sharp\`, or give features`,
    )
  }
}

let decoder: Sharp | undefined

const isForeign = (error: unknown): boolean => causeOf(error).includes('unsupported image format')

/** Whether the decoder knows a file's format, whatever its name. The picture may still be damaged. */
export const isPicture = async (path: string): Promise<boolean> => {
  const sharp = (decoder ??= ifAccepted(loadSharp))
  if (sharp === undefined) return false
  return sharp(path)
    .metadata()
    .then(
      () => true,
      (error) => !isForeign(error),
    )
}

/** The decoder's other reasons are left out: its threads share one buffer for them, so they may be another file's. */
const problemOf = (error: unknown): never => {
  if (error instanceof MetError) throw error
  return fail(
    'BadPicture',
    isForeign(error)
      ? 'it is not a PNG, JPEG, WebP, GIF, TIFF or AVIF picture'
      : 'the picture cannot be decoded, as it is damaged or cut short',
  )
}

/** Pictures up to this size are always decoded whole. */
const SMALL_PIXELS = 2 ** 21

/** How many times larger than it will end a picture is left, so that the model's own filter has the last word. */
const HEADROOM = 2

/** About how much of its shorter side a picture keeps at least. Strokes may fill a small part of theirs. */
const [SHORTEST_SIDE, INK_SIDE] = [256, 1024]

/** The size to shrink to, if any: a whole multiple of the one that `preparePicture` resizes to, so its crop is the same. */
const shrunkSize = ({ width, height }: Metadata['autoOrient'], target: Preprocessing): [number, number] | undefined => {
  const { size, resize = size, framing } = target
  const times = Math.max(HEADROOM, Math.floor((framing === 'ink' ? INK_SIDE : SHORTEST_SIDE) / resize))
  const shorter = Math.min(width, height)
  const shrunk = (side: number): number => times * Math.trunc((resize * side) / shorter)
  return width * height > SMALL_PIXELS && times * resize < shorter ? [shrunk(width), shrunk(height)] : undefined
}

/** What the decoders of one thread may hold at once. */
const decoding = byteBudget(2 ** 27)

/** Plain JPEG and PNG are shrunk a few rows at a time. Other pictures are held whole, at up to two bytes a value. */
const bytesToDecode = ({ width, height, channels, format, isProgressive }: Metadata, isShrunk: boolean): number =>
  width * height * (isShrunk && !isProgressive && ['jpeg', 'png'].includes(format) ? 1 : 2 * channels)

const pixelsOf = async (picture: Pipeline): Promise<Picture> => {
  const { data, info } = await picture.raw().toBuffer({ resolveWithObject: true })
  return { width: info.width, height: info.height, channels: info.channels, data }
}

const byHeader = async (picture: Pipeline, target?: Preprocessing): Promise<Picture> => {
  const header = await picture.metadata()
  if (header.width * header.height > LIMITS.pixels) {
    return fail('TooLarge', `it is over the limit of ${LIMITS.pixels} pixels`)
  }
  if (['float', 'double'].includes(header.depth)) {
    return fail('BadPicture', 'its floating-point values do not say what white is: save it with 8 or 16 bits')
  }
  const size = target && shrunkSize(header.autoOrient, target)
  return decoding(bytesToDecode(header, size !== undefined), () =>
    pixelsOf(size ? picture.resize(...size, { fit: 'fill' }) : picture),
  )
}

const JPEG = { start: [0xff, 0xd8], end: [0xff, 0xd9] }

/** Only TIFF holds floats. */
const mayBeTiff = (bytes: Uint8Array): boolean => 'IM'.includes(String.fromCharCode(bytes[0]))

/** As `decodePicture`, but a large picture is shrunk while it is decoded if a `target` says how it will be prepared. */
export const decodeFor = async (bytes: Uint8Array, target?: Preprocessing): Promise<Picture> => {
  const sharp = (decoder ??= loadSharp())
  if (bytes.length === 0) return fail('BadPicture', 'the file is empty')
  const open = (input: Uint8Array, limitInputPixels: number | false, failOn: 'error' | 'warning' = 'error'): Pipeline =>
    sharp(input, { autoOrient: true, limitInputPixels, failOn })
  const withHeader = (): Promise<Picture> => byHeader(open(bytes, false), target)
  // Given an end marker, a JPEG that lacks more than that draws a warning.
  const withEnd = (error: unknown): Promise<Picture> =>
    startsWith(bytes, JPEG.start) && !(error instanceof MetError)
      ? byHeader(open(Buffer.concat([bytes, Uint8Array.from(JPEG.end)]), false, 'warning'), target).catch(problemOf)
      : problemOf(error)
  // Reading every header twice would slow small pictures, so each is first tried as one.
  return (mayBeTiff(bytes) ? withHeader() : pixelsOf(open(bytes, SMALL_PIXELS)).catch(withHeader)).catch(withEnd)
}

/** Decodes a picture file's bytes at full size: upright by its EXIF orientation, in 8-bit sRGB, with any alpha. */
export const decodePicture = async (bytes: Uint8Array): Promise<Picture> => decodeFor(bytes)

/** Reads and decodes a picture file; a refusal names it. */
export const readPicture = async (path: string): Promise<Picture> => {
  // For files of a few kilobytes, the four trips to the thread pool of an asynchronous read cost more than the read.
  const bytes = E.tryCatch(
    () => readFileSync(path),
    (error) => error,
  )
  return E.isLeft(bytes) ? unreadable(path, bytes.left) : await within(path, async () => decodePicture(bytes.right))
}
