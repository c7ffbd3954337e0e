import { crossEntropy } from '../core/layers.js'
import { defineTraining, type Training } from '../core/method.js'
import type { Settings } from '../core/model.js'
import { split, type Key } from '../core/random.js'
import { filled } from '../core/tensor.js'
import { withLayout } from '../core/weights.js'
import { episodeLoss } from '../equations/algorithm-1.js'
import { featAuxiliaryLoss } from '../equations/contrastive.js'
import { authorsLosses, paperLosses, type Losses } from '../equations/losses.js'
import { authors, paper, type Preset } from '../equations/presets.js'
import { publishedSettings, type CommonSettings } from './published.js'
import { transformLayout, transformWeights } from './transform-weights.js'

/** A preset's own losses; or, with `loss=cross-entropy`, the paper's first loss, with the evidence as the logits. */
export const lossesFor = ({ loss }: CommonSettings, own: Losses): Losses =>
  loss === 'evidential' ? own : { closed: crossEntropy, open: ({ constant }) => constant(filled([], 0)) }

const FAITHFUL: Settings = { optimiser: 'sgd', epochs: 200, decayEvery: 20, momentum: 0.9, select: 'accuracy' }

/** The temperature of FEAT's auxiliary loss in the authors' code. */
const TAU_2 = 64

const trainingOf = (preset: Preset, losses: Losses, defaults: Settings): Training =>
  defineTraining(publishedSettings(preset), {
    opponents: true,
    defaults: () => ({ ...FAITHFUL, ...defaults }),
    init: (_, key, model, { features }) => withLayout(key, model, transformLayout(preset, features.shape[1])),
    loss: (ops, { weights: stored, settings }, { features: x }, episode, key?: Key) => {
      const weights = transformWeights(stored)
      const [support, queries] = [episode.support, episode.queries].map((rows) => ops.gather(x, rows))
      const reading = { ...preset, ...lossesFor(settings, losses) }
      const task = { ...episode, support, queries }
      const terms = episodeLoss(ops, reading, weights, task, settings.lambda, key && split(key, 'prototypes'))
      if (settings.auxiliaryWeight === 0) return terms
      const noise = (label: number): Key | undefined => key && split(key, 'auxiliary', label)
      const auxiliaryLoss = featAuxiliaryLoss(ops, (n) => preset.transform(ops, weights, noise(n)), x, episode, TAU_2)
      return { ...terms, auxiliaryLoss, loss: ops.add(terms.loss, ops.mul(settings.auxiliaryWeight, auxiliaryLoss)) }
    },
  })

export const publishedTrainings = {
  paper: trainingOf(paper, paperLosses, { rate: 0.002, momentum: 0, weightDecay: 0.005, decayFactor: 0.9 }),
  authors: trainingOf(authors, authorsLosses, { rate: 2e-4, headRate: 2e-3, weightDecay: 5e-4, decayFactor: 0.5 }),
}
