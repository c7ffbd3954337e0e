import { numberSetting, type Settings } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { attentionRatio } from '../equations/cross-attention.js'
import { PAPER_EPSILON, type Preset } from '../equations/presets.js'
import { setScores, type SetScores } from '../equations/scores.js'
import { transformSet, type Projected } from '../equations/transform.js'
import type { Encoded, Head } from './head-types.js'
import type { HeadParameters } from '../core/method.js'
import { transformWeights } from './transform-weights.js'

const projectedOf = <T>({ rows, queries, keys, values }: Encoded<T>): Projected<T> => ({ rows, queries, keys, values })

const scoreNameOf = ({ score }: Settings): 'snatcher' | 'algorithm' | 'theorem' =>
  score === 'snatcher' || score === 'theorem' ? score : 'algorithm'

/** Algorithm 2 in one reading of the equations. */
export const presetHead = <T>(ops: Ops<T>, preset: Preset, { weights, settings }: HeadParameters<T>): Head<T> => {
  const transform = preset.transform(ops, transformWeights(weights))
  const scoreName = scoreNameOf(settings)
  return {
    scoreName,
    encode: transform.project,
    project: (items) => ({ ...items, ...transform.project(items.rows) }),
    task: (P) => {
      const set = transformSet(ops, transform, projectedOf(P))
      return (queries) => {
        const squaredDistances = ops.squaredDistances(queries.rows, set.transformed)
        const nearest = ops.argmin(squaredDistances)
        const scores = (): SetScores<T> => setScores(ops, preset, transform, set, projectedOf(queries), nearest)
        return {
          transformed: set.transformed,
          squaredDistances,
          evidence: preset.evidence(ops, squaredDistances),
          nearest,
          score: (r) => scores()[scoreName](r),
          attention: (r) => {
            const before = scores().attention
            return { before, after: preset.crossAttention(ops, before, nearest, r) }
          },
        }
      }
    },
    evr: (e) => preset.evr(ops, e),
    ratio: (evr) => attentionRatio(ops, numberSetting(settings, 'epsilon', PAPER_EPSILON), evr),
  }
}
