import { range, type Named } from '../../core/collections.js'
import type { Episode } from '../../core/episode.js'
import { unwrap } from '../../core/failure.js'
import { linear } from '../../core/layers.js'
import type { Model } from '../../core/model.js'
import { flag, real, trainingOnly, whole, withSettings, type ValuesOf } from '../../core/settings.js'
import type { Ops } from '../../core/ops.js'
import { alternatives, defineMethod, type HeadParameters, type Table } from '../../core/method.js'
import { checkFeat, FEAT_TEMPERATURE, featSpace, withFeatBlock } from './feat.js'
import * as S from '../../met/prototype-scores.js'
import { TEMPERATURE_SETTINGS, temperatureOf } from './statistics.js'
import { withLayout, type WeightLayout } from '../../core/weights.js'
import * as W from './weights.js'

const SETTINGS = {
  ...{ ...TEMPERATURE_SETTINGS, topPixels: whole(1, 1, 100), globalOnly: flag(false) },
  openWeight: trainingOnly(real(0.1)),
  margin: trainingOnly(real(1)),
  marginsFromMean: trainingOnly(flag(undefined)),
}
type GlocalHead<T> = HeadParameters<T, ValuesOf<typeof SETTINGS>>

const hasLocalBranch = (weights: Named<unknown>): boolean => 'glocal.projection' in weights

const readsMaps = ({ weights, settings }: Model): boolean => hasLocalBranch(weights) || settings.globalOnly !== true

const localLayout = (d: number): WeightLayout => ({
  'glocal.projection': { shape: [Math.ceil(d / 2), d], gain: 2 },
  ...W.normLayout('glocal.norm', Math.ceil(d / 2)),
  'glocal.slope': { shape: [1], value: 0.25 },
})

/** A 1 × 1 convolution to half the channels, batch norm and PReLU. */
const localMaps = <T>(ops: Ops<T>, weights: Named<T>, norm: W.Norm<T>, table: Table<T>): T | undefined => {
  if (!hasLocalBranch(weights)) return undefined
  const x = norm('glocal.norm', linear(ops, W.mapsOf(table), weights['glocal.projection']), { slope: 1, pool: false })
  const positive = ops.leakyRelu(x, 0)
  return ops.add(positive, ops.mul(ops.sub(x, positive), weights['glocal.slope']))
}

/** E_l = −LSE_n b_n, where b_n sums, over a query's pixels, the mean of its k highest cosines with class n's pixels. */
const localEnergy = <T>(ops: Ops<T>, { settings }: GlocalHead<T>, local: T, episode: Episode): T => {
  const { reshape, shape } = ops
  const [, height, width, channels] = shape(local)
  const [Q, N, pixels] = [episode.queries.length, episode.ways, height * width]
  const { queries, prototypes } = S.spaceOf(ops, local, episode)
  const all = S.cosines(ops, reshape(queries, [Q * pixels, channels]), reshape(prototypes, [N * pixels, channels]))
  const best = S.meanOfLargest(ops, reshape(all, [Q * pixels * N, pixels]), settings.topPixels)
  return ops.neg(ops.logSumExp(ops.sum(reshape(best, [Q, pixels, N]), 1)))
}

/** E = E_g + E_l, with E_g = −LSE_n ℓ_n. */
const energyOf = <T>(ops: Ops<T>, head: GlocalHead<T>, logits: T, local: T | undefined, episode: Episode): T =>
  ops.sub(local === undefined ? 0 : localEnergy(ops, head, local, episode), ops.logSumExp(logits))

/**
 * Pushes known queries' energies below −margin and unknown ones' above +margin.
 * Without the local energy E is nearly a squared distance and cannot reach −1, so there the margins are measured
 * from the episode's mean energy.
 */
const marginLoss = <T>(ops: Ops<T>, { weights, settings }: GlocalHead<T>, energy: T, episode: Episode): T => {
  const { add, detach, leakyRelu, mean, square, sub } = ops
  const { margin, marginsFromMean = !hasLocalBranch(weights) } = settings
  const relative = marginsFromMean ? sub(energy, detach(mean(energy, 0))) : energy
  const excess = (x: T): Record<'known' | 'unknown', T> => S.meansBySide(ops, square(leakyRelu(x, 0)), episode)
  return add(excess(add(relative, margin)).known, excess(sub(margin, relative)).unknown)
}

/** Glocal (Wang et al. 2023): FEAT's logits give the class, and a global and a pixel-wise energy give the score. */
export const glocal = defineMethod(SETTINGS, {
  name: 'glocal',
  transductive: false,
  readsMaps,
  adaptation: ({ weights }) => (hasLocalBranch(weights) ? undefined : 'global energy only'),
  check: (model, d) =>
    W.checkLayout('glocal', unwrap(checkFeat('glocal')(model, d)), readsMaps(model) ? localLayout(d) : {}),
  bind: (ops, head, table) => {
    const { weights, settings } = head
    const local = localMaps(ops, weights, W.runningNorm(ops, weights), table)
    return (episode) => {
      const space = featSpace(ops, head.weights, table.features, episode)
      const logits = S.distanceLogits(ops, space, temperatureOf(settings, FEAT_TEMPERATURE))
      return { nearest: S.argmax(ops, logits), score: energyOf(ops, head, logits, local, episode), space }
    }
  },
  training: {
    opponents: true,
    defaults: () => ({ headRate: 1e-3, relativeTemperature: 0.2, opponents: 'fresh' }),
    init: (_, key, model, data) => {
      const global = withFeatBlock(key, model, data)
      if (data.mapShape === undefined) return withSettings(global, { globalOnly: true })
      return withLayout(key, global, localLayout(data.features.shape[1]))
    },
    loss: (ops, head, table, episode, key) =>
      W.withBatchNorm(ops, head.weights, (norm) => {
        const space = featSpace(ops, head.weights, table.features, episode, key)
        const logits = S.distanceLogits(ops, space, temperatureOf(head.settings, FEAT_TEMPERATURE))
        const local = localMaps(ops, head.weights, norm, table)
        const closedLoss = S.knownCrossEntropy(ops, logits, episode)
        const openLoss = marginLoss(ops, head, energyOf(ops, head, logits, local, episode), episode)
        return { loss: ops.add(closedLoss, ops.mul(openLoss, head.settings.openWeight)), closedLoss, openLoss }
      }),
    choices: ({ weights }) => (hasLocalBranch(weights) ? [alternatives('topPixels', range(3, 1))] : []),
  },
})
