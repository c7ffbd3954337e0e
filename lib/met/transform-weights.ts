import { mapNamed, type Named } from '../core/collections.js'
import type { PresetName } from '../core/model.js'
import type { Key } from '../core/random.js'
import type { Tensor } from '../core/tensor.js'
import { freshWeights, type WeightLayout } from '../core/weights.js'
import { authors, paper, type Preset } from '../equations/presets.js'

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
  weights: Named<unknown>
  preset?: PresetName
}): PresetName | undefined =>
  hasTransform(weights) ? (preset ?? (TRANSFORM_KEYS.outWeight in weights ? 'authors' : 'paper')) : undefined

const VECTORS: Named<number> = { outBias: 0, normGain: 1, normBias: 0 }

/** The weights of Eq. (6) under their checkpoint names. Matrices start from N(0, 1 / d), as in FEAT. */
export const transformLayout = ({ weightNames }: Preset, d: number): WeightLayout =>
  Object.fromEntries(
    weightNames.map((name) => [TRANSFORM_KEYS[name], { shape: name in VECTORS ? [d] : [d, d], value: VECTORS[name] }]),
  )

/** Random weights for the paper's transform, or for FEAT's block, which `authors` has. */
export const initTransform = (key: Key, preset: PresetName, d: number): Named<Tensor> =>
  freshWeights(key, transformLayout(preset === 'authors' ? authors : paper, d))
