import { metVariant, SET_SCORE_ALONE } from '../met/met.js'
import type { Method } from '../core/method.js'
import { hasTransform } from '../met/transform-weights.js'
import { feat } from './feat.js'
import { untrained } from './weights.js'

const bySetDistance = metVariant('snatcher', { score: 'snatcher', ...SET_SCORE_ALONE })

/** SnaTCHer-F (Jeong, Choi and Kim 2021): Eq. (9) on a FEAT model. It also runs on a head that MET trained. */
export const snatcher: Method = {
  name: 'snatcher',
  transductive: false,
  adaptation: ({ method }) => (method?.startsWith('met') ? "on a head trained by MET's loss, not FEAT's" : undefined),
  check: (model, width) => (hasTransform(model.weights) ? bySetDistance.check(model, width) : untrained('snatcher')),
  bind: (ops, head, table) => {
    const predict = bySetDistance.bind(ops, head, table)
    return (episode) => ({ ...predict(episode), details: {} })
  },
  training: feat.training,
}
