import { encoderOf, standardise, type Encoder } from '../../lib/vision/backbones/embed.js'
import { fullBackbone, noise, randomEncoder } from '../../lib/bench/inputs.js'
import { mapNamed, type Named } from '../../lib/core/collections.js'
import type { Tensor } from '../../lib/core/tensor.js'
import { preparePicture, type Picture } from '../../lib/vision/pictures/prepare.js'
import { withOverrides } from '../../lib/models/overrides.js'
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

/** The picture is fitted to a square, which is the most patches that either model takes. */
const pretrained = async (name: string, picture: Picture = waves(256, 256)): Promise<Comparison> => {
  const model = await loadModel(name)
  const [encoder, exact] = [model, withOverrides(model, { precision: 'float32' })].map(encoderOf)
  const { preprocessing } = encoder
  return { encoder, exact, images: standardise(preparePicture(picture, preprocessing), preprocessing) }
}

export const COMPARISONS: Named<(picture?: Picture) => Promise<Comparison>> = {
  ...mapNamed(WORKLOADS, ({ backbone, size, batch }) => async () => {
    const encoder = randomEncoder(fullBackbone(backbone), size)
    return { encoder, exact: encoder, images: noise('images', [batch, size, size, 3]) }
  }),
  'dinov2-small-224': (picture) => pretrained('dinov2-small', picture),
  'dinov2-small-224-q8': async (picture) => ({ ...(await pretrained('dinov2-small', picture)), quantised: true }),
  'siglip2-base-224': (picture) => pretrained('siglip2-base', picture),
  'siglip2-base-224-q8': async (picture) => ({ ...(await pretrained('siglip2-base', picture)), quantised: true }),
}
