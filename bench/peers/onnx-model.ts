import type { StageTools } from '../../lib/vision/backbones/architecture.js'
import { architectures, stagesOf } from '../../lib/vision/backbones/backbone.js'
import { isTransformer, type Encoder, type TrainableEncoder } from '../../lib/vision/backbones/embed.js'
import type { Tensor } from '../../lib/core/tensor.js'
import { fold } from './fold.js'
import { writeGraph, type GraphWriter } from './onnx-graph.js'
import { onnxTransformer } from './onnx-transformer.js'

/** A convolutional backbone's features, with batch norm folded. */
const convolutional = (
  { model, backbone }: TrainableEncoder,
  { node, weight }: GraphWriter,
  images: string,
): string => {
  const activate = (x: string, slope: number): string =>
    slope === 1 ? x : slope === 0 ? node('Relu', [x]) : node('LeakyRelu', [x], { alpha: slope })
  const halve = (x: string): string => node('MaxPool', [x], { kernel_shape: [2, 2], strides: [2, 2] })

  const tools: StageTools<string> = {
    apply: (layer, maps, { residual, slope, pool }) => {
      const { inputs, outputs, side, stride } = layer
      const { filters, bias } = fold(model.weights, layer)
      const convolved = node('Conv', [maps, weight([outputs, inputs, side, side], filters), weight([outputs], bias)], {
        strides: [stride, stride],
        pads: new Array<number>(4).fill(side >> 1),
      })
      if (residual === undefined) return pool ? halve(activate(convolved, slope)) : activate(convolved, slope)
      // An activation that cannot fuse with a convolution is cheaper after the pooling, and gives the same values.
      const sum = node('Add', [convolved, residual])
      return activate(pool ? halve(sum) : sum, slope)
    },
    dropout: (maps) => maps,
    dropBlock: (maps) => maps,
  }
  const maps = stagesOf(backbone).reduce((before, { run }) => run(tools, before), images)
  const pooling = model.pooling ?? architectures[backbone.name].pooling
  return node(pooling === 'max' ? 'GlobalMaxPool' : 'GlobalAveragePool', [maps])
}

/** A model from `images` [n, channels, size, size] to `features` [n, d]. A transformer takes n = `count`, and can be `quantised`. */
export const onnxModel = (encoder: Encoder, quantised = false, count = 1): Uint8Array => {
  const {
    backbone,
    preprocessing: { size },
    width,
  } = encoder
  return isTransformer(backbone)
    ? onnxTransformer({ ...encoder, backbone }, quantised, count)
    : writeGraph([backbone.channels, size, size], width, (writer, images) =>
        convolutional({ ...encoder, backbone }, writer, images),
      )
}

/** Images [n, height, width, channels] in the model's layout, [n, channels, height, width]. */
export const channelsFirst = ({ shape: [n, height, width, channels], data }: Tensor): Tensor => {
  const pixels = height * width
  const moved = new Float32Array(data.length).map((_, at) => {
    const plane = Math.floor(at / pixels)
    return data[(Math.floor(plane / channels) * pixels + (at % pixels)) * channels + (plane % channels)]
  })
  return { shape: [n, channels, height, width], data: moved }
}
