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

/** What a source shows at this moment, at its full size. */
export const snapshot = (source: CanvasImageSource, field: string): Pixels => {
  const [width, height] = SIDES[kindOf(source)].map((side) => Reflect.get(source, side) as number)
  if (!(width > 0 && height > 0))
    return unreadable(source, field, 'with no picture in it: it is closed, or not yet loaded')
  try {
    const canvas = new OffscreenCanvas(width, height)
    const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D
    context.drawImage(source, 0, 0, width, height)
    return context.getImageData(0, 0, width, height)
  } catch (error) {
    return unreadable(source, field, `whose pixels cannot be read (${causeOf(error)})`)
  }
}

/** The picture in a file. As in Node, it is turned upright and converted to sRGB. */
export const decodeBlob = async (blob: Blob, field: string): Promise<Pixels> => {
  if (typeof createImageBitmap !== 'function') {
    return unreadable(blob, field, 'which only a browser decodes: in Node, use readPicture')
  }
  const bitmap = await createImageBitmap(blob).catch(() =>
    unreadable(blob, field, `of type ${blob.type || 'unknown'}, which this browser cannot decode as a picture`),
  )
  try {
    return snapshot(bitmap, field)
  } finally {
    bitmap.close()
  }
}
