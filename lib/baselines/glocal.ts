import * as E from 'fp-ts/lib/Either.js'
import { pipe } from 'fp-ts/lib/function.js'
import { range, type Named } from '../core/collections.js'
import type { Episode } from '../core/episode.js'
import { linear } from '../core/layers.js'
import { numberSetting } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { alternatives, type HeadParameters, type Method } from '../core/method.js'
import { checkFeat, FEAT_TEMPERATURE, featSpace, withFeatBlock } from './feat.js'
import * as S from './scores.js'
import { temperatureOf } from './statistics.js'
import * as W from './weights.js'

const hasLocalBranch = (weights: Named<unknown>): boolean => 'glocal.projection' in weights

const localLayout = (d: number): W.Layout => ({
  'glocal.projection': { shape: [Math.ceil(d / 2), d], gain: 2 },
  ...W.normLayout('glocal.norm', Math.ceil(d / 2)),
  'glocal.slope': { shape: [1], value: 0.25 },
})

/** A 1 × 1 convolution to half the channels, batch norm and PReLU. */
const localMaps = <T>(ops: Ops<T>, weights: Named<T>, norm: W.Norm<T>, maps: T): T => {
  const x = norm('glocal.norm', linear(ops, maps, weights['glocal.projection']), { slope: 1, pool: false })
  const positive = ops.leakyRelu(x, 0)
  return ops.add(positive, ops.mul(ops.sub(x, positive), weights['glocal.slope']))
}

/** E_l = −LSE_n b_n, where b_n sums, over a query's pixels, the mean of its k highest cosines with class n's pixels. */
const localEnergy = <T>(ops: Ops<T>, { settings }: HeadParameters<T>, local: T, episode: Episode): T => {
  const { reshape, shape } = ops
  const [, height, width, channels] = shape(local)
  const [Q, N, pixels] = [episode.queries.length, episode.ways, height * width]
  const { queries, prototypes } = S.spaceOf(ops, local, episode)
  const all = S.cosines(ops, reshape(queries, [Q * pixels, channels]), reshape(prototypes, [N * pixels, channels]))
  const best = S.meanOfLargest(ops, reshape(all, [Q * pixels * N, pixels]), numberSetting(settings, 'topPixels', 1))
  return S.negate(ops, ops.logSumExp(ops.sum(reshape(best, [Q, pixels, N]), 1)))
}

/** E = E_g + E_l, with E_g = −LSE_n ℓ_n. */
const energyOf = <T>(ops: Ops<T>, head: HeadParameters<T>, logits: T, local: T | undefined, episode: Episode): T =>
  ops.sub(local === undefined ? 0 : localEnergy(ops, head, local, episode), ops.logSumExp(logits))

/**
 * Pushes known queries' energies below −margin and unknown ones' above +margin.
 * Without the local energy E is nearly a squared distance and cannot reach −1, so there the margins are measured
 * from the episode's mean energy.
 */
const marginLoss = <T>(ops: Ops<T>, { weights, settings }: HeadParameters<T>, energy: T, episode: Episode): T => {
  const { add, detach, leakyRelu, mean, square, sub } = ops
  const margin = numberSetting(settings, 'margin', 1)
  const fromMean = settings.marginsFromMean ?? !hasLocalBranch(weights)
  const relative = fromMean === true ? sub(energy, detach(mean(energy, 0))) : energy
  const excess = (x: T): Record<'known' | 'unknown', T> => S.meansBySide(ops, square(leakyRelu(x, 0)), episode)
  return add(excess(add(relative, margin)).known, excess(sub(margin, relative)).unknown)
}

/** Glocal (Wang et al. 2023): FEAT's logits give the class, and a global and a pixel-wise energy give the score. */
export const glocal: Method = {
  name: 'glocal',
  transductive: false,
  readsMaps: ({ weights, settings }) => hasLocalBranch(weights) || settings.globalOnly !== true,
  adaptation: ({ weights }) => (hasLocalBranch(weights) ? undefined : 'global energy only'),
  check: (model, d) =>
    pipe(
      checkFeat('glocal')(model, d),
      E.chain(() => W.checkLayout('glocal', model, glocal.readsMaps?.(model) ? localLayout(d) : {})),
    ),
  bind: (ops, head, table) => {
    const { weights, settings } = head
    const local = hasLocalBranch(weights)
      ? localMaps(ops, weights, W.runningNorm(ops, weights), W.mapsOf(table))
      : undefined
    return (episode) => {
      const space = featSpace(ops, head, table.features, episode)
      const logits = S.distanceLogits(ops, space, temperatureOf(settings, FEAT_TEMPERATURE))
      return { nearest: S.argmax(ops, logits), score: energyOf(ops, head, logits, local, episode), space }
    }
  },
  training: {
    opponents: true,
    defaults: () => ({
      optimiser: 'adam',
      rate: 1e-4,
      headRate: 1e-3,
      weightDecay: 0,
      relativeTemperature: 0.2,
      opponents: 'fresh',
    }),
    init: (_, key, model, data) => {
      const global = withFeatBlock(key, model, data)
      return data.mapShape
        ? W.withWeights(key, global, localLayout(data.features.shape[1]))
        : { ...global, settings: { ...global.settings, globalOnly: true } }
    },
    loss: (ops, head, table, episode, key) =>
      W.withBatchNorm(ops, head.weights, (norm) => {
        const space = featSpace(ops, head, table.features, episode, key)
        const logits = S.distanceLogits(ops, space, temperatureOf(head.settings, FEAT_TEMPERATURE))
        const local = hasLocalBranch(head.weights) ? localMaps(ops, head.weights, norm, W.mapsOf(table)) : undefined
        const closedLoss = S.knownCrossEntropy(ops, logits, episode)
        const openLoss = marginLoss(ops, head, energyOf(ops, head, logits, local, episode), episode)
        const weight = numberSetting(head.settings, 'openWeight', 0.1)
        return { loss: ops.add(closedLoss, ops.mul(openLoss, weight)), closedLoss, openLoss }
      }),
    choices: ({ weights }) => (hasLocalBranch(weights) ? [alternatives('topPixels', range(3, 1))] : []),
  },
}
