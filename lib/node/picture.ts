import { readFileSync } from 'node:fs'
import * as E from 'fp-ts/lib/Either.js'
import { refuse, type Outcome } from '../core/failure.js'
import type { Picture } from '../images/prepare.js'
import { causeOf, within } from '../core/messages.js'
import { LIMITS } from '../core/limits.js'
import { unreadable } from './files.js'

type Sharp = typeof import('sharp').default

const importSharp = (): Promise<Outcome<Sharp>> =>
  import('sharp').then(
    ({ default: sharp }) => E.right(sharp),
    (error: unknown) => {
      const absent = (error as NodeJS.ErrnoException).code === 'ERR_MODULE_NOT_FOUND'
      const state = absent ? 'is not installed' : `does not load (${causeOf(error)})`
      return refuse(
        'NoImageDecoder',
        `reading pictures needs the optional package sharp, which ${state}: run \`npm install sharp\`, or give features`,
      )
    },
  )

let decoder: Promise<Outcome<Sharp>> | undefined

const problemOf = (error: unknown): Outcome<never> => {
  const cause = causeOf(error)
  if (cause.includes('pixel limit')) return refuse('TooLarge', `it is over the limit of ${LIMITS.pixels} pixels`)
  const problem = cause.includes('unsupported image format')
    ? 'it is not a PNG, JPEG, WebP, GIF, TIFF or AVIF picture'
    : `the picture cannot be decoded (${cause})`
  return refuse('BadPicture', problem)
}

/** Only TIFF holds floats, and reading every header twice would slow small pictures. */
const mayBeTiff = (bytes: Uint8Array): boolean => 'IM'.includes(String.fromCharCode(bytes[0]))

/** Decodes a picture file's bytes at full size: upright by its EXIF orientation, in 8-bit sRGB, with any alpha. */
export const decodePicture = async (bytes: Uint8Array): Promise<Outcome<Picture>> => {
  const sharp = await (decoder ??= importSharp())
  if (E.isLeft(sharp)) return sharp
  if (bytes.length === 0) return refuse('BadPicture', 'the file is empty')
  try {
    const picture = sharp.right(bytes, { autoOrient: true, limitInputPixels: LIMITS.pixels, failOn: 'error' })
    if (mayBeTiff(bytes) && ['float', 'double'].includes((await picture.metadata()).depth))
      return refuse('BadPicture', 'its floating-point values do not say what white is: save it with 8 or 16 bits')
    const { data, info } = await picture.raw().toBuffer({ resolveWithObject: true })
    return E.right({ width: info.width, height: info.height, channels: info.channels, data })
  } catch (error) {
    return problemOf(error)
  }
}

/** Reads and decodes a picture file; a refusal names it. */
export const readPicture = async (path: string): Promise<Outcome<Picture>> => {
  // For files of a few kilobytes, the four trips to the thread pool of an asynchronous read cost more than the read.
  const bytes = E.tryCatch(
    () => readFileSync(path),
    (error) => error,
  )
  return E.isLeft(bytes) ? unreadable(path, bytes.left) : within(path, await decodePicture(bytes.right))
}
