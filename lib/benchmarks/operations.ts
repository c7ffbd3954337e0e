import { differentiate, type Objective } from '../autodiff/index.js'
import { architectures, type BackboneName } from '../backbones/backbone.js'
import { inferMaps, poolMaps, trainMaps } from '../backbones/forward.js'
import type { Kernels } from '../core/backend.js'
import { mapNamed, range, type Named } from '../core/collections.js'
import type { Tensor } from '../core/tensor.js'
import { episodeLoss } from '../equations/algorithm-1.js'
import { crossAttention } from '../equations/cross-attention.js'
import { evidence, opinion } from '../equations/evidence.js'
import { evidenceToVarianceRatio } from '../equations/evr.js'
import { paperLosses } from '../equations/losses.js'
import { paper } from '../equations/presets.js'
import { prototypes } from '../equations/prototypes.js'
import { paperTransform, transformed } from '../equations/transform.js'
import { met } from '../met/met.js'
import { headParameters } from '../core/method.js'
import { transformWeights } from '../met/transform-weights.js'
import { fullBackbone, noise, randomEncoder, randomEpisode, randomHead, type EpisodeSizes } from './inputs.js'

export interface Sizes extends EpisodeSizes {
  /** Of the features: d. */
  readonly width: number
  readonly images: number
  readonly imageSize: number
  /** Into and out of the convolution. */
  readonly channels: number
  readonly backbone: BackboneName
}

export const DEFAULT_SIZES: Sizes = {
  ways: 5,
  shots: 5,
  queries: 150,
  width: 640,
  images: 16,
  imageSize: 32,
  channels: 64,
  backbone: 'conv4',
}

/** One call: from inputs in JavaScript's memory, with weights resident, to the values that are read back. */
export type Call = <T>(ops: Kernels<T>) => readonly T[]

export interface Operation {
  /** The sizes that it depends on. */
  readonly describe: (sizes: Sizes) => string
  /** How many numbers its largest value holds. */
  readonly largest: (sizes: Sizes) => number
  /** Whether it needs numbers on the CPU midway, which keeps it off a GPU. */
  readonly readsMidway?: boolean
  /** Makes the inputs, which is not timed. */
  readonly prepare: (sizes: Sizes) => Call
}

const onScores = {
  describe: ({ queries, ways }: Sizes): string => `Q=${queries} N=${ways}`,
  largest: ({ queries, ways }: Sizes): number => queries * ways,
}

const onEpisode = {
  describe: ({ queries, ways, shots, width }: Sizes): string => `Q=${queries} N=${ways} K=${shots} d=${width}`,
  largest: ({ queries, ways, shots, width }: Sizes): number =>
    Math.max(ways * (queries + shots) * Math.max(ways, width), width ** 2),
  readsMidway: true,
}

const onBackbone = {
  describe: ({ backbone, images, imageSize }: Sizes): string => `${backbone} ${images}×${imageSize}×${imageSize}×3`,
  largest: ({ backbone, images, imageSize }: Sizes): number =>
    images * imageSize ** 2 * architectures[backbone].defaultWidths[0],
}

const picturesOf = ({ images, imageSize }: Sizes, channels = 3): Tensor =>
  noise('images', [images, imageSize, imageSize, channels])

const rowsOf = ({ ways, shots, queries }: Sizes): number => ways * shots + queries

const RATE = 0.01

/** The loss, and the weights after one step of plain gradient descent. */
const descend = <T>(ops: Kernels<T>, objective: Objective, weights: Named<Tensor>): T[] => {
  const before = mapNamed(weights, ops.constant)
  const { values, gradients } = differentiate(ops, objective, before)
  return [values.loss, ...Object.keys(before).map((name) => ops.sub(before[name], ops.mul(gradients[name], RATE)))]
}

/** A backbone's forward pass in training mode, with the mean square of the features standing in for a head's loss. */
export const backboneObjective = (sizes: Sizes): { readonly objective: Objective; readonly weights: Named<Tensor> } => {
  const { backbone, model } = randomEncoder(fullBackbone(sizes.backbone), sizes.imageSize)
  const images = picturesOf(sizes)
  const objective: Objective = (ops, weights) => {
    const features = poolMaps(ops, backbone, {}, trainMaps(ops, backbone, weights, ops.constant(images)).maps)
    return { loss: ops.div(ops.total(ops.square(features)), sizes.images) }
  }
  return { objective, weights: model.weights }
}

