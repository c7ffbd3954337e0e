import { attempt, fail, unwrap, type Outcome } from '../core/failure.js'
import { NORMALISATION, parsedHead, type HeadParameters } from '../core/method.js'
import { FEATURE_MEAN, type Model, type PresetName } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { misfitOf } from '../core/weights.js'

import { settingFaults } from './settings.js'
import { hasTransform, presetOf, TRANSFORM_KEYS } from './transform-weights.js'
import type { Head } from './variant.js'
import { VARIANTS } from './variants.js'

export type { Encoded, Head } from './variant.js'

const presetRead = (model: Parameters<typeof presetOf>[0]): PresetName =>
  presetOf(model) ?? fail('Untrained', 'there is no trained head: give a model that has one, or train one')

/** The head of a model that `checkTrainedHead` has passed. */
export const headOf = <T>(ops: Ops<T>, parameters: HeadParameters<T>): Head<T> => {
  const { head, settings } = VARIANTS[presetRead(parameters)]
  return head(ops, parsedHead(settings, parameters))
}

/** The model, if it has exactly the weights of its preset for features of this width, and sound settings. */
export const checkTrainedHead = (model: Model, width: number): Outcome<Model> =>
  attempt(() => {
    const { weights } = model
    const preset = presetRead(model)
    const [expected] = weights[TRANSFORM_KEYS.query].shape
    const widths = `the features are ${width} wide, but the model's head takes ${expected}`
    if (expected !== width) fail('WrongWidth', widths, { field: 'features', expected, found: width })
    const mean = NORMALISATION in weights && { [NORMALISATION]: { shape: [width] } }
    const own = { ...VARIANTS[preset].layout(width, weights), ...mean }
    const foreign = Object.values(VARIANTS)
      .flatMap(({ layout }) => Object.keys(layout(width, weights)))
      .find((name) => name in weights && !(name in own) && name !== FEATURE_MEAN)
    const misfit = misfitOf(model, own) ?? foreign
    const fault = `the preset ${preset} does not fit the model's weights (see ${misfit})`
    if (misfit) fail('WrongPreset', `${fault}: leave the preset out, or train a model for it`, { preset })
    for (const { field, message } of settingFaults(model)) fail('BadSetting', message, { field })
    return model
  })

/** The same for a classifier, where a model with no head passes too, and no split gives a mean that it lacks. */
export const checkHead = (model: Model, width: number): void => {
  if (!hasTransform(model.weights)) return
  if (model.training?.normalisedFeatures && !(NORMALISATION in model.weights))
    fail('WrongModel', 'the model is for normalised features, and does not hold their mean: tune it again')
  unwrap(checkTrainedHead(model, width))
}
