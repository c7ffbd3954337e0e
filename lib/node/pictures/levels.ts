// Pictures whose levels the decoder would take at face value, and so get wrong.
import type { Sharp as Pipeline } from 'sharp'

const TAGS = { compression: 259, photometric: 262, subsampling: 530 }
const [WHITE_IS_ZERO, YCBCR, JPEGS] = [0, 6, [6, 7]]

/** The first 16-bit value of a tag of a TIFF's first picture. sharp reports none of these. */
const tiffTag = (bytes: Uint8Array, tag: number): number | undefined => {
  const [file, isLittle] = [new DataView(bytes.buffer, bytes.byteOffset, bytes.length), bytes[0] === 0x49]
  const short = (at: number): number => file.getUint16(at, isLittle)
  if (![0x4949, 0x4d4d].includes(short(0)) || short(2) !== 42) return undefined
  const tags = file.getUint32(4, isLittle) + 2
  for (let at = tags; at < tags + 12 * short(tags - 2); at += 12) if (short(at) === tag) return short(at + 8)
  return undefined
}

/** The decoder would hand such a TIFF's luma and chroma over as red, green and blue. */
export const isPlainYCbCr = (bytes: Uint8Array): boolean =>
  tiffTag(bytes, TAGS.photometric) === YCBCR &&
  tiffTag(bytes, TAGS.subsampling) === 1 &&
  !JPEGS.includes(tiffTag(bytes, TAGS.compression) ?? 1)

const FULL = 2 ** 16 - 1

/** Sensors have a few pixels that are stuck at the top of the range. */
const STUCK_SHARE = 0.001

/** What brings the fewest even number of bits that hold some levels to 16. Levels widened from 8 bits are multiples of 257. */
const gainOf = (levels: Uint16Array): number => {
  const fitsIn = (bits: number): boolean =>
    levels.filter((level) => level >= 2 ** bits).length <= STUCK_SHARE * levels.length
  const bits = [8, 10, 12, 14].find(fitsIn)
  return bits === undefined || levels.every((level) => level % 257 === 0) ? 1 : FULL / (2 ** bits - 1)
}

/**
 * A 16-bit picture over its full range, since instruments store 10, 12 or 14 bits as they are.
 * @param stored - The same picture without its colour profile.
 */
export const overFullRange = async (picture: Pipeline, stored: Pipeline, bytes: Uint8Array): Promise<Pipeline> => {
  const sample = stored.resize(1024, 1024, { kernel: 'nearest', fit: 'inside', withoutEnlargement: true })
  const { data, info } = await sample
    .toColourspace('rgb16')
    .raw({ depth: 'ushort' })
    .toBuffer({ resolveWithObject: true })
  const levels = new Uint16Array(Uint8Array.from(data).buffer)
  const [colours, alphas] = [false, true].map((isAlpha) =>
    levels.filter((_, at) => (at % info.channels === 3) === isAlpha),
  )
  const zero = tiffTag(bytes, TAGS.photometric) === WHITE_IS_ZERO ? FULL : 0
  const gain = gainOf(colours.map((level) => Math.abs(level - zero)))
  if (gain === 1) return picture
  const { channels } = await picture.metadata()
  const gains = Array.from({ length: channels }, (_, at) =>
    info.channels > 3 && at === channels - 1 ? gainOf(alphas) : gain,
  )
  return picture.linear(
    gains,
    gains.map((own) => zero * (1 - own)),
  )
}
