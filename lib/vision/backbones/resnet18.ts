import { layer, LINEAR, type Architecture, type Stage } from './architecture.js'

const RELU = { slope: 0, pool: false } as const

const stem = (channels: number, width: number): Stage => {
  const only = layer('encoder.conv1', 'encoder.bn1', channels, width)
  return { layers: [only], run: ({ apply }, maps) => apply(only, maps, RELU) }
}

const block = (at: string, inputs: number, outputs: number, stride: 1 | 2): Stage => {
  const first = layer(`${at}.conv1`, `${at}.bn1`, inputs, outputs, { stride })
  const second = layer(`${at}.conv2`, `${at}.bn2`, outputs, outputs)
  const shortcut = layer(`${at}.downsample.0`, `${at}.downsample.1`, inputs, outputs, { side: 1, stride })
  return {
    layers: stride === 1 ? [first, second] : [first, second, shortcut],
    run: ({ apply }, maps) =>
      apply(second, apply(first, maps, RELU), {
        ...RELU,
        residual: stride === 1 ? maps : apply(shortcut, maps, LINEAR),
      }),
  }
}

/** FEAT's ResNet-18. Unlike torchvision's, its stem is one 3 × 3 convolution with no pooling. */
export const resnet18: Architecture = {
  defaultWidths: [64, 128, 256, 512],
  smallestInput: 1,
  pooling: 'mean',
  stages: (channels, widths) => [
    stem(channels, widths[0]),
    ...widths.flatMap((width, index) => [
      block(`encoder.layer${index + 1}.0`, widths[index - 1] ?? width, width, index === 0 ? 1 : 2),
      block(`encoder.layer${index + 1}.1`, width, width, 1),
    ]),
  ],
  widthLayers: [1, 2, 3, 4].map((n) => `encoder.layer${n}.1.conv2`),
  firstLayer: 'encoder.conv1',
}
