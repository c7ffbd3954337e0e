import { encoderOf, standardise, type Encoder } from '../../lib/vision/backbones/embed.js'
import { fullBackbone, noise, randomEncoder } from '../../lib/bench/inputs.js'
import { mapNamed, type Named } from '../../lib/core/collections.js'
import type { Tensor } from '../../lib/core/tensor.js'
import { preparePicture, type Picture } from '../../lib/vision/pictures/prepare.js'
import { loadModel } from '../../lib/node/model.js'
import { WORKLOADS } from '../workloads.js'

export interface Comparison {
  /** As a user gets it. */
  readonly encoder: Encoder
  /** The same with no rounding, which every library's features are held to. */
  readonly exact: Encoder
  readonly images: Tensor
  /** Whether the peers run in int8. */
  readonly quantised?: boolean
}

/** Smooth waves of colour, for want of a photograph. Speed does not depend on what a picture shows. */
export const waves = (width: number, height: number): Picture => ({
  ...{ width, height, channels: 3 },
  data: new Uint8Array(3 * width * height).map((_, at) => {
    const [x, y, colour] = [Math.floor(at / 3) % width, Math.floor(at / (3 * width)), at % 3]
    return 128 + 120 * Math.sin(x / (9 + 4 * colour) + 3 * Math.cos(y / 23)) * Math.cos(y / (31 - 7 * colour))
  }),
})

const dinov2 = async (picture: Picture = waves(256, 256)): Promise<Comparison> => {
  const encoder = encoderOf(await loadModel('dinov2-small'))
  const exact = encoderOf(await loadModel('dinov2-small', { precision: 'float32' }))
  const { preprocessing } = encoder
  return { encoder, exact, images: standardise(preparePicture(picture, preprocessing), preprocessing) }
}

export const COMPARISONS: Named<(picture?: Picture) => Promise<Comparison>> = {
  ...mapNamed(WORKLOADS, ({ backbone, size, batch }) => async () => {
    const encoder = randomEncoder(fullBackbone(backbone), size)
    return { encoder, exact: encoder, images: noise('images', [batch, size, size, 3]) }
  }),
  'dinov2-small-224': dinov2,
  'dinov2-small-224-q8': async (picture) => ({ ...(await dinov2(picture)), quantised: true }),
}
