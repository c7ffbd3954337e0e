import type { Method } from '../../core/method.js'
import { isTrainedByMet, metMethod, scoreAlone } from '../../met/met.js'
import { hasTransform } from '../../met/transform-weights.js'
import { feat } from './feat.js'
import { untrained } from './weights.js'

const bySetDistance = metMethod('snatcher', { overrides: scoreAlone('snatcher') })

/** SnaTCHer-F (Jeong, Choi and Kim 2021): Eq. (9) on a FEAT model. It also runs on a head that MET trained. */
export const snatcher: Method = {
  ...bySetDistance,
  settings: (preset) => ({ ...feat.settings?.(), ...bySetDistance.settings?.(preset) }),
  adaptation: (model) => (isTrainedByMet(model) ? "on a head trained by MET's loss, not FEAT's" : undefined),
  check: (model, width) => (hasTransform(model.weights) ? bySetDistance.check(model, width) : untrained('snatcher')),
  bind: (ops, head, table) => {
    const predict = bySetDistance.bind(ops, head, table)
    return (episode) => ({ ...predict(episode), details: {} })
  },
  training: feat.training,
}
