// The presets `paper` and `authors`: Algorithm 2 with nothing added, in two readings of the equations.
import { NORMALISATION, normalised, type HeadParameters } from '../core/method.js'
import type { Ops } from '../core/ops.js'
import { choice, positive, real, trainingOnly, type Schema, type ValuesOf } from '../core/settings.js'
import { recognise } from '../equations/algorithm-2.js'
import { attentionRatio } from '../equations/cross-attention.js'
import { authors, paper, PAPER_EPSILON, type Preset } from '../equations/presets.js'
import { projected, transformSet } from '../equations/transform.js'
import { transformLayout, transformWeights } from './transform-weights.js'
import type { Encoded, Head, Observation, Variant } from './variant.js'

/** The settings of every preset. */
export const COMMON_SETTINGS = {
  score: choice('algorithm', ['algorithm', 'theorem', 'snatcher']),
  epsilon: positive(PAPER_EPSILON),
  epsilonRule: trainingOnly(choice('given', ['given', 'validated', 'above-evr'])),
  loss: trainingOnly(choice('evidential', ['evidential', 'cross-entropy'])),
  lambda: trainingOnly(real(1)),
}
export type CommonSettings = ValuesOf<typeof COMMON_SETTINGS>

/** Only the authors' code adds FEAT's auxiliary loss. */
export const publishedSettings = (preset: Preset): Schema<CommonSettings & { readonly auxiliaryWeight: number }> => ({
  ...COMMON_SETTINGS,
  auxiliaryWeight: trainingOnly(real(preset === authors ? 0.1 : 0)),
})

/** Given the transformed prototypes, changes what is seen of each batch of queries. */
type Revision<T> = (transformed: T) => (seen: Observation<T>, queries: Encoded<T>) => Observation<T>

export const publishedHead = <T>(
  ops: Ops<T>,
  preset: Preset,
  { weights, settings }: HeadParameters<T, CommonSettings>,
  revision: Revision<T> = () => (seen) => seen,
): Head<T> => {
  const transform = preset.transform(ops, transformWeights(weights))
  return {
    scoreName: settings.score,
    altersSets: true,
    encode: (features) => transform.project(normalised(ops, features, weights[NORMALISATION])),
    project: (items) => ({ ...items, ...transform.project(items.rows) }),
    task: (P) => {
      const set = transformSet(ops, transform, projected(transform, P))
      const revise = revision(set.transformed)
      return (queries) => {
        const { scores, ...seen } = recognise(ops, preset, transform, set, queries)
        const attention: Observation<T>['attention'] = (r) => {
          const before = scores().attention
          return { before, after: preset.crossAttention(ops, before, seen.nearest, r) }
        }
        const score: Observation<T>['score'] = (r) => scores()[settings.score](r)
        return revise({ ...seen, transformed: set.transformed, score, attention }, queries)
      }
    },
    evr: (e) => preset.evr(ops, e),
    ratio: (evr) => attentionRatio(ops, settings.epsilon, evr),
  }
}

const variantOf = (preset: Preset): Variant<CommonSettings> => ({
  settings: publishedSettings(preset),
  layout: (d) => transformLayout(preset, d),
  head: (ops, parameters) => publishedHead(ops, preset, parameters),
})

export const publishedVariants = { paper: variantOf(paper), authors: variantOf(authors) }
