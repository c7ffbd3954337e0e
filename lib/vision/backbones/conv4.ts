import { layer, type Architecture, type Stage } from './architecture.js'

const block = (index: number, inputs: number, outputs: number): Stage => {
  const only = layer(`encoder.encoder.${index}.0`, `encoder.encoder.${index}.1`, inputs, outputs, { bias: true })
  return { layers: [only], run: ({ apply }, maps) => apply(only, maps, { slope: 0, pool: true }) }
}

/** Four blocks of convolution, batch norm, ReLU and max-pooling, then a global maximum. */
export const conv4: Architecture = {
  defaultWidths: [64, 64, 64, 64],
  smallestInput: 16,
  pooling: 'max',
  stages: (channels, widths) => widths.map((width, index) => block(index, widths[index - 1] ?? channels, width)),
  widthLayers: [0, 1, 2, 3].map((index) => `encoder.encoder.${index}.0`),
  firstLayer: 'encoder.encoder.0.0',
}
