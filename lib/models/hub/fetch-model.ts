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
import { decodeSafetensors } from '../safetensors.js'
import { isCommit, type Address } from './address.js'
import { describe, type HubFile, type HubOptions } from './requests.js'

export interface Hashed {
  readonly bytes: Uint8Array
  readonly sha256: string
}

/** Where downloads are kept: a folder in Node, and the Cache API in a browser. */
export interface HubCache {
  /** The revision under which a branch's or a tag's files are kept, if they are. */
  readonly recall: (repository: string, revision: string) => Promise<string | undefined>
  readonly remember: (repository: string, revision: string, commit: string) => Promise<void>
  /** The file as it is kept, if that has the right hash. Otherwise it is downloaded, checked and kept. */
  readonly obtain: (file: HubFile, options: HubOptions) => Promise<Hashed>
}

/** A model from its three files. The small ones come first, so that a model which cannot run costs no download. */
export const assembleModel = async (
  read: (name: string, mostBytes: number) => Promise<Hashed>,
  place: Omit<Origin, 'sha256'> = {},
): Promise<Model> => {
  const transformer = decodeConfig((await read(CONFIG_FILE, LIMITS.headerBytes)).bytes)
  const preprocessing = decodePreprocessor((await read(PREPROCESSOR_FILE, LIMITS.headerBytes)).bytes)
  const { bytes, sha256 } = await read(WEIGHTS_FILE, LIMITS.fileBytes)
  return pretrainedModel(decodeSafetensors(bytes, { adopt: true }).tensors, {
    transformer,
    preprocessing,
    origin: { ...place, sha256 },
  })
}

/** A model from the cache, or else from the hub. A branch is looked up once, and then stays at that commit. */
export const fetchFrom = async (cache: HubCache, address: Address, options: HubOptions): Promise<Model> => {
  const { repository, revision: asked, hashes } = address
  return within(repository, async () => {
    const kept = isCommit(asked) ? asked : await cache.recall(repository, asked)
    const fileAt = (revision: string, name: string, mostBytes: number): HubFile => ({
      ...{ repository, revision, name, mostBytes },
      sha256: hashes[name],
    })
    const commit = kept ?? (await describe(fileAt(asked, WEIGHTS_FILE, 0), options)).commit
    const revision = commit ?? asked
    const model = await assembleModel(
      (name, mostBytes) =>
        cache.obtain(fileAt(revision, name, mostBytes), {
          ...options,
          onProgress: name === WEIGHTS_FILE ? options.onProgress : undefined,
        }),
      { repository, revision },
    )
    if (kept === undefined && commit !== undefined) await cache.remember(repository, asked, commit)
    return model
  })
}
