import type { Named } from '../../core/collections.js'
import type { Episode } from '../../core/episode.js'
import { linear } from '../../core/layers.js'
import type { Model } from '../../core/model.js'
import { parseSettings, positive, whole, type ValuesOf } from '../../core/settings.js'
import type { Ops } from '../../core/ops.js'
import { sizeOf } from '../../core/shape.js'
import { oneHot } from '../../core/tensor.js'
import { defineMethod, type HeadParameters, type Table } from '../../core/method.js'
import { argmax, sigmoid, spaceOf } from '../../met/prototype-scores.js'
import { SCALE_SETTINGS, standardised, withStatistics } from './statistics.js'
import { withLayout, type WeightLayout } from '../../core/weights.js'
import * as W from './weights.js'

const SETTINGS = { ...SCALE_SETTINGS, mapSide: whole(1, 1), summedMaps: positive(1) }
type RelationHead<T> = HeadParameters<T, ValuesOf<typeof SETTINGS>>

const CHANNELS = 64
const HIDDEN = { maps: 8, features: 64 }

/** The published module has no padding, and nothing is left of a smaller map. */
const SMALLEST_UNPADDED = 10

const onFeatures = (weights: Named<unknown>): boolean => 'relationnet.difference' in weights

const paddingFor = (side: number): number => (side < SMALLEST_UNPADDED ? 1 : 0)

const mapLayout = (side: number, d: number): WeightLayout => {
  const afterBlock = (before: number): number => Math.max((before + 2 * paddingFor(side) - 2) >> 1, 1)
  return {
    ...W.filterLayout('relationnet.class_filters', d, CHANNELS, 3),
    ...W.filterLayout('relationnet.query_filters', d, CHANNELS, 3),
    ...W.normLayout('relationnet.norm1', CHANNELS),
    ...W.filterLayout('relationnet.filters', CHANNELS, CHANNELS, 3),
    ...W.normLayout('relationnet.norm2', CHANNELS),
    ...W.denseLayout('relationnet.fc1', CHANNELS * afterBlock(afterBlock(side)) ** 2, HIDDEN.maps),
    ...W.denseLayout('relationnet.fc2', HIDDEN.maps, 1, 1),
  }
}

const featureLayout = (d: number): WeightLayout => ({
  ...W.meanLayout(d),
  ...W.denseLayout('relationnet.class', d, HIDDEN.features, 0.01),
  'relationnet.query': { shape: [HIDDEN.features, d], gain: 0.01 },
  'relationnet.difference': { shape: [HIDDEN.features, d], gain: 0.1 },
  ...W.denseLayout('relationnet.output', HIDDEN.features, 1, 1),
})

/** A layer that is linear in the stacked [class; query] is a sum of two, each paid once for an item, not for a pair. */
const pairSums = <T>({ add, expand, reshape, shape }: Ops<T>, queries: T, classes: T): T => {
  const [[Q], [N, ...rest]] = [shape(queries), shape(classes)]
  return reshape(add(expand(queries, 1), classes), [Q * N, ...rest])
}

const lastLayer = <T>(ops: Ops<T>, weights: Named<T>, name: string, hidden: T, { queries, ways }: Episode): T =>
  ops.reshape(W.dense(ops, weights, name, ops.leakyRelu(hidden, 0)), [queries.length, ways])

const mapLogits = <T>(ops: Ops<T>, head: RelationHead<T>, norm: W.Norm<T>, maps: T, episode: Episode): T => {
  const { weights, settings } = head
  const window = { stride: 1, padding: paddingFor(ops.shape(maps)[1]) }
  const convolved = (x: T, name: string): T => ops.convolve(x, weights[`relationnet.${name}`], window)
  const finish = (x: T, name: string): T => norm(`relationnet.${name}`, x, { slope: 0, pool: ops.shape(x)[1] > 1 })
  const { queries, prototypes } = spaceOf(ops, maps, episode)
  // The published sum of a class's maps. At other shots than it was trained with, the sum is kept to that scale.
  const sums = ops.mul(prototypes, settings.summedMaps)
  const pairs = pairSums(ops, convolved(queries, 'query_filters'), convolved(sums, 'class_filters'))
  const last = finish(convolved(finish(pairs, 'norm1'), 'filters'), 'norm2')
  const [count, ...rest] = ops.shape(last)
  const hidden = W.dense(ops, weights, 'relationnet.fc1', ops.reshape(last, [count, sizeOf(rest)]))
  return lastLayer(ops, weights, 'relationnet.fc2', hidden, episode)
}

/** MLP([p; q; (p − q)²]), with one hidden layer. */
const featureLogits = <T>(ops: Ops<T>, weights: Named<T>, rows: T, episode: Episode): T => {
  const { queries, prototypes } = spaceOf(ops, rows, episode)
  const differences = ops.square(pairSums(ops, queries, ops.neg(prototypes)))
  const ofClasses = W.dense(ops, weights, 'relationnet.class', prototypes)
  const separate = pairSums(ops, linear(ops, queries, weights['relationnet.query']), ofClasses)
  const hidden = ops.add(separate, linear(ops, differences, weights['relationnet.difference']))
  return lastLayer(ops, weights, 'relationnet.output', hidden, episode)
}

/** The logit of each relation score, [Q, N]. */
const relations = <T>(ops: Ops<T>, head: RelationHead<T>, table: Table<T>, norm: W.Norm<T>): W.Logits<T> => {
  if (!onFeatures(head.weights)) return (episode) => mapLogits(ops, head, norm, W.mapsOf(table), episode)
  const rows = standardised(ops, head, table.features)
  return (episode) => featureLogits(ops, head.weights, rows, episode)
}

const sideOf = ({ settings }: Model): number => parseSettings(SETTINGS, settings).mapSide

/** RelationNet (Sung et al. 2018), scored by minus the logit of the highest relation score. */
export const relationnet = defineMethod(SETTINGS, {
  name: 'relationnet',
  transductive: false,
  readsMaps: ({ weights }) => !onFeatures(weights),
  adaptation: (model) => {
    if (onFeatures(model.weights)) return 'an MLP on features stands in for the convolutional relation module'
    return paddingFor(sideOf(model)) > 0 ? `padded, for ${sideOf(model)} × ${sideOf(model)} maps` : undefined
  },
  check: (model, d) =>
    W.checkLayout('relationnet', model, onFeatures(model.weights) ? featureLayout(d) : mapLayout(sideOf(model), d)),
  bind: (ops, head, table) => {
    const logitsOf = relations(ops, head, table, W.runningNorm(ops, head.weights))
    return (episode) => {
      const logits = logitsOf(episode)
      return { nearest: argmax(ops, logits), score: ops.neg(ops.max(logits, -1)) }
    }
  },
  training: {
    opponents: false,
    defaults: () => ({ headRate: 3e-3, clip: 0.5 }),
    init: (_, key, model, data) => {
      const d = data.features.shape[1]
      if (data.mapShape === undefined) return withLayout(key, withStatistics(model, data), featureLayout(d))
      const [mapSide] = data.mapShape
      const settings = { ...model.settings, mapSide, summedMaps: model.settings.shots ?? 1 }
      return withLayout(key, { ...model, settings }, mapLayout(mapSide, d))
    },
    loss: (ops, head, table, episode) =>
      W.withBatchNorm(ops, head.weights, (norm) => {
        const r = sigmoid(ops, relations(ops, head, table, norm)(episode))
        const errors = ops.square(ops.sub(r, ops.constant(oneHot(episode.queryLabels, episode.ways))))
        return { loss: ops.mean(ops.mean(errors, -1), 0) }
      }),
  },
})
