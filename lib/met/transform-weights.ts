import * as E from 'fp-ts/lib/Either.js'
import { mapNamed, type Named } from '../core/collections.js'
import { refuse, type Outcome } from '../core/failure.js'
import { randomWeights } from '../core/layers.js'
import type { Model, PresetName } from '../core/model.js'
import { split, type Key } from '../core/random.js'
import { sameShape, type Shape } from '../core/shape.js'
import { filled, type Tensor } from '../core/tensor.js'
import { authors, paper } from '../equations/presets.js'

/** The checkpoint's name, which is FEAT's, for each weight of Eq. (6). */
export const TRANSFORM_KEYS: Named<string> = {
  query: 'slf_attn.w_qs.weight',
  key: 'slf_attn.w_ks.weight',
  value: 'slf_attn.w_vs.weight',
  outWeight: 'slf_attn.fc.weight',
  outBias: 'slf_attn.fc.bias',
  normGain: 'slf_attn.layer_norm.weight',
  normBias: 'slf_attn.layer_norm.bias',
}

/** A checkpoint's transform weights under the names that the equations use. */
export const transformWeights = <T>(weights: Named<T>): Named<T> => mapNamed(TRANSFORM_KEYS, (key) => weights[key])

export const hasTransform = (weights: Named<unknown>): boolean => TRANSFORM_KEYS.query in weights

/** The preset that a model is read with: its own, or the one that its weights' layout implies. None without a head. */
export const presetOf = ({
  weights,
  preset,
}: {
  readonly weights: Named<unknown>
  readonly preset?: PresetName
}): PresetName | undefined =>
  hasTransform(weights) ? (preset ?? (TRANSFORM_KEYS.outWeight in weights ? 'authors' : 'paper')) : undefined

const transformShapes = (preset: PresetName, d: number): Named<Shape> =>
  Object.fromEntries(
    (preset === 'authors' ? authors : paper).weightNames.map((name) => [
      TRANSFORM_KEYS[name],
      ['outBias', 'normGain', 'normBias'].includes(name) ? [d] : [d, d],
    ]),
  )

/** Fresh weights for Eq. (6), under their checkpoint names: matrices from N(0, 1 / d), as in FEAT. */
export const initTransform = (key: Key, preset: PresetName, d: number): Named<Tensor> =>
  mapNamed(transformShapes(preset, d), (shape, name) =>
    shape.length === 2
      ? randomWeights(split(key, name), shape, 1 / Math.sqrt(d))
      : filled(shape, name === TRANSFORM_KEYS.normGain ? 1 : 0),
  )

/** The model, if it has exactly the transform that its preset needs for features of this width. */
export const checkTransform = (model: Model, width: number): Outcome<Model> => {
  const { weights } = model
  const preset = presetOf(model)
  if (preset === undefined) {
    return refuse(
      'MissingWeights',
      'there is no trained head: give a model that has one, or make one with `met train DATA --out FILE`',
    )
  }
  const expected = weights[TRANSFORM_KEYS.query].shape[0]
  if (expected !== width) {
    const message = `the features are ${width} wide, but the model's head takes ${expected}`
    return refuse('WrongWidth', message, { field: 'features', expected, found: width })
  }
  const shapes = transformShapes(preset, width)
  const misfit = Object.values(TRANSFORM_KEYS).find((name) =>
    name in shapes ? !(name in weights && sameShape(weights[name].shape, shapes[name])) : name in weights,
  )
  return misfit === undefined ? E.right(model) : wrongPreset(preset, misfit)
}

export const wrongPreset = (preset: PresetName, weight: string): Outcome<never> =>
  refuse(
    'WrongPreset',
    `the preset ${preset} does not fit the model's weights (see ${weight}): ` +
      `leave the preset out, or train for it with \`met train DATA --preset ${preset} --out FILE\``,
  )
