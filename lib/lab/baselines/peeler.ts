import { range, type Named } from '../../core/collections.js'
import type { Episode } from '../../core/episode.js'
import { linear } from '../../core/layers.js'
import { real, trainingOnly, type ValuesOf } from '../../core/settings.js'
import type { Ops } from '../../core/ops.js'
import { distanceFrom } from '../../equations/floors.js'
import { defineMethod, type HeadParameters, type Method, type Table } from '../../core/method.js'
import * as S from '../../met/prototype-scores.js'
import { deviationOf, SCALE_SETTINGS, standardised, type Scaled, withStatistics } from './statistics.js'
import { withLayout, type WeightLayout } from '../../core/weights.js'
import * as W from './weights.js'

const SETTINGS = { ...SCALE_SETTINGS, openWeight: trainingOnly(real(0.5)) }

const onFeatures = (weights: Named<unknown>): boolean => 'peeler.precision.weight' in weights

const blockLayout = (name: string, inputs: number, d: number): WeightLayout => ({
  ...W.filterLayout(`${name}.filters1`, inputs, d, 3),
  ...W.normLayout(`${name}.norm1`, d),
  ...W.filterLayout(`${name}.filters2`, d, d, 3),
  ...W.normLayout(`${name}.norm2`, d),
  ...(inputs === d ? {} : { ...W.filterLayout(`${name}.shortcut`, inputs, d, 1), ...W.normLayout(`${name}.norm3`, d) }),
})

const mapLayout = (d: number): WeightLayout => ({
  ...blockLayout('peeler.context.0', d, d),
  ...blockLayout('peeler.context.1', d, d),
  ...blockLayout('peeler.class.0', 2 * d, d),
  ...blockLayout('peeler.class.1', d, d),
})

const featureLayout = (d: number): WeightLayout => ({
  ...W.meanLayout(d),
  ...W.denseLayout('peeler.context', d, d),
  ...W.denseLayout('peeler.item', d, d, 1),
  'peeler.mixing': { shape: [d, d] },
  ...W.denseLayout('peeler.precision', d, d, 0.01),
})

/** An episode as it looks to a table that holds only its support. */
const supportOnly = (episode: Episode): Episode => ({ ...episode, support: range(episode.support.length), queries: [] })

/** d_n = ‖GAP(a_n ⊙ (f(q) − μ_n))‖, where the precision a_n comes from the class's support and the whole support. */
const mapDistances = <T>(ops: Ops<T>, weights: Named<T>, norm: W.Norm<T>, maps: T, episode: Episode): T => {
  const { concat, convolve, div, expand, gather, matmul, mean, mul, permute, reshape, shape, square, sub, sum } = ops
  const layer = (x: T, name: string): T =>
    convolve(x, weights[name], { stride: 1, padding: shape(weights[name])[2] >> 1 })
  const block = (x: T, name: string): T => {
    const shortcut = `${name}.shortcut`
    const residual = shortcut in weights ? norm(`${name}.norm3`, layer(x, shortcut), { slope: 1, pool: false }) : x
    const inner = norm(`${name}.norm1`, layer(x, `${name}.filters1`), W.RELU)
    return norm(`${name}.norm2`, layer(inner, `${name}.filters2`), { ...W.RELU, residual })
  }
  const twoBlocks = (x: T, name: string): T => block(block(x, `${name}.0`), `${name}.1`)
  const [, height, width, d] = shape(maps)
  const byChannel = (x: T): T => permute(reshape(x, [shape(x)[0], height * width, d]), [2, 0, 1])

  const support = gather(maps, episode.support)
  const context = gather(mean(twoBlocks(support, 'peeler.context'), 0, true), range(episode.support.length).fill(0))
  const stacked = permute(concat([support, context].map((x) => permute(x, [3, 0, 1, 2]))), [1, 2, 3, 0])
  const a = byChannel(S.spaceOf(ops, twoBlocks(stacked, 'peeler.class'), supportOnly(episode)).prototypes)
  const { queries, prototypes } = S.spaceOf(ops, maps, episode)
  // GAP is linear, so each channel is one product [Q, pixels] by [pixels, N], and no [Q, N, pixels, d] is made.
  const weighted = matmul(byChannel(queries), a, { transposeB: true })
  const pooled = div(sub(weighted, expand(sum(mul(a, byChannel(prototypes)), -1), 1)), height * width)
  return distanceFrom(ops, sum(square(pooled), 0))
}

