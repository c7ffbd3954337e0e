import { embed, embedWithMaps, standardise, type Encoder } from '../../vision/backbones/embed.js'
import type { Engine } from '../../core/backend.js'
import type { Tensor } from '../../core/tensor.js'
import type { Flaw } from '../../vision/pictures/flaws.js'
import type { Prepared } from './image-set.js'

/** Features [items, d], and the maps [items, height, width, d] that they were pooled from if those were asked for. */
export interface Embedding {
  readonly features: Tensor
  readonly maps?: Tensor
  /** What is wrong with each picture, where they were read from files. */
  readonly flaws?: readonly (Flaw | undefined)[]
}

/** The one step that the main thread and the workers share, which is why their results are the same. */
export const embedBatch = async (
  engine: Engine,
  encoder: Encoder,
  { pixels, flaws }: Prepared,
  maps: boolean,
): Promise<Embedding> => {
  const images = standardise(pixels, encoder.preprocessing)
  const embedded = maps
    ? await embedWithMaps(engine, encoder, images)
    : { features: await embed(engine, encoder, images) }
  return { ...embedded, flaws }
}
