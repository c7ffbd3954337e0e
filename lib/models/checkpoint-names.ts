import type { Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import { quoted } from '../core/messages.js'
import type { Tensor } from '../core/tensor.js'
import type { TensorFile } from './safetensors.js'

/** FEAT's name for a weight, from those of multi-GPU runs and of its pre-trained Conv-4. */
const unwrapped = (name: string): string =>
  name
    .replace(/^(module\.|_orig_mod\.)+/, '')
    .replace(/^encoder\.module\./, 'encoder.')
    .replace(/^encoder\.(?=\d)/, 'encoder.encoder.')

/** The first filters of a ResNet's first stage or of Conv-4, after whatever a training framework has put before them. */
const LANDMARK = /^(.*\.)?(layer1\.0\.conv1|0\.0)\.weight$/
const BACKBONE_PART = /^(conv1|bn1|layer\d|\d)\./

/** What a checkpoint calls its backbone, if that is not `encoder.`: nothing at all, or such as `model.backbone.`. */
const backbonePrefix = (tensors: Named<Tensor>): string | undefined => {
  const prefixes = Object.keys(tensors).flatMap((name) => {
    const found = tensors[name].shape.length === 4 && LANDMARK.exec(unwrapped(name))
    return found ? [found[1] ?? ''] : []
  })
  if (prefixes.some((prefix) => /^(encoder\.){1,2}$/.test(prefix))) return undefined
  if (prefixes.length < 2) return prefixes.at(0)
  return fail('BadModel', `it holds backbones under ${prefixes.map(quoted).join(' and ')}: save the one to use alone`)
}

/** Gives each weight of a checkpoint its name in FEAT's layout. Only a `foreign` one is searched for its backbone. */
const standardNames = (tensors: Named<Tensor>, foreign: boolean): ((name: string) => string) => {
  const prefix = foreign ? backbonePrefix(tensors) : undefined
  return (stored) => {
    const name = unwrapped(stored)
    const inBackbone = prefix !== undefined && name.startsWith(prefix) && BACKBONE_PART.test(name.slice(prefix.length))
    if (inBackbone) return unwrapped(`encoder.${name.slice(prefix.length)}`)
    return foreign ? name.replace(/^.*\.(?=slf_attn\.)/, '') : name
  }
}

/** A file with its weights under FEAT's names, and without PyTorch's counts of batches. */
export const withStandardNames = ({ tensors, metadata }: TensorFile): TensorFile => {
  const standardName = standardNames(tensors, !('met_format' in metadata))
  const weights = new Map<string, Tensor>()
  for (const [stored, value] of Object.entries(tensors)) {
    if (stored.endsWith('.num_batches_tracked')) continue
    const name = standardName(stored)
    if (weights.has(name)) fail('BadModel', `two weights stand for ${quoted(name)}`)
    weights.set(name, value)
  }
  return { tensors: Object.fromEntries(weights), metadata }
}
