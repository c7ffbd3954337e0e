import { fail } from '../core/failure.js'
import { causeOf } from '../core/messages.js'
import { describe, kindOf, type Pixels } from './inputs.js'

/** The fields that hold the size of each thing that a canvas can draw. */
const SIDES: Readonly<Record<string, readonly [string, string]>> = {
  ImageBitmap: ['width', 'height'],
  OffscreenCanvas: ['width', 'height'],
  HTMLCanvasElement: ['width', 'height'],
  HTMLImageElement: ['naturalWidth', 'naturalHeight'],
  HTMLVideoElement: ['videoWidth', 'videoHeight'],
  VideoFrame: ['displayWidth', 'displayHeight'],
}

export const isDrawable = (value: unknown): value is CanvasImageSource => kindOf(value) in SIDES

export const isBlob = (value: unknown): value is Blob => value instanceof Blob

const unreadable = (source: unknown, field: string, reason: string): never =>
  fail('BadPicture', `${field} is ${describe(source)} ${reason}`, { field })

/** The largest canvas that iOS gives. */
const MOST_PIXELS = 4096 ** 2

/** What a source shows at this moment, turned as an EXIF orientation from 1 to 8 says. */
export const snapshot = (source: CanvasImageSource, field: string, orientation = 1): Pixels => {
  const sides = SIDES[kindOf(source)].map((side) => Reflect.get(source, side) as number)
  if (!(sides[0] * sides[1] > 0)) unreadable(source, field, 'with no picture in it: it is closed, or not yet loaded')
  const scale = Math.min(1, Math.sqrt(MOST_PIXELS / (sides[0] * sides[1])))
  const [across, down] = sides.map((side) => Math.max(1, Math.floor(scale * side)))
  const [width, height] = orientation > 4 ? [down, across] : [across, down]
  const x = [2, 3, 6, 7].includes(orientation) ? -1 : 1
  const y = [3, 4, 7, 8].includes(orientation) ? -1 : 1
  try {
    const canvas = new OffscreenCanvas(width, height)
    const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D
    // A new canvas is all zeros, but a browser that resists fingerprinting reads it, and any picture, as noise.
    if (context.getImageData(0, 0, 4, 1).data.some((byte) => byte > 8))
      throw new Error('the browser hides them to resist fingerprinting: allow this site to read canvases')
    context.imageSmoothingQuality = 'high'
    if (orientation > 4) context.setTransform(0, y, x, 0, width / 2, height / 2)
    else context.setTransform(x, 0, 0, y, width / 2, height / 2)
    context.drawImage(source, -across / 2, -down / 2, across, down)
    return context.getImageData(0, 0, width, height)
  } catch (error) {
    return unreadable(source, field, `whose pixels cannot be read (${causeOf(error)})`)
  }
}

const [WEBP, EXIF, EXIF_PREFIX, LITTLE_ENDIAN, ORIENTATION] = [0x57454250, 0x45584946, 0x45786966, 0x4949, 0x112]

/** Takes the orientation out of a WebP, since only some browsers heed it there. Throws if the file ends first. */
const takeOrientation = (file: DataView): number => {
  if (file.getUint32(8) !== WEBP) return 1
  let chunk = 12
  while (file.getUint32(chunk) !== EXIF) chunk += 8 + 2 * Math.ceil(file.getUint32(chunk + 4, true) / 2)
  const tiff = chunk + (file.getUint32(chunk + 8) === EXIF_PREFIX ? 14 : 8)
  const isLittle = file.getUint16(tiff) === LITTLE_ENDIAN
  const table = tiff + file.getUint32(tiff + 4, isLittle)
  const entries = Array.from({ length: file.getUint16(table, isLittle) }, (_, n) => table + 2 + 12 * n)
  const entry = entries.find((at) => file.getUint16(at, isLittle) === ORIENTATION)
  if (entry === undefined) return 1
  const orientation = file.getUint16(entry + 8, isLittle)
  file.setUint16(entry + 8, 1, isLittle)
  return orientation <= 8 ? orientation : 1
}

/** The picture in a file. As in Node, it is turned upright and converted to sRGB. */
export const decodeBlob = async (blob: Blob, field: string): Promise<Pixels> => {
  if (typeof createImageBitmap !== 'function')
    unreadable(blob, field, 'which only a browser decodes: in Node, use readPicture')
  const refuse = (): never =>
    unreadable(blob, field, `of type ${blob.type || 'unknown'}, which this browser cannot decode as a picture`)
  const bytes = blob.arrayBuffer().catch(refuse)
  const orientation = await bytes.then((buffer) => takeOrientation(new DataView(buffer))).catch(() => 1)
  const bitmap = await createImageBitmap(new Blob([await bytes], { type: blob.type })).catch(refuse)
  try {
    return snapshot(bitmap, field, orientation)
  } finally {
    bitmap.close()
  }
}
