import { layer, LINEAR, type Architecture, type Stage } from './architecture.js'

const LEAKY = { slope: 0.1, pool: false } as const

const block = (index: number, inputs: number, outputs: number): Stage => {
  const at = `encoder.layer${index + 1}.0`
  const [first, second, third] = [1, 2, 3].map((n) =>
    layer(`${at}.conv${n}`, `${at}.bn${n}`, n === 1 ? inputs : outputs, outputs),
  )
  const shortcut = layer(`${at}.downsample.0`, `${at}.downsample.1`, inputs, outputs, { side: 1 })
  return {
    layers: [first, second, third, shortcut],
    run: ({ apply, dropout, dropBlock }, maps) => {
      const inner = apply(second, apply(first, maps, LEAKY), LEAKY)
      const pooled = apply(third, inner, { ...LEAKY, residual: apply(shortcut, maps, LINEAR), pool: true })
      return index < 2 ? dropout(pooled) : dropBlock(pooled)
    },
  }
}

/** Four residual blocks of three convolutions, each block pooled, then a global mean. */
export const resnet12: Architecture = {
  defaultWidths: [64, 160, 320, 640],
  smallestInput: 16,
  pooling: 'mean',
  stages: (channels, widths) => widths.map((width, index) => block(index, widths[index - 1] ?? channels, width)),
  widthLayers: [1, 2, 3, 4].map((n) => `encoder.layer${n}.0.conv3`),
  firstLayer: 'encoder.layer1.0.conv1',
}
