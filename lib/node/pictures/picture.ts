import { crc32, deflateSync } from 'node:zlib'
import { decode as decodeBmp } from 'bmp-ts'
import type { Metadata, Sharp as Pipeline } from 'sharp'
import { startsWith } from '../../core/bytes/numbers.js'
import { fail, ifAccepted, MetError } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'
import { causeOf, within } from '../../core/messages.js'
import type { Preprocessing } from '../../core/model.js'
import { resizedSize, type Picture } from '../../vision/pictures/prepare.js'
import { readBytes } from '../files.js'
import { onDisk } from '../names.js'
import { byteBudget } from './byte-budget.js'
import { decodeHeic } from './heic.js'
import { isPlainYCbCr, overFullRange } from './levels.js'
import { optionalModule } from './optional.js'

type Sharp = typeof import('sharp').default

let loaded: Sharp | undefined
const decoder = (): Sharp => (loaded ??= optionalModule<Sharp>('sharp', 'reading pictures'))

/** Whether the decoder can read a file's header, whatever its name. The picture may still be damaged. */
export const isPicture = async (path: string): Promise<boolean> => {
  const sharp = ifAccepted(decoder)
  // It opens only names that are UTF-8.
  if (sharp === undefined || onDisk(path) !== path) return false
  return sharp(path, { limitInputPixels: false })
    .metadata()
    .then(Boolean, () => false)
}

/** Most of these are TIFF files whose first picture is a thumbnail, which must not be taken for the photograph. */
export const isCameraRaw = (name: string): boolean =>
  /\.(dng|cr[23w]|nef|nrw|arw|sr[2fw]|raf|orf|rw[2l]|pef|x3f|3fr|iiq|erf|mrw|[kd]cr|kdc|gpr)$/i.test(name)

const JPEG = { start: [0xff, 0xd8], end: [0xff, 0xd9] }
const BMP = [0x42, 0x4d]
const BMP_AT = { headerSize: 14, bits: 28, redMask: 54 }

/** How the decoders say that a file is sound, and of a kind that they were built without. */
const UNREAD_KIND = /unsupported (?!marker)|not (been built|supported|configured|implemented|a whole number of bytes)/i

/** The decoder's own words are left out: its threads share one buffer for them, so they may be another file's. */
const refusal = (error: unknown): never => {
  if (error instanceof MetError) throw error
  if (causeOf(error).includes('unsupported image format'))
    fail('BadPicture', 'it is not a PNG, JPEG, HEIC, WebP, GIF, TIFF, BMP or AVIF picture')
  return UNREAD_KIND.test(String(error))
    ? fail('BadPicture', 'its compression or pixel layout is of a kind that is not read: save it as PNG or JPEG')
    : fail('BadPicture', 'the picture cannot be decoded, as it is damaged or cut short')
}

const checkPixels = ({ width = 0, height = 0 }: Partial<Metadata> = {}): void => {
  if (width * height > LIMITS.pixels) fail('TooLarge', `it is over the limit of ${LIMITS.pixels} pixels`)
}

/** Refuses a file that has too many pixels without reading all of it. Its other faults show later. */
export const checkHeader = (path: string): Promise<void> =>
  within(path, () =>
    decoder()(path, { limitInputPixels: false })
      .metadata()
      .then(checkPixels, () => undefined),
  )

/** Pictures up to this size are always decoded whole. */
const SMALL_PIXELS = 2 ** 21

/** How many times larger than it will end a picture is left, so that the model's own filter has the last word. */
const HEADROOM = 2

/** About how much of its shorter side a picture keeps at least. Strokes may fill a small part of theirs. */
const [SHORTEST_SIDE, INK_SIDE] = [256, 1024]

type Size = readonly [width: number, height: number]

/** The size to shrink to, if any: a whole multiple of the one that `fitPicture` resizes to, so that it fits the same. */
const shrunkSize = ({ width, height }: Metadata['autoOrient'], target?: Preprocessing): Size | undefined => {
  if (target === undefined || width * height <= SMALL_PIXELS) return undefined
  const [across, down] = resizedSize({ width, height }, target)
  const shortest = target.framing === 'ink' ? INK_SIDE : SHORTEST_SIDE
  const times = Math.max(HEADROOM, Math.floor(shortest / Math.min(across, down)))
  return times ** 2 * across * down < width * height ? [times * across, times * down] : undefined
}

/** What the decoders of one thread may hold at once. */
const decoding = byteBudget(2 ** 27)

/** Plain JPEG and PNG are shrunk a few rows at a time. Other pictures are held whole, at up to two bytes a value. */
const bytesToDecode = ({ width, height, channels, format, isProgressive }: Metadata, isShrunk: boolean): number =>
  width * height * (isShrunk && !isProgressive && ['jpeg', 'png'].includes(format) ? 1 : 2 * channels)

const pixelsOf = async (picture: Pipeline, size?: Size): Promise<Picture> => {
  const resized = size ? picture.resize(...size, { fit: 'fill' }) : picture
  const { data, info } = await resized.raw().toBuffer({ resolveWithObject: true })
  if (info.channels > 4) throw new Error('unsupported count of channels')
  return { width: info.width, height: info.height, channels: info.channels, data }
}

const pipelineOf = ({ data, width, height, channels }: Picture): Pipeline =>
  decoder()(data, { raw: { width, height, channels: channels as 3 | 4 }, limitInputPixels: false })

