import type { Picture } from '../images/prepare.js'

const SIDE = 32
const PLANE = SIDE * SIDE
const LABEL_BYTES = 2

/** A record of CIFAR-100's binary files: the superclass, the class, then the red, green and blue planes. */
export const CIFAR_RECORD_BYTES = LABEL_BYTES + 3 * PLANE

export const cifarPicture = (record: Uint8Array): Picture => {
  const data = new Uint8Array(3 * PLANE)
  for (let channel = 0; channel < 3; channel++) {
    for (let at = 0; at < PLANE; at++) data[3 * at + channel] = record[LABEL_BYTES + channel * PLANE + at]
  }
  return { width: SIDE, height: SIDE, channels: 3, data }
}
