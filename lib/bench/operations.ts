import { differentiate, type Objective } from '../compute/autodiff/index.js'
import { architectures, type BackboneName } from '../vision/backbones/backbone.js'
import { inferMaps, poolMaps, trainMaps } from '../vision/backbones/forward.js'
import type { Kernels } from '../core/backend.js'
import { mapNamed, range, withoutAbsent, type Named } from '../core/collections.js'
import type { Episode } from '../core/episode.js'
import { headParameters } from '../core/method.js'
import type { Model } from '../core/model.js'
import { concatRows, tensor, type Tensor } from '../core/tensor.js'
import { episodeLoss } from '../equations/algorithm-1.js'
import { crossAttention } from '../equations/cross-attention.js'
import { evidence, opinion } from '../equations/evidence.js'
import { evidenceToVarianceRatio } from '../equations/evr.js'
import { paperLosses } from '../equations/losses.js'
import { paper } from '../equations/presets.js'
import { prototypes } from '../equations/prototypes.js'
import { paperTransform, transformed } from '../equations/transform.js'
import { met } from '../met/met.js'
import { TRANSFORM_KEYS, transformWeights } from '../met/transform-weights.js'
import { everySecondUnknown, fullBackbone, noise, randomEncoder, randomHead } from './inputs.js'