/** sharp converts colours only from a profile inside a file, so the pixels go through a PNG that holds it. */
const withProfile = async (pixels: Pipeline, profile: Buffer): Promise<Pipeline> => {
  const png = await pixels.png({ compressionLevel: 0 }).toBuffer()
  const chunk = Buffer.concat([Buffer.from('....iCCPicc\0\0'), deflateSync(profile), Buffer.alloc(4)])
  chunk.writeUInt32BE(chunk.length - 12)
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4)
  const afterHeader = 33
  return decoder()(Buffer.concat([png.subarray(0, afterHeader), chunk, png.subarray(afterHeader)]))
}

const fromHeic = async (bytes: Uint8Array, { width, height, icc }: Metadata, size?: Size): Promise<Picture> => {
  const shrink = size ? Math.max(Math.min(width / size[0], height / size[1]) / HEADROOM, 1) : 1
  const pixels = pipelineOf(decodeHeic(bytes, shrink))
  return pixelsOf(icc ? await withProfile(pixels, icc) : pixels, size)
}

const fromBmp = async (bytes: Uint8Array, target?: Preprocessing): Promise<Picture> => {
  const file = Buffer.from(bytes)
  // The decoder obeys a long header's colour masks even where they are left at zero. A short header has the usual ones.
  if (file[BMP_AT.headerSize] > 40 && file[BMP_AT.bits] >= 16 && file.readUInt32LE(BMP_AT.redMask) === 0)
    file[BMP_AT.headerSize] = 40
  const bitmap = decodeBmp(file, { toRGBA: true, maxResolutionInMP: LIMITS.pixels / 1e6 })
  const pixels = pipelineOf({ width: bitmap.width, height: bitmap.height, channels: 4, data: bitmap.data })
  // A bitmap that has no transparency leaves the fourth byte at zero.
  const isOpaque = bitmap.data.every((level, at) => at % 4 < 3 || level === 0)
  const colours = isOpaque ? pipelineOf(await pixelsOf(pixels.removeAlpha())) : pixels
  return pixelsOf(colours, shrunkSize(bitmap, target))
}

const byHeader = async (
  bytes: Uint8Array,
  target?: Preprocessing,
  failOn: 'error' | 'warning' = 'error',
): Promise<Picture> => {
  const open = (ignoreIcc = false): Pipeline =>
    decoder()(bytes, { autoOrient: true, limitInputPixels: false, failOn, ignoreIcc })
  const header = await open().metadata()
  checkPixels(header)
  if (!/char|short/.test(header.depth)) {
    fail('BadPicture', 'its 32-bit or floating-point values do not say what white is: save it with 8 or 16 bits')
  }
  if (isPlainYCbCr(bytes)) throw new Error('unsupported colours')
  const size = shrunkSize(header.autoOrient, target)
  return decoding(bytesToDecode(header, size !== undefined), async () => {
    if (header.compression === 'hevc') return fromHeic(bytes, header, size)
    const isDeep = header.depth.endsWith('short') && header.format !== 'heif'
    return pixelsOf(isDeep ? await overFullRange(open(), open(true), bytes) : open(), size)
  })
}

/** JPEG, and PNG of up to 8 bits: their headers need no look. */
const isPlain = (bytes: Uint8Array): boolean => startsWith(bytes, JPEG.start) || (bytes[0] === 0x89 && bytes[24] <= 8)

/** As `decodePicture`, but a large picture is shrunk while it is decoded if a `target` says how it will be prepared. */
export const decodeFor = async (bytes: Uint8Array, target?: Preprocessing): Promise<Picture> => {
  const sharp = decoder()
  if (bytes.length === 0) fail('BadPicture', 'the file is empty')
  if (startsWith(bytes, BMP)) return fromBmp(bytes, target).catch(refusal)
  // Given an end marker, a JPEG that lacks more than that draws a warning.
  const withEnd = async (error: unknown): Promise<Picture> =>
    startsWith(bytes, JPEG.start) && !(error instanceof MetError)
      ? byHeader(Buffer.concat([bytes, Uint8Array.from(JPEG.end)]), target, 'warning').catch(refusal)
      : refusal(error)
  // Reading every header twice would slow small pictures, so each is first tried as one.
  const asSmall = (): Promise<Picture> =>
    pixelsOf(sharp(bytes, { autoOrient: true, limitInputPixels: SMALL_PIXELS, failOn: 'error' }))
  return (isPlain(bytes) ? asSmall().catch(() => byHeader(bytes, target)) : byHeader(bytes, target)).catch(withEnd)
}

/** Decodes a picture file's bytes at full size: upright, in 8-bit sRGB, with any alpha. */
export const decodePicture = (bytes: Uint8Array): Promise<Picture> => decodeFor(bytes)

/** `decodeFor`, with refusals that name the file. */
export const decodeFile = (path: string, bytes: Uint8Array, target?: Preprocessing): Promise<Picture> =>
  within(path, async () =>
    isCameraRaw(path)
      ? fail('BadPicture', 'camera RAW is a kind that is not read: put a JPEG of the same name beside it')
      : decodeFor(bytes, target),
  )

/** Reads and decodes a picture file; a refusal names it. */
export const readPicture = async (path: string): Promise<Picture> => decodeFile(path, await readBytes(path))
