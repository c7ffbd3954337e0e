import { noise } from '../../lib/bench/inputs.js'
import { fitPicture } from '../../lib/vision/pictures/prepare.js'

export const picturesOfThreeShapes = ({ preprocessing }) =>
  [
    [64, 36],
    [40, 40],
    [36, 64],
  ].map(([width, height]) => {
    const data = Uint8Array.from(noise(`${width}`, [height, width, 3], 0, 256).data)
    return fitPicture({ width, height, channels: 3, data }, preprocessing)
  })
