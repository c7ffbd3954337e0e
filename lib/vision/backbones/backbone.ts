import { mapNamed, type Named } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { randomWeights } from '../../core/layers.js'
import { split, type Key } from '../../core/random.js'
import { sameShape, type Shape } from '../../core/shape.js'
import { filled, type Tensor } from '../../core/tensor.js'
import type { Architecture, Layer, Stage } from './architecture.js'
import { conv4 } from './conv4.js'
import { conv7 } from './conv7.js'
import { resnet12 } from './resnet12.js'
import { resnet18 } from './resnet18.js'

export const BACKBONE_NAMES = ['conv4', 'conv7', 'resnet12', 'resnet18'] as const
export type BackboneName = (typeof BACKBONE_NAMES)[number]

export const architectures: Readonly<Record<BackboneName, Architecture>> = { conv4, conv7, resnet12, resnet18 }

/** An architecture at given sizes. The last width is that of the features. */
export interface Backbone {
  readonly name: BackboneName
  readonly channels: number
  readonly widths: readonly number[]
}

export const isBackboneWeight = (name: string): boolean => name.startsWith('encoder.')

export const featureWidth = ({ widths }: Backbone): number => widths[widths.length - 1]

export const stagesOf = ({ name, channels, widths }: Backbone): readonly Stage[] =>
  architectures[name].stages(channels, widths)

const layerShapes = ({ convolution, norm, inputs, outputs, side, bias }: Layer): [string, Shape][] => [
  [`${convolution}.weight`, [outputs, inputs, side, side]],
  ...[
    ...(bias ? [`${convolution}.bias`] : []),
    ...['weight', 'bias', 'running_mean', 'running_var'].map((part) => `${norm}.${part}`),
  ].map((name): [string, Shape] => [name, [outputs]]),
]

const weightShapes = (backbone: Backbone): Named<Shape> =>
  Object.fromEntries(stagesOf(backbone).flatMap(({ layers }) => layers.flatMap(layerShapes)))

/** Fresh weights: filters from N(0, 2 / fan-out), and batch norms that change nothing. */
export const initBackbone = (key: Key, backbone: Backbone): Named<Tensor> =>
  mapNamed(weightShapes(backbone), (shape, name) =>
    shape.length === 4
      ? randomWeights(split(key, name), shape, Math.sqrt(2 / (shape[0] * shape[2] * shape[3])))
      : filled(shape, /\.(weight|running_var)$/.test(name) ? 1 : 0),
  )

/** Recognises a backbone by its weights' names, reads its widths, and checks every shape. */
export const backboneOf = (weights: Named<Tensor>): Backbone => {
  const shapeOf = (convolution: string): Shape =>
    `${convolution}.weight` in weights ? weights[`${convolution}.weight`].shape : []
  // ResNet-18 has a layer named like ResNet-12's first, so it is tried before it.
  const name = (['conv4', 'conv7', 'resnet18', 'resnet12'] as const).find(
    (candidate) => shapeOf(architectures[candidate].firstLayer).length === 4,
  )
  if (name === undefined) {
    return fail(
      'NoBackbone',
      'the model has no Conv-4, Conv-7, ResNet-12 or ResNet-18 backbone, so it cannot read pictures',
    )
  }
  const { firstLayer, widthLayers } = architectures[name]
  const absent = widthLayers.find((convolution) => shapeOf(convolution).length !== 4)
  if (absent !== undefined) return fail('BadModel', `the ${name} backbone lacks the filters ${absent}.weight`)
  const backbone = { name, channels: shapeOf(firstLayer)[1], widths: widthLayers.map((layer) => shapeOf(layer)[0]) }
  for (const [weight, shape] of Object.entries(weightShapes(backbone))) {
    if (!(weight in weights)) return fail('BadModel', `the ${name} backbone lacks ${weight}`)
    if (!sameShape(weights[weight].shape, shape)) {
      const found = weights[weight].shape.join(', ')
      return fail('BadModel', `${weight} has shape [${found}], but this ${name} needs [${shape.join(', ')}]`)
    }
  }
  return backbone
}
