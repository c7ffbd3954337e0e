import { LIMITS } from '../../core/limits.js'
import { within } from '../../core/messages.js'
import type { Model, Origin } from '../../core/model.js'
import {
  CONFIG_FILE,
  decodeConfig,
  decodePreprocessor,
  PREPROCESSOR_FILE,
  pretrainedModel,
  WEIGHTS_FILE,
} from '../pretrained.js'
import { decodeSafetensors, type TensorFile } from '../safetensors.js'
import { isCommit, type Address } from './address.js'
import type { Hashed, HubFile, ModelFile } from './download.js'
import { commitOf, type HubOptions } from './requests.js'

/** Where downloads are kept: a folder in Node, and the Cache API in a browser. */
export interface HubCache {
  /** The revision under which a branch's or a tag's files are kept, if they are. */
  readonly recall: (repository: string, revision: string) => Promise<string | undefined>
  readonly remember: (repository: string, revision: string, commit: string) => Promise<void>
  /** The file as it is kept, if that is sound. Otherwise it is downloaded, checked and kept. */
  readonly obtain: (file: HubFile, options: HubOptions) => Promise<Hashed>
}

const hasTextTower = (config: Uint8Array): boolean =>
  (JSON.parse(new TextDecoder().decode(config)) as { readonly model_type?: string }).model_type === 'siglip'

/** A model from its three files. The small ones come first, so that a model which cannot run costs no download. */
export const assembleModel = async (
  read: (file: ModelFile) => Promise<Hashed>,
  place: Omit<Origin, 'sha256'> = {},
): Promise<Model> => {
  const small = async (name: string, decode: ModelFile['decode']): Promise<Uint8Array> =>
    (await read({ name, decode, mostBytes: LIMITS.headerBytes })).bytes
  const config = await small(CONFIG_FILE, decodeConfig)
  const transformer = decodeConfig(config)
  const preprocessing = decodePreprocessor(await small(PREPROCESSOR_FILE, decodePreprocessor))
  const decode = (bytes: Uint8Array): TensorFile => decodeSafetensors(bytes, { adopt: true })
  const weights = await read({ name: WEIGHTS_FILE, decode, mostBytes: LIMITS.fileBytes, isTower: hasTextTower(config) })
  const origin = { ...place, sha256: weights.sha256 }
  return pretrainedModel(decode(weights.bytes).tensors, { transformer, preprocessing, origin })
}

/** A model from the cache, or else from the hub. A branch is looked up once, and then stays at that commit. */
export const fetchFrom = async (cache: HubCache, address: Address, options: HubOptions): Promise<Model> => {
  const { repository, revision: asked, hashes } = address
  return within(repository, async () => {
    const kept = isCommit(asked) ? asked : await cache.recall(repository, asked)
    const revision = kept ?? (await commitOf({ repository, revision: asked, name: CONFIG_FILE }, options)) ?? asked
    const obtain = (file: ModelFile): Promise<Hashed> =>
      cache.obtain(
        { ...file, repository, revision, sha256: hashes[file.name] },
        { ...options, onProgress: file.name === WEIGHTS_FILE ? options.onProgress : undefined },
      )
    const model = await assembleModel(obtain, { repository, revision })
    if (kept === undefined && revision !== asked) await cache.remember(repository, asked, revision)
    return model
  })
}
