import * as E from 'fp-ts/lib/Either.js'
import { attempt, fail, refuse, unwrap, type Outcome } from '../core/failure.js'
import { NORMALISATION, normalised, parsedHead, type HeadParameters } from '../core/method.js'
import { FEATURE_MEAN, type Model } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { misfitOf } from '../core/weights.js'
import { attentionRatio } from '../equations/cross-attention.js'
import { distanceFrom } from '../equations/floors.js'
import { paper, PAPER_EPSILON } from '../equations/presets.js'
import { settingFaults } from './settings.js'
import { checkTransform, hasTransform, presetOf } from './transform-weights.js'
import type { Head } from './variant.js'
import { VARIANTS } from './variants.js'

export { encodedPrototypes, mapEncoded } from './encoded.js'
export type { Encoded, Head, Observation } from './variant.js'

/** With no trained head there is no transform, and the score is the distance to the nearest prototype. */
const plainHead = <T>(ops: Ops<T>): Head<T> => ({
  scoreName: 'distance',
  altersSets: false,
  encode: (rows) => ({ rows }),
  project: (items) => items,
  task: (P) => (queries) => {
    const squaredDistances = ops.squaredDistances(queries.rows, P.rows)
    return {
      transformed: P.rows,
      squaredDistances,
      evidence: paper.evidence(ops, squaredDistances),
      nearest: ops.argmin(squaredDistances),
      score: () => distanceFrom(ops, ops.min(squaredDistances, -1)),
    }
  },
  evr: (e) => paper.evr(ops, e),
  ratio: (evr) => attentionRatio(ops, PAPER_EPSILON, evr),
})

/** The head of a model that `checkHead` has passed. */
export const headOf = <T>(ops: Ops<T>, parameters: HeadParameters<T>): Head<T> => {
  const preset = presetOf(parameters)
  const variant = preset && VARIANTS[preset]
  const head = variant ? variant.head(ops, parsedHead(variant.settings, parameters)) : plainHead(ops)
  return { ...head, encode: (features) => head.encode(normalised(ops, features, parameters.weights[NORMALISATION])) }
}

/** The model, if it has exactly the weights of its preset for features of this width, and sound settings. */
export const checkTrainedHead = (model: Model, width: number): Outcome<Model> =>
  attempt(() => {
    const { weights } = model
    const preset = unwrap(checkTransform(model, width))
    const own = VARIANTS[preset].layout(width, weights)
    const foreign = Object.values(VARIANTS)
      .flatMap(({ layout }) => Object.keys(layout(width, weights)))
      .find((name) => name in weights && !(name in own) && name !== FEATURE_MEAN)
    const misfit = misfitOf(model, own) ?? foreign
    if (misfit !== undefined) {
      const remedy = 'leave the preset out, or train a model for it'
      fail('WrongPreset', `the preset ${preset} does not fit the model's weights (see ${misfit}): ${remedy}`, {
        preset,
      })
    }
    for (const { field, message } of settingFaults(model)) fail('BadSetting', message, { field })
    return model
  })

/** The same for a classifier, where a model with no head passes too, and no split gives a mean that it lacks. */
export const checkHead = (model: Model, width: number): Outcome<Model> => {
  if (!hasTransform(model.weights)) return E.right(model)
  if (model.training?.normalisedFeatures && model.weights[NORMALISATION]?.data.length !== width)
    return refuse(
      'WrongModel',
      `the model is for normalised features, and holds no mean of width ${width}: tune it again`,
    )
  return checkTrainedHead(model, width)
}