export interface Sizes {
  readonly ways: number
  readonly shots: number
  /** All of them; every second one is unknown. */
  readonly queries: number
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

interface Operation {
  /** The sizes that it depends on. */
  readonly describe: (sizes: Sizes) => string
  /** How many numbers its largest value holds. */
  readonly largest: (sizes: Sizes) => number
  /** Whether it needs numbers on the CPU midway, which keeps it off a GPU. */
  readonly readsMidway?: boolean
  /** Neither this nor `prepare` is timed. */
  readonly inputs: (sizes: Sizes) => Named<Tensor>
  readonly prepare: (inputs: Named<Tensor>, sizes: Sizes) => Call
}

const classesInTurn = (rows: number, ways: number): Tensor => ({
  shape: [rows],
  data: Float64Array.from(range(rows), (at) => at % ways),
})

const headWeights = (width: number): Named<Tensor> => withoutAbsent(transformWeights(randomHead(width).weights))

const picturesOf = ({ images, imageSize }: Sizes, channels = 3): Tensor =>
  noise('images', [images, imageSize, imageSize, channels])

const describeMaps = ({ images, imageSize, channels }: Sizes): string =>
  [images, imageSize, imageSize, channels].join('×')

const onScores = {
  describe: ({ queries, ways }: Sizes): string => `Q=${queries} N=${ways}`,
  largest: ({ queries, ways }: Sizes): number => queries * ways,
}

const onEpisode = {
  describe: ({ queries, ways, shots, width }: Sizes): string => `Q=${queries} N=${ways} K=${shots} d=${width}`,
  largest: ({ queries, ways, shots, width }: Sizes): number =>
    Math.max(ways * (queries + shots) * Math.max(ways, width), width ** 2),
  readsMidway: true,
  inputs: ({ queries, ways, shots, width }: Sizes): Named<Tensor> => ({
    support: noise('support', [ways * shots, width]),
    supportLabels: classesInTurn(ways * shots, ways),
    queries: noise('queries', [queries, width]),
    queryLabels: tensor([queries], everySecondUnknown(queries, ways)),
    ...headWeights(width),
  }),
}

const onBackbone = {
  describe: (sizes: Sizes): string => `${sizes.backbone} ${describeMaps({ ...sizes, channels: 3 })}`,
  largest: ({ backbone, images, imageSize }: Sizes): number =>
    images * imageSize ** 2 * architectures[backbone].defaultWidths[0],
  inputs: (sizes: Sizes): Named<Tensor> => ({
    images: picturesOf(sizes),
    ...randomEncoder(fullBackbone(sizes.backbone), sizes.imageSize).model.weights,
  }),
}

/** The episode over a table that holds the support and then the queries. */
const episodeOf = ({ supportLabels, queryLabels }: Named<Tensor>, { ways, shots, queries }: Sizes): Episode => ({
  ways,
  support: range(ways * shots),
  supportLabels: Array.from(supportLabels.data),
  queries: range(queries, ways * shots),
  queryLabels: Array.from(queryLabels.data),
  knownClasses: range(ways),
  unknownClasses: range(ways, ways),
})

const RATE = 0.01

/** The loss, and the weights after one step of plain gradient descent. */
const descend = <T>(ops: Kernels<T>, objective: Objective, weights: Named<Tensor>): T[] => {
  const before = mapNamed(weights, ops.constant)
  const { values, gradients } = differentiate(ops, objective, before)
  return [values.loss, ...Object.keys(before).map((name) => ops.sub(before[name], ops.mul(gradients[name], RATE)))]
}

/** A backbone's forward pass in training mode, with the mean square of the features standing in for a head's loss. */
export const backboneObjective = (
  sizes: Sizes,
  { images, ...initial } = onBackbone.inputs(sizes),
): { readonly objective: Objective; readonly weights: Named<Tensor> } => {
  const backbone = fullBackbone(sizes.backbone)
  const objective: Objective = (ops, weights) => {
    const features = poolMaps(ops, backbone, {}, trainMaps(ops, backbone, weights, ops.constant(images)).maps)
    return { loss: ops.div(ops.total(ops.square(features)), sizes.images) }
  }
  return { objective, weights: initial }
}

/** What `met bench` times. The equations are those of the `paper` preset. */
export const operations = {
  matmul: {
    describe: ({ queries, width }) => `${queries}×${width} by ${width}×${width}`,
    largest: ({ queries, width }) => Math.max(queries, width) * width,
    inputs: ({ queries, width }) => ({ a: noise('queries', [queries, width]), b: noise('factor', [width, width]) }),
    prepare:
      ({ a, b }) =>
      (ops) => [ops.matmul(ops.constant(a), ops.constant(b))],
  },
  convolution: {
    describe: (sizes) => `${describeMaps(sizes)}, 3×3`,
    largest: ({ images, imageSize, channels }) => Math.max(images * imageSize ** 2, 9 * channels) * channels,
    inputs: (sizes) => ({
      maps: picturesOf(sizes, sizes.channels),
      filters: noise('filters', [sizes.channels, sizes.channels, 3, 3]),
    }),
    prepare:
      ({ maps, filters }) =>
      (ops) => [ops.convolve(ops.constant(maps), ops.resident(filters), { stride: 1, padding: 1 })],
  },
  distance: {
    describe: ({ queries, ways, width }) => `Q=${queries} N=${ways} d=${width}`,
    largest: ({ queries, ways, width }) => Math.max(queries * ways, queries * width, ways * width),
    inputs: ({ queries, ways, width }) => ({
      queries: noise('queries', [queries, width]),
      prototypes: noise('prototypes', [ways, width]),
    }),
    prepare:
      ({ queries, prototypes }) =>
      (ops) => [ops.squaredDistances(ops.constant(queries), ops.constant(prototypes))],
  },
  prototypes: {
    describe: ({ ways, shots, width }) => `N=${ways} K=${shots} d=${width}`,
    largest: ({ ways, shots, width }) => ways * shots * width,
    inputs: ({ ways, shots, width }) => ({
      support: noise('support', [ways * shots, width]),
      labels: classesInTurn(ways * shots, ways),
    }),
    prepare: ({ support, labels }, { ways }) => {
      const classes = Array.from(labels.data)
      return (ops) => [prototypes(ops, ops.constant(support), classes, ways)]
    },
  },
  attention: {
    describe: ({ ways, width }) => `N=${ways} d=${width}`,
    largest: ({ ways, width }) => Math.max(ways, width) ** 2,
    inputs: ({ ways, width }) => ({ prototypes: noise('prototypes', [ways, width]), ...headWeights(width) }),
    prepare:
      ({ prototypes, ...weights }) =>
      (ops) => [transformed(ops, paperTransform(ops, mapNamed(weights, ops.resident)), ops.constant(prototypes))],
  },
  evidence: {
    ...onScores,
    inputs: ({ queries, ways }) => ({ squaredDistances: noise('distances', [queries, ways], 0.1, 10) }),
    prepare:
      ({ squaredDistances }) =>
      (ops) =>
        Object.values(opinion(ops, evidence(ops, ops.constant(squaredDistances)))),
  },
  evr: {
    ...onScores,
    inputs: ({ queries, ways }) => ({ evidence: noise('evidence', [queries, ways], 0.1, 10) }),
    prepare:
      ({ evidence }) =>
      (ops) => [evidenceToVarianceRatio(ops, ops.constant(evidence))],
  },
  'cross-attention': {
    ...onScores,
    largest: ({ queries, ways }) => queries * ways ** 2,
    inputs: ({ queries, ways }) => ({
      attention: noise('attention', [queries, ways, ways], 0, 1),
      nearest: classesInTurn(queries, ways),
      ratio: tensor([], [2]),
    }),
    prepare: ({ attention, nearest, ratio }) => {
      const classes = Array.from(nearest.data)
      return (ops) => [crossAttention(ops, ops.constant(attention), classes, ratio.data[0])]
    },
  },
  episode: {
    ...onEpisode,
    prepare: (inputs, sizes) => {
      const [features, episode] = [concatRows([inputs.support, inputs.queries]), episodeOf(inputs, sizes)]
      const weights = Object.fromEntries(paper.weightNames.map((name) => [TRANSFORM_KEYS[name], inputs[name]]))
      const head: Model = { weights, preset: 'paper', settings: {} }
      return (ops) => [met.bind(ops, headParameters(ops, head), { features: ops.constant(features) })(episode).score]
    },
  },
  'training-step': {
    ...onEpisode,
    prepare: (inputs, sizes) => {
      const { support, queries, query, key, value } = inputs
      const [episode, reading] = [episodeOf(inputs, sizes), { ...paper, ...paperLosses }]
      const objective: Objective = (ops, weights) => {
        const task = { ...episode, support: ops.constant(support), queries: ops.constant(queries) }
        return episodeLoss(ops, reading, weights, task, 1)
      }
      return (ops) => descend(ops, objective, { query, key, value })
    },
  },
  backbone: {
    ...onBackbone,
    prepare: ({ images, ...weights }, sizes) => {
      const backbone = fullBackbone(sizes.backbone)
      return (ops) => {
        const maps = inferMaps(ops, backbone, mapNamed(weights, ops.resident), ops.constant(images))
        return [poolMaps(ops, backbone, {}, maps)]
      }
    },
  },
  'backbone-step': {
    ...onBackbone,
    prepare: (inputs, sizes) => {
      const { objective, weights } = backboneObjective(sizes, inputs)
      return (ops) => descend(ops, objective, weights)
    },
  },
} satisfies Named<Operation>

export type OperationName = keyof typeof operations

export const OPERATION_NAMES = Object.keys(operations) as readonly OperationName[]

export const isOurs = (name: string): name is OperationName => Object.hasOwn(operations, name)

/** An operation that we lack is given an episode, and may depend on any size. */
export const operationNamed = (name: string): Omit<Operation, 'prepare'> =>
  isOurs(name)
    ? operations[name]
    : { ...onEpisode, describe: (sizes) => `${onEpisode.describe(sizes)} ${describeMaps(sizes)}` }

/** The seeded inputs of an operation, by name. Each call makes a fresh copy of the same numbers. */
export const inputsOf = (name: string, sizes: Sizes): Named<Tensor> => operationNamed(name).inputs(sizes)

/** This library's form of an operation, on its inputs. */
export const callOf = (name: OperationName, sizes: Sizes): Call =>
  operations[name].prepare(inputsOf(name, sizes), sizes)