/** What `met bench` times. The equations are those of the `paper` preset. */
export const operations = {
  convolution: {
    describe: ({ images, imageSize, channels }) => `${images}×${imageSize}×${imageSize}×${channels}, 3×3`,
    largest: ({ images, imageSize, channels }) => Math.max(images * imageSize ** 2, 9 * channels) * channels,
    prepare: (sizes) => {
      const [maps, filters] = [
        picturesOf(sizes, sizes.channels),
        noise('filters', [sizes.channels, sizes.channels, 3, 3]),
      ]
      return (ops) => [ops.convolve(ops.constant(maps), ops.resident(filters), { stride: 1, padding: 1 })]
    },
  },
  distance: {
    describe: ({ queries, ways, width }) => `Q=${queries} N=${ways} d=${width}`,
    largest: ({ queries, ways, width }) => Math.max(queries * ways, queries * width, ways * width),
    prepare: ({ queries, ways, width }) => {
      const [X, P] = [noise('queries', [queries, width]), noise('prototypes', [ways, width])]
      return (ops) => [ops.squaredDistances(ops.constant(X), ops.constant(P))]
    },
  },
  prototypes: {
    describe: ({ ways, shots, width }) => `N=${ways} K=${shots} d=${width}`,
    largest: ({ ways, shots, width }) => ways * shots * width,
    prepare: ({ ways, shots, width }) => {
      const [support, labels] = [noise('support', [ways * shots, width]), range(ways * shots).map((at) => at % ways)]
      return (ops) => [prototypes(ops, ops.constant(support), labels, ways)]
    },
  },
  attention: {
    describe: ({ ways, width }) => `N=${ways} d=${width}`,
    largest: ({ ways, width }) => Math.max(ways, width) ** 2,
    prepare: ({ ways, width }) => {
      const [P, head] = [noise('prototypes', [ways, width]), randomHead(width)]
      return (ops) => {
        const transform = paperTransform(ops, transformWeights(headParameters(ops, head).weights))
        return [transformed(ops, transform, ops.constant(P))]
      }
    },
  },
  evidence: {
    ...onScores,
    prepare: ({ queries, ways }) => {
      const squaredDistances = noise('distances', [queries, ways], 0.1, 10)
      return (ops) => Object.values(opinion(ops, evidence(ops, ops.constant(squaredDistances))))
    },
  },
  evr: {
    ...onScores,
    prepare: ({ queries, ways }) => {
      const e = noise('evidence', [queries, ways], 0.1, 10)
      return (ops) => [evidenceToVarianceRatio(ops, ops.constant(e))]
    },
  },
  'cross-attention': {
    ...onScores,
    largest: ({ queries, ways }) => queries * ways ** 2,
    prepare: ({ queries, ways }) => {
      const [A, nearest] = [noise('attention', [queries, ways, ways], 0, 1), range(queries).map((at) => at % ways)]
      return (ops) => [crossAttention(ops, ops.constant(A), nearest, 2)]
    },
  },
  episode: {
    ...onEpisode,
    prepare: (sizes) => {
      const [features, head] = [noise('features', [rowsOf(sizes), sizes.width]), randomHead(sizes.width)]
      const episode = randomEpisode(sizes, rowsOf(sizes))
      return (ops) => [met.bind(ops, headParameters(ops, head), { features: ops.constant(features) })(episode).score]
    },
  },
  'training-step': {
    ...onEpisode,
    prepare: (sizes) => {
      const [features, { weights }] = [noise('features', [rowsOf(sizes), sizes.width]), randomHead(sizes.width)]
      const [episode, reading] = [randomEpisode(sizes, rowsOf(sizes)), { ...paper, ...paperLosses }]
      const objective: Objective = (ops, learned) => {
        const table = ops.constant(features)
        const [support, queries] = [episode.support, episode.queries].map((rows) => ops.gather(table, rows))
        return episodeLoss(ops, reading, transformWeights(learned), { ...episode, support, queries }, 1)
      }
      return (ops) => descend(ops, objective, weights)
    },
  },
  backbone: {
    ...onBackbone,
    prepare: (sizes) => {
      const { backbone, model } = randomEncoder(fullBackbone(sizes.backbone), sizes.imageSize)
      const images = picturesOf(sizes)
      return (ops) => {
        const maps = inferMaps(ops, backbone, mapNamed(model.weights, ops.resident), ops.constant(images))
        return [poolMaps(ops, backbone, {}, maps)]
      }
    },
  },
  'backbone-step': {
    ...onBackbone,
    prepare: (sizes) => {
      const { objective, weights } = backboneObjective(sizes)
      return (ops) => descend(ops, objective, weights)
    },
  },
} satisfies Named<Operation>

export type OperationName = keyof typeof operations

export const OPERATION_NAMES = Object.keys(operations) as readonly OperationName[]
