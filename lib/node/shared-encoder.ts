import { isBackboneWeight } from '../vision/backbones/backbone.js'
import { isTransformer, type Encoder } from '../vision/backbones/embed.js'
import { mapLayers } from '../vision/backbones/vision-transformer.js'
import { layerPacker } from '../compute/wasm/transformer.js'
import { filterNamed } from '../core/collections.js'

/** Just what worker threads need of an encoder. A transformer's weights are rounded here, once for all of them. */
export const forWorkers = (encoder: Encoder, backend: string): Encoder => {
  const { model, backbone } = encoder
  const weights = isTransformer(backbone) ? {} : filterNamed(model.weights, isBackboneWeight)
  const isRounded = isTransformer(backbone) && backbone.precision === 'int16' && backend === 'wasm'
  return {
    ...encoder,
    model: { ...model, weights },
    backbone: isRounded ? mapLayers(backbone, layerPacker()) : backbone,
  }
}