/** d_n = ‖a_n ⊙ (q − p_n)‖, with MLPs for the residual blocks and a softplus to keep a_n positive. */
const featureDistances = <T>(ops: Ops<T>, weights: Named<T>, rows: T, episode: Episode): T => {
  const { add, expand, gather, leakyRelu, mean, mul, sub } = ops
  const support = gather(rows, episode.support)
  const context = mean(leakyRelu(W.dense(ops, weights, 'peeler.context', support), 0), 0, true)
  const hidden = add(W.dense(ops, weights, 'peeler.item', support), linear(ops, context, weights['peeler.mixing']))
  const precisions = S.softplus(ops, W.dense(ops, weights, 'peeler.precision', leakyRelu(hidden, 0)))
  const a = S.spaceOf(ops, precisions, supportOnly(episode)).prototypes
  const { queries, prototypes } = S.spaceOf(ops, rows, episode)
  return S.norms(ops, mul(a, sub(expand(queries, 1), prototypes)))
}

/** ℓ_n = −d_n, [Q, N]. */
const logitsOf = <T>(ops: Ops<T>, head: HeadParameters<T, Scaled>, table: Table<T>, norm: W.Norm<T>): W.Logits<T> => {
  if (onFeatures(head.weights)) {
    const rows = standardised(ops, head, table.features)
    return (episode) => ops.neg(featureDistances(ops, head.weights, rows, episode))
  }
  const maps = ops.div(W.mapsOf(table), deviationOf(head.settings, ops.shape(table.features)[1]))
  return (episode) => ops.neg(mapDistances(ops, head.weights, norm, maps, episode))
}

const published: Method<ValuesOf<typeof SETTINGS>> = {
  name: 'peeler',
  transductive: false,
  readsMaps: ({ weights }) => !onFeatures(weights),
  adaptation: ({ weights }) =>
    onFeatures(weights)
      ? 'MLPs on features stand in for the precision branch'
      : "both branches share the backbone's last stage; pre-training stands in for the auxiliary classifier",
  check: (model, d) => W.checkLayout('peeler', model, onFeatures(model.weights) ? featureLayout(d) : mapLayout(d)),
  bind: (ops, head, table) => {
    const logitsFor = logitsOf(ops, head, table, W.runningNorm(ops, head.weights))
    return (episode) => {
      const distances = ops.neg(logitsFor(episode))
      return { nearest: ops.argmin(distances), score: ops.min(S.logSoftmax(ops, distances), -1) }
    }
  },
  training: {
    opponents: true,
    defaults: () => ({ headRate: 1e-3, clip: 0.5, opponents: 'fresh' }),
    init: (_, key, model, data) =>
      withLayout(key, withStatistics(model, data), (data.mapShape ? mapLayout : featureLayout)(data.features.shape[1])),
    loss: (ops, head, table, episode) =>
      W.withBatchNorm(ops, head.weights, (norm) => {
        const logits = logitsOf(ops, head, table, norm)(episode)
        const closedLoss = S.knownCrossEntropy(ops, logits, episode)
        const logPi = S.logSoftmax(ops, logits)
        const openLoss = S.meansBySide(ops, ops.sum(ops.mul(ops.exp(logPi), logPi), -1), episode).unknown
        return { loss: ops.add(closedLoss, ops.mul(openLoss, head.settings.openWeight)), closedLoss, openLoss }
      }),
  },
}

/** PEELER (Liu et al. 2020), with the score of its released code: the logarithm of min_n softmax(+d)_n. */
export const peeler = defineMethod(SETTINGS, published)

/** PEELER, scored by one minus the largest softmax probability. */
export const peelerProbability = defineMethod(SETTINGS, {
  ...published,
  name: 'peeler-probability',
  bind: (ops, head, table) => {
    const logitsFor = logitsOf(ops, head, table, W.runningNorm(ops, head.weights))
    return (episode) => S.byProbability(ops, logitsFor(episode))
  },
})
