import { layer, type Architecture, type Stage } from './architecture.js'

/** Which of the four widths each layer has. The maps are pooled wherever the next width begins. */
const WIDTH_OF_LAYER = [0, 1, 1, 2, 2, 3, 3]

const convolutionAt = (index: number): string => `encoder.layers.${index}.conv`

const block = (index: number, inputs: number, outputs: number): Stage => {
  const only = layer(convolutionAt(index), `encoder.layers.${index}.bn`, inputs, outputs)
  const pool = WIDTH_OF_LAYER[index + 1] > WIDTH_OF_LAYER[index]
  return { layers: [only], run: ({ apply }, maps) => apply(only, maps, { slope: 0, pool }) }
}

/** Conv-4 with its last three blocks doubled, then a global mean: depth where the maps are small and it costs least. */
export const conv7: Architecture = {
  defaultWidths: [32, 64, 128, 256],
  smallestInput: 8,
  pooling: 'mean',
  stages: (channels, widths) =>
    WIDTH_OF_LAYER.map((at, index) => block(index, widths[WIDTH_OF_LAYER[index - 1]] ?? channels, widths[at])),
  widthLayers: [0, 2, 4, 6].map(convolutionAt),
  firstLayer: convolutionAt(0),
}
