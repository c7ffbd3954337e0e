import type { Picture } from '../../vision/pictures/prepare.js'

/** How a data set stores the RGB bytes of each picture with no compression. */
export interface RawForm {
  readonly width: number
  readonly height: number
  /** Whether all the red bytes come first, then the green, then the blue. */
  readonly planar?: boolean
  /** Whether each pixel is blue, green, red. */
  readonly reversed?: boolean
  /** The bytes before the pixels. */
  readonly skip?: number
}

export const CIFAR_PLANES: RawForm = { width: 32, height: 32, planar: true }

/** A record of CIFAR-100's binary files starts with its superclass and its class. */
export const CIFAR_RECORD: RawForm = { ...CIFAR_PLANES, skip: 2 }

export const storedBytes = ({ width, height, skip = 0 }: RawForm): number => skip + 3 * width * height

export const rawPicture = (stored: Uint8Array, { width, height, planar, reversed, skip = 0 }: RawForm): Picture => {
  const [pixels, plane] = [stored.subarray(skip), width * height]
  if (!planar && !reversed) return { width, height, channels: 3, data: pixels }
  const data = new Uint8Array(3 * plane)
  for (let channel = 0; channel < 3; channel++) {
    for (let at = 0; at < plane; at++)
      data[3 * at + channel] = pixels[planar ? channel * plane + at : 3 * at + 2 - channel]
  }
  return { width, height, channels: 3, data }
}
