import { architectures, initBackbone, type Backbone, type BackboneName } from '../vision/backbones/backbone.js'
import { trainableEncoderOf, type TrainableEncoder } from '../vision/backbones/embed.js'
import { mapNamed, range } from '../core/collections.js'
import { UNKNOWN } from '../core/episode.js'
import type { Model } from '../core/model.js'
import { keyOf, split, uniformAt, type Key } from '../core/random.js'
import { sizeOf, type Shape } from '../core/shape.js'
import { tensor, type Tensor } from '../core/tensor.js'
import { initTransform } from '../met/transform-weights.js'

const keyFor = (...labels: readonly (string | number)[]): Key => split(keyOf(0), ...labels)

/** Float32 numbers spread evenly between two bounds: the same ones for the same name. */
export const noise = (name: string, shape: Shape, low = -1, high = 1): Tensor => {
  const key = keyFor(name)
  const data = new Float32Array(sizeOf(shape))
  for (let at = 0; at < data.length; at++) data[at] = low + (high - low) * uniformAt(key, at)
  return tensor(shape, data)
}

/** A backbone for colour pictures, at its published widths. */
export const fullBackbone = (name: BackboneName): Backbone => ({
  name,
  channels: 3,
  widths: architectures[name].defaultWidths,
})

/** Random filters, with batch norms and biases that do change their input, as trained ones do. */
export const randomEncoder = (backbone: Backbone, size: number): TrainableEncoder => {
  const weights = mapNamed(initBackbone(keyFor('backbone'), backbone), (weight, name) =>
    weight.shape.length > 1 ? weight : noise(name, weight.shape, weight.data[0] - 0.2, weight.data[0] + 0.2),
  )
  const halves = range(backbone.channels).map(() => 0.5)
  return trainableEncoderOf({ weights, settings: {}, preprocessing: { size, mean: halves, std: halves } })
}

/** A head of the `paper` preset for features of width d. */
export const randomHead = (d: number): Model => ({
  weights: initTransform(keyFor('head'), 'paper', d),
  preset: 'paper',
  settings: {},
})

export const everySecondUnknown = (queries: number, ways: number): number[] =>
  range(queries).map((at) => (at % 2 === 0 ? (at / 2) % ways : UNKNOWN))
